import { useMutation } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';

import { sendFile } from '../api/upload';

/** Sends a file to the path that `mutate` is given, and stops if its dialog closes. */
export function useUpload<T>(file: File, onSuccess: (answer: T) => unknown) {
  const [sent, setSent] = useState(0);
  const stop = useRef<AbortController>(null);
  useEffect(() => () => stop.current?.abort(), []);
  const upload = useMutation({
    meta: { inlineError: true },
    mutationFn(path: string) {
      stop.current = new AbortController();
      return sendFile<T>(path, file, stop.current.signal, setSent);
    },
    onSuccess,
  });
  return { upload, sent };
}

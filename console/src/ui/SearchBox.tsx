import { CloseButton, TextInput } from '@mantine/core';
import { useDebouncedCallback, useHotkeys } from '@mantine/hooks';
import { IconSearch } from '@tabler/icons-react';
import { useRef, useState } from 'react';

import { useSearchParams } from './search';

interface SearchBoxProps {
  /** Such as "Search agents". */
  label: string;
  param?: string;
  /** Milliseconds of quiet before the URL changes. Raise it where a search is costly. */
  delay?: number;
  w?: number | string;
}

/** A search field bound to a URL parameter. The `/` key focuses it. */
export function SearchBox({ label, param = 'q', delay = 150, w = 260 }: SearchBoxProps) {
  const [params, setParams] = useSearchParams();
  const inUrl = params[param] ?? '';
  const [text, setText] = useState(inUrl);
  const [seen, setSeen] = useState(inUrl);
  const [sent, setSent] = useState<string>();
  const field = useRef<HTMLInputElement>(null);

  // The URL wins when something else changed it, but not when it merely caught up with the typing.
  if (inUrl !== seen) {
    setSeen(inUrl);
    setSent(undefined);
    if (inUrl !== sent) setText(inUrl);
  }

  const send = useDebouncedCallback((value: string) => {
    setSent(value);
    setParams({ [param]: value });
  }, delay);
  const type = (value: string) => {
    setText(value);
    send(value);
  };
  useHotkeys([['/', () => field.current?.focus()]]);

  return (
    <TextInput
      ref={field}
      role="searchbox"
      aria-label={label}
      placeholder={label}
      w={{ base: '100%', xs: w }}
      leftSection={<IconSearch size={15} aria-hidden />}
      rightSection={text && <CloseButton size="sm" aria-label="Clear search" onClick={() => type('')} />}
      value={text}
      onChange={(event) => type(event.currentTarget.value)}
    />
  );
}

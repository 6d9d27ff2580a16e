import { useSyncExternalStore } from 'react';

import { formatDateTime, formatRelative } from './format';

function everyHalfMinute(tick: () => void) {
  const timer = setInterval(tick, 30_000);
  return () => clearInterval(timer);
}

/** "5 min ago", kept current, with the exact time on hover. */
export function RelativeTime({ time }: { time: string | null | undefined }) {
  const text = useSyncExternalStore(everyHalfMinute, () => (time ? formatRelative(time) : '–'));
  if (!time) return text;
  return (
    <time dateTime={time} title={formatDateTime(time)} style={{ whiteSpace: 'nowrap' }}>
      {text}
    </time>
  );
}

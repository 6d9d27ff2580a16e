import { Select, TextInput } from '@mantine/core';
import { useState } from 'react';

import { useSearchParams } from '../ui/search';
import { SPANS } from './filters';
import classes from './logs.module.css';

const BETWEEN = 'between';

/** A moment as a `datetime-local` field holds it: in this browser's zone, to the minute. */
function toLocal(time: string | undefined): string {
  const date = new Date(time ?? '');
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function Bound({ param, label }: { param: string; label: string }) {
  const [params, setParams] = useSearchParams();
  // Half a date is no value, and the URL follows a moment later. Neither may undo the typing.
  const [typed, setTyped] = useState<string>();
  return (
    <TextInput
      type="datetime-local"
      aria-label={label}
      leftSection={<span className={classes.bound}>{label}</span>}
      leftSectionWidth={46}
      max="9999-12-31T23:59"
      value={typed ?? toLocal(params[param])}
      onBlur={() => setTyped(undefined)}
      onChange={({ currentTarget: { value } }) => {
        setTyped(value);
        setParams({ [param]: value && new Date(value).toISOString(), last: BETWEEN });
      }}
    />
  );
}

export function TimeFilter() {
  const [{ last, from, to }, setParams] = useSearchParams();
  const picked = last ?? (from || to ? BETWEEN : null);
  return (
    <>
      <Select
        aria-label="Time"
        placeholder="Any time"
        className={classes.filter}
        clearable
        data={[...SPANS.map(({ value, label }) => ({ value, label })), { value: BETWEEN, label: 'Between…' }]}
        value={picked}
        onChange={(span) => setParams({ last: span, from: null, to: null })}
      />
      {picked === BETWEEN && (
        <>
          <Bound param="from" label="From" />
          <Bound param="to" label="Until" />
        </>
      )}
    </>
  );
}

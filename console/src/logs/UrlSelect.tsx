import { type ComboboxItem, Select } from '@mantine/core';

import { useSearchParams } from '../ui/search';
import classes from './logs.module.css';

/** Each value once. Give the URL's own too, so that a filter never applies unseen. */
export function choices(values: (string | undefined)[], label = (value: string) => value): ComboboxItem[] {
  return [...new Set(values)].flatMap((value) => (value ? [{ value, label: label(value) }] : []));
}

interface UrlSelectProps {
  param: string;
  label: string;
  placeholder: string;
  data: ComboboxItem[];
  /** A parameter that means nothing once this one changes. */
  clears?: string;
}

/** A filter bound to a URL parameter. */
export function UrlSelect({ param, label, placeholder, data, clears }: UrlSelectProps) {
  const [params, setParams] = useSearchParams();
  return (
    <Select
      aria-label={label}
      placeholder={placeholder}
      className={classes.filter}
      searchable
      clearable
      nothingFoundMessage="Nothing matches"
      comboboxProps={{ width: 260, position: 'bottom-start' }}
      data={data}
      value={params[param] ?? null}
      onChange={(value) => setParams({ [param]: value, ...(clears && { [clears]: null }) })}
    />
  );
}

import { MultiSelect, type MultiSelectProps } from '@mantine/core';

import { type Kind, usePublishedNames } from '../../definitions/hooks';
import { unlessEmpty } from '../agent';

type NamesSelectProps = Omit<MultiSelectProps, 'value' | 'onChange'> & {
  kind: Kind;
  /** Narrows what is offered. */
  only?: string[];
  /** What choosing none means. */
  none?: string;
  value: unknown;
  onChange: (names: string[] | undefined) => void;
};

/** Some of a kind's published definitions. */
export function NamesSelect({ kind, only, none = 'None', value, onChange, ...props }: NamesSelectProps) {
  const published = usePublishedNames(kind);
  const offered = only ?? published;
  const chosen = [...new Set([value ?? []].flat().map(String))];
  return (
    <MultiSelect
      {...props}
      searchable
      hidePickedOptions
      placeholder={chosen.length === 0 ? none : undefined}
      nothingFoundMessage={offered.length > 0 ? 'There are no others' : 'There are none yet'}
      data={[...new Set([...offered, ...chosen])]}
      value={chosen}
      onChange={(names) => onChange(unlessEmpty(names))}
    />
  );
}

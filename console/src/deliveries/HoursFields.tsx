import { Group, TextInput } from '@mantine/core';

type End = 'from' | 'until';

interface HoursFieldsProps<Hours> {
  value: Hours;
  error: (end: End) => string | undefined;
  onChange: (hours: Hours) => void;
}

/** A stretch of the day. */
export function HoursFields<Hours extends Record<End, string>>({
  value,
  error,
  onChange,
}: HoursFieldsProps<Hours>) {
  const time = (end: End, label: string) => (
    <TextInput
      type="time"
      label={label}
      w={140}
      value={value[end]}
      error={error(end)}
      onChange={(event) => onChange({ ...value, [end]: event.currentTarget.value })}
    />
  );
  return (
    <Group align="flex-start">
      {time('from', 'From')}
      {time('until', 'Until')}
    </Group>
  );
}

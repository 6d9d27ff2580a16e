import { TextInput } from '@mantine/core';
import { useState } from 'react';

interface NameFieldProps {
  label?: string;
  className?: string;
  name: string;
  /** Shown while another name is being typed. */
  caution?: string;
  /** Why another name will not do. */
  fault: (name: string) => string | undefined;
  onRename: (name: string) => void;
}

/** A name is taken when its field is left, since half of it might be another's. */
export function NameField({ label = 'Name', className, name, caution, fault, onRename }: NameFieldProps) {
  const [typed, setTyped] = useState<string>();
  const wanted = typed?.trim() ?? name;
  const error = wanted === name ? undefined : wanted ? fault(wanted) : 'Give it a name.';
  const take = () => {
    if (!error && wanted !== name) onRename(wanted);
    setTyped(undefined);
  };
  return (
    <TextInput
      aria-label={label}
      className={className}
      description={wanted !== name && caution}
      inputWrapperOrder={['input', 'description', 'error']}
      flex={1}
      autoComplete="off"
      value={typed ?? name}
      error={error}
      onChange={(event) => setTyped(event.currentTarget.value)}
      onBlur={take}
      onKeyDown={({ key }) => {
        if (key === 'Escape') setTyped(undefined);
        if (key === 'Enter' && !error) take();
      }}
    />
  );
}

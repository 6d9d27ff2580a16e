import { PasswordInput, type PasswordInputProps } from '@mantine/core';

/** With `isNew`, it says what a password needs, and asks the browser to suggest one. */
export function PasswordField({ isNew, ...props }: PasswordInputProps & { isNew?: boolean }) {
  return (
    <PasswordInput
      required
      withAsterisk={false}
      autoComplete={isNew ? 'new-password' : 'current-password'}
      description={isNew && 'At least 12 characters. A few unrelated words work well.'}
      visibilityToggleButtonProps={{ 'aria-label': 'Show what is typed' }}
      {...props}
    />
  );
}

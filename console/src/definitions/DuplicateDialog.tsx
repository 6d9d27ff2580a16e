import { useNavigate } from '@tanstack/react-router';

import { type Kind, useDuplicate } from './hooks';
import { pageOf } from './kinds';
import { NameDialog } from './NameDialog';

/** Asks for a copy's name, and opens the copy. */
export function DuplicateDialog({ kind, name, onClose }: { kind: Kind; name: string; onClose: () => void }) {
  const duplicate = useDuplicate(kind, name);
  const navigate = useNavigate();
  const open = (copy: { name: string }) => void navigate({ to: pageOf({ kind, name: copy.name }) });
  return (
    <NameDialog
      kind={kind}
      title={`Duplicate ${name}`}
      action="Duplicate"
      suggestion={`${name}-copy`}
      attempt={duplicate}
      onSubmit={(copy) => duplicate.mutate(copy, { onSuccess: open })}
      onClose={onClose}
    />
  );
}

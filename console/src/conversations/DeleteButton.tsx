import { Button } from '@mantine/core';
import { IconTrash } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';

import { refresh } from '../api/live';
import { useCan } from '../api/session';
import { confirm } from '../ui/confirm';

interface DeleteButtonProps {
  what: 'conversation' | 'chat';
  loses: string;
  /** Where to go from it. */
  list: string;
  onDelete: () => Promise<unknown>;
}

export function DeleteButton({ what, loses, list, onDelete }: DeleteButtonProps) {
  const navigate = useNavigate();
  const remove = useMutation({
    // The page goes first, so that nothing asks for what is gone.
    mutationFn: () => navigate({ href: list, replace: true }).then(onDelete),
    onSuccess: () => refresh('conversations'),
  });
  if (!useCan('people:write')) return null;
  const ask = async () => {
    if (await confirm({ title: `Delete this ${what}?`, body: loses, action: 'Delete', danger: true }))
      remove.mutate();
  };
  return (
    <Button variant="default" leftSection={<IconTrash size={16} />} onClick={() => void ask()}>
      Delete
    </Button>
  );
}

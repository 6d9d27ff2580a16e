import { Button, Group } from '@mantine/core';
import { modals } from '@mantine/modals';

/** The foot of a form in a dialog. */
export function FormButtons({ action, pending }: { action: string; pending: boolean }) {
  return (
    <Group justify="flex-end" gap={8} mt={4}>
      <Button variant="default" onClick={() => modals.closeAll()}>
        Cancel
      </Button>
      <Button type="submit" loading={pending}>
        {action}
      </Button>
    </Group>
  );
}

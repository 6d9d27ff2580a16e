// How much waits, beside a link to it.
import { Badge } from '@mantine/core';

import shared from '../conversations/conversations.module.css';
import { useInbox } from './queries';

function Count({ of }: { of: 'queued' | 'approvals' }) {
  const count = useInbox().data?.[of] ?? 0;
  return (
    <span aria-live="polite" className={shared.count}>
      {count > 0 && (
        <Badge color="yellow" ml={6}>
          {count}
        </Badge>
      )}
    </span>
  );
}

export const QueueCount = () => <Count of="queued" />;
export const ApprovalCount = () => <Count of="approvals" />;

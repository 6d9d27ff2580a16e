import { type Head, statusOf } from '../agents/agent';
import { StateBadge } from '../ui/StateBadge';

/** Marks a setting that runs cannot use. */
export function Standing({ of }: { of: Head }) {
  const status = statusOf(of);
  return status !== 'live' && <StateBadge state={status} />;
}

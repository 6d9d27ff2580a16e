import { StateBadge } from '../ui/StateBadge';
import { type Chat, OUTCOMES } from './wording';

function standing({ state, outcome, assignee, needs_approval }: Chat): [color: string, label: string] {
  if (needs_approval) return ['yellow', 'Needs approval'];
  switch (state) {
    case 'agent':
      return ['blue', 'With the agent'];
    case 'queued':
      return ['yellow', 'Waiting'];
    case 'person':
      return ['accent', `With ${assignee?.name ?? 'a colleague'}`];
    case 'closed':
      return [outcome === 'completed' ? 'green' : 'gray', outcome ? OUTCOMES[outcome] : 'Closed'];
  }
}

export function ChatState({ of }: { of: Chat }) {
  const [color, label] = standing(of);
  return (
    <StateBadge state={of.state} color={color}>
      {label}
    </StateBadge>
  );
}

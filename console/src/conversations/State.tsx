import { REASONS } from '../logs/outcomes';
import { StateBadge } from '../ui/StateBadge';
import type { Conversation } from './wording';

export function State({ of: { state, question, last_message } }: { of: Conversation }) {
  const needs = question && (question.kind === 'approval' ? 'Needs approval' : 'Needs an answer');
  const reason = state === 'failed' && last_message.reason ? REASONS[last_message.reason].label : undefined;
  return <StateBadge state={state}>{needs ?? reason}</StateBadge>;
}

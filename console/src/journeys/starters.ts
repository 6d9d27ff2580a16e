// What a new journey can start from.
import {
  IconConfetti,
  IconFlask,
  IconHeartHandshake,
  IconPlus,
  IconSpeakerphone,
  type TablerIcon,
} from '@tabler/icons-react';

import type { JourneyBody } from './journey';
import { newTrigger } from './stepTypes';

export interface Starter {
  /** The name that is suggested. */
  id: string;
  title: string;
  description: string;
  icon: TablerIcon;
  body: (channel: string) => JourneyBody;
}

const HELLO = "Hi {{ ${first_name} | default: 'there' }},\n\n";

// An agent's answer is read as the Copywriter template gives it: by its `message` field.
export const STARTERS: Starter[] = [
  {
    id: 'campaign',
    title: 'Campaign',
    description:
      'One message to an audience: now, on a date or when something happens. A short form, with no graph.',
    icon: IconSpeakerphone,
    body: (channel) => ({
      entry: { type: 'schedule' },
      steps: [{ id: 'message', type: 'message', channel, subject: 'News from us', body: HELLO }],
    }),
  },
  {
    id: 'welcome',
    title: 'Welcome series',
    description: 'Greet each new sign-up, then thank those who buy and nudge those who do not.',
    icon: IconConfetti,
    body: (channel) => ({
      description: 'Greets new sign-ups, and follows up on what they do.',
      entry: { type: 'event', event: 'signed_up' },
      conversions: [{ event: 'purchase', within: '7d' }],
      steps: [
        {
          id: 'welcome',
          type: 'message',
          channel,
          subject: 'Welcome',
          body: `${HELLO}We are glad that you are here.`,
        },
        {
          id: 'first_order',
          type: 'action_paths',
          window: '3d',
          paths: [{ name: 'Bought', event: 'purchase', next: 'thanks' }],
          else: 'nudge',
        },
        {
          id: 'thanks',
          type: 'message',
          channel,
          subject: 'Thank you',
          body: `${HELLO}Thank you for your first order.`,
          next: 'end',
        },
        {
          id: 'nudge',
          type: 'message',
          channel,
          subject: 'Can we help you choose?',
          body: `${HELLO}Reply and tell us what you are looking for.`,
        },
      ],
    }),
  },
  {
    id: 'abandoned-cart',
    title: 'Cart reminder',
    description: "Test an agent's words against your own and a control group, and see whether it pays.",
    icon: IconFlask,
    body: (channel) => ({
      description: "Reminds people of their carts, and tests an agent's words against a fixed text.",
      entry: { type: 'event', event: 'added_to_cart' },
      reentry: { after: '7d' },
      exit: { events: ['purchase'] },
      conversions: [{ event: 'purchase', within: '3d' }],
      steps: [
        { id: 'wait', type: 'delay', for: '4h' },
        {
          id: 'copy_test',
          type: 'experiment',
          paths: [
            { name: 'Agent', share: 45, next: 'write' },
            { name: 'Fixed text', share: 45, next: 'fixed_reminder' },
          ],
          control: 10,
        },
        {
          id: 'write',
          type: 'agent',
          agent: '',
          instructions: 'Write two friendly sentences that remind this customer of their cart.',
          include: { context: true },
          save_as: 'reminder',
        },
        {
          id: 'agent_reminder',
          type: 'message',
          channel,
          subject: 'Still thinking it over?',
          body: `${HELLO}{{ context.reminder.message | default: 'Your cart is waiting for you.' }}`,
          next: 'end',
        },
        {
          id: 'fixed_reminder',
          type: 'message',
          channel,
          subject: 'Still thinking it over?',
          body: `${HELLO}Your cart is waiting for you.`,
        },
      ],
    }),
  },
  {
    id: 'win-back',
    title: 'Win-back',
    description: 'Have an agent write to those who stopped buying, and compare them with a control group.',
    icon: IconHeartHandshake,
    body: (channel) => ({
      description: 'Invites back those who have not bought for 90 days.',
      entry: { type: 'schedule' },
      audience: 'events.purchase.last before 90 days ago',
      conversions: [{ event: 'purchase', within: '14d' }],
      steps: [
        {
          id: 'split',
          type: 'experiment',
          paths: [{ name: 'Invited', share: 80, next: 'write' }],
          control: 20,
        },
        {
          id: 'write',
          type: 'agent',
          agent: '',
          instructions: 'Write two friendly sentences that invite this customer back. Promise no discount.',
          save_as: 'invitation',
        },
        {
          id: 'invite',
          type: 'message',
          channel,
          subject: 'It has been a while',
          body: `${HELLO}{{ context.invitation.message | default: 'Come and see what is new.' }}`,
        },
      ],
    }),
  },
  {
    id: '',
    title: 'Blank journey',
    description: 'Choose a trigger, and add your own steps.',
    icon: IconPlus,
    body: () => ({ entry: newTrigger('event'), steps: [] }),
  },
];

// What the sidebar and the settings pages list.
import {
  IconBell,
  IconBolt,
  IconBook2,
  IconBooks,
  IconChartBar,
  IconChartPie,
  IconChecks,
  IconChecklist,
  IconFlask,
  IconHeadset,
  IconListDetails,
  IconListNumbers,
  IconMessage2,
  IconMessages,
  IconRoute,
  IconSend,
  IconServer,
  IconSettings,
  IconShieldCheck,
  IconSparkles,
  IconTable,
  IconTool,
  IconUsers,
  type TablerIcon,
} from '@tabler/icons-react';
import type { ComponentType } from 'react';

import { AlertCount } from '../alerts/signs';
import type { Scope } from '../api/session';
import { ApprovalCount, QueueCount } from '../chats/counts';

export interface NavItem {
  label: string;
  to: string;
  icon?: TablerIcon;
  /** Hidden from those who lack it. */
  scope?: Scope;
  /** How much waits there. */
  Count?: ComponentType;
}

const INBOX: NavItem = { label: 'Inbox', to: '/inbox', icon: IconHeadset, Count: QueueCount };

/** All that the support role sees, besides its own account. */
export const SUPPORT_NAV: NavItem[] = [
  INBOX,
  { label: 'Approvals', to: '/approvals', icon: IconChecks, Count: ApprovalCount },
];

export const MAIN_NAV: { title: string; items: NavItem[] }[] = [
  {
    title: 'Build',
    items: [
      { label: 'Agents', to: '/agents', icon: IconSparkles },
      { label: 'Tools', to: '/tools', icon: IconTool },
      { label: 'Knowledge', to: '/knowledge', icon: IconBooks },
      { label: 'Catalogs', to: '/catalogs', icon: IconTable },
      { label: 'Test sets', to: '/test-sets', icon: IconChecklist },
    ],
  },
  {
    title: 'Customers',
    items: [
      { label: 'Journeys', to: '/journeys', icon: IconRoute },
      { label: 'Standards', to: '/standards', icon: IconShieldCheck },
      { label: 'People', to: '/people', icon: IconUsers },
      { label: 'Segments', to: '/segments', icon: IconChartPie },
      { label: 'Deliveries', to: '/deliveries', icon: IconSend },
    ],
  },
  {
    title: 'Chat',
    items: [
      { label: 'Workflows', to: '/workflows', icon: IconListNumbers },
      INBOX,
      { label: 'Transcripts', to: '/chats', icon: IconMessage2 },
    ],
  },
  {
    title: 'Background',
    items: [
      { label: 'Conversations', to: '/conversations', icon: IconMessages },
      { label: 'Triggers', to: '/triggers', icon: IconBolt },
      { label: 'Testing', to: '/testing', icon: IconFlask },
    ],
  },
  {
    title: 'Activity',
    items: [
      { label: 'Logs', to: '/logs', icon: IconListDetails },
      { label: 'Usage', to: '/usage', icon: IconChartBar },
      { label: 'Alerts', to: '/alerts', icon: IconBell, Count: AlertCount },
      { label: 'System', to: '/system', icon: IconServer },
    ],
  },
];

export const FOOT_NAV: NavItem[] = [
  { label: 'Settings', to: '/settings', icon: IconSettings },
  { label: 'API reference', to: '/reference', icon: IconBook2 },
];

export const SETTINGS_NAV: NavItem[] = [
  { label: 'Providers', to: '/settings/providers' },
  { label: 'Models', to: '/settings/models' },
  { label: 'Budgets', to: '/settings/budgets' },
  { label: 'Alert rules', to: '/settings/alerts' },
  { label: 'Event streams', to: '/settings/event-streams' },
  { label: 'Retention', to: '/settings/retention' },
  { label: 'Brands', to: '/settings/brands' },
  { label: 'Content blocks', to: '/settings/content-blocks' },
  { label: 'Credentials', to: '/settings/credentials' },
  { label: 'Channels', to: '/settings/channels' },
  { label: 'Channel identities', to: '/settings/channel-identities' },
  { label: 'Chat', to: '/settings/chat' },
  { label: 'Delivery rules', to: '/settings/delivery-rules' },
  { label: 'Subscription groups', to: '/settings/subscription-groups' },
  { label: 'Time zone', to: '/settings/time-zone' },
  { label: 'Team', to: '/settings/people', scope: 'access:admin' },
  { label: 'Single sign-on', to: '/settings/single-sign-on', scope: 'access:admin' },
  { label: 'API keys', to: '/settings/keys', scope: 'access:admin' },
  { label: 'Audit log', to: '/settings/audit', scope: 'access:admin' },
];

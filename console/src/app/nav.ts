// What the sidebar and the settings pages list.
import {
  IconBook2,
  IconChartBar,
  IconChartPie,
  IconListDetails,
  IconRoute,
  IconSend,
  IconSettings,
  IconSparkles,
  IconTable,
  IconUsers,
  type TablerIcon,
} from '@tabler/icons-react';

import type { Scope } from '../api/session';

export interface NavItem {
  label: string;
  to: string;
  icon?: TablerIcon;
  /** Hidden from those who lack it. */
  scope?: Scope;
}

export const MAIN_NAV: NavItem[] = [
  { label: 'Agents', to: '/agents', icon: IconSparkles },
  { label: 'Catalogs', to: '/catalogs', icon: IconTable },
  { label: 'Journeys', to: '/journeys', icon: IconRoute },
  { label: 'People', to: '/people', icon: IconUsers },
  { label: 'Segments', to: '/segments', icon: IconChartPie },
  { label: 'Deliveries', to: '/deliveries', icon: IconSend },
  { label: 'Logs', to: '/logs', icon: IconListDetails },
  { label: 'Usage', to: '/usage', icon: IconChartBar },
];

export const FOOT_NAV: NavItem[] = [
  { label: 'Settings', to: '/settings', icon: IconSettings },
  { label: 'API reference', to: '/reference', icon: IconBook2 },
];

export const SETTINGS_NAV: NavItem[] = [
  { label: 'Providers', to: '/settings/providers' },
  { label: 'Models', to: '/settings/models' },
  { label: 'Budgets', to: '/settings/budgets' },
  { label: 'Brands', to: '/settings/brands' },
  { label: 'Content blocks', to: '/settings/content-blocks' },
  { label: 'Channels', to: '/settings/channels' },
  { label: 'Delivery rules', to: '/settings/delivery-rules' },
  { label: 'Subscription groups', to: '/settings/subscription-groups' },
  { label: 'Time zone', to: '/settings/time-zone' },
  { label: 'Team', to: '/settings/people', scope: 'access:admin' },
  { label: 'API keys', to: '/settings/keys', scope: 'access:admin' },
  { label: 'Audit log', to: '/settings/audit', scope: 'access:admin' },
];

import { Link } from '@tanstack/react-router';

import { useSession } from '../api/session';
import classes from './Frame.module.css';
import type { NavItem } from './nav';

export function NavLinks({ items, onNavigate }: { items: NavItem[]; onNavigate?: () => void }) {
  const scopes = useSession()?.scopes ?? [];
  return items
    .filter(({ scope }) => !scope || scopes.includes(scope))
    .map(({ label, to, icon: Icon, Count }) => (
      <Link key={to} to={to} className={classes.link} onClick={onNavigate}>
        {Icon && <Icon size={16} stroke={1.75} aria-hidden />}
        {label} {Count && <Count />}
      </Link>
    ));
}

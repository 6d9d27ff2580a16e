// How open alerts show on every page.
import { Badge } from '@mantine/core';

import { useCan } from '../api/session';
import classes from '../app/Frame.module.css';
import { plural } from '../ui/format';
import { TextLink } from '../ui/links';
import { isRecovering, useOpenAlerts } from './queries';

export function AlertCount() {
  const { length } = useOpenAlerts();
  return (
    length > 0 && (
      <Badge color="red" ml={6}>
        {length}
      </Badge>
    )
  );
}

/** For those who can act, until someone acknowledges each or it mends. */
export function AlertBanner() {
  const pressing = useOpenAlerts().filter((alert) => !alert.acknowledged_by && !isRecovering(alert));
  const [newest] = pressing;
  if (!useCan('definitions:write') || !newest) return null;
  return (
    <section aria-label="Open alerts" aria-live="polite" className={classes.banner}>
      <Badge color="red">{plural(pressing.length, 'alert')}</Badge>
      <span>
        {newest.title}
        {pressing.length > 1 && `, and ${pressing.length - 1} more`}.
      </span>
      <TextLink to="/alerts" search={{ state: 'open' }} size="xs" underline="always">
        See what to do
      </TextLink>
    </section>
  );
}

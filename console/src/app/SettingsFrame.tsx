import { Outlet } from '@tanstack/react-router';

import classes from './Frame.module.css';
import { SETTINGS_NAV } from './nav';
import { NavLinks } from './NavLinks';

export function SettingsFrame() {
  return (
    <div className={classes.settings}>
      <nav aria-label="Settings" className={classes.settingsNav}>
        <div className={classes.settingsTitle}>Settings</div>
        <NavLinks items={SETTINGS_NAV} />
      </nav>
      <div className={classes.settingsPage}>
        <Outlet />
      </div>
    </div>
  );
}

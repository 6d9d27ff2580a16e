import { Outlet } from '@tanstack/react-router';

import classes from './Frame.module.css';
import { SETTINGS_NAV } from './nav';
import { NavLinks } from './NavLinks';

/** On a narrow screen the links are one row, which scrolls. */
function showCurrent(nav: HTMLElement | null) {
  nav?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' });
}

export function SettingsFrame() {
  return (
    <div className={classes.settings}>
      <nav ref={showCurrent} aria-label="Settings" className={classes.settingsNav}>
        <div className={classes.settingsTitle}>Settings</div>
        <NavLinks items={SETTINGS_NAV} />
      </nav>
      <div className={classes.settingsPage}>
        <Outlet />
      </div>
    </div>
  );
}

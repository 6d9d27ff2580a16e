// The frame around every page: the sidebar, which is a drawer on a narrow screen, and the banners.
import { Burger, Drawer } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import { Link, Outlet, useRouter } from '@tanstack/react-router';
import { Fragment, useEffect } from 'react';

import { useLiveUpdates } from '../api/live';
import { sessionQuery, useIsSupport } from '../api/session';
import { Assistant } from '../conversations/Assistant';
import { Logo } from '../ui/Logo';
import { Banners } from './Banners';
import classes from './Frame.module.css';
import { FOOT_NAV, MAIN_NAV, SUPPORT_NAV } from './nav';
import { NavLinks } from './NavLinks';
import { UserMenu } from './UserMenu';

function Navigation({ onNavigate }: { onNavigate?: () => void }) {
  const isSupport = useIsSupport();
  return (
    <nav aria-label="Main" className={classes.nav}>
      {isSupport ? (
        <NavLinks items={SUPPORT_NAV} onNavigate={onNavigate} />
      ) : (
        MAIN_NAV.map(({ title, items }) => (
          <Fragment key={title}>
            <div className={classes.section}>{title}</div>
            <NavLinks items={items} onNavigate={onNavigate} />
          </Fragment>
        ))
      )}
      <div className={classes.spacer} />
      {!isSupport && <NavLinks items={FOOT_NAV} onNavigate={onNavigate} />}
      <UserMenu onNavigate={onNavigate} />
    </nav>
  );
}

/** When a session ends under an open page, the route's own check runs again, and leads to signing in. */
function useSignedOut(): boolean {
  const router = useRouter();
  const signedOut = useQuery(sessionQuery).data === null;
  useEffect(() => {
    if (signedOut) void router.invalidate();
  }, [router, signedOut]);
  return signedOut;
}

export function Frame() {
  const [opened, drawer] = useDisclosure();
  const isSupport = useIsSupport();
  useLiveUpdates();
  if (useSignedOut()) return null;

  return (
    <div className={classes.frame}>
      <a href="#main" className={classes.skip}>
        Skip to content
      </a>
      <header className={classes.sidebar}>
        <div className={classes.brand}>
          <Burger size="sm" hiddenFrom="md" opened={opened} onClick={drawer.toggle} aria-label="Menu" />
          <Link
            to={isSupport ? '/inbox' : '/agents'}
            className={classes.home}
            activeOptions={{ exact: true }}
          >
            <Logo />
          </Link>
        </div>
        {!isSupport && <Assistant className={`${classes.link} ${classes.assistant}`} />}
        <Navigation />
      </header>
      <Drawer
        opened={opened}
        onClose={drawer.close}
        position="left"
        size={260}
        title={<Logo />}
        classNames={{ content: classes.drawer, body: classes.drawerBody }}
      >
        <Navigation onNavigate={drawer.close} />
      </Drawer>
      <main id="main" tabIndex={-1} className={classes.main}>
        {!isSupport && <Banners />}
        <Outlet />
      </main>
    </div>
  );
}

import { ModalsProvider } from '@mantine/modals';
import { Outlet } from '@tanstack/react-router';

/** Dialogs open inside the router, so that they can hold links. */
export function Root() {
  return (
    <ModalsProvider>
      <Outlet />
    </ModalsProvider>
  );
}

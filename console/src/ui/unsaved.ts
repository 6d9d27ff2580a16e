import { useBlocker } from '@tanstack/react-router';

import { confirm } from './confirm';

/** Asks before leaving a page with unsaved edits. After a save, navigate with `ignoreBlocker: true`. */
export function useUnsavedGuard(dirty: boolean) {
  useBlocker({
    disabled: !dirty,
    enableBeforeUnload: dirty,
    shouldBlockFn: async ({ current, next }) =>
      current.pathname !== next.pathname &&
      !(await confirm({
        title: 'Leave without saving?',
        body: 'Your changes on this page will be lost.',
        action: 'Leave',
        danger: true,
      })),
  });
}

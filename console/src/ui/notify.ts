import { notifications } from '@mantine/notifications';

import { errorMessage } from './format';

/** Says that something was done. */
export function notify(message: string) {
  notifications.show({ message, color: 'green', role: 'status' });
}

export function notifyError(error: unknown, title?: string) {
  notifications.show({ title, message: errorMessage(error), color: 'red', autoClose: 10_000 });
}

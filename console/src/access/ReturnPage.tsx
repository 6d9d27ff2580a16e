import { useRouteContext } from '@tanstack/react-router';

import { ButtonLink } from '../ui/links';
import { ErrorAlert } from '../ui/states';
import { Doorway } from './Doorway';

/** Where the provider sends people back. It is seen only when they were not let in. */
export function ReturnPage() {
  const { refusal } = useRouteContext({ from: '/sign-in/callback' });
  return (
    <Doorway title="You are not signed in">
      <ErrorAlert error={refusal} />
      <ButtonLink to="/sign-in" variant="default">
        Back to sign-in
      </ButtonLink>
    </Doorway>
  );
}

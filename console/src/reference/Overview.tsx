import { Code, Stack, Text, Title } from '@mantine/core';

import { SCOPES } from '../access/roles';
import { API_ROOT } from '../api/client';
import { Facts } from '../ui/values';
import type { Reference } from './document';
import { Fields, Prose } from './Fields';
import { Topic } from './RouteView';

/** What holds for every route. */
export function Overview({ reference: { schemas, version } }: { reference: Reference }) {
  return (
    <>
      <Stack gap={8}>
        <Title order={2} fz="lg">
          Overview
        </Title>
        <Text c="dimmed">
          The API of Errand {version} speaks JSON at <Code>{location.origin + API_ROOT}</Code>.
        </Text>
      </Stack>
      <Topic title="Keys and scopes">
        <Prose text="Send a key as `Authorization: Bearer KEY`. An admin makes one under Settings, or with `errand keys create NAME`. It may do only what its scopes allow." />
        <Facts items={Object.entries(SCOPES)} />
      </Topic>
      <Topic title="Lists">
        <Prose text="A list answers with `items` and `next_cursor`. Pass that back as `cursor` for the next page, until it is null." />
      </Topic>
      <Topic title="Trying again">
        <Prose text="A route that starts work takes an `Idempotency-Key`. With one, a request can be sent again without starting the work twice." />
      </Topic>
      <Topic title="Errors">
        <Prose text="Whatever its status, an error is an object whose one field, `error`, holds these." />
        <Fields schema={schemas.ErrorDetail} book={schemas} answer />
      </Topic>
    </>
  );
}

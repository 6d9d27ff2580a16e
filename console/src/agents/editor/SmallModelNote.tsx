import { Alert, Group, Text } from '@mantine/core';
import { IconInfoCircle } from '@tabler/icons-react';

import { BUILT_IN, useModels } from '../../api/models';
import { useCan } from '../../api/session';
import { ButtonLink } from '../../ui/links';
import type { AgentBody } from '../agent';
import { writesText } from '../shape';

/** Says so when an agent is to write, and its model is too small to write well. */
export function SmallModelNote({ body }: { body: AgentBody }) {
  const models = useModels().data;
  const canConnect = useCan('settings:write');
  const model = body.model ?? 'auto';
  const builtIn = model === 'auto' ? models?.auto_is_built_in : model.startsWith(`${BUILT_IN}/`);
  if (!models || !builtIn || !body.instructions || !writesText(body.output)) return null;

  const connected = models.providers.length > 0;
  const advice = connected
    ? 'Pick one of your providers under Model.'
    : `For copy that you can send, ${canConnect ? 'connect' : 'ask an admin to connect'} a provider.`;
  return (
    <Alert color="blue" role="note" icon={<IconInfoCircle size={16} />}>
      <Group justify="space-between" gap={8}>
        <Text flex="1 1 280px">
          <b>The built-in model is small, and weak at writing.</b> It suits sorting and labelling. {advice}
        </Text>
        {canConnect && !connected && (
          <ButtonLink to="/settings/providers" search={{ add: '1' }} size="xs" variant="default">
            Connect a provider
          </ButtonLink>
        )}
      </Group>
    </Alert>
  );
}

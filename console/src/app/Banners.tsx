// What holds for the whole workspace just now, above every page.
import { Anchor, Badge, Loader, Progress, Text } from '@mantine/core';

import { AlertBanner } from '../alerts/signs';
import type { Schemas } from '../api/client';
import { useStatus } from '../api/status';
import { formatBytes } from '../ui/format';
import { TextLink } from '../ui/links';
import classes from './Frame.module.css';

function ModelBanner({ model }: { model: Schemas['ModelLoading'] }) {
  if (model.state === 'idle') return null;
  if (model.state === 'failed') {
    return (
      <div role="alert" className={classes.banner}>
        <Badge color="red">The built-in model could not be loaded</Badge>
        <span>{model.message}</span>
        <TextLink to="/settings/providers" size="xs" underline="always">
          Connect a provider
        </TextLink>
      </div>
    );
  }
  return (
    <div className={classes.banner}>
      <Loader size={12} />
      <Text span size="xs" fw={500} role="status">
        {model.state === 'downloading' ? 'Downloading' : 'Preparing'} the built-in model
      </Text>
      {model.state === 'downloading' && model.total_bytes > 0 && (
        <>
          <Progress
            w={120}
            size="sm"
            aria-label="Download"
            value={(100 * model.done_bytes) / model.total_bytes}
          />
          <span>
            {formatBytes(model.done_bytes)} of {formatBytes(model.total_bytes)}
          </span>
        </>
      )}
      <Text span size="xs" c="dimmed">
        This happens once. Runs start when it is ready.
      </Text>
    </div>
  );
}

export function Banners() {
  const status = useStatus().data;
  if (!status) return null;
  return (
    <>
      {status.demo && (
        <div className={classes.banner}>
          <Badge color="accent">Sample workspace</Badge>
          <Text span size="xs" c="dimmed">
            The shop and its data are made up. The runs are real, so try anything.
          </Text>
          <TextLink to="/agents/new" size="xs" underline="always">
            Make your own agent
          </TextLink>
          <Anchor href="/shop.html" target="_blank" size="xs" underline="always">
            Chat as a customer
          </Anchor>
        </div>
      )}
      <ModelBanner model={status.model} />
      <AlertBanner />
    </>
  );
}

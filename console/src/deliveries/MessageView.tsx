// A message as its reader would see it.
import { Alert, Group, SegmentedControl, Stack, Text } from '@mantine/core';
import { IconAlertTriangle, IconSendOff } from '@tabler/icons-react';
import { useState } from 'react';

import type { Schemas } from '../api/client';
import { MEDIA, type Medium } from '../people/wording';
import { errorMessage } from '../ui/format';
import { Facts } from '../ui/values';
import classes from './deliveries.module.css';

interface ContentProps {
  medium: Medium;
  address?: string | null;
  content: Schemas['MessageContent'];
}

/** No script runs in the frame. It shares this page's origin only so that it can be measured. */
function Mail({ html }: { html: string }) {
  const [height, setHeight] = useState(120);
  const loaded = ({ currentTarget }: { currentTarget: HTMLIFrameElement }) => {
    const page = currentTarget.contentDocument?.documentElement;
    if (!page) return;
    page.addEventListener('click', (event) => event.preventDefault());
    new ResizeObserver(() => requestAnimationFrame(() => setHeight(page.offsetHeight + 1))).observe(page);
  };
  return (
    <iframe
      title="The email"
      sandbox="allow-same-origin"
      srcDoc={html}
      height={height}
      className={classes.mail}
      onLoad={loaded}
    />
  );
}

function Email({ address, content: { subject, body }, html }: ContentProps & { html: string }) {
  const [part, setPart] = useState('HTML');
  return (
    <>
      <Group gap={8} wrap="nowrap" justify="space-between" className={classes.envelope}>
        <div>
          <Text fw={600}>{subject ?? 'No subject'}</Text>
          <Text size="xs" c="dimmed">
            {address ? `To ${address}` : 'Email'}
            {/<img\s/i.test(html) && ' · Images from other sites are not loaded here'}
          </Text>
        </div>
        <SegmentedControl
          aria-label="Part"
          size="xs"
          flex="none"
          data={['HTML', 'Text']}
          value={part}
          onChange={setPart}
        />
      </Group>
      {part === 'HTML' ? <Mail html={html} /> : <Text className={classes.words}>{body}</Text>}
    </>
  );
}

function Note({ medium, address, content }: ContentProps) {
  const { subject, body, link, content_sid, content_variables = {} } = content;
  return (
    <Stack gap={6} className={classes.screen}>
      <Text size="xs" c="dimmed">
        {MEDIA[medium]}
        {address && ` to ${address}`}
      </Text>
      <div className={classes.bubble}>
        {subject && <Text fw={600}>{subject}</Text>}
        <Text>{body}</Text>
        {link && (
          <Text size="xs" c="dimmed" mt={4}>
            Opens {link}
          </Text>
        )}
      </div>
      {content_sid && (
        <Facts items={[['Sent as the template', content_sid], ...Object.entries(content_variables)]} />
      )}
    </Stack>
  );
}

export function MessageContent(props: ContentProps) {
  const { html } = props.content;
  return (
    <div role="group" aria-label="The message" className={classes.message}>
      {html ? <Email {...props} html={html} /> : <Note {...props} />}
    </div>
  );
}

/** With whatever would stop it, or be missing from it. */
export function MessageView({ preview }: { preview: Schemas['MessagePreview'] }) {
  const { medium, address, content, warnings, stopped } = preview;
  return (
    <Stack gap={8}>
      {stopped && (
        <Alert color="yellow" title="It would not be sent" icon={<IconSendOff size={16} />}>
          {errorMessage(stopped)}.
        </Alert>
      )}
      {content && <MessageContent medium={medium} address={address} content={content} />}
      {warnings.map((warning) => (
        <Group key={warning} gap={6} wrap="nowrap" c="dimmed">
          <IconAlertTriangle size={14} style={{ flex: 'none' }} aria-hidden />
          <Text size="xs" className={classes.wrap}>
            {errorMessage(warning)}.
          </Text>
        </Group>
      ))}
    </Stack>
  );
}

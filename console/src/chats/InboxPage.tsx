import { IconArrowLeft, IconHeadset, IconMapQuestion } from '@tabler/icons-react';
import { useParams } from '@tanstack/react-router';

import { isMissing } from '../api/client';
import { ButtonLink } from '../ui/links';
import { Page } from '../ui/Page';
import { EmptyState, Loaded } from '../ui/states';
import classes from './chats.module.css';
import { ChatView } from './ChatView';
import { ApprovalCount } from './counts';
import { useChat, useInbox } from './queries';
import { Queue } from './Queue';

function Opened({ id }: { id: string }) {
  const query = useChat(id);
  if (isMissing(query.error)) {
    return (
      <EmptyState icon={IconMapQuestion} color="gray" title="There is no such chat">
        It may have been deleted, or its customer erased.
      </EmptyState>
    );
  }
  return <Loaded query={query}>{(chat) => <ChatView chat={chat} />}</Loaded>;
}

export function InboxPage() {
  const { id } = useParams({ strict: false });
  const actions = (
    <>
      {id && (
        <ButtonLink
          to="/inbox"
          search={true}
          variant="default"
          className={classes.back}
          leftSection={<IconArrowLeft size={16} />}
        >
          All chats
        </ButtonLink>
      )}
      <ButtonLink to="/approvals" variant="default">
        Approvals <ApprovalCount />
      </ButtonLink>
    </>
  );
  return (
    <Page title="Inbox" count={useInbox().data?.queued} actions={actions} width="full" fill>
      <div className={classes.inbox} data-opened={id}>
        <Queue />
        <div className={classes.opened}>
          {id ? (
            <Opened key={id} id={id} />
          ) : (
            <EmptyState icon={IconHeadset} title="Choose a chat">
              A chat joins the queue when the customer asks for a person, or the agent cannot help. Whoever
              has waited longest is first. You can also step into any open chat.
            </EmptyState>
          )}
        </div>
      </div>
    </Page>
  );
}

-- A conversation with a customer. Its id, messages and runs are where every conversation's are.
CREATE TABLE chats (
    id BIGINT PRIMARY KEY,
    channel TEXT NOT NULL,
    is_preview BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    thread TEXT NOT NULL, -- a hash of the channel and the customer
    profile BIGINT,
    state TEXT NOT NULL,
    workflow TEXT,
    assignee TEXT,
    queued_at BIGINT, -- while it waits for any colleague
    revision BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    standing TEXT NOT NULL
);
CREATE INDEX chats_by_thread ON chats (thread, id, revision);
CREATE INDEX chats_by_profile ON chats (profile, id) WHERE profile IS NOT NULL;
CREATE INDEX chats_open ON chats (id) WHERE state <> 'closed';
CREATE INDEX chats_queued ON chats (queued_at, id) WHERE queued_at IS NOT NULL;
CREATE INDEX chats_by_assignee ON chats (assignee, id) WHERE assignee IS NOT NULL;
CREATE INDEX chats_previews ON chats (id) WHERE is_preview = 1;

-- One day's turns of a profile, a thread, or all strangers.
CREATE TABLE chat_turns (who TEXT NOT NULL, expires_at BIGINT NOT NULL, turns BIGINT NOT NULL, PRIMARY KEY (expires_at, who));

CREATE TABLE chat_totals (
    day BIGINT NOT NULL,
    workflow TEXT NOT NULL, -- empty for what happened outside any
    measure TEXT NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (day, workflow, measure)
);

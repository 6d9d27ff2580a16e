CREATE TABLE conversations (
    id BIGINT PRIMARY KEY,
    profile BIGINT,
    person TEXT, -- the request's `user`, who may have no profile yet
    agent TEXT NOT NULL,
    source TEXT NOT NULL,
    mode TEXT NOT NULL,
    words TEXT NOT NULL, -- its title in lower case, for searching
    starter TEXT, -- the colleague or key that started it
    addressee TEXT, -- the email address of a colleague who is to hear of it
    thread TEXT, -- a hash of what a trigger fired about, or of an identity's thread
    terms TEXT NOT NULL, -- what was asked for, which never changes
    created_at BIGINT NOT NULL,
    standing TEXT NOT NULL,
    state TEXT NOT NULL,
    messages BIGINT NOT NULL,
    unread BIGINT NOT NULL,
    for_staff BIGINT NOT NULL, -- whether it waits for any colleague at all
    updated_at BIGINT NOT NULL,
    callback_error TEXT
);
CREATE INDEX conversations_by_profile ON conversations (profile, id) WHERE profile IS NOT NULL;
CREATE INDEX conversations_by_person ON conversations (person, id) WHERE person IS NOT NULL;
CREATE INDEX conversations_by_agent ON conversations (agent, id);
CREATE INDEX conversations_by_source ON conversations (source, id);
CREATE INDEX conversations_by_state ON conversations (state, id);
CREATE INDEX conversations_by_starter ON conversations (starter, updated_at) WHERE starter IS NOT NULL;
CREATE INDEX conversations_by_addressee ON conversations (addressee, updated_at) WHERE addressee IS NOT NULL;
CREATE INDEX conversations_by_thread ON conversations (thread, created_at) WHERE thread IS NOT NULL;
CREATE INDEX conversations_for_staff ON conversations (updated_at) WHERE for_staff = 1;

CREATE TABLE conversation_messages (
    conversation BIGINT NOT NULL,
    number BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (conversation, number)
);

-- Its plans, and the runs that translate for it.
CREATE TABLE conversation_runs (run BIGINT PRIMARY KEY, conversation BIGINT NOT NULL, is_plan BIGINT NOT NULL);
CREATE INDEX conversation_runs_by_conversation ON conversation_runs (conversation, run);

-- How far each has got, and how often it has fired.
CREATE TABLE triggers (name TEXT PRIMARY KEY, standing TEXT NOT NULL);

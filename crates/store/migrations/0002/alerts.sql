-- The budget under which a run was last refused in this period.
ALTER TABLE allowances ADD COLUMN refused_under BIGINT;

-- They name agents, providers and streams, and nobody's customer.
CREATE TABLE alerts (
    id BIGINT PRIMARY KEY,
    kind TEXT NOT NULL,
    target TEXT NOT NULL, -- tells it from the others of its kind
    title TEXT NOT NULL,
    detail TEXT NOT NULL,
    path TEXT NOT NULL, -- in the console
    opened_at BIGINT NOT NULL,
    resolves_at BIGINT, -- unless the trouble is seen again before then
    resolved_at BIGINT,
    acknowledged_by TEXT,
    webhook_error TEXT,
    expires_at BIGINT
);
CREATE UNIQUE INDEX alerts_open ON alerts (kind, target) WHERE resolved_at IS NULL;
CREATE INDEX alerts_by_expiry ON alerts (expires_at);

-- Each event stream that is published.
CREATE TABLE streams (
    name TEXT PRIMARY KEY,
    topics BIGINT NOT NULL, -- a bit for each
    max_backlog BIGINT NOT NULL,
    sent BIGINT NOT NULL DEFAULT 0,
    dropped BIGINT NOT NULL DEFAULT 0,
    sent_at BIGINT,
    error TEXT,
    error_at BIGINT,
    failing_since BIGINT
);

-- What each stream has yet to send, as ids alone.
CREATE TABLE stream_events (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    stream TEXT NOT NULL,
    topic BIGINT NOT NULL,
    what TEXT NOT NULL,
    item TEXT NOT NULL, -- a run, a delivery or a chat
    part TEXT NOT NULL, -- tells it from the same thing happening to the item again
    at BIGINT NOT NULL
);
CREATE INDEX stream_events_in_line ON stream_events (stream, id);

-- A run's input, output, warnings and events may be personal data, so they carry their subject.
CREATE TABLE runs (
    id BIGINT PRIMARY KEY,
    agent TEXT NOT NULL,
    version BIGINT NOT NULL,
    source TEXT NOT NULL,
    batch BIGINT NOT NULL,
    subject TEXT,
    input TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,
    message TEXT,
    model TEXT NOT NULL,
    output TEXT,
    warnings TEXT,
    warned BIGINT NOT NULL DEFAULT 0,
    used_fallback BIGINT NOT NULL DEFAULT 0,
    reused_from BIGINT,
    input_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cached_tokens BIGINT NOT NULL DEFAULT 0,
    reasoning_tokens BIGINT NOT NULL DEFAULT 0,
    credits BIGINT NOT NULL DEFAULT 0, -- billionths
    cost BIGINT NOT NULL DEFAULT 0, -- billionths of a dollar
    duration_ms BIGINT NOT NULL DEFAULT 0,
    interactive BIGINT NOT NULL,
    parent BIGINT, -- the run that handed it its task
    root BIGINT, -- the topmost run above it
    question TEXT, -- while it waits for a person
    awaits_approval BIGINT NOT NULL DEFAULT 0 -- whether that is for staff to approve
);
CREATE INDEX runs_by_time ON runs (created_at, id, version, model, source, state, reason, warned);
CREATE INDEX runs_by_agent ON runs (agent, created_at, id, version, model, source, state, reason, warned);
CREATE INDEX runs_amiss ON runs (created_at, id, agent, version, model, source, state, reason, warned) WHERE state <> 'succeeded';
CREATE INDEX runs_by_subject ON runs (subject, created_at, id) WHERE subject IS NOT NULL;
CREATE INDEX runs_unfinished ON runs (batch) WHERE state = 'queued' OR state = 'running' OR state = 'waiting';
CREATE INDEX runs_to_approve ON runs (id) WHERE awaits_approval = 1 AND question IS NOT NULL;
CREATE INDEX runs_by_root ON runs (root, id) WHERE root IS NOT NULL;

-- Each row holds the events of one commit, as a JSON list.
CREATE TABLE run_events (
    run BIGINT NOT NULL,
    part BIGINT NOT NULL,
    subject TEXT,
    events TEXT NOT NULL,
    PRIMARY KEY (run, part)
);
CREATE INDEX run_events_by_subject ON run_events (subject) WHERE subject IS NOT NULL;

-- The part of a prompt that comes from definitions alone, kept once for all runs that sent it.
CREATE TABLE prompt_heads (hash TEXT PRIMARY KEY, body TEXT NOT NULL);

-- The drafts of previews and replays, by their hash.
CREATE TABLE tried_drafts (hash TEXT PRIMARY KEY, body TEXT NOT NULL, expires_at BIGINT NOT NULL);
CREATE INDEX tried_drafts_by_expiry ON tried_drafts (expires_at);

CREATE TABLE reusable_answers (
    hash TEXT NOT NULL,
    run BIGINT NOT NULL,
    subject TEXT,
    output TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (hash, run)
);
CREATE INDEX reusable_answers_by_expiry ON reusable_answers (expires_at);
CREATE INDEX reusable_answers_by_subject ON reusable_answers (subject) WHERE subject IS NOT NULL;

-- What limits are checked against: spent plus reserved, by agent ('' for the workspace) and by
-- UTC day ('2027-01-31') or month ('2027-01').
CREATE TABLE allowances (
    agent TEXT NOT NULL,
    period TEXT NOT NULL,
    runs BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    held BIGINT NOT NULL, -- the part of the cost that is reserved and not settled
    held_until BIGINT NOT NULL DEFAULT 0, -- after this, none of that will come back
    PRIMARY KEY (agent, period)
);

CREATE TABLE usage_totals (
    start BIGINT NOT NULL, -- of a minute; for older totals, of an hour or a day
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    outcome TEXT NOT NULL,
    speed BIGINT NOT NULL, -- a class of durations
    runs BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cached_tokens BIGINT NOT NULL,
    reasoning_tokens BIGINT NOT NULL,
    credits BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    duration_ms BIGINT NOT NULL,
    PRIMARY KEY (start, agent, model, outcome, speed)
);

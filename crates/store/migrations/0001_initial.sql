-- One text for both engines. Times are milliseconds since 1970, booleans are 0 or 1, and JSON is
-- text. On SQLite, the migrator turns each BIGINT key into the table's own row id.

-- The next free id of each table whose ids are handed out in blocks.
CREATE TABLE sequences (name TEXT PRIMARY KEY, next BIGINT NOT NULL);

CREATE TABLE definitions (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    latest BIGINT NOT NULL,
    published BIGINT,
    state TEXT NOT NULL,
    PRIMARY KEY (kind, name)
);

CREATE TABLE definition_versions (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    version BIGINT NOT NULL,
    body TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (kind, name, version)
);

-- What each published version refers to.
CREATE TABLE definition_uses (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    used_kind TEXT NOT NULL,
    used_name TEXT NOT NULL,
    PRIMARY KEY (kind, name, used_kind, used_name)
);

CREATE TABLE secrets (name TEXT PRIMARY KEY, sealed TEXT NOT NULL);

CREATE TABLE processes (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    lease_until BIGINT NOT NULL
);

CREATE TABLE locks (name TEXT PRIMARY KEY, process BIGINT NOT NULL);

CREATE TABLE jobs (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind TEXT NOT NULL,
    queue TEXT NOT NULL,
    lane BIGINT NOT NULL,
    due BIGINT NOT NULL,
    payload TEXT NOT NULL,
    batch BIGINT NOT NULL,
    owner BIGINT NOT NULL, -- the only process that may claim it; 0 for any server
    holder BIGINT,
    token BIGINT NOT NULL DEFAULT 0,
    error TEXT
);
CREATE INDEX jobs_in_line ON jobs (owner, queue, lane, due, id) WHERE holder IS NULL;
CREATE INDEX jobs_by_batch ON jobs (batch, due);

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
    used_fallback BIGINT NOT NULL DEFAULT 0,
    reused_from BIGINT,
    input_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cached_tokens BIGINT NOT NULL DEFAULT 0,
    reasoning_tokens BIGINT NOT NULL DEFAULT 0,
    credits BIGINT NOT NULL DEFAULT 0, -- billionths
    cost BIGINT NOT NULL DEFAULT 0, -- billionths of a dollar
    duration_ms BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX runs_by_agent ON runs (agent, id);
CREATE INDEX runs_by_subject ON runs (subject, id) WHERE subject IS NOT NULL;
CREATE INDEX runs_unfinished ON runs (batch) WHERE state = 'queued' OR state = 'running';
CREATE INDEX runs_with_reason ON runs (id) WHERE reason IS NOT NULL;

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
    hour BIGINT NOT NULL,
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    outcome TEXT NOT NULL,
    runs BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cached_tokens BIGINT NOT NULL,
    reasoning_tokens BIGINT NOT NULL,
    credits BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    duration_ms BIGINT NOT NULL,
    PRIMARY KEY (hour, agent, model, outcome)
);

-- A catalog's content is one of its imports; pointing here makes an import visible.
CREATE TABLE catalogs (name TEXT PRIMARY KEY, import BIGINT NOT NULL);

CREATE TABLE imports (
    id BIGINT PRIMARY KEY,
    catalog TEXT NOT NULL,
    contents TEXT -- layout, key and size; null until every row is in
);

CREATE TABLE items (
    id BIGINT PRIMARY KEY, -- the import times 2^32, plus the item's place in it
    import BIGINT NOT NULL,
    key TEXT, -- null in the catalog behind an enriched file, whose rows need no identity
    line BIGINT NOT NULL,
    cells TEXT NOT NULL
);
CREATE INDEX items_by_key ON items (import, key) WHERE key IS NOT NULL;

CREATE TABLE fills (
    id BIGINT PRIMARY KEY,
    import BIGINT NOT NULL,
    plan TEXT NOT NULL,
    halt TEXT -- why it waits, and until when
);

CREATE TABLE fill_totals (
    fill BIGINT NOT NULL,
    outcome TEXT NOT NULL,
    runs BIGINT NOT NULL,
    warned BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    PRIMARY KEY (fill, outcome)
);

-- One question about catalog items: a 128-bit hash of the agent and the inputs. Any number of
-- cells share it, and it outlives fills and imports.
CREATE TABLE answers (
    id BIGINT PRIMARY KEY,
    hash_high BIGINT NOT NULL,
    hash_low BIGINT NOT NULL,
    fill BIGINT NOT NULL, -- the last fill that planned to ask it
    run BIGINT,
    output TEXT
);
CREATE INDEX answers_by_hash ON answers (hash_high);

CREATE TABLE cells (
    fill BIGINT NOT NULL,
    item BIGINT NOT NULL,
    answer BIGINT,
    asks BIGINT NOT NULL, -- whether this is the item on which the question is asked
    shared_by BIGINT, -- a hash of the fill and the once-per value, on the first item that has it
    PRIMARY KEY (fill, item)
);
CREATE INDEX cells_by_share ON cells (shared_by) WHERE shared_by IS NOT NULL;

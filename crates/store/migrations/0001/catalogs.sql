-- An item has a place, from 1, which it keeps through imports and which is never given to another.
-- A table of things at places has the id: its owner times 2^32, plus the place.

CREATE TABLE catalogs (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    import BIGINT NOT NULL, -- its content, or 0; pointing here makes an import visible
    revision BIGINT NOT NULL,
    keeper BIGINT NOT NULL -- counts the jobs started for its fields, of which only the last works
);

CREATE TABLE imports (
    id BIGINT PRIMARY KEY,
    catalog TEXT NOT NULL,
    upload BIGINT, -- null if a command made it
    expires_at BIGINT NOT NULL, -- unless it is a catalog's content
    contents TEXT -- layout, key and size; null until every row is in
);

-- Owned by an import.
CREATE TABLE items (
    id BIGINT PRIMARY KEY,
    import BIGINT NOT NULL,
    key TEXT, -- null in the catalog behind an enriched file, whose rows need no identity
    line BIGINT NOT NULL,
    cells TEXT NOT NULL
);
CREATE INDEX items_by_key ON items (import, key) WHERE key IS NOT NULL;

-- Owned by an import: the rows of its file that it left out.
CREATE TABLE rejections (id BIGINT PRIMARY KEY, rejection TEXT NOT NULL);

-- Owned by a catalog: an item's hand edits, by column name.
CREATE TABLE edits (id BIGINT PRIMARY KEY, cells TEXT NOT NULL);

-- The id of a fill is the batch of its jobs and runs.
CREATE TABLE fills (
    id BIGINT PRIMARY KEY,
    import BIGINT, -- of an enriched file; null for a catalog's field
    plan TEXT,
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
-- cells share it. Once it has been asked, it outlives fills and imports.
CREATE TABLE answers (
    id BIGINT PRIMARY KEY,
    hash_high BIGINT NOT NULL,
    hash_low BIGINT NOT NULL,
    fill BIGINT NOT NULL, -- which asks it,
    place BIGINT NOT NULL, -- about this item
    failed_before BIGINT NOT NULL,
    run BIGINT,
    output TEXT,
    reason TEXT
);
CREATE INDEX answers_by_hash ON answers (hash_high);
CREATE INDEX answers_to_ask ON answers (fill, id) WHERE run IS NULL;

-- Owned by the fill of an enriched file.
CREATE TABLE planned_rows (
    id BIGINT PRIMARY KEY,
    answer BIGINT,
    shared_by BIGINT -- a hash of the fill and the once-per value, on the first item that has it
);
CREATE INDEX planned_rows_by_share ON planned_rows (shared_by) WHERE shared_by IS NOT NULL;

-- An agent field, attached or not. It has the id of its fill.
CREATE TABLE fields (
    id BIGINT PRIMARY KEY,
    catalog BIGINT, -- null once it is discarded
    field TEXT NOT NULL
);

-- Owned by a field.
CREATE TABLE cells (
    id BIGINT PRIMARY KEY,
    awaits BIGINT, -- an answer
    output TEXT,
    memo TEXT NOT NULL
);
CREATE INDEX cells_awaiting ON cells (awaits) WHERE awaits IS NOT NULL;

CREATE TABLE cell_counts (
    field BIGINT NOT NULL,
    state TEXT NOT NULL,
    edition BIGINT NOT NULL, -- what wrote the filled ones; 0 for other states
    cells BIGINT NOT NULL,
    PRIMARY KEY (field, state, edition)
);

-- Questions that have ended, and whose cells have yet to hear of it.
CREATE TABLE arrivals (field BIGINT NOT NULL, answer BIGINT NOT NULL, PRIMARY KEY (field, answer));

-- Walks over a catalog that bring its cells up to date, one after another.
CREATE TABLE passes (id BIGINT PRIMARY KEY, catalog BIGINT NOT NULL, reached BIGINT NOT NULL, purpose TEXT NOT NULL);

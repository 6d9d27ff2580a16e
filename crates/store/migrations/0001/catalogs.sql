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

-- Who drops a run's payload: 'agent' from its first write, for when it ends; or 'retention', once that has.
ALTER TABLE runs ADD COLUMN dropped TEXT;
-- When its latest turn began, if it was written more than once.
ALTER TABLE runs ADD COLUMN touched_at BIGINT;
-- On an expression, so that only the queries that spell it use it.
CREATE INDEX runs_by_source ON runs ((source || ''), created_at);

-- The ending of a run whose payload is dropped, until its caller has had it.
CREATE TABLE owed_answers (run BIGINT PRIMARY KEY, batch BIGINT NOT NULL, ending TEXT NOT NULL, expires_at BIGINT NOT NULL);
CREATE INDEX owed_answers_by_expiry ON owed_answers (expires_at);

-- Likewise: a person's timeline must never be planned on this.
CREATE INDEX activity_by_time ON activity ((at + 0));

-- Once its content has expired: the addresses that its tracked links lead to, as a JSON list.
ALTER TABLE deliveries ADD COLUMN kept_links TEXT;

-- What the rules of re-entry need of a person's expired entries in a journey.
CREATE TABLE past_entries (
    profile BIGINT NOT NULL,
    journey BIGINT NOT NULL,
    entered_at BIGINT NOT NULL,
    occasion BIGINT NOT NULL,
    PRIMARY KEY (profile, journey)
);

-- Format 1 has it only in the summary, from which it is copied when first needed.
ALTER TABLE evaluations ADD COLUMN created_at BIGINT;

-- The last row that each sweep of retention has come to.
CREATE TABLE retention_places (sweep TEXT PRIMARY KEY, at BIGINT NOT NULL, item BIGINT NOT NULL);

-- Rows that a sweep has passed and could not remove, with the cut-off time that it then had.
CREATE TABLE retention_leftovers (sweep TEXT NOT NULL, cutoff BIGINT NOT NULL, item BIGINT NOT NULL, PRIMARY KEY (sweep, cutoff, item));

ALTER TABLE processes ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE processes ADD COLUMN role TEXT NOT NULL DEFAULT 'all';
ALTER TABLE processes ADD COLUMN version TEXT NOT NULL DEFAULT '';
ALTER TABLE processes ADD COLUMN started_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE processes ADD COLUMN connections TEXT NOT NULL DEFAULT ''; -- their `application_name`

-- How much of a limit that holds for the whole workspace each process may use.
CREATE TABLE shares (
    name TEXT NOT NULL,
    process BIGINT NOT NULL,
    parts BIGINT NOT NULL, -- of the whole, as this process knows it
    wanted BIGINT NOT NULL,
    held BIGINT NOT NULL,
    expires_at BIGINT, -- of one that a process left in debt; its id is then negated
    PRIMARY KEY (name, process)
);

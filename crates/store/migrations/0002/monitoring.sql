CREATE INDEX jobs_set_aside ON jobs (id) WHERE error IS NOT NULL;

-- Model calls that got no reply, by minute. Runs do not show them all: a fill waits, and a backup model answers.
CREATE TABLE provider_failures (
    start BIGINT NOT NULL,
    provider TEXT NOT NULL,
    reason TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (start, provider, reason)
);

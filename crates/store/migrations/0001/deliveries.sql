
-- One message to one person. Whoever changes a row holds its profile first.
CREATE TABLE deliveries (
    seq BIGINT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE, -- a keyed hash of the sender's key; the far side's idempotency key
    profile BIGINT NOT NULL,
    channel TEXT NOT NULL,
    medium TEXT NOT NULL,
    is_sandbox BIGINT NOT NULL,
    journey TEXT NOT NULL,
    step TEXT NOT NULL,
    entry BIGINT NOT NULL,
    terms TEXT NOT NULL, -- what is checked before each try
    content TEXT, -- as rendered, once
    created_at BIGINT NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,
    address TEXT,
    attempts BIGINT NOT NULL,
    due BIGINT, -- while it is sending or retrying: when that began, or will
    counted_at BIGINT, -- when it took a place under the frequency caps
    provider_id TEXT,
    updated_at BIGINT NOT NULL,
    clicked BIGINT NOT NULL DEFAULT 0 -- a bit for each link
);
CREATE INDEX deliveries_by_profile ON deliveries (profile, seq);
CREATE INDEX deliveries_by_journey ON deliveries (journey, seq);
CREATE INDEX deliveries_by_channel ON deliveries (channel, seq);
CREATE INDEX deliveries_by_state ON deliveries (state, seq);
CREATE INDEX deliveries_by_provider_id ON deliveries (provider_id) WHERE provider_id IS NOT NULL;

-- Addresses that nothing is sent to. Only its delivery knows the address, so erasure leaves a hash.
CREATE TABLE suppressions (
    id TEXT PRIMARY KEY, -- a keyed hash of the medium and the address
    medium TEXT NOT NULL,
    cause TEXT NOT NULL,
    delivery TEXT,
    created_at BIGINT NOT NULL
);
CREATE INDEX suppressions_by_time ON suppressions (created_at, id);

-- One row: the key of those hashes, and of the links in messages.
CREATE TABLE delivery_seal (id BIGINT PRIMARY KEY, secret TEXT NOT NULL);

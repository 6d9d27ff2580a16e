-- Ids are consecutive and never reused, so that a random id is a fair sample.
CREATE TABLE profiles (
    id BIGINT PRIMARY KEY,
    external_id TEXT,
    email TEXT, -- in lower case; this and the phone are copies, for finding
    phone TEXT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    attributes TEXT NOT NULL, -- standard and custom
    reach TEXT NOT NULL -- consent, aliases and push tokens
);
CREATE UNIQUE INDEX profiles_by_external_id ON profiles (external_id) WHERE external_id IS NOT NULL;
CREATE INDEX profiles_by_email ON profiles (email) WHERE email IS NOT NULL;
CREATE INDEX profiles_by_phone ON profiles (phone) WHERE phone IS NOT NULL;

-- Who holds each alias and push token.
CREATE TABLE profile_handles (handle TEXT PRIMARY KEY, profile BIGINT NOT NULL);
CREATE INDEX profile_handles_by_profile ON profile_handles (profile);

CREATE TABLE activity (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    profile BIGINT NOT NULL,
    name TEXT NOT NULL,
    at BIGINT NOT NULL,
    revenue BIGINT NOT NULL, -- thousandths
    properties TEXT NOT NULL
);
-- It holds all that a segment reads.
CREATE INDEX activity_by_profile ON activity (profile, name, at, revenue);

-- These outlive profiles, so the address is a hash.
CREATE TABLE opt_outs (address TEXT NOT NULL, topic TEXT NOT NULL, PRIMARY KEY (address, topic));

-- Each custom attribute and event that has been seen, for forms to offer.
CREATE TABLE profile_fields (kind TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (name, kind));

-- Who is at each web chat. Both tables lose a person's rows when the profile is erased, or merged into another.

CREATE TABLE web_sessions (
    hash TEXT PRIMARY KEY, -- of what the browser holds; also an anonymous visitor's id
    channel TEXT NOT NULL,
    profile BIGINT REFERENCES profiles ON DELETE CASCADE,
    warrant TEXT NOT NULL, -- after a code: a keyed hash of the address, which the profile must keep
    expires_at BIGINT NOT NULL
);
CREATE INDEX web_sessions_by_profile ON web_sessions (profile) WHERE profile IS NOT NULL;
CREATE INDEX web_sessions_by_expiry ON web_sessions (expires_at);

CREATE TABLE web_codes (
    hash TEXT PRIMARY KEY, -- of the challenge that the asking browser holds
    channel TEXT NOT NULL,
    profile BIGINT NOT NULL REFERENCES profiles ON DELETE CASCADE,
    warrant TEXT NOT NULL,
    code TEXT NOT NULL, -- a hash of the challenge and the code
    expires_at BIGINT NOT NULL
);
CREATE INDEX web_codes_by_profile ON web_codes (profile);
CREATE INDEX web_codes_by_expiry ON web_codes (expires_at);

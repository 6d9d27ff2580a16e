-- Sign-in through OpenID Connect.

-- Who a provider's account is here. The row outlives a removed person, and keeps them out.
CREATE TABLE provider_accounts (
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    user_id BIGINT REFERENCES users ON DELETE SET NULL,
    PRIMARY KEY (issuer, subject)
);
CREATE UNIQUE INDEX provider_accounts_by_user ON provider_accounts (user_id, issuer);

-- No domain or group lets these people in again; only an invitation does.
CREATE TABLE removed_users (email TEXT PRIMARY KEY);
INSERT INTO removed_users
SELECT DISTINCT target FROM audit WHERE action = 'Remove a person' AND target NOT IN (SELECT email FROM users);

-- Sign-ins that have gone to the provider and not come back yet.
CREATE TABLE pending_sign_ins (
    hash TEXT PRIMARY KEY,
    return_to TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX pending_sign_ins_by_expiry ON pending_sign_ins (expires_at);

//! Limits guesses at passwords and one-time codes. The counts are in the database, so they hold across nodes.

use std::{net::IpAddr, time::Duration};

use errand_store::{Conn, Db};

use crate::{DAY, Error, MINUTE, Result, token};

/// What an attempt counts against.
pub enum Counter<'a> {
    Address(IpAddr),
    /// Counted whether or not anyone has this email address.
    Account(&'a str),
    /// A browser that has signed in to the account before. It answers to this counter alone, so no
    /// stranger can lock it out.
    Browser(&'a str),
    /// A signed-in person who is asked for their current password.
    User(i64),
    /// Sign-ins that were sent to the identity provider, and have not succeeded.
    SignOns(IpAddr),
    BrowserSignOns(&'a str),
    /// Codes that were asked for, for an email address or a number.
    Codes(&'a str),
    CodesInADay(&'a str),
    /// Tries at one code.
    Challenge(&'a str),
}

impl Counter<'_> {
    /// People type passwords into the email field, so even that is stored as a hash.
    fn key(&self) -> String {
        token::hash(&match self {
            Self::Address(address) => format!("address {address}"),
            Self::Account(email) => format!("account {email}"),
            Self::Browser(token) => format!("browser {token}"),
            Self::User(id) => format!("user {id}"),
            Self::SignOns(address) => format!("sign-ons {address}"),
            Self::BrowserSignOns(token) => format!("browser sign-ons {token}"),
            Self::Codes(address) => format!("codes {address}"),
            Self::CodesInADay(address) => format!("daily codes {address}"),
            Self::Challenge(challenge) => format!("challenge {challenge}"),
        })
    }

    fn limit(&self) -> i64 {
        match self {
            Self::SignOns(_) => 200,
            Self::Address(_) | Self::BrowserSignOns(_) => 50,
            Self::Account(_) | Self::Browser(_) | Self::User(_) | Self::CodesInADay(_) => 10,
            Self::Challenge(_) => 5,
            Self::Codes(_) => 3,
        }
    }

    fn window(&self) -> i64 {
        if matches!(self, Self::CodesInADay(_)) { DAY } else { 15 * MINUTE }
    }
}

/// Counts an attempt before its password is checked, so that parallel guesses cannot outrun the limit.
/// A refused attempt counts for nothing, and does not prolong the wait.
pub async fn spend(db: &Db, counters: &[Counter<'_>]) -> Result<()> {
    let now = db.clock.millis();
    let mut tx = db.begin().await?;
    for counter in counters {
        let count = sqlx::query_as(
            "INSERT INTO password_attempts AS old (counter, attempts, expires_at) VALUES ($1, 1, $3)
             ON CONFLICT (counter) DO UPDATE SET
                 attempts = CASE WHEN old.expires_at > $2 THEN old.attempts + 1 ELSE 1 END,
                 expires_at = CASE WHEN old.expires_at > $2 THEN old.expires_at ELSE $3 END
             RETURNING attempts, expires_at",
        );
        let (attempts, until): (i64, i64) =
            count.bind(counter.key()).bind(now).bind(now + counter.window()).fetch_one(&mut *tx).await?;
        if attempts > counter.limit() {
            return Err(Error::Throttled(Duration::from_millis(until.abs_diff(now))));
        }
    }
    Ok(tx.commit().await?)
}

/// Takes back an attempt whose password was right.
pub(crate) async fn refund(tx: &mut Conn, counters: &[Counter<'_>]) -> Result<()> {
    for counter in counters {
        sqlx::query(
            "UPDATE password_attempts SET attempts = attempts - 1 WHERE counter = $1 AND attempts > 0",
        )
        .bind(counter.key())
        .execute(&mut *tx)
        .await?;
    }
    Ok(())
}

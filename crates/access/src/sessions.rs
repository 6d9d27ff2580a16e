//! Signing in and out.

use std::{net::IpAddr, time::Duration};

use errand_store::{Conn, Db};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Caller, DAY, Error, Result, audit, begin, input, password, sso,
    throttle::{self, Counter},
    token,
    users::{self, User},
};

pub const SESSION_LASTS: Duration = Duration::from_millis(30 * DAY as u64);
/// Where a provider decides who gets in, it is asked again after this long.
pub const SHORT_SESSION_LASTS: Duration = Duration::from_secs(12 * 3600);
pub const BROWSER_IS_KNOWN_FOR: Duration = Duration::from_millis(365 * DAY as u64);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    pub email: String,
    pub password: String,
}

/// A new session. Both tokens are for the browser's cookies.
pub struct Session {
    pub caller: Caller,
    pub token: String,
    pub lasts: Duration,
    /// Outlives the session, and marks the browser as one that has signed in before.
    pub browser: String,
}

/// `browser` is the token that an earlier [`Session`] left there, if any.
pub async fn sign_in(db: &Db, typed: &SignIn, address: IpAddr, browser: Option<&str>) -> Result<Session> {
    let email = input::email(&typed.email)?;
    sso::must_have_passwords(&mut *db.reader().acquire().await?).await?;
    let known = known_browser(db, browser, Some(&email)).await?;
    let counters = match known {
        Some(browser) => vec![Counter::Browser(browser)],
        None => vec![Counter::Address(address), Counter::Account(&email)],
    };
    throttle::spend(db, &counters).await?;

    let checked = users::by_email(&mut *db.reader().acquire().await?, &email).await?;
    let checked = checked.and_then(|user| user.password);
    if !password::matches(&typed.password, checked.as_deref()).await? {
        return Err(Error::WrongPassword);
    }

    let mut tx = begin(db).await?;
    // The password may have been changed, or the person removed, while it was being checked.
    let user = users::by_email(&mut tx, &email).await?.filter(|user| user.password == checked);
    let user = user.ok_or(Error::WrongPassword)?;
    throttle::refund(&mut tx, &counters).await?;
    forget_browser(&mut tx, known).await?;
    let session = start(&mut tx, db, &user, SESSION_LASTS).await?;
    audit::write(&mut tx, db, &session.caller, "Sign in", &email, &format!("from {address}")).await?;
    tx.commit().await?;
    Ok(session)
}

/// Whose session this is. One indexed read.
pub async fn caller(db: &Db, token: &str) -> Result<Option<Caller>> {
    let query = sqlx::query_as(
        "SELECT users.id, users.name, users.role FROM sessions JOIN users ON users.id = sessions.user_id
         WHERE sessions.hash = $1 AND sessions.expires_at > $2",
    );
    let row: Option<(i64, String, String)> =
        query.bind(token::hash(token)).bind(db.clock.millis()).fetch_optional(db.reader()).await?;
    row.map(|(id, name, role)| Ok(Caller::user(id, name, role.parse()?))).transpose()
}

pub async fn sign_out(db: &Db, token: &str) -> Result<()> {
    sqlx::query("DELETE FROM sessions WHERE hash = $1").bind(token::hash(token)).execute(db.writer()).await?;
    Ok(())
}

pub(crate) async fn start(tx: &mut Conn, db: &Db, user: &User, lasts: Duration) -> Result<Session> {
    let now = db.clock.millis();
    let session = Session { caller: user.as_caller(), token: token::new()?, lasts, browser: token::new()? };
    for (insert, token, lasts) in [
        ("INSERT INTO sessions VALUES ($1, $2, $3)", &session.token, lasts),
        ("INSERT INTO known_browsers VALUES ($1, $2, $3)", &session.browser, BROWSER_IS_KNOWN_FOR),
    ] {
        let until = now + lasts.as_millis() as i64;
        sqlx::query(insert).bind(token::hash(token)).bind(user.id).bind(until).execute(&mut *tx).await?;
    }
    sqlx::query("UPDATE users SET signed_in_at = $2 WHERE id = $1")
        .bind(user.id)
        .bind(now)
        .execute(tx)
        .await?;
    Ok(session)
}

pub(crate) async fn forget_browser(tx: &mut Conn, browser: Option<&str>) -> Result<()> {
    if let Some(browser) = browser {
        sqlx::query("DELETE FROM known_browsers WHERE hash = $1")
            .bind(token::hash(browser))
            .execute(tx)
            .await?;
    }
    Ok(())
}

/// `browser`, if it has signed in before: as `email`, or with none given as anyone.
pub(crate) async fn known_browser<'a>(
    db: &Db,
    browser: Option<&'a str>,
    email: Option<&str>,
) -> Result<Option<&'a str>> {
    let Some(browser) = browser else { return Ok(None) };
    let query = sqlx::query(
        "SELECT 1 FROM known_browsers JOIN users ON users.id = known_browsers.user_id
         WHERE hash = $1 AND $2 IN (email, '') AND expires_at > $3",
    );
    let query = query.bind(token::hash(browser)).bind(email.unwrap_or_default()).bind(db.clock.millis());
    Ok(query.fetch_optional(db.reader()).await?.map(|_| browser))
}

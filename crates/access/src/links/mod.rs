//! One-time links: the first admin, invitations, password resets, and the demo's way in.

mod join;

use errand_store::{Clock, Conn, Db, Time};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use join::{Join, Offer, inspect, join};

use crate::{Caller, DAY, Error, Result, Role, Who, audit, begin, input, sso, token, users};

/// What opening a link does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "LinkPurpose")]
pub enum Purpose {
    FirstAdmin,
    Invitation,
    Reset,
    Demo,
}

impl Purpose {
    const ALL: [Self; 4] = [Self::FirstAdmin, Self::Invitation, Self::Reset, Self::Demo];

    fn as_str(self) -> &'static str {
        match self {
            Self::FirstAdmin => "first_admin",
            Self::Invitation => "invitation",
            Self::Reset => "reset",
            Self::Demo => "demo",
        }
    }

    fn lasts(self) -> i64 {
        if self == Self::Invitation { 7 * DAY } else { DAY }
    }
}

/// A new link. Only its hash is kept, so it cannot be shown again.
#[derive(Debug)]
pub struct Link {
    pub token: String,
    pub expires_at: Timestamp,
}

/// The address to open. The token is in the fragment, which no proxy logs and no `Referer` carries.
pub fn url(public_url: &str, token: &str) -> String {
    format!("{}/join#{token}", public_url.trim_end_matches('/'))
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Invite {
    pub email: String,
    pub role: Role,
}

/// An invitation that has not been accepted yet.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Invitation {
    #[serde(serialize_with = "crate::id_as_text")]
    #[schemars(with = "String")]
    pub id: i64,
    pub email: String,
    pub role: Role,
    pub invited_by: String,
    #[schemars(with = "Time")]
    pub expires_at: Timestamp,
}

/// A fresh token that makes the first admin, or `None` if there is an admin.
pub async fn first_admin_link(db: &Db) -> Result<Option<String>> {
    if has_admin(db).await? {
        return Ok(None);
    }
    without_a_maker(db, Purpose::FirstAdmin, "").await.map(Some)
}

pub async fn has_admin(db: &Db) -> Result<bool> {
    Ok(users::admins(&mut *db.reader().acquire().await?).await? > 0)
}

/// A fresh token that signs in as the demo's admin, with no form.
pub async fn demo_link(db: &Db) -> Result<String> {
    without_a_maker(db, Purpose::Demo, "demo@example.com").await
}

async fn without_a_maker(db: &Db, purpose: Purpose, email: &str) -> Result<String> {
    let mut conn = db.writer().acquire().await?;
    Ok(issue(&mut conn, db, &Caller::operator("Errand"), purpose, email, Role::Admin).await?.token)
}

/// Replaces any earlier invitation to the same address.
pub async fn invite(db: &Db, by: &Caller, invite: &Invite) -> Result<Link> {
    let email = input::email(&invite.email)?;
    by.must_hold(&invite.role.scopes())?;
    let mut tx = begin(db).await?;
    users::must_be_new(&mut tx, &email).await?;
    void_for(&mut tx, &email).await?;
    let link = issue(&mut tx, db, by, Purpose::Invitation, &email, invite.role).await?;
    audit::write(&mut tx, db, by, "Invite a person", &email, invite.role.as_str()).await?;
    tx.commit().await?;
    Ok(link)
}

/// A link with which a person chooses a new password. The old one works until they do.
pub async fn reset(db: &Db, by: &Caller, user: i64) -> Result<Link> {
    let mut tx = begin(db).await?;
    let user = users::by_id(&mut tx, user).await?;
    by.must_hold(&user.role.scopes())?;
    if by.who != Who::Operator {
        sso::must_have_passwords(&mut tx).await?;
    }
    void_for(&mut tx, &user.email).await?;
    let link = issue(&mut tx, db, by, Purpose::Reset, &user.email, user.role).await?;
    audit::write(&mut tx, db, by, "Make a reset link", &user.email, "").await?;
    tx.commit().await?;
    Ok(link)
}

/// Those that can still be accepted, oldest first.
pub async fn invitations(db: &Db) -> Result<Vec<Invitation>> {
    let query = sqlx::query_as(
        "SELECT id, email, role, maker_name, expires_at FROM one_time_links
         WHERE purpose = 'invitation' AND expires_at > $1 ORDER BY id",
    );
    let read = |(id, email, role, invited_by, expires_at): (i64, String, String, String, i64)| {
        let expires_at = Clock::timestamp(expires_at);
        Ok(Invitation { id, email, role: role.parse()?, invited_by, expires_at })
    };
    query.bind(db.clock.millis()).fetch_all(db.reader()).await?.into_iter().map(read).collect()
}

pub async fn invitation_to(db: &Db, email: &str) -> Result<Option<Invitation>> {
    let email = input::email(email)?;
    Ok(invitations(db).await?.into_iter().find(|invitation| invitation.email == email))
}

pub async fn withdraw(db: &Db, by: &Caller, invitation: i64) -> Result<()> {
    let mut tx = begin(db).await?;
    let delete = sqlx::query_scalar(
        "DELETE FROM one_time_links WHERE id = $1 AND purpose = 'invitation' RETURNING email",
    );
    let email: Option<String> = delete.bind(invitation).fetch_optional(&mut *tx).await?;
    let email = email.ok_or_else(|| Error::not_found("there is no such invitation"))?;
    audit::write(&mut tx, db, by, "Withdraw an invitation", &email, "").await?;
    Ok(tx.commit().await?)
}

async fn issue(
    tx: &mut Conn,
    db: &Db,
    by: &Caller,
    purpose: Purpose,
    email: &str,
    role: Role,
) -> Result<Link> {
    let (token, now) = (token::new()?, db.clock.millis());
    let expires_at = (now + purpose.lasts()).min(by.expires_at.unwrap_or(i64::MAX));
    sqlx::query(
        "INSERT INTO one_time_links (hash, purpose, email, role, maker, maker_name, created_at, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
    )
    .bind(token::hash(&token))
    .bind(purpose.as_str())
    .bind(email)
    .bind(role.as_str())
    .bind(by.id())
    .bind(by.author())
    .bind(now)
    .bind(expires_at)
    .execute(tx)
    .await?;
    Ok(Link { token, expires_at: Clock::timestamp(expires_at) })
}

pub(crate) async fn void_for(tx: &mut Conn, email: &str) -> Result<()> {
    sqlx::query("DELETE FROM one_time_links WHERE email = $1").bind(email).execute(tx).await?;
    Ok(())
}

/// Whoever made a link has seen it, so it must not outlive their own access.
pub(crate) async fn void_made_by(tx: &mut Conn, maker: Who) -> Result<()> {
    sqlx::query("DELETE FROM one_time_links WHERE maker = $1").bind(maker.to_string()).execute(tx).await?;
    Ok(())
}

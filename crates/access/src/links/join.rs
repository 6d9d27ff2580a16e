//! Opening a one-time link.

use errand_store::{Conn, Db};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Purpose;
use crate::{
    Error, Result, Role, Who, audit, begin, input, password,
    sessions::{self, SESSION_LASTS, SHORT_SESSION_LASTS, Session},
    sso, token, users,
};

/// What a link is for.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "LinkOffer")]
pub struct Offer {
    pub purpose: Purpose,
    /// Whose account it opens. Null for the first admin, who gives their own address.
    pub email: Option<String>,
    pub role: Role,
    pub made_by: String,
    /// Whether it came from the command line, and so works with passwords switched off.
    #[serde(skip)]
    is_operators: bool,
}

/// A link's token, and what its purpose asks for. The demo's link asks for nothing.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// What follows `#` in the link.
    pub token: String,
    /// For the first admin.
    #[serde(default)]
    pub email: String,
    /// For the first admin and an invitation.
    #[serde(default)]
    pub name: String,
    /// 12 to 256 characters. It is not read while passwords are switched off.
    #[serde(default)]
    pub password: String,
}

/// Does not use the link up.
pub async fn inspect(db: &Db, token: &str) -> Result<Offer> {
    offer(&mut *db.reader().acquire().await?, db, token).await
}

/// Uses the link up and signs in. A form with a fault leaves the link as it was.
pub async fn join(db: &Db, form: &Join) -> Result<Session> {
    let Offer { purpose, email, role, is_operators, .. } = inspect(db, &form.token).await?;
    // With passwords off, the operator's own links are the way past a provider that has failed.
    let provider = sso::in_place_of_passwords(&mut *db.reader().acquire().await?).await?;
    if let Some(label) = provider.as_ref().filter(|_| !is_operators || purpose == Purpose::Invitation) {
        return Err(sso::no_passwords(label));
    }
    let email = email.map_or_else(|| input::email(&form.email), Ok)?;
    let (action, name) = match purpose {
        Purpose::FirstAdmin => ("Become the first admin", input::name(&form.name)?),
        Purpose::Invitation => ("Accept an invitation", input::name(&form.name)?),
        Purpose::Reset if provider.is_some() => ("Sign in", ""),
        Purpose::Reset => ("Reset a password", ""),
        Purpose::Demo => ("Sign in", "Demo admin"),
    };
    let hash = if purpose == Purpose::Demo || provider.is_some() {
        None
    } else {
        Some(password::hash(&form.password).await?)
    };

    let mut tx = begin(db).await?;
    // Someone else may have used it while the password was being hashed.
    offer(&mut tx, db, &form.token).await?;
    let spend = sqlx::query("DELETE FROM one_time_links WHERE hash = $1");
    spend.bind(token::hash(&form.token)).execute(&mut *tx).await?;
    let user = match (purpose, users::by_email(&mut tx, &email).await?) {
        (Purpose::Reset | Purpose::Demo, Some(user)) => user,
        (Purpose::Reset, None) => return Err(gone()),
        _ => users::add(&mut tx, db.clock.millis(), &email, name, role).await?,
    };
    if let Some(hash) = hash {
        users::set_password(&mut tx, &user, &hash).await?;
    }
    let lasts = if provider.is_some() { SHORT_SESSION_LASTS } else { SESSION_LASTS };
    let session = sessions::start(&mut tx, db, &user, lasts).await?;
    audit::write(&mut tx, db, &session.caller, action, &email, "by link").await?;
    tx.commit().await?;
    Ok(session)
}

async fn offer(conn: &mut Conn, db: &Db, token: &str) -> Result<Offer> {
    let query = sqlx::query_as(
        "SELECT purpose, email, role, maker, maker_name FROM one_time_links WHERE hash = $1 AND expires_at > $2",
    );
    let row = query.bind(token::hash(token)).bind(db.clock.millis()).fetch_optional(&mut *conn).await?;
    let (purpose, email, role, maker, made_by): (String, String, String, String, String) =
        row.ok_or_else(gone)?;
    let purpose = Purpose::ALL.into_iter().find(|one| one.as_str() == purpose).ok_or_else(gone)?;
    if purpose == Purpose::FirstAdmin && users::admins(conn).await? > 0 {
        return Err(gone());
    }
    Ok(Offer {
        purpose,
        email: Some(email).filter(|email| !email.is_empty()),
        role: role.parse()?,
        made_by,
        is_operators: maker == Who::Operator.to_string(),
    })
}

fn gone() -> Error {
    Error::not_found("this link has been used, has expired or was withdrawn")
}

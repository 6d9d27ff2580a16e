//! What people see and change of their own account.

use errand_store::{Conn, Db};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Caller, Error, Result, Role, Scope, Who, audit, begin, input, password,
    sessions::{self, SESSION_LASTS, Session},
    sso,
    throttle::{self, Counter},
    users::{self, User},
};

/// The person or the key that is asking.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Me {
    /// `user:ID` or `key:ID`, as in the audit log.
    pub id: String,
    pub name: String,
    /// Null for a key.
    pub email: Option<String>,
    /// Null for a key.
    pub role: Option<Role>,
    pub scopes: Vec<Scope>,
    pub has_password: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    /// Needed unless the account has no password yet.
    #[serde(default)]
    pub current_password: String,
    /// The new one: 12 to 256 characters.
    pub password: String,
}

pub async fn me(db: &Db, caller: &Caller) -> Result<Me> {
    let user = match caller.who {
        Who::User(id) => Some(users::by_id(&mut *db.reader().acquire().await?, id).await?),
        Who::Key(_) | Who::Operator => None,
    };
    Ok(Me {
        id: caller.id(),
        name: user.as_ref().map_or(&caller.author, |user| &user.name).clone(),
        role: user.as_ref().map(|user| user.role),
        scopes: caller.scopes.clone(),
        has_password: user.as_ref().is_some_and(|user| user.has_password),
        email: user.map(|user| user.email),
    })
}

pub async fn rename(db: &Db, caller: &Caller, name: &str) -> Result<Me> {
    let mut tx = begin(db).await?;
    let user = own(&mut tx, caller).await?;
    let name = input::name(name)?;
    if name != user.name {
        sqlx::query("UPDATE users SET name = $2 WHERE id = $1")
            .bind(user.id)
            .bind(name)
            .execute(&mut *tx)
            .await?;
        audit::write(&mut tx, db, caller, "Change a name", &user.email, &format!("to {name}")).await?;
    }
    tx.commit().await?;
    me(db, caller).await
}

/// Ends all of the person's sessions, and starts a new one for the browser that asked.
pub async fn change_password(db: &Db, caller: &Caller, change: &PasswordChange) -> Result<Session> {
    let wrong = || Error::invalid("current_password", "this is not your current password");
    let user = own(&mut *db.reader().acquire().await?, caller).await?;
    sso::must_have_passwords(&mut *db.reader().acquire().await?).await?;
    let hash = password::hash(&change.password).await?;
    let counters = [Counter::User(user.id)];
    throttle::spend(db, &counters).await?;
    if user.has_password && !password::matches(&change.current_password, user.password.as_deref()).await? {
        return Err(wrong());
    }

    let mut tx = begin(db).await?;
    if own(&mut tx, caller).await?.password != user.password {
        return Err(wrong());
    }
    throttle::refund(&mut tx, &counters).await?;
    users::set_password(&mut tx, &user, &hash).await?;
    audit::write(&mut tx, db, caller, "Change a password", &user.email, "").await?;
    let session = sessions::start(&mut tx, db, &user, SESSION_LASTS).await?;
    tx.commit().await?;
    Ok(session)
}

async fn own(conn: &mut Conn, caller: &Caller) -> Result<User> {
    match caller.who {
        Who::User(id) => users::by_id(conn, id).await,
        Who::Key(_) | Who::Operator => {
            Err(Error::Forbidden("only a person has an account, not a key".into()))
        }
    }
}

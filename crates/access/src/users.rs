//! The people of a workspace, and their roles.

use errand_store::{Clock, Conn, Db, Time};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use sqlx::AssertSqlSafe;

use crate::{Caller, Error, Result, Role, Scope, Who, audit, begin, input, links};

/// Someone who can sign in to the console.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct User {
    #[serde(serialize_with = "crate::id_as_text")]
    #[schemars(with = "String")]
    pub id: i64,
    pub email: String,
    pub name: String,
    pub role: Role,
    /// False for someone who has come only through single sign-on, and for the demo's admin.
    pub has_password: bool,
    #[schemars(with = "Time")]
    pub created_at: Timestamp,
    /// When they last signed in.
    #[schemars(with = "Option<Time>")]
    pub signed_in_at: Option<Timestamp>,
    #[serde(skip)]
    pub(crate) password: Option<String>,
}

type Row = (i64, String, String, String, Option<String>, i64, Option<i64>);
const SELECT: &str = "SELECT id, email, name, role, password, created_at, signed_in_at FROM users";

impl User {
    fn read((id, email, name, role, password, created_at, signed_in_at): Row) -> Result<Self> {
        Ok(Self {
            id,
            email,
            name,
            role: role.parse()?,
            has_password: password.is_some(),
            created_at: Clock::timestamp(created_at),
            signed_in_at: signed_in_at.map(Clock::timestamp),
            password,
        })
    }

    pub(crate) fn as_caller(&self) -> Caller {
        Caller::user(self.id, self.name.clone(), self.role)
    }
}

/// Everyone, oldest first.
pub async fn list(db: &Db) -> Result<Vec<User>> {
    let rows = sqlx::query_as(AssertSqlSafe(format!("{SELECT} ORDER BY id"))).fetch_all(db.reader()).await?;
    rows.into_iter().map(User::read).collect()
}

/// Those who can answer customers, oldest first.
pub async fn inbox_staff(db: &Db) -> Result<Vec<User>> {
    let mut people = list(db).await?;
    people.retain(|user| Scope::InboxWrite.roles().contains(&user.role));
    Ok(people)
}

pub async fn find(db: &Db, email: &str) -> Result<User> {
    let email = input::email(email)?;
    let user = by_email(&mut *db.reader().acquire().await?, &email).await?;
    user.ok_or_else(|| Error::not_found(format!("nobody here has the address {email}")))
}

/// Takes effect on the person's next request.
pub async fn set_role(db: &Db, by: &Caller, id: i64, role: Role) -> Result<User> {
    let mut tx = begin(db).await?;
    let user = by_id(&mut tx, id).await?;
    by.must_hold(&[role.scopes(), user.role.scopes()].concat())?;
    if role != user.role {
        keep_an_admin(&mut tx, &user).await?;
        let update = sqlx::query("UPDATE users SET role = $2 WHERE id = $1");
        update.bind(id).bind(role.as_str()).execute(&mut *tx).await?;
        // Whoever made a link for a viewer must not find that it now opens an admin's account.
        links::void_for(&mut tx, &user.email).await?;
        links::void_made_by(&mut tx, Who::User(id)).await?;
        let change = format!("{} to {role}", user.role);
        audit::write(&mut tx, db, by, "Change a role", &user.email, &change).await?;
    }
    tx.commit().await?;
    Ok(User { role, ..user })
}

/// Ends their sessions and voids their links. API keys belong to the workspace, and stay.
pub async fn remove(db: &Db, by: &Caller, id: i64) -> Result<()> {
    let mut tx = begin(db).await?;
    let user = by_id(&mut tx, id).await?;
    by.must_hold(&user.role.scopes())?;
    keep_an_admin(&mut tx, &user).await?;
    sqlx::query("DELETE FROM users WHERE id = $1").bind(id).execute(&mut *tx).await?;
    let bar = sqlx::query("INSERT INTO removed_users (email) VALUES ($1) ON CONFLICT DO NOTHING");
    bar.bind(&user.email).execute(&mut *tx).await?;
    links::void_for(&mut tx, &user.email).await?;
    links::void_made_by(&mut tx, Who::User(id)).await?;
    audit::write(&mut tx, db, by, "Remove a person", &user.email, user.role.as_str()).await?;
    Ok(tx.commit().await?)
}

pub(crate) async fn was_removed(conn: &mut Conn, email: &str) -> Result<bool> {
    let query = sqlx::query("SELECT 1 FROM removed_users WHERE email = $1").bind(email);
    Ok(query.fetch_optional(conn).await?.is_some())
}

async fn keep_an_admin(tx: &mut Conn, leaving: &User) -> Result<()> {
    if leaving.role == Role::Admin && admins(tx).await? == 1 {
        return Err(Error::conflict(format!(
            "{} is the only admin; make someone else one first",
            leaving.name
        )));
    }
    Ok(())
}

pub(crate) async fn admins(conn: &mut Conn) -> Result<i64> {
    Ok(sqlx::query_scalar("SELECT COUNT(*) FROM users WHERE role = 'admin'").fetch_one(conn).await?)
}

pub(crate) async fn by_id(conn: &mut Conn, id: i64) -> Result<User> {
    let query = sqlx::query_as(AssertSqlSafe(format!("{SELECT} WHERE id = $1"))).bind(id);
    User::read(query.fetch_optional(conn).await?.ok_or_else(|| Error::not_found("there is no such person"))?)
}

pub(crate) async fn by_email(conn: &mut Conn, email: &str) -> Result<Option<User>> {
    let query = sqlx::query_as(AssertSqlSafe(format!("{SELECT} WHERE email = $1"))).bind(email);
    query.fetch_optional(conn).await?.map(User::read).transpose()
}

pub(crate) async fn must_be_new(conn: &mut Conn, email: &str) -> Result<()> {
    match by_email(conn, email).await? {
        Some(_) => Err(Error::conflict(format!("{email} already has an account"))),
        None => Ok(()),
    }
}

pub(crate) async fn add(tx: &mut Conn, now: i64, email: &str, name: &str, role: Role) -> Result<User> {
    must_be_new(tx, email).await?;
    sqlx::query("DELETE FROM removed_users WHERE email = $1").bind(email).execute(&mut *tx).await?;
    let insert = sqlx::query_scalar(
        "INSERT INTO users (email, name, role, created_at) VALUES ($1, $2, $3, $4) RETURNING id",
    );
    let id = insert.bind(email).bind(name).bind(role.as_str()).bind(now).fetch_one(&mut *tx).await?;
    by_id(tx, id).await
}

/// Signs the person out everywhere, and voids any link to their account.
pub(crate) async fn set_password(tx: &mut Conn, user: &User, hash: &str) -> Result<()> {
    sqlx::query("UPDATE users SET password = $2 WHERE id = $1")
        .bind(user.id)
        .bind(hash)
        .execute(&mut *tx)
        .await?;
    for forget in ["DELETE FROM sessions WHERE user_id = $1", "DELETE FROM known_browsers WHERE user_id = $1"]
    {
        sqlx::query(forget).bind(user.id).execute(&mut *tx).await?;
    }
    links::void_for(tx, &user.email).await
}

//! Which account a provider's person gets, if any.

use errand_store::{Conn, Db};

use super::{SignOnSpec, claims::Person, spec::Rule};
use crate::{
    Result, Role, audit, links,
    users::{self, User},
};

const NO_ACCESS: &str = "has no access here; ask an admin for an invitation";

/// The inner error tells the person why not.
pub(super) async fn admit(
    tx: &mut Conn,
    db: &Db,
    spec: &SignOnSpec,
    person: &Person,
) -> Result<Result<User, String>> {
    let query =
        sqlx::query_scalar("SELECT user_id FROM provider_accounts WHERE issuer = $1 AND subject = $2");
    let bound: Option<Option<i64>> =
        query.bind(spec.issuer()).bind(&person.subject).fetch_optional(&mut *tx).await?;
    if let Some(Some(id)) = bound {
        return users::by_id(tx, id).await.map(Ok);
    }
    let label = spec.label();
    let Some(email) = &person.email else {
        return Ok(Err(format!(
            "{label} gave no verified email address for you, which a first sign-in needs"
        )));
    };
    let (user, action, detail) = match users::by_email(tx, email).await? {
        Some(user) if is_bound(tx, spec, &user).await? => {
            return Ok(Err(format!("{email} belongs to another account at {label}; ask an admin")));
        }
        Some(_) if bound.is_some() => return Ok(Err(format!("this account at {label} {NO_ACCESS}"))),
        Some(user) => (user, "Link an account", format!("to {label}")),
        None => {
            let may_walk_in = bound.is_none() && !users::was_removed(tx, email).await?;
            let rule = spec.admit.iter().find(|rule| may_walk_in && rule.fits(person));
            let (role, action) = match (invited_as(tx, db, email).await?, rule) {
                (Some(role), _) => (role, "Accept an invitation"),
                (None, Some(rule)) => (rule.role, "Join by a rule"),
                (None, None) => return Ok(Err(format!("{email} {NO_ACCESS}"))),
            };
            let name = person.name.as_deref().or(email.split('@').next()).unwrap_or_default();
            let user = users::add(tx, db.clock.millis(), email, name, role).await?;
            links::void_for(tx, email).await?;
            (user, action, format!("as {role}, through {label}"))
        }
    };
    let bind = sqlx::query(
        "INSERT INTO provider_accounts (issuer, subject, user_id) VALUES ($1, $2, $3)
         ON CONFLICT (issuer, subject) DO UPDATE SET user_id = excluded.user_id",
    );
    bind.bind(spec.issuer()).bind(&person.subject).bind(user.id).execute(&mut *tx).await?;
    audit::write(tx, db, &user.as_caller(), action, email, &detail).await?;
    Ok(Ok(user))
}

impl Rule {
    fn fits(&self, person: &Person) -> bool {
        self.domain.as_ref().is_none_or(|domain| person.domain == Some(domain.to_lowercase()))
            && self.group.as_ref().is_none_or(|group| person.groups.contains(group))
    }
}

async fn is_bound(tx: &mut Conn, spec: &SignOnSpec, user: &User) -> Result<bool> {
    let query = sqlx::query("SELECT 1 FROM provider_accounts WHERE user_id = $1 AND issuer = $2");
    Ok(query.bind(user.id).bind(spec.issuer()).fetch_optional(tx).await?.is_some())
}

async fn invited_as(tx: &mut Conn, db: &Db, email: &str) -> Result<Option<Role>> {
    let query = sqlx::query_scalar(
        "SELECT role FROM one_time_links WHERE purpose = 'invitation' AND email = $1 AND expires_at > $2",
    );
    let role: Option<String> = query.bind(email).bind(db.clock.millis()).fetch_optional(tx).await?;
    Ok(role.map(|role| role.parse()).transpose()?)
}

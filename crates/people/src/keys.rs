//! What people are found by.

use errand_store::{Conn, Result, batch, batch::Param};

use crate::{Alias, Medium, Profile, ProfileId, Who, address};

/// Braze's limit, which also fits a PostgreSQL index.
const MOST_BYTES: usize = 987;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    External(String),
    Email(String),
    Phone(String),
    /// An alias or a push token. Either may be long, so this is a hash.
    Handle(String),
}

pub(crate) fn hash(parts: &[&str]) -> String {
    blake3::hash(parts.join("\0").as_bytes()).to_hex()[..32].to_owned()
}

pub(crate) fn check_identifier(what: &str, text: &str) -> Result<(), String> {
    if text.trim().is_empty() || text.len() > MOST_BYTES || text.contains(char::is_control) {
        return Err(format!("{what} must have 1 to {MOST_BYTES} bytes, and no control characters"));
    }
    Ok(())
}

impl Key {
    /// `None` for someone named by id.
    pub fn of(who: &Who) -> Result<Option<Self>, String> {
        Ok(Some(match who {
            Who::Id(_) => return Ok(None),
            Who::External { id, .. } => {
                check_identifier("external_id", id).map(|()| Self::External(id.clone()))?
            }
            Who::Alias { name, label, .. } => {
                check_identifier("alias_name", name).and(check_identifier("alias_label", label))?;
                Self::Handle(hash(&["alias", label, name]))
            }
            Who::Email { address, .. } => Self::Email(address::email(address)?.to_lowercase()),
            Who::Phone { number, .. } => Self::Phone(address::phone(number, None)?),
        }))
    }

    pub fn alias(alias: &Alias) -> Self {
        Self::Handle(hash(&["alias", &alias.label, &alias.name]))
    }

    pub fn address(medium: Medium, address: &str) -> Self {
        match medium {
            Medium::Email => Self::Email(address.trim().to_lowercase()),
            Medium::Sms | Medium::Whatsapp => {
                Self::Phone(address::phone(address, None).unwrap_or_else(|_| address.to_owned()))
            }
            Medium::Push | Medium::Webhook | Medium::InApp => Self::Handle(hash(&["token", address])),
        }
    }

    pub fn all_of(profile: &Profile) -> Vec<Self> {
        let single = [
            profile.external_id.clone().map(Self::External),
            profile.text("email").map(|email| Self::Email(email.to_lowercase())),
            profile.text("phone").map(|phone| Self::Phone(phone.to_owned())),
        ];
        let tokens = profile.push_tokens().iter().map(|held| Self::address(Medium::Push, &held.token));
        single.into_iter().flatten().chain(profile.aliases().iter().map(Self::alias)).chain(tokens).collect()
    }

    pub fn text(&self) -> &str {
        let (Self::External(text) | Self::Email(text) | Self::Phone(text) | Self::Handle(text)) = self;
        text
    }

    /// Everyone who has any of `keys`, and the key that each has.
    pub async fn holders<'a>(
        conn: &mut Conn,
        keys: impl IntoIterator<Item = &'a Self>,
    ) -> Result<Vec<(Self, ProfileId)>> {
        type Lookup = (fn(String) -> Key, &'static str, Vec<Param>);
        let mut lookups: [Lookup; 4] = [
            (
                Self::External,
                "SELECT external_id, id FROM profiles WHERE external_id IN ({list})",
                Vec::new(),
            ),
            (Self::Email, "SELECT email, id FROM profiles WHERE email IN ({list})", Vec::new()),
            (Self::Phone, "SELECT phone, id FROM profiles WHERE phone IN ({list})", Vec::new()),
            (
                Self::Handle,
                "SELECT handle, profile FROM profile_handles WHERE handle IN ({list})",
                Vec::new(),
            ),
        ];
        for key in keys {
            let lookup = match key {
                Self::External(_) => 0,
                Self::Email(_) => 1,
                Self::Phone(_) => 2,
                Self::Handle(_) => 3,
            };
            lookups[lookup].2.push(key.text().into());
        }
        let mut holders = Vec::new();
        for (key, sql, texts) in lookups {
            let rows: Vec<(String, i64)> = batch::fetch(conn, sql, &[], 1, &texts).await?;
            holders.extend(rows.into_iter().map(|(text, id)| (key(text), ProfileId(id))));
        }
        Ok(holders)
    }
}

/// The one that a shared address stands for.
pub(crate) fn foremost<'a>(sharers: impl Iterator<Item = &'a Profile>) -> Option<ProfileId> {
    sharers.max_by_key(|one| (one.external_id.is_some(), one.updated_at, one.id)).map(|one| one.id)
}

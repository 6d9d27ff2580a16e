//! Secrets at rest: AES-256-GCM, bound to the secret's name.

use std::{
    io::Write,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Conn, Db, Error, Result, Spec, definitions::Key};

/// Reads a variable. A command passes its own environment; a server passes an empty one.
pub type Environment = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// A secret field of a definition.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected the secret as text, or {env: VARIABLE}")]
pub enum Secret {
    /// The secret itself. Saving encrypts it and leaves `{stored: true}` in its place.
    Text(String),
    /// A variable that commands read. Saving also keeps an encrypted copy, for when it is unset.
    Env {
        env: String,
    },
    Stored {
        stored: bool,
    },
}

impl Secret {
    /// Its value, while that has just been typed and can be checked.
    pub fn typed(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The name that its value is stored under.
    pub fn slot(&self, key: &Key, field: &str, audience: &str) -> String {
        match self {
            Self::Env { env } => format!("{key}/{field}/{env} for {audience}"),
            Self::Text(_) | Self::Stored { .. } => format!("{key}/{field} for {audience}"),
        }
    }
}

pub struct Secrets {
    pub environment: Environment,
    key: OnceLock<RandomizedNonceKey>,
    /// Where the key of a SQLite database is kept when the operator gives none.
    key_file: Option<PathBuf>,
}

impl Secrets {
    /// `key` is the value of `ERRAND_SECRET_KEY`. Fails if stored secrets were sealed with another.
    pub async fn open(db: &Db, key: Option<&str>, environment: Environment) -> Result<Self> {
        let secrets = Self::unchecked(db, key, environment)?;
        if secrets.key.get().is_some() {
            secrets.check_key(&mut *db.reader().acquire().await?).await?;
        }
        Ok(secrets)
    }

    /// For a database whose tables are not there yet.
    pub fn unchecked(db: &Db, key: Option<&str>, environment: Environment) -> Result<Self> {
        let secrets = Self { environment, key: OnceLock::new(), key_file: Self::key_file(db) };
        match key {
            Some(key) => secrets.set_key(key, "ERRAND_SECRET_KEY")?,
            None => secrets.read_key_file()?,
        }
        Ok(secrets)
    }

    pub fn key_file(db: &Db) -> Option<PathBuf> {
        db.side_file(".key")
    }

    /// Whether [`Self::put`] has a key, or may make one.
    pub fn can_store(&self) -> bool {
        self.key.get().is_some() || self.key_file.is_some()
    }

    pub async fn put(&self, conn: &mut Conn, name: &str, value: &str) -> Result<()> {
        self.check_key(conn).await?;
        if self.key.get().is_none() {
            self.make_key_file()?;
        }
        let mut sealed = value.as_bytes().to_vec();
        let nonce = self.key()?.seal_in_place_append_tag(Aad::from(name), &mut sealed);
        let nonce = nonce.map_err(|_| Error::Secret(format!("cannot encrypt the secret {name}")))?;
        sqlx::query(
            "INSERT INTO secrets (name, sealed) VALUES ($1, $2)
             ON CONFLICT (name) DO UPDATE SET sealed = excluded.sealed",
        )
        .bind(name)
        .bind(hex::encode([nonce.as_ref().as_slice(), &sealed].concat()))
        .execute(conn)
        .await?;
        Ok(())
    }

    pub async fn get(&self, conn: &mut Conn, name: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT sealed FROM secrets WHERE name = $1").bind(name);
        let sealed: Option<String> = query.fetch_optional(conn).await?;
        sealed.map(|sealed| self.unseal(name, &sealed)).transpose()
    }

    /// The value of `secret`, which is the `field` of the definition `name`.
    pub async fn reveal<T: Spec>(
        &self,
        conn: &mut Conn,
        (name, spec): (&str, &T),
        field: &str,
        secret: &Secret,
    ) -> Result<String> {
        let key = &T::key(name);
        if let Some(value) = self.given(secret) {
            return Ok(value);
        }
        let stored = self.get(conn, &secret.slot(key, field, &spec.audience())).await?;
        stored.ok_or_else(|| {
            Error::Secret(match secret {
                Secret::Env { env } => format!("the {field} of {key} comes from {env}, which is not set"),
                _ => format!("no {field} is stored for {key}; apply it again with the {field} filled in"),
            })
        })
    }

    /// The value that `secret` has without looking in the store.
    pub fn given(&self, secret: &Secret) -> Option<String> {
        match secret {
            Secret::Text(text) => Some(text.clone()),
            Secret::Env { env } => (self.environment)(env),
            Secret::Stored { .. } => None,
        }
    }

    /// Deletes every secret, for a workspace whose key is lost. Returns their names.
    pub async fn forget_all(db: &Db) -> Result<Vec<String>> {
        Ok(sqlx::query_scalar("DELETE FROM secrets RETURNING name").fetch_all(db.writer()).await?)
    }

    async fn check_key(&self, conn: &mut Conn) -> Result<()> {
        let any: Option<(String, String)> =
            sqlx::query_as("SELECT name, sealed FROM secrets LIMIT 1").fetch_optional(conn).await?;
        any.map_or(Ok(()), |(name, sealed)| self.unseal(&name, &sealed).map(drop))
    }

    fn unseal(&self, name: &str, sealed: &str) -> Result<String> {
        let key = self.key()?;
        let open = || {
            let mut bytes = hex::decode(sealed).ok()?;
            let (nonce, text) = bytes.split_at_mut_checked(NONCE_LEN)?;
            let nonce = Nonce::try_assume_unique_for_key(nonce).ok()?;
            String::from_utf8(key.open_in_place(nonce, Aad::from(name), text).ok()?.to_vec()).ok()
        };
        open().ok_or_else(|| {
            Error::Secret(
                "this database's secrets were encrypted with another key; set ERRAND_SECRET_KEY to that key, \
                 or, if it is lost, run `errand secrets forget --yes` and apply them again"
                    .into(),
            )
        })
    }

    fn key(&self) -> Result<&RandomizedNonceKey> {
        // Another process may have made the file since this one started.
        if self.key.get().is_none() {
            self.read_key_file()?;
        }
        self.key.get().ok_or_else(|| {
            Error::Secret(match &self.key_file {
                Some(file) => format!(
                    "the key to this database's secrets is missing; restore {}, set ERRAND_SECRET_KEY, or run \
                     `errand secrets forget --yes` and apply them again",
                    file.display()
                ),
                None => "secrets on PostgreSQL need ERRAND_SECRET_KEY, 64 hex digits (`openssl rand -hex 32`)".into(),
            })
        })
    }

    fn set_key(&self, digits: &str, source: &str) -> Result<()> {
        let key =
            hex::decode(digits.trim()).ok().and_then(|key| RandomizedNonceKey::new(&AES_256_GCM, &key).ok());
        let _ = self.key.set(key.ok_or_else(|| Error::Secret(format!("{source} must be 64 hex digits")))?);
        Ok(())
    }

    fn read_key_file(&self) -> Result<()> {
        let Some(file) = self.key_file.as_ref().filter(|file| file.exists()) else { return Ok(()) };
        let source = file.display().to_string();
        let digits =
            std::fs::read_to_string(file).map_err(|e| Error::Secret(format!("cannot read {source}: {e}")))?;
        self.set_key(&digits, &source)
    }

    /// The caller holds SQLite's write lock, so two processes never both make one.
    fn make_key_file(&self) -> Result<()> {
        let Some(file) = self.key_file.as_ref().filter(|file| !file.exists()) else { return Ok(()) };
        let write = || -> std::io::Result<()> {
            let mut key = [0; 32];
            aws_lc_rs::rand::fill(&mut key).map_err(std::io::Error::other)?;
            // A temporary file is readable by its owner only.
            let mut temporary = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
            writeln!(temporary, "{}", hex::encode(key))?;
            temporary.as_file().sync_all()?;
            temporary.persist_noclobber(file)?;
            Ok(())
        };
        write().map_err(|e| Error::Secret(format!("cannot write {}: {e}", file.display())))
    }
}

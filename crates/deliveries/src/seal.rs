//! The workspace's own key for deliveries' ids, the links in messages, and hashed addresses.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use errand_people::Medium;
use errand_store::{Db, Error, Result};

/// Hex digits in an id, and in a link's proof.
const LENGTH: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Seal([u8; 32]);

impl Seal {
    /// Makes it at first use.
    pub async fn load(db: &Db) -> Result<Self> {
        let read = || sqlx::query_scalar::<_, String>("SELECT secret FROM delivery_seal");
        let secret = match read().fetch_optional(db.reader()).await? {
            Some(secret) => secret,
            None => {
                let mut fresh = [0; 32];
                aws_lc_rs::rand::fill(&mut fresh)
                    .map_err(|_| Error::Stopped("the system gave no random bytes".into()))?;
                let insert = sqlx::query(
                    "INSERT INTO delivery_seal (id, secret) VALUES (1, $1) ON CONFLICT DO NOTHING",
                );
                insert.bind(hex::encode(fresh)).execute(db.writer()).await?;
                read().fetch_one(db.writer()).await?
            }
        };
        Ok(Self(blake3::hash(secret.as_bytes()).into()))
    }

    pub fn delivery_id(&self, key: &str) -> String {
        self.hash("delivery", key)
    }

    pub fn address_id(&self, medium: Medium, address: &str) -> String {
        self.hash(medium.as_str(), &address.trim().to_lowercase())
    }

    /// What only the message's reader has: a delivery's id is no secret.
    pub fn proof(&self, purpose: &str, id: &str) -> String {
        self.hash(purpose, id)
    }

    /// The delivery that `token`, an id and its proof, is for.
    pub fn open<'t>(&self, purpose: &str, token: &'t str) -> Option<&'t str> {
        let (id, proof) = token.split_at_checked(LENGTH)?;
        verify_slices_are_equal(proof.as_bytes(), self.proof(purpose, id).as_bytes()).ok().map(|()| id)
    }

    fn hash(&self, purpose: &str, text: &str) -> String {
        let hash = blake3::Hasher::new_keyed(&self.0)
            .update(purpose.as_bytes())
            .update(b"\0")
            .update(text.as_bytes())
            .finalize();
        hash.to_hex()[..LENGTH].to_owned()
    }
}

//! Passwords: Argon2id with the library's defaults (19 MiB, two passes), off the async threads.

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use tokio::sync::Semaphore;

use crate::{Error, Result};

const SHORTEST: usize = 12;
const LONGEST: usize = 256;

/// Bounds the memory and the cores that a crowd at the sign-in page can take from runs.
static HASHERS: Semaphore = Semaphore::const_new(2);

/// Checks and hashes a password that someone has just chosen.
pub(crate) async fn hash(password: &str) -> Result<String> {
    if !(SHORTEST..=LONGEST).contains(&password.chars().count()) {
        return Err(Error::invalid("password", format!("a password has {SHORTEST} to {LONGEST} characters")));
    }
    let password = password.to_owned();
    let hash = in_turn(move || Argon2::default().hash_password(password.as_bytes())).await?;
    Ok(hash.map_err(|error| Error::Crypto(error.to_string()))?.to_string())
}

/// Takes as long with no `stored` hash as with one, so that timing does not tell who has an account.
pub(crate) async fn matches(password: &str, stored: Option<&str>) -> Result<bool> {
    if password.chars().count() > LONGEST {
        return Ok(false);
    }
    let (password, stored) = (password.to_owned(), stored.and_then(|text| PasswordHash::new(text).ok()));
    in_turn(move || match stored {
        Some(stored) => Argon2::default().verify_password(password.as_bytes(), &stored).is_ok(),
        None => {
            let _ = std::hint::black_box(Argon2::default().hash_password(password.as_bytes()));
            false
        }
    })
    .await
}

async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let turn = HASHERS.acquire().await;
    // The turn goes with the work, which carries on if its caller hangs up.
    let work = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work()
    });
    work.await.map_err(|error| Error::Crypto(error.to_string()))
}

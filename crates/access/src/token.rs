//! Random tokens. With 256 bits there is nothing to guess, so a fast hash is enough to store them.

use crate::{Error, Result};

pub fn new() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| Error::Crypto(error.to_string()))?;
    Ok(hex::encode(bytes))
}

/// Six of them, for a person to type. They are safe only under a limit on tries.
pub fn digits() -> Result<String> {
    let number = getrandom::u64().map_err(|error| Error::Crypto(error.to_string()))?;
    Ok(format!("{:06}", number % 1_000_000))
}

pub fn hash(token: &str) -> String {
    blake3::hash(token.as_bytes()).to_hex().to_string()
}

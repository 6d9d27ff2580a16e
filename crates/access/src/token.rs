//! Random tokens. With 256 bits there is nothing to guess, so a fast hash is enough to store them.

use crate::{Error, Result};

pub(crate) fn new() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| Error::Crypto(error.to_string()))?;
    Ok(hex::encode(bytes))
}

pub(crate) fn hash(token: &str) -> String {
    blake3::hash(token.as_bytes()).to_hex().to_string()
}

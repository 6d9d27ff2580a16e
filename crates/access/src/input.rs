//! Names and addresses as people type them.

use email_address::{EmailAddress, Options};

use crate::{Error, Result};

const LONGEST_NAME: usize = 100;

pub(crate) fn name(typed: &str) -> Result<&str> {
    let name = typed.trim();
    if name.is_empty() || name.chars().count() > LONGEST_NAME || name.contains(char::is_control) {
        return Err(Error::invalid("name", format!("a name is one line of 1 to {LONGEST_NAME} characters")));
    }
    Ok(name)
}

/// The form in which an address is stored and compared.
pub(crate) fn email(typed: &str) -> Result<String> {
    let email = typed.trim().to_lowercase();
    let plain = Options::default().without_display_text().without_domain_literal();
    if email.contains(char::is_control) || EmailAddress::parse_with_options(&email, plain).is_err() {
        return Err(Error::invalid("email", "this is not an email address, such as name@example.com"));
    }
    Ok(email)
}

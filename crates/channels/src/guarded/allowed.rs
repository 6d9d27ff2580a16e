//! The hosts that the operator has opened with `--allow-host`.

use std::net::Ipv6Addr;

use url::{Host, Url};

/// A host, with the one port that is open or `None` for all.
pub(super) struct AllowedHost(Host, Option<u16>);

impl AllowedHost {
    pub fn parse(text: &str) -> Result<Self, String> {
        if let Ok(address) = text.parse::<Ipv6Addr>() {
            return Ok(Self(Host::Ipv6(address), None));
        }
        let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((host, port)) => (host, port.parse().map(Some).ok()),
            None => (text, Some(None)),
        };
        match (Host::parse(host), port) {
            (Ok(parsed), Some(port)) if !host.contains(['*', ',']) => Ok(Self(parsed, port)),
            _ => Err(format!("--allow-host {text:?} is not HOST or HOST:PORT, such as 127.0.0.1:9000")),
        }
    }

    /// Compares the host as the URL names it: allowing an address does not allow every name for it.
    pub fn admits(&self, url: &Url) -> bool {
        url.host().is_some_and(|host| host == self.0)
            && self.1.is_none_or(|port| url.port_or_known_default() == Some(port))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_admits_its_host_and_port_only() {
        for (entry, url, admitted) in [
            ("Shop.Internal:8080", "http://shop.internal:8080/a", true),
            ("shop.internal:8080", "http://shop.internal:8081/", false),
            ("shop.internal:443", "https://shop.internal/", true),
            ("shop.internal:443", "http://shop.internal/", false),
            ("shop.internal", "http://shop.internal:1234/", true),
            ("shop.internal", "http://shop.internal.example/", false),
            ("shop.internal", "http://shop.internal@other.internal/", false),
            ("[::1]:80", "http://[0:0::1]/", true),
            ("[::1]", "http://[::1]:9/", true),
            ("::1", "http://[::1]:9/", true),
        ] {
            assert_eq!(
                AllowedHost::parse(entry).unwrap().admits(&url.parse().unwrap()),
                admitted,
                "{entry} {url}"
            );
        }
    }

    #[test]
    fn a_malformed_entry_is_an_error() {
        for entry in
            ["http://shop.internal", "shop.internal:http", "shop.internal:99999", "*.internal", ":80", "a/b"]
        {
            assert!(AllowedHost::parse(entry).err().unwrap().contains("HOST:PORT"), "{entry}");
        }
    }
}

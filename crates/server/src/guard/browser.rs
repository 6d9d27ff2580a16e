//! Cookies, and the proof that a request which relies on them came from the console.

use std::{net::IpAddr, time::Duration};

use axum::{
    extract::FromRequestParts,
    http::{HeaderName, header, request::Parts, uri::Authority},
    response::AppendHeaders,
};
use cookie::{Cookie, SameSite};
use errand_access::{
    sessions::{BROWSER_IS_KNOWN_FOR, Session},
    sso::ATTEMPT_LASTS,
};
use url::{Host, Position, Url};

use super::address;
use crate::{
    App,
    http::{ApiError, Input, Result},
};

pub(crate) type Cookies = AppendHeaders<Vec<(HeaderName, String)>>;

/// The console's side of a route that starts or ends a session.
pub(crate) struct Browser {
    pub address: IpAddr,
    pub session: Option<String>,
    /// The token left by an earlier sign-in.
    pub known_as: Option<String>,
    /// What ties a sign-in at the identity provider to this browser.
    pub sign_on: Option<String>,
    jar: Jar,
}

impl Input for Browser {}

impl FromRequestParts<App> for Browser {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        must_be_the_console(app, parts)?;
        let (address, jar) = (address::of(app, parts), Jar::of(app, parts));
        app.guard.limits.sign_in(address)?;
        let is_token = |text: &String| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let sign_on = jar.read(parts, "sign_on").filter(is_token);
        Ok(Self {
            address,
            sign_on,
            session: jar.read(parts, "session"),
            known_as: jar.read(parts, "browser"),
            jar,
        })
    }
}

impl Browser {
    pub fn remember(&self, session: &Session) -> Cookies {
        AppendHeaders(vec![
            self.jar.write("session", &session.token, session.lasts),
            self.jar.write("browser", &session.browser, BROWSER_IS_KNOWN_FOR),
        ])
    }

    pub fn await_sign_on(&self, secret: &str) -> Cookies {
        AppendHeaders(vec![self.jar.write("sign_on", secret, ATTEMPT_LASTS)])
    }

    pub fn forget(&self) -> Cookies {
        AppendHeaders(vec![self.jar.write("session", "", Duration::ZERO)])
    }
}

pub(super) fn session(app: &App, parts: &Parts) -> Option<String> {
    Jar::of(app, parts).read(parts, "session")
}

pub(super) fn is_https(app: &App) -> bool {
    app.options.public_url.as_ref().is_some_and(|url| url.scheme() == "https")
}

/// Another site's page can make a browser send a request, but cannot add a header to it or hide where
/// it came from. Reads need no header, so that downloads and event streams work.
pub(super) fn must_be_the_console(app: &App, parts: &Parts) -> Result<()> {
    if let Some(origin) = parts.headers.get(header::ORIGIN) {
        let origin = String::from_utf8_lossy(origin.as_bytes());
        if !is_own_origin(app, parts, &origin) {
            return Err(ApiError::forbidden(format!(
                "this server's console is at {}, not {origin}; open it there, or have the operator set the \
                 server's public URL (--public-url)",
                app.url()
            )));
        }
    }
    if !parts.method.is_safe() && parts.headers.get("x-requested-with").is_none_or(|value| value != "errand")
    {
        return Err(ApiError::forbidden("without an API key, send the header `X-Requested-With: errand`"));
    }
    Ok(())
}

pub(crate) fn is_own_origin(app: &App, parts: &Parts, origin: &str) -> bool {
    is_ours(origin, host(parts), &app.url())
}

/// Anyone can point a name of their own at this server's address (DNS rebinding), and their page then has
/// the same origin as the request. So of names, only the public one and `localhost` count.
fn is_ours(origin: &str, host: &str, public_url: &str) -> bool {
    let is_direct = |url: Url| {
        url[Position::BeforeHost..Position::AfterPort].eq_ignore_ascii_case(host)
            && matches!(url.host(), Some(Host::Ipv4(_) | Host::Ipv6(_) | Host::Domain("localhost")))
    };
    origin == public_url || Url::parse(origin).is_ok_and(is_direct)
}

fn host(parts: &Parts) -> &str {
    parts.headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default()
}

/// How this server names and marks its cookies.
struct Jar {
    secure: bool,
    /// Browsers share cookies between a host's ports, so two servers there need different names.
    port: Option<u16>,
}

impl Jar {
    fn of(app: &App, parts: &Parts) -> Self {
        let port = match &app.options.public_url {
            Some(url) => url.port(),
            None => host(parts).parse::<Authority>().ok().and_then(|host| host.port_u16()),
        };
        Self { secure: is_https(app), port }
    }

    /// No sibling domain can set a cookie whose name starts with `__Host-`.
    fn name(&self, what: &str) -> String {
        let port = self.port.map(|port| format!("_{port}")).unwrap_or_default();
        format!("{}errand_{what}{port}", if self.secure { "__Host-" } else { "" })
    }

    fn read(&self, parts: &Parts, what: &str) -> Option<String> {
        let name = self.name(what);
        // Other programs on this host set cookies too, and not always in ASCII.
        let lines = parts.headers.get_all(header::COOKIE).iter();
        let cookies = lines.flat_map(|line| Cookie::split_parse(String::from_utf8_lossy(line.as_bytes())));
        cookies.flatten().find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
    }

    fn write(&self, what: &str, value: &str, lasts: Duration) -> (HeaderName, String) {
        let cookie = Cookie::build((self.name(what), value))
            .path("/")
            .http_only(true)
            .secure(self.secure)
            .same_site(SameSite::Strict)
            .max_age(lasts.try_into().unwrap_or_default());
        (header::SET_COOKIE, cookie.to_string())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_origin_is_ours_if_it_is_the_public_one_or_names_this_machine() {
        for (origin, host, ours) in [
            ("https://errand.example", "errand.example", true),
            ("https://errand.example", "upstream:8080", true),
            ("http://localhost:5173", "localhost:5173", true),
            ("http://192.0.2.1:8080", "192.0.2.1:8080", true),
            ("http://[::1]:8080", "[::1]:8080", true),
            ("http://errand.example", "errand.example", false),
            ("https://errand.example.other.example", "errand.example", false),
            ("http://localhost:3000", "localhost:8080", false),
            ("http://rebound.example:8080", "rebound.example:8080", false),
            ("null", "localhost:8080", false),
        ] {
            assert_eq!(super::is_ours(origin, host, "https://errand.example"), ours, "{origin} at {host}");
        }
    }
}

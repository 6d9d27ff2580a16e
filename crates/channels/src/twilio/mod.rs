//! SMS, RCS and WhatsApp through Twilio's Messages API.

mod inbound;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::Deserialize;
use url::form_urlencoded;

pub use self::inbound::{Inbound, Keyword, Media, Progress, Received, reply};
use crate::{
    GuardedClient, HttpRequest, Setback, SetbackKind,
    setback::{answered, post},
};

pub const BASE_URL: &str = "https://api.twilio.com";
/// The most characters in a body.
pub const LONGEST_BODY: usize = 1600;

/// WhatsApp's limit, with room to spare.
const LARGEST_MEDIA: usize = 20_000_000;

pub struct Twilio {
    client: GuardedClient,
    url: String,
    authorization: String,
    auth_token: String,
    from: String,
    /// What stands before a recipient's number.
    network: &'static str,
}

pub struct Account<'a> {
    pub base_url: &'a str,
    pub sid: &'a str,
    pub auth_token: &'a str,
    /// A number, a sender id, `rcs:SENDER`, `whatsapp:NUMBER`, or a Messaging Service's SID.
    pub from: &'a str,
    pub is_whatsapp: bool,
}

pub struct Text<'a> {
    /// In E.164.
    pub to: &'a str,
    pub body: &'a str,
    /// An approved template's SID and its variables as JSON. It is sent in place of the body.
    pub template: Option<(&'a str, String)>,
    pub status_callback: Option<&'a str>,
}

#[derive(Default, Deserialize)]
struct Answer {
    sid: Option<String>,
    code: Option<u32>,
    message: Option<String>,
}

/// Whether `text` is an id of the kind that starts with `prefix`, such as `AC`.
pub fn is_sid(prefix: &str, text: &str) -> bool {
    text.strip_prefix(prefix)
        .is_some_and(|rest| rest.len() == 32 && rest.bytes().all(|c| c.is_ascii_hexdigit()))
}

impl Twilio {
    pub fn new(account: &Account<'_>) -> Result<Self, String> {
        let &Account { base_url, sid, auth_token, from, is_whatsapp } = account;
        let network = match from {
            _ if is_whatsapp => "whatsapp:",
            _ if from.starts_with("rcs:") => "rcs:",
            _ => "",
        };
        Ok(Self {
            client: GuardedClient::for_service(base_url)?,
            url: format!("{}/2010-04-01/Accounts/{sid}/Messages.json", base_url.trim_end_matches('/')),
            authorization: format!("Basic {}", STANDARD.encode(format!("{sid}:{auth_token}"))),
            auth_token: auth_token.to_owned(),
            from: if from.starts_with('+') { format!("{network}{from}") } else { from.to_owned() },
            network,
        })
    }

    /// Returns the message's SID. Twilio takes no idempotency key, so a repeat is a second message.
    pub async fn send(&self, text: &Text<'_>) -> Result<Option<String>, Setback> {
        let headers =
            [("authorization", &*self.authorization), ("content-type", "application/x-www-form-urlencoded")];
        let response = self.client.send(post(self.url.clone(), &headers, self.form(text))).await?;
        let Answer { sid, code, message } = serde_json::from_str(&response.body).unwrap_or_default();
        let kind = match (response.status, code) {
            (200..300, _) => return Ok(sid),
            (429, _) | (_, Some(30001 | 63018)) => SetbackKind::throttled(&response),
            (401 | 503, _) => SetbackKind::Passing,
            (500.., _) => SetbackKind::CutOff,
            (_, code) => lasting(code),
        };
        let code = code.map(|code| format!(" (error {code})")).unwrap_or_default();
        Err(kind.because(answered("Twilio", response.status, &message.unwrap_or(response.body)) + &code))
    }

    /// Fetches a file that came with a message. Only the account's own host is asked, since it gets the token.
    pub async fn media(&self, url: &str) -> Result<Vec<u8>, String> {
        let origin = |url| url::Url::parse(url).ok().map(|url| url.origin());
        if origin(url) != origin(&self.url) {
            return Err("it is not at Twilio's address".into());
        }
        let request = HttpRequest {
            method: "GET".into(),
            url: url.into(),
            headers: vec![("authorization".into(), self.authorization.clone())],
            body: None,
            timeout: std::time::Duration::from_secs(30),
            max_bytes: LARGEST_MEDIA,
            follow_redirects: true,
        };
        let response = self.client.fetch(request).await.map_err(|error| error.to_string())?;
        if response.status == 200 {
            Ok(response.body)
        } else {
            Err(format!("it answered {}", response.status))
        }
    }

    fn form(&self, text: &Text<'_>) -> String {
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("To", &format!("{}{}", self.network, text.to));
        form.append_pair(if is_sid("MG", &self.from) { "MessagingServiceSid" } else { "From" }, &self.from);
        match &text.template {
            Some((sid, variables)) => {
                form.append_pair("ContentSid", sid).append_pair("ContentVariables", variables)
            }
            None => form.append_pair("Body", text.body),
        };
        form.extend_pairs(text.status_callback.map(|url| ("StatusCallback", url))).finish()
    }
}

/// What an error code that is not worth another try says about the number.
fn lasting(code: Option<u32>) -> SetbackKind {
    match code {
        Some(21610) => SetbackKind::OptedOut,
        // Invalid, not a mobile, unknown, and a landline.
        Some(21211 | 21614 | 30005 | 30006) => SetbackKind::BadAddress,
        _ => SetbackKind::Refused,
    }
}

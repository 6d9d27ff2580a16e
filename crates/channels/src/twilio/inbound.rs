//! Twilio's webhooks: their signatures, status callbacks, and messages from people.

use std::collections::BTreeSet;

use aws_lc_rs::hmac;
use base64::{Engine, engine::general_purpose::STANDARD};
use url::{Position, Url, form_urlencoded};

use super::{Twilio, lasting};
use crate::Setback;

#[derive(Debug, PartialEq, Eq)]
pub enum Inbound {
    /// How a message of ours is doing. These arrive in any order.
    Status {
        sid: String,
        progress: Result<Progress, Setback>,
    },
    Message(Received),
    /// Signed, and about something else.
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Taken,
    Delivered,
    Read,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Received {
    pub sid: String,
    /// In E.164, without its network.
    pub from: String,
    pub is_whatsapp: bool,
    pub body: String,
    pub keyword: Option<Keyword>,
    /// Whether Twilio says that it has answered the keyword itself.
    pub is_answered: bool,
    pub media: Vec<Media>,
}

/// A file that came with a message, and that Twilio keeps.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Media {
    pub url: String,
    pub content_type: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Stop,
    Start,
    /// A start from someone who has stopped, and otherwise an ordinary answer.
    Yes,
    Help,
}

impl Keyword {
    /// The whole message counts, in any case, and with any punctuation around it.
    fn of(text: &str) -> Option<Self> {
        let word = text.trim_matches(|c: char| !c.is_alphanumeric()).replace([' ', '-'], "");
        match word.to_uppercase().as_str() {
            "STOP" | "STOPALL" | "UNSUBSCRIBE" | "CANCEL" | "END" | "QUIT" | "REVOKE" | "OPTOUT" => {
                Some(Self::Stop)
            }
            "START" | "UNSTOP" => Some(Self::Start),
            "YES" => Some(Self::Yes),
            "HELP" | "INFO" => Some(Self::Help),
            _ => None,
        }
    }
}

const MOST_MEDIA: usize = 10;

type Fields = BTreeSet<(String, String)>;

impl Twilio {
    /// Reads a form that was posted to the public `url`. `None` unless Twilio signed just that.
    pub fn read(&self, url: &str, signature: &str, form: &[u8]) -> Option<Inbound> {
        let fields: Fields = form_urlencoded::parse(form).into_owned().collect();
        let signature = STANDARD.decode(signature).ok()?;
        let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, self.auth_token.as_bytes());
        let signed: String = fields.iter().flat_map(|(name, value)| [name.as_str(), value]).collect();

        // Twilio signs some addresses with their port and some without.
        let url = Url::parse(url).ok()?;
        let (host, rest) = (&url[..Position::AfterHost], &url[Position::BeforePath..]);
        let ports = [String::new(), format!(":{}", url.port_or_known_default()?)];
        let holds =
            |port| hmac::verify(&key, format!("{host}{port}{rest}{signed}").as_bytes(), &signature).is_ok();
        ports.iter().any(holds).then(|| interpret(&fields).unwrap_or(Inbound::Other))
    }
}

fn interpret(fields: &Fields) -> Option<Inbound> {
    let field = |name: &str| fields.iter().find(|field| field.0 == name).map(|field| field.1.as_str());
    let sid = field("MessageSid")?.to_owned();
    let progress = match field("MessageStatus") {
        None | Some("received" | "receiving") => {
            let body = field("Body").filter(|body| !body.is_empty()).or(field("ButtonText"));
            let (from, body) = (field("From")?, body.unwrap_or_default());
            let media = |n| {
                let content_type = field(&format!("MediaContentType{n}")).unwrap_or_default().into();
                Some(Media { url: field(&format!("MediaUrl{n}"))?.into(), content_type })
            };
            return Some(Inbound::Message(Received {
                sid,
                from: from.rsplit(':').next()?.to_owned(),
                is_whatsapp: from.starts_with("whatsapp:"),
                body: body.to_owned(),
                // An account may have keywords of its own, in other languages.
                keyword: field("OptOutType").and_then(Keyword::of).or_else(|| Keyword::of(body)),
                is_answered: field("OptOutType").is_some(),
                media: (0..MOST_MEDIA).map_while(media).collect(),
            }));
        }
        Some("delivered") => Ok(Progress::Delivered),
        Some("read") => Ok(Progress::Read),
        Some(status @ ("failed" | "undelivered" | "canceled")) => {
            let code = field("ErrorCode").and_then(|code| code.parse().ok());
            let detail = match code {
                Some(63016) => " (error 63016): after 24 hours WhatsApp takes only a template".to_owned(),
                Some(code) => format!(" (error {code})"),
                None => String::new(),
            };
            Err(lasting(code).because(format!("Twilio reports it {status}{detail}")))
        }
        Some(_) => Ok(Progress::Taken),
    };
    Some(Inbound::Status { sid, progress })
}

/// The TwiML that answers a webhook, with a message for the sender or without.
pub fn reply(message: Option<&str>) -> String {
    match message.map(|text| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")) {
        Some(text) => format!("<Response><Message>{text}</Message></Response>"),
        None => "<Response/>".into(),
    }
}

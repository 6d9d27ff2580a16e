//! Stands in for Twilio: it takes messages, and signs the webhooks that a test posts in its name.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use aws_lc_rs::hmac;
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::json;
use url::form_urlencoded;

use crate::{PageRequest, PageServer};

pub type Form = BTreeMap<String, String>;

pub struct FakeTwilio(PageServer);

impl FakeTwilio {
    pub const ACCOUNT: &str = "AC00000000000000000000000000000000";
    pub const TOKEN: &str = "sample-auth-token";
    /// Every file under `/Media/`.
    pub const MEDIA: &str = "a sample photo";

    /// `refusal` gives the status and Twilio's error code for a message that is not taken.
    pub fn start(refusal: impl Fn(&Form) -> Option<(u16, u32)> + Send + Sync + 'static) -> Self {
        Self::slow(Duration::ZERO, refusal)
    }

    /// As `start`, with each answer held back for `delay`.
    pub fn slow(
        delay: Duration,
        refusal: impl Fn(&Form) -> Option<(u16, u32)> + Send + Sync + 'static,
    ) -> Self {
        let path = format!("/2010-04-01/Accounts/{}/Messages.json", Self::ACCOUNT);
        let authorization =
            format!("Basic {}", STANDARD.encode(format!("{}:{}", Self::ACCOUNT, Self::TOKEN)));
        let taken = AtomicU64::new(1);
        Self(PageServer::slow(delay, move |request| {
            if request.path.starts_with("/Media/") && request.header("authorization") == Some(&authorization)
            {
                return (200, Self::MEDIA.into());
            }
            let is_form = request.header("content-type") == Some("application/x-www-form-urlencoded");
            let refusal = match request.header("authorization") {
                _ if request.method != "POST" || request.path != path || !is_form => Some((404, 20404)),
                given if given != Some(&authorization) => Some((401, 20003)),
                _ => refusal(&form(request)),
            };
            let (status, body) = match refusal {
                Some((status, code)) => {
                    (status, json!({"code": code, "message": "Refused.", "status": status}))
                }
                None => (
                    201,
                    json!({"sid": format!("SM{:032x}", taken.fetch_add(1, Relaxed)), "status": "queued"}),
                ),
            };
            (status, body.to_string())
        }))
    }

    pub fn url(&self) -> String {
        self.0.url()
    }

    /// Every message that it was asked to send, taken or not.
    pub fn messages(&self) -> Vec<Form> {
        self.0.requests().iter().filter(|request| request.method == "POST").map(form).collect()
    }

    /// The `X-Twilio-Signature` and the body of a webhook to `url`.
    pub fn webhook(url: &str, fields: &[(&str, &str)]) -> (String, String) {
        let sorted: BTreeMap<_, _> = fields.iter().copied().collect();
        let signed = sorted.into_iter().fold(url.to_owned(), |text, (name, value)| text + name + value);
        let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, Self::TOKEN.as_bytes());
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        (STANDARD.encode(hmac::sign(&key, signed.as_bytes())), body)
    }
}

pub(crate) fn form(request: &PageRequest) -> Form {
    form_urlencoded::parse(request.body.as_bytes()).into_owned().collect()
}

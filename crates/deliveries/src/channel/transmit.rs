//! Hands one rendered message to a channel's service.

use errand_channels::{
    Setback, SetbackKind,
    fcm::{Fcm, Push},
    smtp::Email,
    twilio::Text,
};
use jiff::Timestamp;
use serde_json::json;

use super::{Channel, Transport};
use crate::{Content, Origin, links::Links, message::email};

pub(crate) const NO_WAY_BACK: &str =
    "no email is sent until the server has a --public-url, since its link to unsubscribe would lead nowhere";

pub(crate) struct Parcel<'a> {
    pub id: &'a str,
    pub external_id: Option<&'a str>,
    pub origin: &'a Origin,
    /// One, or a person's push tokens.
    pub addresses: &'a [String],
    pub content: &'a Content,
    /// A test send has none, nor has a notice.
    pub links: Option<Links<'a>>,
    pub is_test: bool,
}

pub(crate) struct Receipt {
    /// The service's own id for a message that it took.
    pub result: Result<Option<String>, Setback>,
    pub dead_tokens: Vec<String>,
}

impl Channel {
    pub async fn transmit(&self, parcel: &Parcel<'_>, now: Timestamp) -> Receipt {
        let &Parcel { id, external_id, origin, addresses, content, ref links, is_test } = parcel;
        let to = addresses.first().map_or("", String::as_str);
        let mut dead_tokens = Vec::new();
        let result = match &self.transport {
            Err(why) => Err(SetbackKind::Passing.because(why)),
            Ok(Transport::Sandbox | Transport::InApp { .. }) => Ok(None),
            Ok(Transport::Smtp(_)) if links.as_ref().is_some_and(|links| !links.can_be_followed) => {
                Err(SetbackKind::Passing.because(NO_WAY_BACK))
            }
            Ok(Transport::Smtp(smtp)) => {
                let html = content.html.as_deref().unwrap_or_default();
                let tracked =
                    links.as_ref().map(|links| email::with_links(html, &content.tracked, |n| links.click(n)));
                let unsubscribe = links.as_ref().map(Links::unsubscribe);
                let email = Email {
                    id,
                    to,
                    subject: content.subject.as_deref().unwrap_or_default(),
                    text: &content.body,
                    html: tracked.as_deref().unwrap_or(html),
                    unsubscribe: unsubscribe.as_deref(),
                };
                smtp.send(&email).await.map(|()| None)
            }
            Ok(Transport::Twilio(twilio)) => {
                let inbound_id = self.spec.inbound_id(&self.name).unwrap_or_default();
                // Twilio refuses a message whose callback is not a public address.
                let links = links.as_ref().filter(|links| links.can_be_followed);
                let callback = links.map(|links| links.status_callback(inbound_id));
                let template = content
                    .content_sid
                    .as_deref()
                    .map(|sid| (sid, json!(content.content_variables).to_string()));
                twilio
                    .send(&Text { to, body: &content.body, template, status_callback: callback.as_deref() })
                    .await
            }
            Ok(Transport::Fcm(fcm)) => push(fcm, parcel, now, &mut dead_tokens).await,
            Ok(Transport::Webhook(webhook)) => {
                let mut json = json!({
                    "id": id,
                    "external_id": external_id,
                    "body": content.body,
                    "journey": origin.journey,
                    "step": origin.step,
                });
                let extras = [
                    ("subject", content.subject.as_deref().map(Into::into)),
                    ("link", content.link.as_deref().map(Into::into)),
                    ("test", is_test.then(|| json!(true))),
                ];
                for (name, value) in extras.into_iter().filter_map(|(name, value)| Some((name, value?))) {
                    json[name] = value;
                }
                webhook.send(id, now.as_second(), json.to_string()).await.map(|()| None)
            }
        };
        Receipt { result, dead_tokens }
    }
}

/// It is sent if any device took it, and is tried again only if none can have.
async fn push(
    fcm: &Fcm,
    parcel: &Parcel<'_>,
    now: Timestamp,
    dead: &mut Vec<String>,
) -> Result<Option<String>, Setback> {
    let Content { subject, body, link, .. } = parcel.content;
    let data: Vec<_> =
        [("id", parcel.id)].into_iter().chain(link.as_deref().map(|link| ("link", link))).collect();
    let mut results = Vec::new();
    for token in parcel.addresses {
        let push = Push { token, title: subject.as_deref(), body, data: &data };
        results.push(match fcm.send(&push, now.as_second()).await {
            Err(setback) if setback.kind == SetbackKind::BadAddress => {
                dead.push(token.clone());
                Err(SetbackKind::Refused.because(setback.reason))
            }
            result => result,
        });
    }
    let weight = |result: &Result<_, Setback>| match result.as_ref().map_err(|setback| setback.kind) {
        Ok(_) => 3,
        Err(SetbackKind::CutOff) => 2,
        Err(SetbackKind::Passing | SetbackKind::Throttled(_)) => 1,
        Err(_) => 0,
    };
    results
        .into_iter()
        .max_by_key(weight)
        .unwrap_or_else(|| Err(SetbackKind::Refused.because("they have no device")))
}

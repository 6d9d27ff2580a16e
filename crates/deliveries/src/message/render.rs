//! Renders each part of a message, with its values escaped for where they land.

use errand_channels::twilio::LONGEST_BODY;
use errand_liquid::{Escape, Options, Resolver, Template};
use errand_people::Medium;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{Content, email};
use crate::{ChannelSpec, ChannelType, Letter, State, delivery::Stop};

/// The names that templates know the link by. The second is Braze's.
pub const UNSUBSCRIBE_NAMES: [&str; 2] = ["unsubscribe_url", "set_user_to_unsubscribed_url"];

/// Those of a journey's context. All but the first are Braze's.
pub const CONTEXT_NAMES: [&str; 4] =
    ["context", "canvas_entry_properties", "api_trigger_properties", "event_properties"];

#[derive(Default)]
pub(crate) struct Draft {
    pub content: Option<Content>,
    /// The variables that were printed as nothing.
    pub empty: Vec<String>,
    /// Why it is not to be sent.
    pub stop: Option<Stop>,
}

impl Letter<'_> {
    pub(crate) async fn render(
        &self,
        channel: &ChannelSpec,
        unsubscribe: &str,
        resolver: &dyn Resolver,
        now: Timestamp,
    ) -> Draft {
        let mut data = self.profile.variables();
        data.extend(self.variables.clone());
        data.extend(UNSUBSCRIBE_NAMES.map(|name| (name.to_owned(), unsubscribe.into())));
        let mut renderer = Renderer { data, resolver, now, empty: Vec::new() };
        let content = self.parts(&mut renderer, channel, unsubscribe).await;
        let empty = renderer.empty;
        let (content, fault) = match content {
            Ok((content, fault)) => (Some(content), fault),
            Err(stop) => (None, Some(stop)),
        };
        let unanswered = empty.iter().find(|written| is_part_of(written, self.null_outputs)).map(|written| {
            Stop::skip(format!("it prints {written}, which a failed agent left empty, without a default"))
        });
        Draft { content, stop: unanswered.or(fault), empty }
    }

    /// The content, and what is wrong with it.
    async fn parts(
        &self,
        renderer: &mut Renderer<'_>,
        channel: &ChannelSpec,
        unsubscribe: &str,
    ) -> Result<(Content, Option<Stop>), Stop> {
        let (message, is_email) = (self.message, channel.medium() == Medium::Email);
        let mut content = Content {
            subject: renderer.optional("subject", &message.subject, Escape::Header).await?,
            body: renderer
                .part("body", &message.body, if is_email { Escape::Html } else { Escape::None })
                .await?,
            link: renderer.link(&message.link).await?,
            content_sid: message.content_sid.clone(),
            ..Content::default()
        };
        for (name, template) in &message.content_variables {
            content
                .content_variables
                .insert(name.clone(), renderer.part(name, template, Escape::Header).await?);
        }

        let length = content.body.chars().count();
        let fault = match channel.medium() {
            _ if length == 0 => Some(Stop::skip("it came out empty")),
            Medium::Sms | Medium::Whatsapp if length > LONGEST_BODY && content.content_sid.is_none() => {
                Some(Stop::End(
                    State::Failed,
                    format!("it has {length} characters, and at most {LONGEST_BODY} can be sent"),
                ))
            }
            _ => None,
        };
        if is_email && length > 0 {
            let text = renderer.optional("text", &message.text, Escape::None).await?;
            let (html, text) = email::lay_out(&content.body, text, unsubscribe);
            if channel.channel_type == ChannelType::Smtp && channel.track_clicks != Some(false) {
                content.tracked = email::links_in(&html, unsubscribe);
            }
            (content.html, content.body) = (Some(html), text);
        }
        Ok((content, fault))
    }
}

struct Renderer<'a> {
    data: Map<String, Value>,
    resolver: &'a dyn Resolver,
    now: Timestamp,
    empty: Vec<String>,
}

impl Renderer<'_> {
    async fn part(&mut self, field: &str, template: &Template, escape: Escape) -> Result<String, Stop> {
        let options = Options { escape, now: Some(self.now), ..Options::default() };
        let rendered = (template.render_with(&self.data, &options, self.resolver).await)
            .map_err(|error| Stop::End(State::Failed, format!("{field}:{error}")))?;
        if let Some(reason) = rendered.aborted {
            return Err(Stop::skip(format!("aborted: {reason}")));
        }
        for written in rendered.empty {
            if !self.empty.contains(&written) {
                self.empty.push(written);
            }
        }
        Ok(rendered.text.trim().to_owned())
    }

    async fn optional(
        &mut self,
        field: &str,
        template: &Option<Template>,
        escape: Escape,
    ) -> Result<Option<String>, Stop> {
        let Some(template) = template else { return Ok(None) };
        Ok(Some(self.part(field, template, escape).await?).filter(|text| !text.is_empty()))
    }

    /// A value inside an address is a part of it. With no text around it, it is the address.
    async fn link(&mut self, template: &Option<Template>) -> Result<Option<String>, Stop> {
        let is_whole = |source: &str| {
            source.starts_with("{{") && source.ends_with("}}") && source.matches("{{").count() == 1
        };
        let escape = if template.as_ref().is_some_and(|link| is_whole(link.source().trim())) {
            Escape::Header
        } else {
            Escape::Url
        };
        self.optional("link", template, escape).await
    }
}

/// Whether a variable, as written, is one of these names under `context`, or a part of one.
pub fn is_part_of(written: &str, names: &[String]) -> bool {
    let mut path =
        written.split(['.', '[', ']', '\'', '"', '$', '{', '}']).map(str::trim).filter(|key| !key.is_empty());
    path.next().is_some_and(|root| CONTEXT_NAMES.contains(&root))
        && path.next().is_some_and(|name| names.iter().any(|null| null == name))
}

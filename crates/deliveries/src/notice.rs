//! Messages that someone has asked for, or that are for staff. Consent, quiet hours and caps do not apply.

use errand_channels::{Setback, SetbackKind};
use errand_people::{Medium, Profile};
use errand_store::Result;

use crate::{
    Content, Origin, Post, State,
    channel::{Channel, Parcel},
    delivery::Record,
    desk::table::Changes,
    setup::Setup,
    suppressions,
};

pub struct Notice<'a> {
    /// Unique for ever. It decides the idempotency key.
    pub key: String,
    /// A webhook needs none.
    pub to: &'a str,
    /// A sandbox keeps only what is for a person with a profile.
    pub about: Option<&'a Profile>,
    pub subject: &'a str,
    /// Plain text.
    pub body: &'a str,
}

impl Post {
    /// Makes one try, now. Nothing goes to an address that is suppressed.
    pub async fn notify(&self, channel: &str, notice: Notice<'_>) -> Result<Result<(), Setback>> {
        let setup = self.setups.current().await?;
        let Some(channel) = setup.channels.get(channel) else {
            return Ok(
                Err(SetbackKind::Refused.because(format!("the channel {channel:?} is not published"))),
            );
        };
        if let Some(why) = self.suppression(&setup, channel, notice.to).await? {
            return Ok(Err(SetbackKind::Refused.because(why)));
        }
        let escaped = notice.body.replace('&', "&amp;").replace('<', "&lt;").replace('\n', "<br>");
        let content = Content {
            subject: (!matches!(channel.medium, Medium::Sms | Medium::Whatsapp))
                .then(|| notice.subject.into()),
            body: notice.body.into(),
            html: (channel.medium == Medium::Email).then(|| format!("<p>{escaped}</p>")),
            ..Content::default()
        };
        let id = setup.seal.delivery_id(&notice.key);
        if let Some(profile) = notice.about.filter(|_| channel.is_sandbox()) {
            let record = Record::new(id, profile.id, channel);
            return self.keep(record, notice.to, "a notice", &content).await.map(Ok);
        }
        let (origin, addresses) = (&Origin::default(), &[notice.to.to_owned()]);
        let parcel = Parcel {
            id: &id,
            external_id: None,
            origin,
            addresses,
            content: &content,
            links: None,
            is_test: false,
        };
        Ok(channel.transmit(&parcel, self.db.clock.now()).await.result.map(drop))
    }

    /// Why nothing may go to an address, if that is so.
    pub(crate) async fn suppression(
        &self,
        setup: &Setup,
        channel: &Channel,
        address: &str,
    ) -> Result<Option<String>> {
        let ids = vec![setup.seal.address_id(channel.medium, address)];
        let suppressed = suppressions::among(&mut *self.db.reader().acquire().await?, ids).await?;
        Ok(suppressed.values().next().map(|cause| cause.explanation().into()))
    }

    /// Puts a message in a sandbox.
    pub(crate) async fn keep(
        &self,
        record: Record,
        address: &str,
        why: &str,
        content: &Content,
    ) -> Result<()> {
        let record =
            Record { state: State::Sent, reason: Some(why.into()), address: Some(address.into()), ..record };
        let (content, mut tx) = (serde_json::to_string(content)?, self.db.begin().await?);
        // The row is about the person, so it must not outlive an erasure.
        if !Profile::lock_many(&mut tx, &[record.profile]).await?.is_empty() {
            let changes = Changes { new: vec![(&record, Some(&content))], ..Changes::default() };
            changes.apply(&mut tx, self.db.clock.millis()).await?;
        }
        Ok(tx.commit().await?)
    }
}

impl Record {
    pub(crate) fn new(id: String, profile: errand_people::ProfileId, channel: &Channel) -> Self {
        Self {
            id,
            profile,
            channel: channel.name.clone(),
            medium: channel.medium,
            is_sandbox: channel.is_sandbox(),
            origin: Origin::default(),
            terms: Default::default(),
            state: State::Sending,
            reason: None,
            address: None,
            attempts: 0,
            due: None,
            counted_at: None,
            provider_id: None,
        }
    }
}

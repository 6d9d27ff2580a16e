//! A channel, ready to send: its connection, and how much it may have under way.

mod spec;
mod status;
mod transmit;

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use errand_channels::{
    GuardedClient,
    fcm::{Fcm, ServiceAccount},
    smtp::{Relay, Security, Sender, Smtp},
    twilio::{Account, Twilio},
    webhook::{SigningKey, Webhook},
};
use errand_people::Medium;
use errand_store::{Conn, Error, Result, Secrets, Spec, jobs::Capacity};
use tokio::sync::Semaphore;

use self::spec::SmtpSecurity;
pub(crate) use self::transmit::{Parcel, Receipt};
pub use self::{
    spec::{ChannelSpec, ChannelType},
    status::ChannelStatus,
};

pub(crate) struct Channel {
    pub name: String,
    pub spec: ChannelSpec,
    pub medium: Medium,
    /// Or why it cannot be set up, such as a missing secret.
    pub transport: Result<Transport, String>,
    /// Taken before a delivery is marked `sending`, which bounds what a crash leaves unknown.
    pub slots: Semaphore,
    paused_until: AtomicI64,
}

pub(crate) enum Transport {
    Sandbox,
    InApp { secret: Option<String> },
    Smtp(Box<Smtp>),
    Twilio(Twilio),
    Fcm(Box<Fcm>),
    Webhook(Box<Webhook>),
}

impl ChannelType {
    /// Whether the delivery's own row is all that there is to send.
    pub(crate) fn is_kept(self) -> bool {
        matches!(self, Self::Sandbox | Self::InApp)
    }

    fn most_at_once(self) -> usize {
        match self {
            Self::Sandbox | Self::InApp | Self::Web => 1024,
            Self::Fcm | Self::Webhook => 64,
            Self::Twilio => 32,
            Self::Smtp => 8,
        }
    }
}

impl Channel {
    pub async fn open(
        conn: &mut Conn,
        (name, spec): (String, ChannelSpec),
        secrets: &Secrets,
        client: &Result<GuardedClient, String>,
    ) -> Result<Self> {
        // A channel of any type has at most one secret.
        let secret = match spec.clone().secrets().pop() {
            Some((field, secret)) => match secrets.reveal(conn, (&name, &spec), field, secret).await {
                Err(Error::Secret(missing)) => Err(missing),
                revealed => Ok(Some(revealed?)),
            },
            None => Ok(None),
        };
        Ok(Self {
            transport: secret.and_then(|secret| Transport::new(&spec, secret, client)),
            slots: Semaphore::new(spec.channel_type.most_at_once()),
            paused_until: AtomicI64::new(0),
            medium: spec.medium(),
            name,
            spec,
        })
    }

    pub fn is_sandbox(&self) -> bool {
        self.spec.channel_type == ChannelType::Sandbox
    }

    /// Whether the far side drops a repeat of a message that it has.
    pub fn deduplicates(&self) -> bool {
        self.spec.channel_type == ChannelType::Webhook
    }

    /// Whether a person without an address cannot be reached.
    pub fn needs_address(&self) -> bool {
        matches!(self.spec.channel_type, ChannelType::Smtp | ChannelType::Twilio | ChannelType::Fcm)
    }

    pub fn pause(&self, until: i64) {
        self.paused_until.fetch_max(until, Relaxed);
    }

    pub fn capacity(&self, now: i64) -> Capacity {
        let left = u64::try_from(self.paused_until.load(Relaxed) - now).ok().filter(|left| *left > 0);
        Capacity {
            jobs: self.spec.channel_type.most_at_once(),
            paused_for: left.map(std::time::Duration::from_millis),
        }
    }
}

impl Transport {
    fn new(
        spec: &ChannelSpec,
        secret: Option<String>,
        client: &Result<GuardedClient, String>,
    ) -> Result<Self, String> {
        let text = |field: &Option<String>| field.clone().unwrap_or_default();
        Ok(match spec.channel_type {
            ChannelType::Sandbox => Self::Sandbox,
            ChannelType::InApp | ChannelType::Web => Self::InApp { secret },
            ChannelType::Smtp => Self::Smtp(Box::new(Smtp::new(Relay {
                host: text(&spec.host),
                port: spec.smtp_port(),
                security: match spec.security.unwrap_or_default() {
                    SmtpSecurity::Starttls => Security::StartTls,
                    SmtpSecurity::Tls => Security::Tls,
                    SmtpSecurity::None => Security::None,
                },
                sign_in: spec.username.clone().zip(secret),
                from: Sender::parse(&text(&spec.from))?,
                reply_to: spec.reply_to.as_deref().map(Sender::parse).transpose()?,
            }))),
            ChannelType::Twilio => Self::Twilio(Twilio::new(&Account {
                base_url: spec.service_url(),
                sid: &text(&spec.account_sid),
                auth_token: &text(&secret),
                from: &text(&spec.from),
                is_whatsapp: spec.medium() == Medium::Whatsapp,
            })?),
            ChannelType::Fcm => {
                Self::Fcm(Box::new(Fcm::new(spec.service_url(), ServiceAccount::parse(&text(&secret))?)?))
            }
            ChannelType::Webhook => {
                let key = secret.as_deref().map(SigningKey::parse).transpose()?;
                Self::Webhook(Box::new(Webhook::new(client.clone()?, text(&spec.url), key)))
            }
        })
    }
}

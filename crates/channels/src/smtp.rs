//! Email over SMTP. The conversation is held here, command by command, because what a failure means
//! depends on when it came: only a refused recipient is a bad address, and only a failure after the
//! message has gone out leaves its fate unknown.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use lettre::{
    Address, Message,
    message::{
        Mailbox, MultiPart,
        header::{HeaderName, HeaderValue},
    },
    transport::smtp::{
        Error,
        authentication::{Credentials, DEFAULT_MECHANISMS},
        client::{AsyncSmtpConnection, TlsParameters},
        commands::{Data, Mail, Rcpt},
        extension::{ClientId, MailParameter},
    },
};
use tokio::time::timeout;

use crate::{Setback, SetbackKind};

/// For all that comes before the message, and again for the message.
const TIMEOUT: Duration = Duration::from_secs(30);
const IDLE_CHECK: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Security {
    /// From the first byte.
    Tls,
    /// A server that does not offer it is sent nothing.
    StartTls,
    None,
}

pub struct Relay {
    pub host: String,
    pub port: u16,
    pub security: Security,
    /// A user name and a password.
    pub sign_in: Option<(String, String)>,
    pub from: Sender,
    pub reply_to: Option<Sender>,
}

/// `shop@example.com` or `The Shop <shop@example.com>`.
#[derive(Clone)]
pub struct Sender(Mailbox);

impl Sender {
    pub fn parse(text: &str) -> Result<Self, String> {
        text.parse()
            .map(Self)
            .map_err(|_| "expected an address, such as The Shop <hello@shop.example>".into())
    }
}

pub struct Email<'a> {
    /// Unique; it becomes the `Message-ID`.
    pub id: &'a str,
    pub to: &'a str,
    pub subject: &'a str,
    pub text: &'a str,
    pub html: &'a str,
    /// Where a POST unsubscribes (RFC 8058).
    pub unsubscribe: Option<&'a str>,
}

pub struct Smtp {
    relay: Relay,
    idle: Mutex<Vec<AsyncSmtpConnection>>,
}

impl Smtp {
    pub fn new(relay: Relay) -> Self {
        Self { relay, idle: Mutex::default() }
    }

    pub async fn send(&self, email: &Email<'_>) -> Result<(), Setback> {
        let to: Address = (email.to.parse())
            .map_err(|_| SetbackKind::BadAddress.because("this is not a valid email address"))?;
        let message = self.compose(email, to.clone())?;
        let silent = |kind: SetbackKind| {
            kind.because(format!("{} did not answer within {TIMEOUT:?}", self.relay.host))
        };

        let mut connection =
            timeout(TIMEOUT, self.announce(to)).await.map_err(|_| silent(SetbackKind::Passing))??;
        let taken =
            timeout(TIMEOUT, connection.message(&message)).await.map_err(|_| silent(SetbackKind::CutOff))?;
        taken.map_err(|error| self.setback(&error, SetbackKind::Refused, SetbackKind::CutOff))?;
        self.idle().push(connection);
        Ok(())
    }

    fn compose(&self, email: &Email<'_>, to: Address) -> Result<Vec<u8>, Setback> {
        let Relay { from: Sender(from), reply_to, .. } = &self.relay;
        let mut builder = Message::builder()
            .message_id(Some(format!("<{}@{}>", email.id, from.email.domain())))
            .from(from.clone())
            .to(to.into())
            .subject(email.subject);
        if let Some(Sender(reply_to)) = reply_to {
            builder = builder.reply_to(reply_to.clone());
        }
        if let Some(url) = email.unsubscribe {
            let header = |name, value| HeaderValue::new(HeaderName::new_from_ascii_str(name), value);
            builder = builder
                .raw_header(header("List-Unsubscribe", format!("<{url}>")))
                .raw_header(header("List-Unsubscribe-Post", "List-Unsubscribe=One-Click".into()));
        }
        let parts = MultiPart::alternative_plain_html(email.text.to_owned(), email.html.to_owned());
        let message =
            builder.multipart(parts).map_err(|error| SetbackKind::Refused.because(error.to_string()))?;
        Ok(message.formatted())
    }

    /// Takes a connection as far as the server waiting for the message.
    async fn announce(&self, to: Address) -> Result<AsyncSmtpConnection, Setback> {
        // Until the recipient is named, any fault is the channel's, which someone can mend.
        let ours = |error| self.setback(&error, SetbackKind::Passing, SetbackKind::Passing);
        let mut connection = self.connection().await.map_err(ours)?;
        let from = self.relay.from.0.email.clone();
        let is_ascii =
            [&from, &to].iter().all(|address| address.user().is_ascii() && address.domain().is_ascii());
        let options = if is_ascii { Vec::new() } else { vec![MailParameter::SmtpUtfEight] };
        connection.command(Mail::new(Some(from), options)).await.map_err(ours)?;

        connection.command(Rcpt::new(to, Vec::new())).await.map_err(|error| {
            let lasting = if blames_the_mailbox(&error.to_string()) {
                SetbackKind::BadAddress
            } else {
                SetbackKind::Refused
            };
            self.setback(&error, lasting, SetbackKind::Passing)
        })?;
        let ready = connection.command(Data).await;
        ready.map_err(|error| self.setback(&error, SetbackKind::Refused, SetbackKind::Passing))?;
        Ok(connection)
    }

    async fn connection(&self) -> Result<AsyncSmtpConnection, Error> {
        let idle = self.idle().pop();
        if let Some(mut connection) = idle
            && timeout(IDLE_CHECK, connection.test_connected()).await == Ok(true)
        {
            return Ok(connection);
        }
        let Relay { host, port, security, sign_in, from: Sender(from), .. } = &self.relay;
        let hello = ClientId::Domain(from.email.domain().to_owned());
        let tls = |when| (*security == when).then(|| TlsParameters::new(host.clone())).transpose();
        let mut connection = AsyncSmtpConnection::connect_tokio1(
            (host.as_str(), *port),
            None,
            &hello,
            tls(Security::Tls)?,
            None,
        )
        .await?;
        if let Some(tls) = tls(Security::StartTls)? {
            connection.starttls(tls, &hello).await?;
        }
        if let Some((user, password)) = sign_in.clone() {
            connection.auth(DEFAULT_MECHANISMS, &Credentials::new(user, password)).await?;
        }
        Ok(connection)
    }

    /// `lasting` is what a 5xx reply means here, and `unanswered` what no reply does.
    fn setback(&self, error: &Error, lasting: SetbackKind, unanswered: SetbackKind) -> Setback {
        let kind = match error.status() {
            Some(_) if error.is_permanent() => lasting,
            Some(_) => SetbackKind::Passing,
            None => unanswered,
        };
        kind.because(format!("{}: {error}", self.relay.host))
    }

    fn idle(&self) -> MutexGuard<'_, Vec<AsyncSmtpConnection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A relay that will not serve us refuses every recipient too, and that must not suppress them all. So
/// RFC 3463's code decides, and where it is absent or vague, the words must not blame the sender.
fn blames_the_mailbox(reply: &str) -> bool {
    const OURS: [&str; 15] = [
        "relay",
        "auth",
        "tls",
        "sender",
        "spam",
        "block",
        "blacklist",
        "policy",
        "denied",
        "not allowed",
        "permitted",
        "quota",
        "full",
        "limit",
        "verif",
    ];
    let reply = reply.to_lowercase();
    let words: Vec<_> = reply.split_whitespace().filter(|word| !word.contains('@')).collect();
    match words.iter().copied().find(|word| word.starts_with("5.") && word.split('.').count() == 3) {
        Some("5.1.1" | "5.1.2" | "5.1.3" | "5.1.6" | "5.1.10" | "5.2.1") => true,
        None | Some("5.1.0") => {
            let text = words.join(" ");
            ["(550)", "(551)", "(553)"].iter().any(|status| text.contains(status))
                && !OURS.iter().any(|word| text.contains(word))
        }
        Some(_) => false,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_refusal_of_the_mailbox_blames_it() {
        for (status, text, blames) in [
            (550, "5.1.1 <a@example.com>: User unknown in relay recipient table", true),
            (550, "5.1.0 Requested action not taken: mailbox unavailable", true),
            (550, "No such user <fuller@example.com>", true),
            (550, "5.1.0 <shop@example.com> sender rejected", false),
            (550, "Relay not permitted", false),
            (554, "5.7.1 <a@example.com>: Recipient address rejected", false),
            (552, "5.2.2 Mailbox full", false),
            (530, "Sign in first", false),
        ] {
            assert_eq!(
                super::blames_the_mailbox(&format!("permanent error ({status}): {text}")),
                blames,
                "{text}"
            );
        }
    }
}

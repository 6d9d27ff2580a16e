//! Whether a person may be sent a message now.

use std::collections::{HashMap, HashSet};

use errand_people::{Medium, NoConsent, Profile, ProfileId};
use errand_store::{Conn, Result, batch, params};
use jiff::Timestamp;

use crate::{
    QuietRule, State,
    channel::Channel,
    delivery::{Stop, from_word},
    inbound,
    message::Terms,
    rules::FrequencyCap,
    setup::Setup,
    suppressions::{self, Cause},
};

const TOO_LATE: &str = "they have not written in the last 24 hours, so WhatsApp takes only a template";

/// One message, on its way to one person.
pub(crate) struct Case<'a> {
    pub setup: &'a Setup,
    pub channel: &'a Channel,
    pub profile: &'a Profile,
    pub terms: &'a Terms,
}

/// What the database has against some cases.
#[derive(Default)]
pub(crate) struct Facts {
    suppressed: HashMap<String, Cause>,
    counted: HashMap<ProfileId, Vec<Counted>>,
    /// Who has lately written to which channel on WhatsApp.
    conversing: HashSet<(ProfileId, String)>,
}

/// A message that has a place under the caps.
struct Counted {
    id: String,
    medium: Medium,
    is_sandbox: bool,
    at: i64,
}

impl Case<'_> {
    pub fn addresses(&self) -> Vec<&str> {
        self.profile.addresses(self.channel.medium)
    }

    pub fn takes_a_place(&self) -> bool {
        !self.terms.ignore_caps && self.channel.medium != Medium::InApp
    }

    pub fn unreachable(&self) -> Option<String> {
        let lacks = match self.channel.medium {
            Medium::Email => "email address",
            Medium::Sms | Medium::Whatsapp => "phone number",
            Medium::Push => "push token",
            Medium::Webhook | Medium::InApp => return None,
        };
        self.addresses().is_empty().then(|| format!("they have no {lacks}"))
    }

    /// What the profile and the clock alone have against it.
    pub fn plain_stop(&self, now: Timestamp) -> Option<Stop> {
        let Self { setup, channel, profile, terms } = self;
        if let Some(reason) = self.unreachable().filter(|_| channel.needs_address()) {
            return Some(Stop::skip(reason));
        }
        match profile.consent(channel.medium, terms.group.as_deref()) {
            Err(NoConsent::NoOptIn(_)) if terms.is_reply => {}
            Err(refusal) => return Some(Stop::skip(refusal.to_string())),
            Ok(()) => {}
        }
        let hours = setup.rules.quiet_hours.filter(|_| channel.medium != Medium::InApp)?;
        let end = hours.end(now, &profile.time_zone(&setup.time_zone))?;
        match terms.quiet_hours {
            QuietRule::Hold => Some(Stop::Hold(end)),
            QuietRule::Skip => Some(Stop::skip("it was their quiet hours")),
            QuietRule::Ignore => None,
        }
    }

    /// WhatsApp accepts any other free text, and then drops it.
    fn must_be_a_reply(&self) -> bool {
        self.channel.medium == Medium::Whatsapp && !self.channel.is_sandbox() && !self.terms.is_template
    }

    fn address_id(&self) -> Option<String> {
        let medium = self.channel.medium;
        let address = self.addresses().first().copied().filter(|_| medium != Medium::Push)?;
        Some(self.setup.seal.address_id(medium, address))
    }
}

impl Facts {
    pub async fn read(conn: &mut Conn, cases: &[Case<'_>], now: Timestamp) -> Result<Self> {
        let suppressed =
            suppressions::among(conn, cases.iter().filter_map(Case::address_id).collect()).await?;
        let replying = cases.iter().filter(|case| case.must_be_a_reply()).map(|case| case.profile.id);
        let conversing = inbound::conversing(conn, replying.collect(), now).await?;
        let mut facts = Self { suppressed, conversing, ..Self::default() };

        let capped =
            cases.iter().filter(|case| case.takes_a_place() && !case.setup.rules.frequency_caps.is_empty());
        let mut people: Vec<_> = capped.map(|case| batch::Param::from(case.profile.id.0)).collect();
        people.sort();
        people.dedup();
        let sql = "SELECT profile, id, medium, is_sandbox, counted_at FROM deliveries
                   WHERE counted_at >= ? AND profile IN ({list})";
        let since = params![now.as_millisecond() - FrequencyCap::HORIZON_MILLIS];
        let rows: Vec<(i64, String, String, i64, i64)> = batch::fetch(conn, sql, &since, 1, &people).await?;
        for (profile, id, medium, is_sandbox, at) in rows {
            let counted = Counted { id, medium: from_word(medium)?, is_sandbox: is_sandbox != 0, at };
            facts.counted.entry(ProfileId(profile)).or_default().push(counted);
        }
        Ok(facts)
    }

    /// Why the delivery `id` does not go now.
    pub fn stop(&self, case: &Case<'_>, id: &str, now: Timestamp) -> Option<Stop> {
        let suppressed = || {
            let id = case.address_id().filter(|_| !self.suppressed.is_empty())?;
            Some(Stop::skip(self.suppressed.get(&id)?.explanation()))
        };
        let too_late = || {
            let is_late = case.must_be_a_reply()
                && !self.conversing.contains(&(case.profile.id, case.channel.name.clone()));
            is_late.then(|| Stop::End(State::Failed, TOO_LATE.into()))
        };
        case.plain_stop(now)
            .or_else(suppressed)
            .or_else(too_late)
            .or_else(|| self.capped(case, id, now).map(Stop::skip))
    }

    /// Nobody gets what goes to a sandbox, so that is counted apart.
    fn capped(&self, case: &Case<'_>, id: &str, now: Timestamp) -> Option<String> {
        let counted = self.counted.get(&case.profile.id).filter(|_| case.takes_a_place())?;
        let others =
            counted.iter().filter(|other| other.id != id && other.is_sandbox == case.channel.is_sandbox());
        let sent: Vec<_> = others.map(|other| (other.medium, other.at)).collect();
        let zone = case.profile.time_zone(&case.setup.time_zone);
        case.setup
            .rules
            .frequency_caps
            .iter()
            .find_map(|cap| cap.refusal(case.channel.medium, &sent, now, &zone))
    }

    /// Gives the delivery `id` its place, for the cases that follow it.
    pub fn count(&mut self, case: &Case<'_>, id: &str, at: i64) {
        if !case.setup.rules.frequency_caps.is_empty() {
            let counted = self.counted.entry(case.profile.id).or_default();
            counted.retain(|other| other.id != id);
            counted.push(Counted {
                id: id.into(),
                medium: case.channel.medium,
                is_sandbox: case.channel.is_sandbox(),
                at,
            });
        }
    }
}

//! What can be asked of a profile, and what listeners hear of it.

use std::{collections::HashMap, fmt};

use errand_runs::quantity::Amount;
use errand_store::{Conn, Result};
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::{Alias, Marks, Medium, Profile, ProfileId};

/// Names a person. With `create`, one who is unknown gets a profile.
#[derive(Debug, Clone, PartialEq)]
pub enum Who {
    Id(ProfileId),
    External {
        id: String,
        create: bool,
    },
    Alias {
        name: String,
        label: String,
        create: bool,
    },
    /// Of those who share it: the last changed, and one with an external id before any without.
    Email {
        address: String,
        create: bool,
    },
    Phone {
        number: String,
        create: bool,
    },
}

impl Who {
    /// Why a change to them is refused if there is no such person.
    pub fn unknown(&self) -> String {
        format!("no profile has {self}")
    }

    pub fn creates(&self) -> bool {
        match self {
            Self::Id(_) => false,
            Self::External { create, .. }
            | Self::Alias { create, .. }
            | Self::Email { create, .. }
            | Self::Phone { create, .. } => *create,
        }
    }
}

impl fmt::Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(f, "the id {id}"),
            Self::External { id, .. } => write!(f, "the external id {id:?}"),
            Self::Alias { name, label, .. } => write!(f, "the alias {name:?} under {label:?}"),
            Self::Email { address, .. } => write!(f, "the email address {address:?}"),
            Self::Phone { number, .. } => write!(f, "the phone number {number:?}"),
        }
    }
}

/// Each applies whole or not at all.
#[derive(Debug, Clone)]
pub enum Change {
    /// As `/users/track` reads them: null removes, and `inc`, `add` and `remove` edit.
    Attributes(Map<String, Value>),
    /// A time in the future is taken as now.
    Event {
        name: String,
        properties: Map<String, Value>,
        at: Option<Timestamp>,
    },
    Purchase(Purchase),
    /// It also records the event `subscribed` or `unsubscribed`, if it changes anything.
    Consent {
        medium: Medium,
        group: Option<String>,
        subscribed: bool,
        how: String,
    },
    DropAddress {
        medium: Medium,
        address: String,
    },
    Alias(Alias),
    /// Gives an external id to someone who has none.
    Identify(String),
}

#[derive(Debug, Clone)]
pub struct Purchase {
    pub product_id: String,
    pub currency: String,
    pub price: f64,
    pub quantity: u32,
    pub properties: Map<String, Value>,
    pub at: Option<Timestamp>,
}

#[derive(Debug, Clone)]
pub struct Happening {
    pub profile: ProfileId,
    pub at: Timestamp,
    pub what: What,
}

#[derive(Debug, Clone)]
pub enum What {
    /// A custom event, or one of Errand's own such as `purchase` and `unsubscribed`.
    Event { name: String, properties: Map<String, Value>, revenue: Amount },
    /// The profile was created, or its attributes or consent changed.
    Changed,
}

/// Told inside the transaction that accepts a change, in the order accepted, with the profiles locked
/// and as they now are.
#[async_trait::async_trait]
pub trait Listener: Send + Sync {
    /// `may_enter` is false for a file import that was not asked to start journeys.
    async fn heard(
        &self,
        _tx: &mut Conn,
        _people: &HashMap<ProfileId, Profile>,
        _happenings: &[Happening],
        _may_enter: bool,
    ) -> Result<()> {
        Ok(())
    }

    /// Before the erasure's transaction, for a search that is too long to hold that up.
    async fn erasing(&self, _marks: &Marks) -> Result<()> {
        Ok(())
    }

    async fn erased(&self, tx: &mut Conn, people: &[ProfileId]) -> Result<()>;

    /// The external ids of those who are erased, whether or not they have a profile.
    async fn erased_names(&self, _tx: &mut Conn, _names: &[String]) -> Result<()> {
        Ok(())
    }

    async fn merged(&self, tx: &mut Conn, from: ProfileId, into: ProfileId) -> Result<()>;
}

//! Just before a message goes, it is checked and marked `sending`; afterwards, its outcome is recorded.
//! One transaction does both for everyone who is asking, with their profiles held. So no cap is passed
//! and no opt-out missed, however many processes send.

pub(crate) mod checks;
mod sitting;
pub(crate) mod table;

use std::sync::Arc;

use errand_channels::Setback;
use errand_people::{People, ProfileId};
use errand_store::{Clerk, Db, Result};

use self::sitting::Sitting;
use crate::{
    State, Verdict,
    delivery::{Record, Stop},
    setup::Setup,
};

pub(crate) struct Ask {
    pub setup: Arc<Setup>,
    pub matter: Matter,
}

pub(crate) enum Matter {
    Begin(Box<Begin>),
    Settle(Settle),
}

/// May it go now?
pub(crate) struct Begin {
    /// As it would be if it is new.
    pub record: Record,
    pub content: Option<String>,
    /// What was found against it before it came here.
    pub stop: Option<Stop>,
    pub wanted: Option<(&'static str, i64)>,
}

/// What came of one try.
pub(crate) struct Settle {
    pub id: String,
    pub profile: ProfileId,
    pub attempt: i64,
    pub news: Result<State, Setback>,
    pub provider_id: Option<String>,
    pub dead_tokens: Vec<String>,
}

pub(crate) enum Answer {
    /// It is marked `sending`.
    Go {
        attempt: i64,
        addresses: Vec<String>,
        external_id: Option<String>,
    },
    Stands(Verdict),
}

pub(crate) struct Postmaster {
    pub db: Db,
    pub people: Arc<People>,
}

impl Matter {
    /// The delivery's id, and its person.
    fn subject(&self) -> (&str, ProfileId) {
        match self {
            Self::Begin(begin) => (&begin.record.id, begin.record.profile),
            Self::Settle(settle) => (&settle.id, settle.profile),
        }
    }
}

impl Clerk for Postmaster {
    type Ask = Ask;
    type Answer = Answer;
    const MOST: usize = 1024;

    async fn serve(&self, asks: &[Ask]) -> Result<Vec<Answer>> {
        Sitting::hold(&self.db, &self.people, asks).await
    }
}

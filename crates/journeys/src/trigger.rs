//! Putting people into a journey, and taking them out, on request.

use errand_filter::Filter;
use errand_people::{Audience, Profile, ProfileId, attributes::members_weight};
use errand_store::{Conn, Error, Once, Result};
use serde_json::{Map, Value};

use crate::{
    EntryId, Journeys, Status, Trigger,
    board::Journey,
    keeper::{self, broadcasts::Terms},
    sitting::{Candidate, Sitting},
    values::{LARGEST, LIMITS},
};

pub struct Recipient {
    pub profile: ProfileId,
    pub context: Map<String, Value>,
}

pub fn check_context(context: &Map<String, Value>) -> Result<()> {
    if members_weight(context, 0) > LARGEST {
        return Err(Error::Invalid(format!("a context holds {LIMITS}")));
    }
    Ok(())
}

fn check_trigger(journey: &Journey) -> Result<()> {
    match &journey.spec.entry {
        Trigger::Api {} => Ok(()),
        other => Err(Error::Invalid(format!(
            "the journey {:?} is entered by {}; for requests, its entry must be of type api",
            journey.name,
            other.name()
        ))),
    }
}

impl Journeys {
    /// The name and the status of the journey that has this `api_id` or name.
    pub async fn by_api_id(&self, id: &str) -> Result<(String, Status)> {
        let board = self.board(&mut *self.db.reader().acquire().await?).await?;
        let by_id = board.journeys.values().filter(|journey| journey.spec.api_id.as_deref() == Some(id));
        let by_id = by_id.min_by_key(|journey| journey.status == Status::Archived);
        let unknown = || Error::Invalid(format!("no published journey has the api_id or the name {id:?}"));
        let journey = by_id.or(board.named(id)).ok_or_else(unknown)?;
        check_trigger(journey).map(|()| (journey.name.clone(), journey.status))
    }

    /// Lets in those who also match `only`, and says for each what their entry is or why they have none.
    pub async fn enter(
        &self,
        tx: &mut Conn,
        name: &str,
        recipients: Vec<Recipient>,
        only: Option<&Filter>,
    ) -> Result<Vec<Result<EntryId, String>>> {
        recipients.iter().try_for_each(|recipient| check_context(&recipient.context))?;
        let people =
            Profile::lock_many(tx, &recipients.iter().map(|it| it.profile).collect::<Vec<_>>()).await?;
        let board = self.hold_board(tx).await?;
        let journey = board.require(tx, name).await?;
        check_trigger(&journey)?;
        let only = match only {
            Some(only) => Some(Audience::compile(tx, only).await?),
            None => None,
        };
        let mut sitting = Sitting::with_open(self, tx, board, &people).await?;
        let (mut outcomes, mut candidates) = (Vec::new(), Vec::new());
        for Recipient { profile, context } in recipients {
            let candidate = [Candidate::new(profile, context, "a request let them in")];
            if !people.contains_key(&profile) {
                outcomes.push(Some(Err(format!("there is no profile {profile}"))));
            } else if let Some((false, facts)) = sitting.fit(tx, only.as_ref(), &candidate).await?.pop() {
                outcomes.push(Some(Err(format!("they are not in the request's audience: {facts}"))));
            } else {
                outcomes.push(None);
                candidates.extend(candidate);
            }
        }
        let mut admitted = sitting.admit(tx, &journey, candidates).await?.into_iter();
        sitting.write(tx).await?;
        Ok(outcomes.into_iter().filter_map(|outcome| outcome.or_else(|| admitted.next())).collect())
    }

    /// One person, who is refused with the reason.
    pub async fn enter_once(&self, name: &str, recipient: Recipient, once: Once) -> Result<EntryId> {
        let (mut tx, now) = (self.db.begin().await?, self.db.clock.millis());
        let outcome = self.enter(&mut tx, name, vec![recipient], None).await?.remove(0);
        if let Some(earlier) = once.earlier(&mut tx, outcome.as_ref().map_or(0, |id| id.0), now).await? {
            return Ok(EntryId(earlier));
        }
        let id = outcome.map_err(Error::Conflict)?;
        tx.commit().await?;
        Ok(id)
    }

    /// Starts letting in everyone who also matches `only`, unless the journey is not live.
    pub async fn broadcast(
        &self,
        name: &str,
        context: Map<String, Value>,
        only: Option<Filter>,
    ) -> Result<()> {
        check_context(&context)?;
        let mut tx = self.db.begin().await?;
        let journey = self.hold_board(&mut tx).await?.require(&mut tx, name).await?;
        check_trigger(&journey)?;
        if let Some(only) = &only {
            Audience::compile(&mut tx, only).await?;
        }
        if journey.status == Status::Live {
            Terms { only, context, pass: None }.start(&mut tx, journey.id).await?;
            keeper::summon(&mut tx, journey.id, self.db.clock.millis()).await?;
        }
        Ok(tx.commit().await?)
    }

    pub async fn take_out(&self, name: &str, id: EntryId, by: &str) -> Result<()> {
        let profile = self.entry(name, id).await?.summary.profile;
        let mut tx = self.db.begin().await?;
        let (board, people, entries) = self.take_hold(&mut tx, &[(id, profile)]).await?;
        let mut sitting = Sitting::new(self, board, &people, entries);
        (0..sitting.entries.len()).for_each(|index| sitting.exit(index, format!("{by} took them out")));
        sitting.write(&mut tx).await?;
        Ok(tx.commit().await?)
    }
}

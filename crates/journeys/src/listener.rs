//! What journeys do when people act, change, are merged or are erased.

use std::collections::{HashMap, HashSet};

use errand_people::{Happening, Listener, Profile, ProfileId, What};
use errand_runs::{log::RunId, quantity::Amount};
use errand_store::{Conn, Result, batch};

use crate::{
    Journeys, Trigger,
    entry::Entry,
    keeper::members,
    sitting::{Event, Profiles, Sitting},
};

#[async_trait::async_trait]
impl Listener for Journeys {
    async fn heard(
        &self,
        tx: &mut Conn,
        people: &Profiles,
        happenings: &[Happening],
        may_enter: bool,
    ) -> Result<()> {
        let board = self.hold_board(tx).await?;
        let counts_revenue = board.plans().any(|(_, plan)| !plan.spec.conversions.is_empty());
        let watches = board
            .plans()
            .any(|(_, plan)| plan.exit.is_some() || matches!(plan.spec.entry, Trigger::Segment { .. }));

        // A round has at most one event of each person's, so everyone's apply in order, and together.
        let (mut rounds, mut counts) = (Vec::<Vec<Event>>::new(), HashMap::<ProfileId, usize>::new());
        for &Happening { profile, at, ref what } in
            happenings.iter().filter(|it| people.contains_key(&it.profile))
        {
            if let What::Event { name, properties, revenue } = what
                && (board.events.contains(name) || (counts_revenue && *revenue != Amount::ZERO))
            {
                let round = counts.entry(profile).or_default();
                rounds.extend((*round == rounds.len()).then(Vec::new));
                rounds[*round].push(Event {
                    profile,
                    at: at.as_millisecond(),
                    name,
                    properties,
                    revenue: *revenue,
                });
                *round += 1;
            } else if watches {
                counts.entry(profile).or_default();
            }
        }
        if counts.is_empty() {
            return Ok(());
        }
        let concerned: Vec<_> = counts.into_keys().collect();
        // An event that is sent late counts by its own time, whether or not its entry has ended since.
        let earliest =
            rounds.iter().flatten().map(|event| event.at - 1).fold(self.db.clock.millis(), i64::min);
        let entries = Entry::open(tx, &board, &concerned, earliest).await?;
        let mut sitting = Sitting::new(self, board.clone(), people, entries);
        for round in &rounds {
            sitting.hear(tx, round, may_enter).await?;
        }
        if watches {
            sitting.apply_exit_conditions(tx, &Vec::from_iter(0..sitting.entries.len())).await?;
            for (journey, _) in board.plans() {
                members::reconsider(tx, &mut sitting, journey, &concerned, may_enter).await?;
            }
        }
        if sitting.has_counted() {
            // A trigger or a chat may go on to start a run.
            RunId::hold(tx).await?;
        }
        sitting.write(tx).await
    }

    async fn erased(&self, tx: &mut Conn, people: &[ProfileId]) -> Result<()> {
        let (board, nobody) = (self.hold_board(tx).await?, Profiles::new());
        let entries = Entry::open(tx, &board, people, i64::MAX - 1).await?;
        let mut sitting = Sitting::new(self, board, &nobody, entries);
        (0..sitting.entries.len()).for_each(|index| sitting.exit(index, ""));
        sitting.write(tx).await?;
        let ids: Vec<_> = people.iter().map(|id| id.0.into()).collect();
        batch::execute(tx, "DELETE FROM entries WHERE profile IN ({list})", 1, &ids).await?;
        batch::execute(tx, "DELETE FROM past_entries WHERE profile IN ({list})", 1, &ids).await?;
        batch::execute(tx, "DELETE FROM journey_members WHERE profile IN ({list})", 1, &ids).await
    }

    /// One person is not to go through a journey twice for having had two profiles.
    async fn merged(&self, tx: &mut Conn, from: ProfileId, into: ProfileId) -> Result<()> {
        let (board, nobody) = (self.hold_board(tx).await?, HashMap::<ProfileId, Profile>::new());
        let query =
            sqlx::query_as("SELECT journey, step FROM entries WHERE profile = $1 UNION SELECT journey, NULL FROM past_entries WHERE profile = $1").bind(into.0);
        let theirs: Vec<(i64, Option<String>)> = query.fetch_all(&mut *tx).await?;
        let lets_in_again = |id| board.journeys.get(id).is_some_and(|journey| journey.spec.reentry.is_some());
        let closed = theirs.iter().filter(|(id, step)| step.is_some() || !lets_in_again(id));
        let closed: HashSet<_> = closed.map(|(id, _)| *id).collect();

        let mut doubles = Entry::open(tx, &board, &[from], i64::MAX - 1).await?;
        doubles.retain(|entry| closed.contains(&entry.journey.id));
        let mut sitting = Sitting::new(self, board, &nobody, doubles);
        (0..sitting.entries.len())
            .for_each(|index| sitting.exit(index, "they were merged with someone who had entered too"));
        sitting.write(tx).await?;
        for sql in [
            "UPDATE entries SET profile = $2 WHERE profile = $1",
            "INSERT INTO journey_members (profile, journey) SELECT $2, journey FROM journey_members WHERE profile = $1
             ON CONFLICT DO NOTHING",
            "DELETE FROM journey_members WHERE profile = $1 AND profile <> $2",
        ] {
            sqlx::query(sql).bind(from.0).bind(into.0).execute(&mut *tx).await?;
        }
        crate::retention::merge(tx, from, into).await
    }
}

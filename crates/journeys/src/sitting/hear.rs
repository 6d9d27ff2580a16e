//! What an event does: it converts, ends, picks an action path and starts, in that order. So an event never
//! acts on the entry that it starts.

use errand_people::ProfileId;
use errand_runs::quantity::Amount;
use errand_store::{Conn, Result};
use serde_json::{Map, Value};

use super::{Candidate, Sitting, grouped, is_same_place};
use crate::{
    ActionSpec, Status, Trigger,
    board::Place,
    entry,
    tally::{Measure, PER_UNIT},
};

/// How far a sender's clock may be behind ours, for an event that comes just after an entry.
const SKEW: i64 = 60_000;

pub(crate) struct Event<'a> {
    pub profile: ProfileId,
    pub at: i64,
    pub name: &'a str,
    pub properties: &'a Map<String, Value>,
    pub revenue: Amount,
}

impl Sitting<'_> {
    /// At most one event for each person.
    pub async fn hear(&mut self, tx: &mut Conn, events: &[Event<'_>], may_enter: bool) -> Result<()> {
        let mut awaiting = Vec::new();
        for event in events {
            for index in self.by_person.get(&event.profile).cloned().unwrap_or_default() {
                self.convert(index, event);
                let entry = &self.entries[index];
                let is_waiting =
                    entry.progress.wait.as_ref().is_some_and(|wait| wait.until > self.now.as_millisecond());
                if entry
                    .journey
                    .plan
                    .iter()
                    .flat_map(|plan| &plan.spec.exit.events)
                    .any(|name| name == event.name)
                {
                    self.exit(index, format!("they did {}", event.name));
                } else if is_waiting && entry.journey.standing.awaited.contains(event.name) {
                    awaiting.extend(self.place(tx, index).await?.map(|place| (place, (index, event))));
                }
            }
        }
        for (place, group) in grouped(awaiting, is_same_place) {
            self.choose_paths(tx, &place, group).await?;
        }
        if may_enter { self.start_journeys(tx, events).await } else { Ok(()) }
    }

    /// Each goal counts once for an entry. Revenue counts for as long as the first goal does.
    fn convert(&mut self, index: usize, event: &Event<'_>) {
        let entry = &mut self.entries[index];
        let (Ok(plan), progress) = (&entry.journey.plan, &mut entry.progress) else { return };
        let is_between = |since: i64, until: i64| (since - SKEW..=until).contains(&event.at);
        let mut add = |name: crate::tally::Name<'_>, amount| self.tallies.add(entry.journey.id, name, amount);
        let revenue = event.revenue.0 / (Amount::ONE.0 / PER_UNIT);
        for (rank, goal) in plan.spec.conversions.iter().enumerate() {
            let is_goal = goal.event == event.name;
            if is_between(entry.entered_at, entry.entered_at + goal.window()) {
                add(("", Measure::Revenue, ""), if rank == 0 { revenue } else { 0 });
                if is_goal && !progress.converted.contains(&goal.event) {
                    progress.converted.push(goal.event.clone());
                    add(("", Measure::Converted, &goal.event), 1);
                    entry.is_changed = true;
                }
            }
            for trial in
                progress.trials.iter_mut().filter(|trial| rank == 0 && is_between(trial.since, trial.until))
            {
                add((&trial.step, Measure::Revenue, &trial.path), revenue);
                if is_goal && !std::mem::replace(&mut trial.converted, true) {
                    add((&trial.step, Measure::Converted, &trial.path), 1);
                    entry.is_changed = true;
                }
            }
        }
    }

    async fn choose_paths(
        &mut self,
        conn: &mut Conn,
        place: &Place,
        mut group: Vec<(usize, &Event<'_>)>,
    ) -> Result<()> {
        let (step, mut ready) = (place.step(), Vec::new());
        let ActionSpec::ActionPaths(spec) = &step.action else { return Ok(()) };
        for (way, (path, condition)) in spec.paths.iter().zip(&step.conditions).enumerate() {
            let mut doers: Vec<_> = group.extract_if(.., |(_, event)| event.name == path.event).collect();
            if let Some(condition) = condition {
                let people: Vec<_> = doers.iter().map(|&(index, _)| self.person(index)).collect();
                let extra = |n: usize, name: &str| {
                    entry::field(name, &self.entries[doers[n].0].progress.context, doers[n].1.properties)
                };
                let mut fits = condition.matches(conn, &people, &extra, self.now).await?.into_iter();
                group.extend(doers.extract_if(.., |_| fits.next() != Some(true)));
            }
            for (index, event) in doers {
                let entry = &mut self.entries[index];
                let Some(wait) = &mut entry.progress.wait else { continue };
                if wait
                    .choice
                    .as_deref()
                    .and_then(|choice| step.way_of(choice))
                    .is_none_or(|chosen| way < chosen)
                {
                    wait.choice = Some(path.name.clone());
                    (entry.progress.event, entry.is_changed) = (Some(event.properties.clone()), true);
                    if !spec.ranked {
                        wait.until = self.now.as_millisecond();
                        ready.push(index);
                    }
                }
            }
        }
        self.advance(conn, ready).await
    }

    async fn start_journeys(&mut self, tx: &mut Conn, events: &[Event<'_>]) -> Result<()> {
        for (journey, plan) in
            self.board.clone().plans().filter(|(journey, _)| journey.status == Status::Live)
        {
            let Trigger::Event { event: name, .. } = &plan.spec.entry else { continue };
            let candidate = |event: &Event<'_>| Candidate {
                profile: event.profile,
                context: event.properties.clone(),
                how: format!("they did {name}"),
                occasion: 0,
            };
            let mut candidates: Vec<_> =
                events.iter().filter(|event| event.name == name).map(candidate).collect();
            let mut fits = self.fit(tx, plan.trigger.as_ref(), &candidates).await?.into_iter();
            candidates.retain(|_| fits.next().is_some_and(|(fits, _)| fits));
            self.admit(tx, journey, candidates).await?;
        }
        Ok(())
    }
}

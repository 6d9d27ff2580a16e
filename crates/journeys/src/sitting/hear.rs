//! What an event does: it converts, ends, picks an action path and starts, in that order. So an event never
//! acts on the entry that it starts.

use errand_people::{ProfileId, REVENUE_UNIT, claims};
use errand_runs::quantity::Amount;
use errand_store::{Conn, Result};
use serde_json::{Map, Value};

use super::{Candidate, Sitting, grouped, is_same_place};
use crate::{ActionSpec, Status, Trigger, board::Place, entry, tally::Measure};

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
            let (mut credited, now) = (Vec::new(), self.now.as_millisecond());
            // Newest first. What happened before an entry began is nothing to it.
            for index in self.by_person.get(&event.profile).cloned().unwrap_or_default().into_iter().rev() {
                let (journey, progress) =
                    (self.entries[index].journey.clone(), &self.entries[index].progress);
                let is_waiting = progress.wait.as_ref().is_some_and(|wait| wait.until > now);
                if event.at < progress.began_at - SKEW {
                    continue;
                }
                if !credited.contains(&journey.id) {
                    credited.push(journey.id);
                    self.convert(index, event);
                }
                if journey.spec.exit.events.iter().any(|name| name == event.name) {
                    if self.entries[index].is_active() {
                        claims::note();
                    }
                    self.exit(index, format!("they did {}", event.name));
                } else if is_waiting && journey.standing.awaited.contains(event.name) {
                    awaiting.extend(self.place(tx, index).await?.map(|place| (place, (index, event))));
                }
            }
        }
        for (place, group) in grouped(awaiting, is_same_place) {
            self.choose_paths(tx, &place, group).await?;
        }
        if may_enter { self.start_journeys(tx, events).await } else { Ok(()) }
    }

    /// Only for a person's latest entry in a journey. Each goal counts once. Revenue counts for as long as the first goal does.
    fn convert(&mut self, index: usize, event: &Event<'_>) {
        let entry = &mut self.entries[index];
        let (Ok(plan), progress) = (&entry.journey.plan, &mut entry.progress) else { return };
        let is_between = |since: i64, until: i64| (since - SKEW..=until).contains(&event.at);
        let mut add = |name: crate::tally::Name<'_>, amount| self.tallies.add(entry.journey.id, name, amount);
        let revenue = event.revenue.0 / REVENUE_UNIT.0;
        for (rank, goal) in plan.spec.conversions.iter().enumerate() {
            let is_goal = goal.event == event.name;
            if is_between(progress.began_at, entry.entered_at + goal.window()) {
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
                claims::note();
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
                since: Some(event.at),
                ..Candidate::new(event.profile, event.properties.clone(), format!("they did {name}"))
            };
            let mut candidates: Vec<_> =
                events.iter().filter(|event| event.name == name).map(candidate).collect();
            let mut fits = self.fit(tx, plan.trigger.as_ref(), &candidates).await?.into_iter();
            candidates.retain(|_| fits.next().is_some_and(|(fits, _)| fits));
            if self.admit(tx, journey, candidates).await?.iter().any(Result::is_ok) {
                claims::note();
            }
        }
        Ok(())
    }
}

//! Takes entries through every step that needs no waiting. Those at the same step go together, so that a
//! condition costs one query for them all.

use std::sync::Arc;

use errand_store::{Conn, Result};

use super::{Sitting, grouped, is_same_place};
use crate::{
    ActionSpec, EntryState, Status,
    board::Place,
    entry::{Next, Trial, Wait},
    spec::{ActionPaths, Experiment},
    tally::Measure,
    time::{Length, spoken},
    values::Rendered,
};

pub(crate) const CONTROL: &str = "control";

impl Sitting<'_> {
    /// Leaves each of them ended, held or waiting.
    pub async fn advance(&mut self, conn: &mut Conn, mut ready: Vec<usize>) -> Result<()> {
        for &index in &ready {
            let entry = &mut self.entries[index];
            entry.next = entry.next.take().filter(|_| !entry.is_active());
        }
        while !ready.is_empty() {
            self.apply_exit_conditions(conn, &ready).await?;
            let mut placed = Vec::new();
            for &index in &ready {
                let place = self.place(conn, index).await?;
                placed.extend(place.filter(|_| !self.must_stay(index)).map(|place| (place, index)));
            }
            for (place, mut group) in grouped(placed, is_same_place) {
                group.retain(|&index| !self.pass_over(index, &place));
                self.take_step(conn, &place, group).await?;
            }
            ready.retain(|&index| self.entries[index].next.is_none());
        }
        Ok(())
    }

    /// Exits follow the published version, whichever one a person is on.
    pub async fn apply_exit_conditions(&mut self, conn: &mut Conn, among: &[usize]) -> Result<()> {
        let bound = among.iter().filter(|&&index| self.entries[index].is_active()).filter_map(|&index| {
            let plan = self.entries[index].journey.plan.as_ref().ok().filter(|plan| plan.exit.is_some())?;
            Some((plan.clone(), index))
        });
        for (plan, group) in grouped(bound, Arc::ptr_eq) {
            let Some(exit) = &plan.exit else { continue };
            for (&index, (matches, facts)) in group.iter().zip(self.judge(conn, exit, &group).await?) {
                if matches {
                    self.exit(index, format!("they met the exit condition: {facts}"));
                }
            }
        }
        Ok(())
    }

    fn must_stay(&mut self, index: usize) -> bool {
        let (entry, now) = (&mut self.entries[index], self.now.as_millisecond());
        let until = entry.progress.wait.as_ref().map(|wait| wait.until).filter(|&until| until > now);
        entry.held = until.is_none() && entry.journey.status != Status::Live;
        entry.next = until.map(Next::Time).or(entry.held.then_some(Next::Nothing));
        entry.next.is_some()
    }

    /// A new version may lead to a step that they have been through, or lack the one that they are at.
    fn pass_over(&mut self, index: usize, place: &Place) -> bool {
        let (step, progress) = (place.step(), &self.entries[index].progress);
        let usual = step.way_of("else").unwrap_or(0);
        if let Some(earlier) = progress.path.iter().find(|stop| stop.step == step.id) {
            self.go(index, place, step.ways[step.way_of(&earlier.outcome).unwrap_or(usual)].to);
            return true;
        }
        let is_harmless = match step.action {
            ActionSpec::Decision(_) | ActionSpec::AudiencePaths(_) => true,
            ActionSpec::Delay(_) | ActionSpec::ActionPaths(_) => progress.wait.is_some(),
            _ => false,
        };
        let is_passed = place.is_removed && !is_harmless;
        if is_passed {
            self.note(index, "removed", Some("a newer version has no such step".into()), None);
            self.go(index, place, step.ways[usual].to);
        }
        is_passed
    }

    async fn take_step(&mut self, conn: &mut Conn, place: &Place, group: Vec<usize>) -> Result<()> {
        let step = place.step();
        if matches!(step.action, ActionSpec::Decision(_) | ActionSpec::AudiencePaths(_)) {
            return self.split(conn, place, group).await;
        }
        for index in group {
            match (&step.action, self.entries[index].progress.wait.take(), &step.queue) {
                (ActionSpec::Delay(_), Some(wait), _) => {
                    let until = spoken(errand_store::Clock::timestamp(wait.until), &self.zone(index));
                    self.go_on(index, place, "waited", Some(format!("until {until}")));
                }
                (ActionSpec::ActionPaths(paths), wait, _) => self.await_action(index, place, paths, wait),
                (ActionSpec::Experiment(experiment), ..) => self.assign(index, place, experiment),
                (_, _, Some(queue)) => {
                    self.entries[index].next =
                        Some(Next::Work { queue: queue.clone(), is_run: step.brief.is_some() });
                }
                (_, _, None) if step.values.is_empty() => self.use_values(index, place, Rendered::new()),
                (_, _, None) => {
                    let values =
                        self.journeys.render(place, &self.entries[index], self.person(index), self.now).await;
                    self.use_values(index, place, values);
                }
            }
        }
        Ok(())
    }

    async fn split(&mut self, conn: &mut Conn, place: &Place, group: Vec<usize>) -> Result<()> {
        let mut left: Vec<_> = group.into_iter().map(|index| (index, Vec::new())).collect();
        for (way, condition) in place.step().conditions.iter().enumerate() {
            let Some(condition) = condition else { continue };
            let group: Vec<_> = left.iter().map(|(index, _)| *index).collect();
            let verdicts = self.judge(conn, condition, &group).await?;
            for ((index, mut seen), (matches, facts)) in std::mem::take(&mut left).into_iter().zip(verdicts) {
                if matches {
                    self.take_way(index, place, way, facts);
                } else {
                    seen.extend(Some(facts).filter(|facts| !seen.contains(facts)));
                    left.push((index, seen));
                }
            }
        }
        for (index, seen) in left {
            self.take_way(index, place, place.step().conditions.len(), seen.join("; "));
        }
        Ok(())
    }

    fn await_action(&mut self, index: usize, place: &Place, step: &ActionPaths, wait: Option<Wait>) {
        let window = step.window.unwrap_or(Length::days(1));
        let Some(Wait { choice, .. }) = wait else {
            let until = self.now.as_millisecond() + window.millis();
            self.entries[index].progress.wait = Some(Wait { until, choice: None });
            return;
        };
        match step.paths.iter().position(|path| Some(&path.name) == choice.as_ref()) {
            Some(way) => self.take_way(index, place, way, format!("they did {}", step.paths[way].event)),
            None => {
                self.take_way(index, place, step.paths.len(), format!("they did none of these in {window}"))
            }
        }
    }

    fn assign(&mut self, index: usize, place: &Place, experiment: &Experiment) {
        let step = place.step();
        // A winner is for everyone, whichever version they are on.
        let winner =
            self.entries[index].journey.spec.steps.iter().find_map(|published| match &published.action {
                ActionSpec::Experiment(newest) if published.id == step.id => newest.winner.as_deref(),
                _ => None,
            });
        if let Some(way) = winner.and_then(|winner| step.way_of(winner)) {
            return self.take_way(index, place, way, "this path has been chosen for everyone".into());
        }
        let entry = &mut self.entries[index];
        // The same at each entry, and unrelated to their lot in any other experiment.
        let hash = blake3::hash(format!("{}/{}/{}", entry.journey.name, step.id, entry.profile).as_bytes());
        let lot = hash.as_bytes()[..8].iter().fold(0_u32, |lot, &byte| (lot * 256 + u32::from(byte)) % 100);
        let mut bounds = experiment.paths.iter().scan(0, |sum, path| {
            *sum += u32::from(path.share);
            Some(*sum)
        });
        let way = bounds.position(|bound| lot < bound);
        let (path, share) = way
            .map(|way| &experiment.paths[way])
            .map_or((CONTROL, experiment.control), |path| (&path.name, path.share));

        let since = self.now.as_millisecond();
        let until = since + experiment.window.unwrap_or(Length::days(7)).millis();
        entry.progress.trials.push(Trial {
            step: step.id.clone(),
            path: path.into(),
            since,
            until,
            converted: false,
        });
        self.count(index, (&step.id, Measure::Assigned, path), 1);
        let reason = format!("by chance, as {share}% do");
        match way {
            Some(way) => self.take_way(index, place, way, reason),
            None => {
                self.note(index, CONTROL, Some(reason), None);
                self.end(index, EntryState::Completed);
            }
        }
    }
}

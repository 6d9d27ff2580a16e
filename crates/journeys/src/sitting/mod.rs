//! The entries that one transaction holds, and what it has done to them so far. It decides in memory, and
//! writes once.

mod admit;
mod advance;
mod hear;
mod news;

use std::{collections::HashMap, sync::Arc};

use errand_people::{Audience, Profile, ProfileId};
use errand_runs::log::{self, RunId};
use errand_store::{Conn, Result, Writes, jobs::Batch};
use jiff::{Timestamp, tz::TimeZone};

pub(crate) use self::{
    admit::Candidate,
    advance::CONTROL,
    hear::Event,
    news::{Answer, News},
};
use crate::{
    EntryState, Journeys, Stop,
    board::{Board, Place},
    entry::{Entry, Next},
    tally::{Additions, Measure, Name},
    work,
};

/// The outcome of the step at which someone left the journey.
const EXITED: &str = "exited";

pub(crate) type Profiles = HashMap<ProfileId, Profile>;

pub(crate) struct Sitting<'a> {
    journeys: &'a Journeys,
    board: Arc<Board>,
    people: &'a Profiles,
    now: Timestamp,
    /// The other methods name one by its index here.
    pub entries: Vec<Entry>,
    by_person: HashMap<ProfileId, Vec<usize>>,
    tallies: Additions,
}

impl<'a> Sitting<'a> {
    /// The profiles must be held, and include those of the entries.
    pub fn new(journeys: &'a Journeys, board: Arc<Board>, people: &'a Profiles, entries: Vec<Entry>) -> Self {
        let (by_person, tallies) = Default::default();
        let now = journeys.db.clock.now();
        let mut sitting = Self { journeys, board, people, now, entries: Vec::new(), by_person, tallies };
        for entry in entries {
            sitting.seat(entry);
        }
        sitting
    }

    /// With every entry of theirs that an event can still change.
    pub async fn with_open(
        journeys: &'a Journeys,
        tx: &mut Conn,
        board: Arc<Board>,
        people: &'a Profiles,
    ) -> Result<Self> {
        let ids: Vec<_> = people.keys().copied().collect();
        let entries = Entry::open(tx, &board, &ids, journeys.db.clock.millis()).await?;
        Ok(Self::new(journeys, board, people, entries))
    }

    pub fn at(self, now: Timestamp) -> Self {
        Self { now, ..self }
    }

    fn seat(&mut self, entry: Entry) -> usize {
        self.by_person.entry(entry.profile).or_default().push(self.entries.len());
        self.entries.push(entry);
        self.entries.len() - 1
    }

    fn entries_of(&self, person: ProfileId) -> impl Iterator<Item = (usize, &Entry)> {
        self.by_person.get(&person).into_iter().flatten().map(|&index| (index, &self.entries[index]))
    }

    fn person(&self, index: usize) -> &'a Profile {
        &self.people[&self.entries[index].profile]
    }

    fn zone(&self, index: usize) -> TimeZone {
        self.person(index).time_zone(&self.board.time_zone)
    }

    fn count(&mut self, index: usize, name: Name<'_>, amount: i64) {
        self.tallies.add(self.entries[index].journey.id, name, amount);
    }

    pub fn has_counted(&self) -> bool {
        !self.tallies.is_empty()
    }

    /// Whether each passes, and the values that decided it.
    async fn judge(
        &self,
        conn: &mut Conn,
        audience: &Audience,
        group: &[usize],
    ) -> Result<Vec<(bool, String)>> {
        let people: Vec<_> = group.iter().map(|&index| self.person(index)).collect();
        audience.explain(conn, &people, &|n, name| self.entries[group[n]].field(name), self.now).await
    }

    /// Takes out of the journey one who cannot go on.
    pub async fn place(&mut self, conn: &mut Conn, index: usize) -> Result<Option<Place>> {
        let entry = &self.entries[index];
        if !entry.is_active() {
            return Ok(None);
        }
        match entry.journey.locate(conn, &self.journeys.runner, entry).await? {
            Ok(place) => {
                self.entries[index].version = place.plan.version;
                Ok(Some(place))
            }
            Err(why) => {
                self.exit(index, why);
                Ok(None)
            }
        }
    }

    /// Records how they left their step.
    fn note(&mut self, index: usize, outcome: &str, reason: Option<String>, run: Option<RunId>) {
        let entry = &mut self.entries[index];
        let step = entry.step.take().unwrap_or_default();
        self.tallies.add(entry.journey.id, (&step, Measure::Left, outcome), 1);
        entry.progress.path.push(Stop { step, outcome: outcome.into(), at: self.now, reason, run });
        entry.progress.wait = None;
    }

    /// Puts them on a step, or ends the journey for them.
    fn go(&mut self, index: usize, place: &Place, to: Option<usize>) {
        let Some(step) = to.map(|to| &place.plan.steps[to].id) else {
            return self.end(index, EntryState::Completed);
        };
        let entry = &mut self.entries[index];
        entry.step = Some(step.clone());
        if !entry.progress.path.iter().any(|stop| stop.step == *step) {
            self.count(index, (step, Measure::Entered, ""), 1);
        }
    }

    /// Leaves a step that has one way out.
    fn go_on(&mut self, index: usize, place: &Place, outcome: &str, reason: Option<String>) {
        self.note(index, outcome, reason, None);
        self.go(index, place, place.step().ways[0].to);
    }

    fn take_way(&mut self, index: usize, place: &Place, way: usize, reason: String) {
        let way = &place.step().ways[way];
        self.note(index, &way.outcome, Some(reason), None);
        self.go(index, place, way.to);
    }

    pub fn exit(&mut self, index: usize, reason: impl Into<String>) {
        if self.entries[index].is_active() {
            self.note(index, EXITED, Some(reason.into()), None);
            self.end(index, EntryState::Exited);
        }
    }

    fn end(&mut self, index: usize, state: EntryState) {
        let entry = &mut self.entries[index];
        (entry.state, entry.step, entry.held, entry.next) = (state, None, false, Some(Next::Nothing));
        self.count(index, ("", Measure::Left, state.as_str()), 1);
    }

    /// Adds all that it has done to `writes`, with a job for each entry that waits for something new.
    pub async fn close(mut self, tx: &mut Conn, writes: &mut Writes) -> Result<()> {
        let replaced = self.entries.iter().filter(|entry| entry.has_job && entry.next.is_some());
        Batch::cancel_all_waiting(tx, &replaced.map(|entry| Batch::of_entry(entry.id.0)).collect::<Vec<_>>())
            .await?;
        let runs = self
            .entries
            .iter()
            .filter(|entry| matches!(entry.next, Some(Next::Work { is_run: true, .. })))
            .count();
        let mut runs = if runs > 0 { Some(RunId::take(tx, runs).await?) } else { None };

        for entry in &mut self.entries {
            if let Some(next) = entry.next.take() {
                entry.turn += 1;
                let is_run = matches!(next, Next::Work { is_run: true, .. });
                let run = runs.as_mut().filter(|_| is_run).and_then(Iterator::next);
                if let Some(unwanted) = std::mem::replace(&mut entry.progress.run, run) {
                    writes.extend(&log::call_off(unwanted));
                }
                work::enqueue(writes, entry, &next, self.now.as_millisecond())?;
            } else if !entry.is_changed {
                continue;
            }
            entry.write(writes)?;
        }
        self.tallies.write(writes);
        Ok(())
    }

    pub async fn write(self, tx: &mut Conn) -> Result<()> {
        let mut writes = Writes::default();
        self.close(tx, &mut writes).await?;
        writes.apply(tx).await
    }
}

/// Collects items by a key, of which there are few.
fn grouped<K, T>(
    items: impl IntoIterator<Item = (K, T)>,
    is_same: impl Fn(&K, &K) -> bool,
) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for (key, item) in items {
        match groups.iter_mut().rfind(|(known, _)| is_same(known, &key)) {
            Some((_, group)) => group.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}

fn is_same_place(a: &Place, b: &Place) -> bool {
    Arc::ptr_eq(&a.plan, &b.plan) && (a.index, a.is_removed) == (b.index, b.is_removed)
}

//! The sitting that takes in what jobs have done, in the transaction that ends them.

use std::{collections::HashMap, sync::Arc};

use errand_people::{Change, Profile, ProfileId, Who};
use errand_runs::subjects;
use errand_store::{Conn, Result, Writes, jobs::Decider};

use super::Ticket;
use crate::{
    EntryId, Journeys,
    board::Board,
    entry::Entry,
    sitting::{News, Profiles, Sitting},
};

pub struct Report {
    pub(super) ticket: Ticket,
    /// Without any, the entry is only looked at again.
    pub(super) news: Option<News>,
    /// A run's writes, which must not outlive an erasure.
    pub(super) log: Writes,
    /// Whether the job ends with this.
    pub(super) is_last: bool,
}

impl Journeys {
    /// Holds the profiles, and reads the entries as they then are.
    pub(crate) async fn take_hold(
        &self,
        tx: &mut Conn,
        wanted: &[(EntryId, ProfileId)],
    ) -> Result<(Arc<Board>, Profiles, Vec<Entry>)> {
        let (ids, mut owners): (Vec<_>, Vec<_>) = wanted.iter().copied().unzip();
        let mut people = Profiles::new();
        loop {
            people.extend(Profile::lock_many(tx, &owners).await?);
            let board = self.hold_board(tx).await?;
            let mut entries = Entry::load(tx, &board, &ids).await?;
            // A merge gives an entry to someone else.
            let others: Vec<_> =
                entries.iter().map(|entry| entry.profile).filter(|id| !people.contains_key(id)).collect();
            if others.is_empty() || others == owners {
                entries.retain(|entry| people.contains_key(&entry.profile));
                return Ok((board, people, entries));
            }
            owners = others;
        }
    }

    /// Returns why each that was refused was, or `None` if there are no updates.
    async fn apply_updates(
        &self,
        tx: &mut Conn,
        entries: &[Entry],
        reports: &Reports<'_>,
    ) -> Result<Option<HashMap<EntryId, String>>> {
        let update = |entry: &Entry| match &reports.get(&(entry.id.0, entry.turn))?.news {
            Some(News::Update { attributes, .. }) if !attributes.is_empty() => {
                Some((entry.id, (Who::Id(entry.profile), Change::Attributes(attributes.clone()))))
            }
            _ => None,
        };
        let (ids, changes): (Vec<_>, Vec<_>) = entries.iter().filter_map(update).unzip();
        if changes.is_empty() {
            return Ok(None);
        }
        let outcomes = ids.into_iter().zip(self.people.apply_in(tx, changes).await?);
        Ok(Some(outcomes.filter_map(|(id, outcome)| Some((id, outcome.err()?))).collect()))
    }
}

/// By entry and turn.
type Reports<'a> = HashMap<(i64, i64), &'a Report>;

#[async_trait::async_trait]
impl Decider for Journeys {
    type Matter = Report;

    async fn decide(&self, tx: &mut Conn, reports: Vec<&Report>, writes: &mut Writes) -> Result<()> {
        let wanted: Vec<_> =
            reports.iter().map(|it| (EntryId(it.ticket.entry), ProfileId(it.ticket.profile))).collect();
        let by_turn: Reports = reports.iter().map(|&it| ((it.ticket.entry, it.ticket.turn), it)).collect();
        let (mut board, mut people, mut entries) = self.take_hold(tx, &wanted).await?;
        let refused = self.apply_updates(tx, &entries, &by_turn).await?;
        if refused.is_some() {
            (board, people, entries) = self.take_hold(tx, &wanted).await?;
        }

        let mut sitting = Sitting::new(self, board, &people, entries);
        let mut ready = Vec::new();
        for Report { ticket, news, log, is_last } in reports {
            let Ok(index) = sitting.entries.binary_search_by_key(&ticket.entry, |entry| entry.id.0) else {
                continue;
            };
            let (entry, was) = (&mut sitting.entries[index], ProfileId(ticket.profile));
            if entry.profile == was {
                writes.extend(log);
            } else {
                log.apply(tx).await?;
                subjects::rename(tx, &was.subject(), &entry.profile.subject()).await?;
            }
            if !is_last {
                continue;
            }
            if entry.turn != ticket.turn {
                if let Some(News::Answer(answer)) = news {
                    sitting.charge(index, answer.spent);
                }
                continue;
            }
            entry.has_job = false;
            let refusal = refused.as_ref().and_then(|refused| refused.get(&entry.id)).cloned();
            let news = refusal.map(News::refusal).or_else(|| news.clone());
            if let Some(news) = news
                && let Some(place) = sitting.place(tx, index).await?
            {
                sitting.take_in(index, &place, news);
            }
            ready.push(index);
        }
        sitting.advance(tx, ready).await?;
        sitting.close(tx, writes).await
    }
}

impl News {
    /// What an update comes to when the profile does not take it.
    pub(crate) fn refusal(why: String) -> Self {
        Self::Update { attributes: Default::default(), left_out: vec![why] }
    }
}

//! One transaction of the desk's: it reads what its asks need, decides each in turn, and writes.

use std::collections::{BTreeMap, HashMap, HashSet};

use errand_channels::SetbackKind;
use errand_people::{Change, Medium, People, Profile, ProfileId, Who};
use errand_store::{Conn, Db, Result, Writes, batch};
use indexmap::IndexMap;
use jiff::Timestamp;

use super::{
    Answer, Ask, Begin, Matter, Settle,
    checks::{Case, Facts},
    table::{self, Changes},
};
use crate::{
    State, Verdict,
    delivery::{Record, Stop},
    setup::Setup,
    suppressions::{self, Cause},
};

const CUT_OFF: &str = "the server stopped while it was being sent";
const UNWANTED: &str = "they are no longer at this step";

pub(super) struct Sitting<'a> {
    now: Timestamp,
    profiles: &'a HashMap<ProfileId, Profile>,
    records: HashMap<String, Record>,
    wanted: HashSet<(&'static str, i64)>,
    facts: Facts,
    /// The records that are new, with their content, and those that have changed.
    new: IndexMap<&'a str, Option<&'a str>>,
    changed: HashSet<&'a str>,
    writes: Writes,
    for_people: Vec<(Who, Change)>,
}

impl<'a> Sitting<'a> {
    pub async fn hold(db: &Db, people: &People, asks: &[Ask]) -> Result<Vec<Answer>> {
        let (ids, mut persons): (Vec<_>, Vec<_>) = asks.iter().map(|ask| ask.matter.subject()).unzip();
        persons.sort();
        persons.dedup();
        let mut tx = db.begin().await?;
        let profiles = &Profile::lock_many(&mut tx, &persons).await?;
        let now = db.clock.now();

        let begins = asks.iter().filter_map(|ask| match &ask.matter {
            Matter::Begin(begin) => Some((&*ask.setup, &**begin)),
            Matter::Settle(_) => None,
        });
        let begins: Vec<_> = begins.collect();
        let cases: Vec<_> =
            begins.iter().filter_map(|&(setup, begin)| case(setup, begin, profiles)).collect();
        let mut sitting = Sitting {
            now,
            profiles,
            records: table::load(&mut tx, &ids)
                .await?
                .into_iter()
                .map(|record| (record.id.clone(), record))
                .collect(),
            wanted: still_wanted(&mut tx, begins.iter().filter_map(|(_, begin)| begin.wanted).collect())
                .await?,
            facts: Facts::read(&mut tx, &cases, now).await?,
            new: IndexMap::new(),
            changed: HashSet::new(),
            writes: Writes::default(),
            for_people: Vec::new(),
        };
        let answers = asks.iter().map(|Ask { setup, matter }| match matter {
            Matter::Begin(begin) => sitting.begin(setup, begin),
            Matter::Settle(settle) => Answer::Stands(sitting.settle(setup, settle)),
        });
        let answers = answers.collect();
        sitting.write(&mut tx, people).await?;
        tx.commit().await?;
        Ok(answers)
    }

    fn begin(&mut self, setup: &'a Setup, begin: &'a Begin) -> Answer {
        let (id, now) = (begin.record.id.as_str(), self.now.as_millisecond());
        let known = self.records.get(id);
        if let Some(record) =
            known.filter(|it| it.state != State::Sending && it.due.is_none_or(|due| due > now))
        {
            return Answer::Stands(record.verdict());
        }
        // The person was erased or merged a moment ago. Whoever asked finds out which.
        let Some(case) = case(setup, begin, self.profiles) else {
            return Answer::Stands(Verdict::Later { until: self.now });
        };
        let is_wanted = begin.wanted.is_none_or(|wanted| self.wanted.contains(&wanted));
        let was_cut_off = known.is_some_and(|record| record.state == State::Sending);
        let stop = match known {
            _ if !is_wanted => Some(Stop::skip(UNWANTED)),
            Some(_) => self.facts.stop(&case, id, self.now),
            None => self.facts.stop(&case, id, self.now).or_else(|| begin.stop.clone()),
        };
        let mut record = match (known, &stop) {
            (Some(record), _) => record.clone(),
            (None, Some(Stop::Hold(until))) => return Answer::Stands(Verdict::Later { until: *until }),
            (None, _) if !is_wanted => {
                return Answer::Stands(Verdict::Ended {
                    state: State::Skipped,
                    reason: Some(UNWANTED.into()),
                });
            }
            (None, _) => {
                self.new.insert(id, begin.content.as_deref());
                Record { address: shown_address(&case), ..begin.record.clone() }
            }
        };

        let may_repeat = case.channel.deduplicates() && !matches!(stop, Some(Stop::End(..)));
        match stop {
            _ if was_cut_off && !may_repeat => record.end(State::Unknown, Some(CUT_OFF.into())),
            Some(Stop::End(state, reason)) => record.end(state, Some(reason)),
            Some(Stop::Hold(until)) => record.wait(until.as_millisecond()),
            None => self.start(&case, &mut record),
        }
        let answer = match record.state {
            State::Sending => Answer::Go {
                attempt: record.attempts,
                addresses: case.addresses().into_iter().map(Into::into).collect(),
                external_id: case.profile.external_id.clone(),
            },
            _ => Answer::Stands(record.verdict()),
        };
        self.changed.insert(id);
        self.records.insert(id.to_owned(), record);
        answer
    }

    fn start(&mut self, case: &Case<'_>, record: &mut Record) {
        let now = self.now.as_millisecond();
        (record.attempts, record.address, record.provider_id) =
            (record.attempts + 1, shown_address(case), None);
        if case.takes_a_place() {
            record.counted_at = Some(now);
            self.facts.count(case, &record.id, now);
        }
        if case.channel.spec.channel_type.is_kept() {
            record.end(State::Sent, None);
            note_sent(&mut self.writes, record, self.now);
        } else {
            (record.state, record.due) = (State::Sending, Some(now));
        }
    }

    fn settle(&mut self, setup: &Setup, settle: &'a Settle) -> Verdict {
        let Some(record) = self.records.get_mut(&settle.id) else {
            return Verdict::Ended { state: State::Skipped, reason: Some("they were erased".into()) };
        };
        let (before, who) = (record.state, record.profile);
        let mut tell = |change| self.for_people.push((Who::Id(who), change));
        for address in settle.dead_tokens.iter().cloned() {
            tell(Change::DropAddress { medium: Medium::Push, address });
        }
        let deduplicates = setup.channels.get(&record.channel).is_some_and(|channel| channel.deduplicates());
        if !record.hear(settle.attempt, &settle.news, deduplicates, self.now.as_millisecond()) {
            return record.verdict();
        }
        self.changed.insert(&settle.id);
        record.provider_id = settle.provider_id.clone().or(record.provider_id.take());

        if record.state.is_sent() && before.rank() == 0 {
            note_sent(&mut self.writes, record, self.now);
        }
        if record.state.rank() >= State::Delivered.rank() && before.rank() < State::Delivered.rank() {
            tell(Change::Event {
                name: "message_delivered".into(),
                properties: record.properties(),
                at: None,
            });
        }
        let cause = match settle.news.as_ref().map_err(|setback| setback.kind) {
            Err(SetbackKind::BadAddress) => Some(Cause::Rejected),
            Err(SetbackKind::OptedOut) => Some(Cause::Stopped),
            _ => None,
        };
        if let Some((cause, address)) = cause.zip(record.address.as_deref()) {
            let id = setup.seal.address_id(record.medium, address);
            suppressions::add(&mut self.writes, id, record.medium, cause, Some(&record.id), self.now);
        }
        if cause == Some(Cause::Stopped) {
            tell(Change::Consent {
                medium: record.medium,
                group: None,
                subscribed: false,
                how: "reported by the provider".into(),
            });
        }
        record.verdict()
    }

    async fn write(self, tx: &mut Conn, people: &People) -> Result<()> {
        self.writes.apply(tx).await?;
        if !self.for_people.is_empty() {
            people.apply_in(tx, self.for_people).await?;
        }
        let changed = self.changed.iter().filter(|id| !self.new.contains_key(*id));
        let changes = Changes {
            new: self.new.iter().map(|(id, content)| (&self.records[*id], *content)).collect(),
            changed: changed.map(|id| &self.records[*id]).collect(),
        };
        changes.apply(tx, self.now.as_millisecond()).await
    }
}

fn case<'a>(
    setup: &'a Setup,
    begin: &'a Begin,
    profiles: &'a HashMap<ProfileId, Profile>,
) -> Option<Case<'a>> {
    let Record { channel, profile, terms, .. } = &begin.record;
    Some(Case { setup, channel: setup.channels.get(channel)?, profile: profiles.get(profile)?, terms })
}

/// Push tokens mean nothing to a reader, and are not copied.
fn shown_address(case: &Case<'_>) -> Option<String> {
    case.addresses().first().filter(|_| case.channel.medium != Medium::Push).map(|&address| address.into())
}

fn note_sent(writes: &mut Writes, record: &Record, now: Timestamp) {
    People::note(writes, record.profile, now, "message_sent", record.properties().into());
}

async fn still_wanted(
    tx: &mut Conn,
    asked: Vec<(&'static str, i64)>,
) -> Result<HashSet<(&'static str, i64)>> {
    let mut by_query = BTreeMap::<_, Vec<_>>::new();
    for (sql, id) in asked {
        by_query.entry(sql).or_default().push(id.into());
    }
    let mut wanted = HashSet::new();
    for (sql, ids) in by_query {
        wanted.extend(batch::fetch(tx, sql, &[], 1, &ids).await?.into_iter().map(|(id,): (i64,)| (sql, id)));
    }
    Ok(wanted)
}

//! Points each cell of a fill at its answer, a chunk at a time. What has been seen so far is looked
//! up in the database, so memory does not grow with the catalog.

use std::collections::HashMap;

use errand_runs::{
    Assignment,
    agent::{Binding, Input},
};
use errand_store::{Conn, Db, Result, Statement, Writes, batch, params, take_ids};

use super::{AgentField, Estimate, Fill, Place, estimate::Blanks};
use crate::{
    Catalog,
    catalog::{Item, no_column},
    sieve::Sieve,
};

static NEW_ANSWER: Statement =
    Statement::rows("INSERT INTO answers (id, hash_high, hash_low, fill) VALUES {rows}");
static ADOPT_ANSWER: Statement = Statement::rows(
    "UPDATE answers SET fill = v.column2 FROM (VALUES {rows}) AS v WHERE answers.id = v.column1",
);
static CELL: Statement =
    Statement::rows("INSERT INTO cells (fill, item, answer, asks, shared_by) VALUES {rows}");

/// A 128-bit hash of the agent and one row's inputs.
type Question = (i64, i64);

#[derive(Clone, Copy)]
struct Answer {
    id: i64,
    state: AnswerState,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AnswerState {
    /// An earlier fill meant to ask, and failed or never got to it.
    Abandoned,
    /// An earlier row of this fill asks.
    Planned,
    Known,
}

/// A row that passes the filter and has its required inputs.
struct Candidate {
    item: i64,
    input: Input,
    question: Question,
    /// A hash of its once-per value.
    group: Option<i64>,
    /// Whether an answer would be written anywhere in it.
    has_room: bool,
}

struct Planner<'a> {
    fill: &'a Fill,
    catalog: &'a Catalog,
    assignment: &'a Assignment,
    binding: Binding,
    once_per: Option<usize>,
    fresh: bool,
    /// How many more rows may be asked about.
    allowed: u64,
    estimate: Estimate,
    blanks: Blanks,
}

/// What is known while one chunk is planned.
struct Chunk {
    answers: HashMap<Question, Answer>,
    /// Each group's answer; `None` if its first row needed none.
    groups: HashMap<i64, Option<Answer>>,
    next_id: i64,
    writes: Writes,
}

pub(super) async fn plan(
    db: &Db,
    fill: &Fill,
    catalog: &Catalog,
    assignment: &Assignment,
    field: &AgentField,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Estimate> {
    let binding = assignment.agent.bind(&catalog.column_names());
    if let Some(slot) = binding.slots.iter().find(|slot| slot.required && slot.source.is_none()) {
        return Err(no_column(&catalog.contents.layout, &slot.name, "a required input of the agent"));
    }
    let mut sieve = Sieve::new(catalog, field.filter.as_ref(), "--where", db.clock.now())?;
    let zeros = vec![0; binding.slots.len()];
    let mut planner = Planner {
        fill,
        catalog,
        assignment,
        binding,
        once_per: field.once_per.as_deref().map(|name| catalog.column(name, "--once-per")).transpose()?,
        fresh: field.fresh,
        allowed: field.limit.unwrap_or(u64::MAX),
        estimate: Estimate::default(),
        blanks: Blanks { rows: 0, by_slot: zeros.clone(), skipped_by_slot: zeros },
    };

    let mut items = catalog.items_after(db, 0).await?;
    while let Some(last) = items.last().map(|item| item.id) {
        planner.estimate.rows += items.len() as u64;
        planner.estimate.filtered_out += items.extract_if(.., |item| !sieve.passes(item)).count() as u64;
        let candidates: Vec<_> = items.into_iter().filter_map(|item| planner.candidate(&item)).collect();
        (items, ()) = tokio::try_join!(catalog.items_after(db, last), planner.place_all(db, candidates))?;
        progress(planner.estimate.rows);
    }

    let Planner { mut estimate, binding, blanks, .. } = planner;
    estimate.price(assignment);
    estimate.warnings.extend(sieve.warnings());
    estimate.describe_inputs(catalog, &binding, &blanks, assignment.agent.spec.inputs.is_some());
    estimate.describe_outputs(&fill.plan);
    estimate.describe_limits(assignment);
    Ok(estimate)
}

impl Planner<'_> {
    fn candidate(&mut self, item: &Item) -> Option<Candidate> {
        let input = self.binding.input(|column| self.catalog.as_written(item, column));
        if let Some(slot) = self.binding.missing(&input) {
            self.estimate.missing_input += 1;
            self.blanks.skipped_by_slot[slot] += 1;
            return None;
        }
        let mut hasher = blake3::Hasher::new_keyed(self.assignment.fingerprint.as_bytes());
        input.hash_into(&mut hasher);
        let group = self.once_per.and_then(|column| item.cell(column));
        let plan = &self.fill.plan;
        let is_open =
            |place: &Place| !matches!(*place, Place::Existing(column) if item.cell(column).is_some());
        Some(Candidate {
            item: item.id,
            input,
            question: halves(hasher.finalize()),
            group: group.map(|cell| self.share(cell.text().trim())),
            has_room: plan.overwrite || plan.targets.iter().any(|target| is_open(&target.place)),
        })
    }

    /// 64 bits keep a million groups apart but for one chance in thirty million.
    fn share(&self, value: &str) -> i64 {
        halves(
            blake3::Hasher::new().update(&self.fill.id.0.to_le_bytes()).update(value.as_bytes()).finalize(),
        )
        .0
    }

    async fn place_all(&mut self, db: &Db, candidates: Vec<Candidate>) -> Result<()> {
        let mut tx = db.begin().await?;
        let mut chunk = Chunk {
            answers: self.answers_of(&mut tx, &candidates).await?,
            groups: self.groups_of(&mut tx, &candidates).await?,
            next_id: take_ids(&mut tx, "answers", candidates.len()).await?,
            writes: Writes::default(),
        };
        for candidate in candidates {
            self.place(&mut chunk, &candidate);
        }
        chunk.writes.apply(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    fn place(&mut self, chunk: &mut Chunk, row: &Candidate) {
        let led_by = row.group.and_then(|group| chunk.groups.get(&group).copied());
        let (answer, asks) = match led_by {
            _ if !row.has_room => (None, false),
            Some(answer) => (answer, false),
            None => self.own_answer(chunk, row),
        };
        *match answer.map(|answer| answer.state) {
            _ if asks => &mut self.estimate.to_ask,
            Some(AnswerState::Known) => &mut self.estimate.answered,
            Some(_) => &mut self.estimate.sharing,
            None if row.has_room && self.allowed == 0 => &mut self.estimate.past_limit,
            None => &mut self.estimate.already_filled,
        } += 1;

        let leads = row.group.filter(|_| led_by.is_none());
        if let Some(group) = leads {
            chunk.groups.insert(group, answer);
        }
        if answer.is_some() || leads.is_some() {
            chunk
                .writes
                .add(&CELL, params![self.fill.id.0, row.item, answer.map(|answer| answer.id), asks, leads]);
        }
    }

    /// The answer to the row's own inputs, and whether this row is the one to ask for it.
    fn own_answer(&mut self, chunk: &mut Chunk, row: &Candidate) -> (Option<Answer>, bool) {
        let found = chunk.answers.get(&row.question).copied();
        if self.allowed == 0 {
            return (found.filter(|answer| answer.state == AnswerState::Known), false);
        }
        self.allowed -= 1;
        if found.is_none_or(|answer| answer.state != AnswerState::Known) {
            self.blanks.rows += 1;
            for (slot, blank) in self.binding.slots.iter().zip(&mut self.blanks.by_slot) {
                *blank += u64::from(!row.input.values.contains_key(&slot.name));
            }
        }
        let id = match found {
            Some(Answer { id, state: AnswerState::Abandoned }) => {
                chunk.writes.add(&ADOPT_ANSWER, params![id, self.fill.id.0]);
                id
            }
            Some(answer) => return (Some(answer), false),
            None => {
                chunk
                    .writes
                    .add(&NEW_ANSWER, params![chunk.next_id, row.question.0, row.question.1, self.fill.id.0]);
                chunk.next_id += 1;
                chunk.next_id - 1
            }
        };
        let answer = Answer { id, state: AnswerState::Planned };
        chunk.answers.insert(row.question, answer);
        self.estimate.input_tokens += self.assignment.typical_input_tokens(&row.input);
        (Some(answer), true)
    }

    async fn answers_of(&self, conn: &mut Conn, rows: &[Candidate]) -> Result<HashMap<Question, Answer>> {
        let sql =
            "SELECT hash_high, hash_low, id, fill, CASE WHEN output IS NULL THEN 0 ELSE 1 END FROM answers
                   WHERE hash_high IN ({list})";
        let found: Vec<(i64, i64, i64, i64, i64)> =
            batch::fetch(conn, sql, &[], 1, &distinct(rows.iter().map(|row| row.question.0))).await?;
        let counts = found.into_iter().filter(|&(.., fill, _)| !self.fresh || fill == self.fill.id.0);
        let mut found: Vec<_> =
            counts.map(|(high, low, id, fill, known)| ((high, low), self.answer(id, fill, known))).collect();
        // A question may have several rows. The one furthest along wins, and then the newest.
        found.sort_by_key(|(_, answer)| (answer.state, answer.id));
        Ok(found.into_iter().collect())
    }

    async fn groups_of(&self, conn: &mut Conn, rows: &[Candidate]) -> Result<HashMap<i64, Option<Answer>>> {
        let sql = "SELECT shared_by, answer, CASE WHEN (SELECT output FROM answers WHERE id = answer) IS NULL THEN 0 ELSE 1 END
                   FROM cells WHERE shared_by IN ({list})";
        let (fill, groups) = (self.fill.id.0, distinct(rows.iter().filter_map(|row| row.group)));
        let found: Vec<(i64, Option<i64>, i64)> = batch::fetch(conn, sql, &[], 1, &groups).await?;
        Ok(found
            .into_iter()
            .map(|(group, id, known)| (group, id.map(|id| self.answer(id, fill, known))))
            .collect())
    }

    fn answer(&self, id: i64, fill: i64, known: i64) -> Answer {
        let state = match known {
            1 => AnswerState::Known,
            _ if fill == self.fill.id.0 => AnswerState::Planned,
            _ => AnswerState::Abandoned,
        };
        Answer { id, state }
    }
}

/// Sorted, so that the look-ups walk the index once.
fn distinct(hashes: impl Iterator<Item = i64>) -> Vec<batch::Param> {
    let mut hashes: Vec<_> = hashes.collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes.into_iter().map(Into::into).collect()
}

fn halves(hash: blake3::Hash) -> (i64, i64) {
    let (words, _) = hash.as_bytes().as_chunks();
    (i64::from_le_bytes(words[0]), i64::from_le_bytes(words[1]))
}

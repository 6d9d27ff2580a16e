//! Questions about items, and what has become of them.

use std::collections::HashMap;

use errand_runs::{Assignment, agent::Input};
use errand_store::{Conn, Db, Result, Statement, Writes, batch, jobs::Batch, params, take_ids};
use serde_json::Value;

use crate::places::Place;

static ASK: Statement = Statement::rows(
    "INSERT INTO answers (id, hash_high, hash_low, fill, place, failed_before) VALUES {rows}",
);
pub(crate) static WITHDRAW: Statement =
    Statement::rows("DELETE FROM answers WHERE run IS NULL AND id IN ({list})");

/// A 128-bit hash of an agent and one item's inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Question(pub i64, pub i64);

impl Question {
    pub fn new(assignment: &Assignment, input: &Input) -> Self {
        let mut hasher = blake3::Hasher::new_keyed(assignment.fingerprint.as_bytes());
        input.hash_into(&mut hasher);
        hasher.finalize().into()
    }
}

impl From<blake3::Hash> for Question {
    fn from(hash: blake3::Hash) -> Self {
        let (words, _) = hash.as_bytes().as_chunks();
        Self(i64::from_le_bytes(words[0]), i64::from_le_bytes(words[1]))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Answer {
    pub id: i64,
    /// Otherwise this fill is going to ask for it.
    pub is_known: bool,
}

/// What there is for one question.
#[derive(Default)]
struct History {
    /// The newest.
    known: Option<i64>,
    planned: Option<i64>,
    has_failed: bool,
}

/// What one fill can use for a chunk's questions, and those that it adds.
pub(crate) struct Answers {
    fill: i64,
    histories: HashMap<Question, History>,
    next_id: i64,
    writes: Option<Writes>,
}

impl Answers {
    pub async fn look_up(conn: &mut Conn, fill: i64, questions: &[Question]) -> Result<Self> {
        let sql = "SELECT hash_high, hash_low, id, fill, run, CASE WHEN output IS NULL THEN 0 ELSE 1 END FROM answers
                   WHERE hash_high IN ({list})";
        let found: Vec<(i64, i64, i64, i64, Option<i64>, i64)> =
            batch::fetch(conn, sql, &[], 1, &distinct(questions.iter().map(|question| question.0))).await?;
        let mut histories = HashMap::<_, History>::new();
        for (high, low, id, asker, run, has_output) in found {
            let history = histories.entry(Question(high, low)).or_default();
            match run {
                Some(_) if has_output == 1 => history.known = history.known.max(Some(id)),
                Some(_) => history.has_failed = true,
                None if asker == fill => history.planned = Some(id),
                None => {}
            }
        }
        Ok(Self { fill, histories, next_id: 0, writes: None })
    }

    /// Takes ids for as many questions as may be asked.
    pub async fn make_room(&mut self, tx: &mut Conn, questions: usize) -> Result<()> {
        if questions > 0 {
            self.next_id = take_ids(tx, "answers", questions).await?;
        }
        Ok(())
    }

    /// An answer from the id `since` on, or else the one that this fill is going to get.
    pub fn find(&self, question: Question, since: i64) -> Option<Answer> {
        let history = self.histories.get(&question)?;
        let known = history.known.filter(|&id| id >= since).map(|id| Answer { id, is_known: true });
        known.or(history.planned.map(|id| Answer { id, is_known: false }))
    }

    pub fn ask(&mut self, question: Question, place: Place) -> Answer {
        let (id, history) = (self.next_id, self.histories.entry(question).or_default());
        let row = params![id, question.0, question.1, self.fill, i64::from(place), history.has_failed];
        self.writes.get_or_insert_default().add(&ASK, row);
        (self.next_id, history.planned) = (id + 1, Some(id));
        Answer { id, is_known: false }
    }

    /// Returns whether anything was asked.
    pub async fn save(self, tx: &mut Conn) -> Result<bool> {
        let Some(writes) = self.writes else { return Ok(false) };
        writes.apply(tx).await.map(|()| true)
    }
}

#[derive(Debug)]
pub(crate) enum Ending {
    Pending,
    Answered { run: i64, output: Value },
    Failed { run: i64, reason: String },
}

/// A question that was withdrawn has none.
pub(crate) async fn endings(conn: &mut Conn, answers: Vec<i64>) -> Result<HashMap<i64, Ending>> {
    type Row = (i64, Option<i64>, Option<String>, Option<String>);
    let sql = "SELECT id, run, output, reason FROM answers WHERE id IN ({list})";
    let ending = |(id, run, output, reason): Row| {
        let ending = match (run, output) {
            (None, _) => Ending::Pending,
            (Some(run), Some(output)) => Ending::Answered { run, output: serde_json::from_str(&output)? },
            (Some(run), None) => Ending::Failed { run, reason: reason.unwrap_or_default() },
        };
        Ok((id, ending))
    };
    batch::fetch(conn, sql, &[], 1, &distinct(answers.into_iter())).await?.into_iter().map(ending).collect()
}

/// Deletes the questions that a fill never got to.
pub(super) async fn withdraw_all(db: &Db, fill: Batch) -> Result<()> {
    let sql = "DELETE FROM answers WHERE id IN (SELECT id FROM answers WHERE fill = $1 AND run IS NULL ORDER BY id LIMIT 16384)";
    while sqlx::query(sql).bind(fill.0).execute(db.writer()).await?.rows_affected() > 0 {}
    Ok(())
}

/// Sorted, so that the look-ups walk the index once.
pub(super) fn distinct(ids: impl Iterator<Item = i64>) -> Vec<batch::Param> {
    let mut ids: Vec<_> = ids.collect();
    ids.sort_unstable();
    ids.dedup();
    ids.into_iter().map(Into::into).collect()
}

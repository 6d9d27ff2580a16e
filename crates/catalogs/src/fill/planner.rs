//! Points each row of a file at its answer, a chunk at a time. What has been seen so far is looked
//! up in the database, so memory does not grow with the file.

use std::collections::HashMap;

use errand_runs::{
    Assignment, WorkspaceSpec,
    agent::{Binding, Input},
};
use errand_store::{Conn, Db, Result, Statement, Writes, batch, params, take_ids};

use super::{
    AgentField, Answers, Blanks, Column, Estimate, Fill, Question,
    answers::{Answer, distinct},
};
use crate::{
    Catalog,
    catalog::no_column,
    places::{self, Place},
    rows::Item,
    sieve::Sieve,
};

static PLAN: Statement = Statement::rows("INSERT INTO planned_rows (id, answer, shared_by) VALUES {rows}");

/// A row that passes the filter and has its required inputs.
struct Candidate {
    place: Place,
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
    /// The first answer that will do.
    since: i64,
    /// How many more rows may be asked about.
    allowed: u64,
    estimate: Estimate,
    blanks: Blanks,
}

/// What is known while one chunk is planned.
struct Chunk {
    answers: Answers,
    /// Each group's answer; `None` if its first row needed none.
    groups: HashMap<i64, Option<Answer>>,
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
        return Err(no_column(catalog.layout(), &slot.name, "a required input of the agent"));
    }
    let now = WorkspaceSpec::now_in(db, field.filter.as_ref()).await?;
    let mut sieve = Sieve::new(catalog, field.filter.as_ref(), "--where", now)?;
    let mut planner = Planner {
        fill,
        catalog,
        assignment,
        blanks: Blanks::new(&binding),
        binding,
        once_per: field.once_per.as_deref().map(|name| catalog.column(name, "--once-per")).transpose()?,
        since: if field.fresh {
            take_ids(&mut *db.writer().acquire().await?, "answers", 0).await?
        } else {
            0
        },
        allowed: field.limit.unwrap_or(u64::MAX),
        estimate: Estimate::default(),
    };

    let mut items = catalog.items_after(db, 0).await?;
    while let Some(last) = items.last().map(|item| item.place) {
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
        let input = self.catalog.input(&self.binding, item);
        if let Some(slot) = self.binding.missing(&input) {
            self.estimate.missing_input += 1;
            self.blanks.skipped_by_slot[slot] += 1;
            return None;
        }
        let group = self.once_per.and_then(|column| item.cell(column));
        let plan = &self.fill.plan;
        let is_open =
            |column: &Column| !matches!(*column, Column::Existing(column) if item.cell(column).is_some());
        Some(Candidate {
            place: item.place,
            question: Question::new(self.assignment, &input),
            input,
            group: group.map(|cell| self.share(cell.text().trim())),
            has_room: plan.overwrite || plan.targets.iter().any(|target| is_open(&target.column)),
        })
    }

    /// 64 bits keep a million groups apart but for one chance in thirty million.
    fn share(&self, value: &str) -> i64 {
        Question::from(
            blake3::Hasher::new().update(&self.fill.id.0.to_le_bytes()).update(value.as_bytes()).finalize(),
        )
        .0
    }

    async fn place_all(&mut self, db: &Db, candidates: Vec<Candidate>) -> Result<()> {
        let (mut tx, questions) =
            (db.begin().await?, candidates.iter().map(|row| row.question).collect::<Vec<_>>());
        let mut chunk = Chunk {
            answers: Answers::look_up(&mut tx, self.fill.id.0, &questions).await?,
            groups: groups_of(&mut tx, &candidates).await?,
            writes: Writes::default(),
        };
        chunk.answers.make_room(&mut tx, candidates.len()).await?;
        for candidate in candidates {
            self.place(&mut chunk, &candidate);
        }
        chunk.answers.save(&mut tx).await?;
        chunk.writes.apply(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    fn place(&mut self, chunk: &mut Chunk, row: &Candidate) {
        let led_by = row.group.and_then(|group| chunk.groups.get(&group).copied());
        let (answer, asks) = match led_by {
            _ if !row.has_room => (None, false),
            Some(answer) => (answer, false),
            None => self.own_answer(&mut chunk.answers, row),
        };
        *match answer {
            _ if asks => &mut self.estimate.to_ask,
            Some(Answer { is_known: true, .. }) => &mut self.estimate.answered,
            Some(_) => &mut self.estimate.sharing,
            None if row.has_room && self.allowed == 0 => &mut self.estimate.past_limit,
            None => &mut self.estimate.already_filled,
        } += 1;

        let leads = row.group.filter(|_| led_by.is_none());
        if let Some(group) = leads {
            chunk.groups.insert(group, answer);
        }
        if answer.is_some() || leads.is_some() {
            chunk.writes.add(
                &PLAN,
                params![places::id(self.fill.id.0, row.place), answer.map(|answer| answer.id), leads],
            );
        }
    }

    /// The answer to the row's own inputs, and whether this row is the one to ask for it.
    fn own_answer(&mut self, answers: &mut Answers, row: &Candidate) -> (Option<Answer>, bool) {
        let found = answers.find(row.question, self.since);
        if self.allowed == 0 {
            return (found.filter(|answer| answer.is_known), false);
        }
        self.allowed -= 1;
        if found.is_none_or(|answer| !answer.is_known) {
            self.blanks.note_asked(&self.binding, &row.input);
        }
        if found.is_some() {
            return (found, false);
        }
        self.estimate.note_asked(self.assignment, &row.input);
        (Some(answers.ask(row.question, row.place)), true)
    }
}

async fn groups_of(conn: &mut Conn, rows: &[Candidate]) -> Result<HashMap<i64, Option<Answer>>> {
    let sql = "SELECT shared_by, answer, CASE WHEN (SELECT output FROM answers WHERE answers.id = answer) IS NULL THEN 0 ELSE 1 END
               FROM planned_rows WHERE shared_by IN ({list})";
    let found: Vec<(i64, Option<i64>, i64)> =
        batch::fetch(conn, sql, &[], 1, &distinct(rows.iter().filter_map(|row| row.group))).await?;
    Ok(found
        .into_iter()
        .map(|(group, id, known)| (group, id.map(|id| Answer { id, is_known: known == 1 })))
        .collect())
}

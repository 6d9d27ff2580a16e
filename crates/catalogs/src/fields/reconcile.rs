//! Brings some items' cells up to date, and stores what changed.

use std::{collections::BTreeSet, sync::Arc};

use errand_store::{Conn, Result, Statement, Writes, params};

use super::{
    AgentCell, Sheet,
    pass::RerunOrder,
    sheet::{Case, Judge},
};
use crate::{
    changes::Change,
    fill::{Answers, Question, WITHDRAW, endings},
    places::{self, Span},
    rows::{Depth, Row},
};

static SAVE: Statement = Statement::rows(
    "INSERT INTO cells (id, awaits, output, memo) VALUES {rows}
     ON CONFLICT (id) DO UPDATE SET awaits = excluded.awaits, output = excluded.output, memo = excluded.memo",
);
static DELETE: Statement = Statement::rows("DELETE FROM cells WHERE id IN ({list})");
static COUNT: Statement = Statement::deltas(
    3,
    "INSERT INTO cell_counts AS t (field, state, edition, cells) VALUES {rows}
     ON CONFLICT (field, state, edition) DO UPDATE SET cells = t.cells + excluded.cells",
);

/// One cell on its way.
pub(super) struct Move {
    pub case: Case,
    pub cell: AgentCell,
    /// Whether it needs an answer, and awaits none.
    pub asks: bool,
}

impl Sheet {
    /// The transaction has opened the catalog to change it. Returns the rows as they now are, and whether
    /// there are new questions to queue.
    pub(crate) async fn reconcile(
        &mut self,
        tx: &mut Conn,
        span: Span<'_>,
        rerun: Option<&RerunOrder>,
    ) -> Result<(Vec<Row>, bool)> {
        self.note_editions(tx).await?;
        let (mut rows, leftovers) = self.catalog.fetch(tx, span, |_| Depth::Whole).await?.parse()?;
        let (mut writes, mut asked, mut changed) = (Writes::default(), false, BTreeSet::new());
        self.catalog.edits().delete(tx, leftovers.edits.into_iter()).await?;
        for (field, place, cell) in leftovers.cells {
            let field = self.catalog.fields[field].id;
            writes.add(&DELETE, params![places::id(field, place)]);
            count(&mut writes, field, &cell, -1)?;
        }

        for &index in &self.order {
            let (field, mut judge) = (self.catalog.fields[index].id, self.judge(index)?);
            let mut moves = self.moves(tx, &mut judge, index, &rows, rerun).await?;
            asked |= self.ask(tx, &judge, field, &mut moves).await?;
            for (row, Move { cell, .. }) in rows.iter_mut().zip(moves) {
                let before = row.cells[index].take();
                if before.as_ref().and_then(|before| before.output.as_ref()) != cell.output.as_ref() {
                    changed.insert(row.imported.place);
                }
                if before.as_ref() != Some(&cell) {
                    let output = cell.output.as_ref().map(serde_json::to_string).transpose()?;
                    let (id, memo) =
                        (places::id(field, row.imported.place), serde_json::to_string(&cell.memo)?);
                    writes.add(&SAVE, params![id, cell.awaits(), output, memo]);
                    count(&mut writes, field, &cell, 1)?;
                    before.iter().try_for_each(|before| count(&mut writes, field, before, -1))?;
                }
                if let Some(answer) =
                    before.and_then(|before| before.awaits()).filter(|_| self.is_cancelling(index))
                {
                    writes.add(&WITHDRAW, params![answer]);
                }
                row.cells[index] = Some(cell);
            }
        }
        writes.apply(tx).await?;
        Change::to(&self.catalog).with(changed).log(tx, &self.catalog, self.now.as_millisecond()).await?;
        Ok((rows, asked))
    }

    /// Where each row's cell gets without a new question. It only reads.
    pub(super) async fn moves(
        &self,
        conn: &mut Conn,
        judge: &mut Judge<'_>,
        field: usize,
        rows: &[Row],
        rerun: Option<&RerunOrder>,
    ) -> Result<Vec<Move>> {
        let awaited = rows.iter().filter_map(|row| row.cells[field].as_ref()?.awaits());
        let endings = endings(conn, awaited.collect()).await?;
        let (outlook, rerun) =
            (self.outlook(field), rerun.filter(|rerun| rerun.field == self.catalog.fields[field].id));
        let step = |row: &Row| {
            let (case, mut cell) = (judge.case(row), judge.cell(row));
            let asks = judge.with(&case, |situation| {
                cell.hear(cell.awaits().and_then(|answer| endings.get(&answer)), situation);
                let asks = cell.advance(situation);
                let state = outlook.standing(Some(&cell)).0;
                let Some(since) =
                    rerun.and_then(|rerun| rerun.first_answer_for(state, cell.output.is_some()))
                else {
                    return asks;
                };
                cell.memo.since = Some(since);
                cell.advance(situation)
            });
            Move { case, cell, asks }
        };
        Ok(rows.iter().map(step).collect())
    }

    /// Points each cell that needs an answer at one: known, on its way, or new. Returns whether any is new.
    async fn ask(&self, tx: &mut Conn, judge: &Judge<'_>, field: i64, moves: &mut [Move]) -> Result<bool> {
        let mut asking: Vec<_> = moves.iter_mut().filter(|step| step.asks).collect();
        let questions: Vec<_> = asking.iter().map(|step| self.question(judge, &step.case)).collect();
        let mut answers = Answers::look_up(tx, field, &questions).await?;
        answers.make_room(tx, questions.len()).await?;
        let mut known = Vec::new();
        for (step, question) in asking.iter_mut().zip(questions) {
            let found = answers.find(question, step.cell.memo.since.unwrap_or(0));
            known.extend(found.filter(|answer| answer.is_known).map(|answer| answer.id));
            let answer = found.unwrap_or_else(|| answers.ask(question, step.case.item.place));
            step.cell.await_answer(answer.id, step.case.seen);
        }
        let endings = endings(tx, known).await?;
        for Move { case, cell, .. } in asking {
            if let Some(ending) = cell.awaits().and_then(|answer| endings.get(&answer)) {
                judge.with(case, |situation| {
                    cell.hear(Some(ending), situation);
                    cell.advance(situation);
                });
            }
        }
        answers.save(tx).await
    }

    pub(super) fn question(&self, judge: &Judge<'_>, case: &Case) -> Question {
        Question::new(&judge.bound.assignment, &self.catalog.input(&judge.bound.reading.binding, &case.item))
    }

    /// Keeps which columns each field reads now, to tell later whether a cell's inputs have changed.
    async fn note_editions(&mut self, tx: &mut Conn) -> Result<()> {
        for (index, bound) in self.agents.iter().enumerate() {
            if let Ok(bound) = bound
                && !self.catalog.fields[index].editions.iter().any(|(edition, _)| *edition == bound.edition)
            {
                let names =
                    bound.columns.iter().map(|&column| self.catalog.layout().columns[column].name.clone());
                let edition = (bound.edition, names.collect());
                let field = &mut Arc::make_mut(&mut self.catalog).fields[index];
                field.editions.push(edition);
                field.save(tx).await?;
            }
        }
        Ok(())
    }
}

fn count(writes: &mut Writes, field: i64, cell: &AgentCell, change: i64) -> Result<()> {
    let (state, edition) = cell.count();
    writes.add(&COUNT, params![field, serde_json::to_string(&state)?, edition, change]);
    Ok(())
}

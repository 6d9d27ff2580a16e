//! A catalog with its fields ready to work: each with its agent as it is published now.

use std::sync::Arc;

use errand_filter::Now;
use errand_runs::{Assignment, Runner, WorkspaceSpec};
use errand_store::{Conn, Error, Result};
use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;

use super::{
    AgentCell, CellState, Outlook,
    attach::Reading,
    cell::{Obstacle, Seen, Situation},
    pass::{Pass, Purpose},
};
use crate::{
    Catalog,
    fill::Question,
    rows::{Item, Row},
    sieve::Sieve,
};

pub(crate) struct Sheet {
    pub catalog: Arc<Catalog>,
    /// For each of the catalog's fields; or why it cannot work, which is empty if it is detached.
    pub(super) agents: Vec<Result<Bound, String>>,
    /// The fields that can work, each after those that it reads.
    pub(super) order: Vec<usize>,
    pub(super) passes: Vec<Pass>,
    pub(super) now: Timestamp,
    /// Of the days that the fields' filters read.
    zone: TimeZone,
}

pub(crate) struct Bound {
    pub assignment: Assignment,
    pub reading: Reading,
    /// Covers all that shapes an answer but the item's values.
    pub(super) edition: i64,
    /// The columns that it reads, in an order that no new file changes.
    pub(super) columns: Vec<usize>,
}

impl Sheet {
    pub async fn load(conn: &mut Conn, runner: &Runner, catalog: Arc<Catalog>) -> Result<Self> {
        let mut agents = Vec::new();
        for (index, field) in catalog.fields.iter().enumerate() {
            if !field.attached || catalog.archived {
                agents.push(Err(String::new()));
                continue;
            }
            agents.push(match runner.inspect(conn, &field.spec.agent).await {
                Ok(assignment) => Bound::new(&catalog, index, assignment),
                Err(fault @ (Error::NotFound(_) | Error::Invalid(_) | Error::Faults(_))) => {
                    Err(fault.to_string())
                }
                Err(error) => return Err(error),
            });
        }
        let readings: Vec<_> =
            agents.iter().map(|bound| bound.as_ref().ok().map(|bound| &bound.reading)).collect();
        let (order, circular) = catalog.in_reading_order(&readings);
        circular.iter().for_each(|&field| agents[field] = Err(catalog.describe_cycle(&circular)));
        let passes = Pass::all_of(conn, catalog.id).await?;
        let by_day =
            catalog.fields.iter().find_map(|field| field.spec.filter.as_ref().filter(|it| it.reads_days()));
        let Now { at: now, zone } = WorkspaceSpec::now_for(conn, by_day, runner.db.clock.now()).await?;
        Ok(Self { catalog, agents, order, passes, now, zone })
    }

    pub fn bound(&self, field: usize) -> Result<&Bound> {
        self.agents[field].as_ref().map_err(|fault| {
            let name = &self.catalog.fields[field].name;
            Error::Conflict(match fault.as_str() {
                "" => format!("the field {name:?} is detached"),
                fault => format!("the field {name:?} cannot work: {fault}"),
            })
        })
    }

    pub fn outlook(&self, field: usize) -> Outlook {
        let edition = self.agents[field].as_ref().ok().map(|bound| bound.edition);
        let is_coming = edition.is_some() && !self.passes.is_empty() && !self.is_cancelling(field);
        Outlook { field, edition, unreached: if is_coming { CellState::Queued } else { CellState::Empty } }
    }

    pub(super) fn is_cancelling(&self, field: usize) -> bool {
        self.passes.iter().any(|pass| pass.purpose == Purpose::Cancel(self.catalog.fields[field].id))
    }

    pub(super) fn judge(&self, field: usize) -> Result<Judge<'_>> {
        let (catalog, bound) = (&*self.catalog, self.bound(field)?);
        let known = catalog.fields[field].editions.iter();
        let known = known.map(|(edition, names)| {
            (*edition, names.iter().map(|name| catalog.layout().find(name)).collect())
        });
        let upstream = |columns: Vec<usize>| {
            let writers = |column| {
                (0..catalog.fields.len())
                    .filter(move |&other| other != field && catalog.fields[other].fills(column))
            };
            let counts = |&(other, column): &(usize, usize)| {
                catalog.filler(column).is_none_or(|filler| filler == other)
            };
            columns
                .into_iter()
                .flat_map(|column| writers(column).map(move |other| (other, column)))
                .filter(counts)
                .collect()
        };
        Ok(Judge {
            catalog,
            field,
            bound,
            sieve: Sieve::new(
                catalog,
                catalog.fields[field].spec.filter.as_ref(),
                "where",
                Now { at: self.now, zone: self.zone.clone() },
            )?,
            editions: [(bound.edition, bound.columns.iter().copied().map(Some).collect())]
                .into_iter()
                .chain(known)
                .collect(),
            filter_reads: upstream(bound.reading.filtered_by.clone()),
            input_reads: upstream(bound.reading.inputs().collect()),
            cancelling: self.is_cancelling(field),
        })
    }
}

impl Bound {
    fn new(catalog: &Catalog, field: usize, assignment: Assignment) -> Result<Self, String> {
        let reading = catalog.reading(field, &assignment.agent).map_err(|problem| problem.to_string())?;
        let names = catalog.column_names();
        let slots = reading.binding.slots.iter();
        let mut inputs: Vec<_> =
            slots.filter_map(|slot| Some((slot.name.to_lowercase(), slot.source?))).collect();
        inputs.sort_unstable();
        let named: Vec<_> =
            inputs.iter().map(|(input, column)| (input, names[*column].to_lowercase())).collect();
        let hash = blake3::keyed_hash(assignment.fingerprint.as_bytes(), json!(named).to_string().as_bytes());
        let columns = inputs.into_iter().map(|(_, column)| column).collect();
        Ok(Self { edition: Question::from(hash).0, columns, assignment, reading })
    }
}

/// Sizes up items for one field.
pub(super) struct Judge<'a> {
    catalog: &'a Catalog,
    field: usize,
    pub bound: &'a Bound,
    pub sieve: Sieve<'a>,
    /// The columns that each edition reads. The current one is first.
    editions: Vec<(i64, Vec<Option<usize>>)>,
    /// The other fields that it reads, each with the column.
    filter_reads: Vec<(usize, usize)>,
    input_reads: Vec<(usize, usize)>,
    cancelling: bool,
}

/// An item as one field finds it.
pub(super) struct Case {
    pub item: Item,
    pub obstacle: Option<Obstacle>,
    pub seen: Seen,
}

impl Judge<'_> {
    pub fn case(&mut self, row: &Row) -> Case {
        let item = row.clone().into_item(self.catalog, Some(self.field));
        let (edition, columns) = &self.editions[0];
        let seen = Seen(*edition, hash_values(&item, columns));
        Case { obstacle: self.obstacle(row, &item), item, seen }
    }

    fn obstacle(&mut self, row: &Row, item: &Item) -> Option<Obstacle> {
        let (catalog, field) = (self.catalog, &self.catalog.fields[self.field]);
        let mut open = field
            .targets
            .iter()
            .map(|target| target.index)
            .filter(|&column| !row.is_edited(catalog, column))
            .peekable();
        if open.peek().is_none() {
            return Some(Obstacle::Edited);
        }
        if !field.spec.overwrite && open.all(|column| item.cell(column).is_some()) {
            return Some(Obstacle::HasValue);
        }
        let held_back = |reads: &[(usize, usize)]| {
            let by = |&(other, column): &(usize, usize)| match &row.cells[other] {
                _ if row.is_edited(catalog, column) => None,
                // What a detached field had yet to fill will not come.
                cell if !catalog.fields[other].attached => {
                    let is_lacking = item.cell(column).is_none() && cell.as_ref()?.holds_back(true).is_some();
                    is_lacking.then_some(Obstacle::InputUnfilled)
                }
                Some(cell) => cell.holds_back(item.cell(column).is_none()),
                None => Some(Obstacle::Upstream),
            };
            reads.iter().filter_map(by).min_by_key(|&obstacle| obstacle != Obstacle::Upstream)
        };
        let binding = &self.bound.reading.binding;
        let is_missing = |slot: &errand_runs::agent::Slot| {
            slot.required && slot.source.is_none_or(|column| item.cell(column).is_none())
        };
        held_back(&self.filter_reads)
            .or_else(|| (!self.sieve.passes(item)).then_some(Obstacle::Filtered))
            .or_else(|| held_back(&self.input_reads))
            .or_else(|| binding.slots.iter().position(is_missing).map(Obstacle::MissingInput))
    }

    /// Lets `step` move a cell on.
    pub fn with<T>(&self, case: &Case, step: impl FnOnce(&Situation<'_>) -> T) -> T {
        let field = &self.catalog.fields[self.field];
        let is_same = |seen: Seen| {
            let mut editions = self.editions.iter();
            seen == case.seen
                || editions.any(|(edition, columns)| {
                    *edition == seen.0 && hash_values(&case.item, columns) == seen.1
                })
        };
        step(&Situation {
            obstacle: case.obstacle,
            now: case.seen,
            is_same: &is_same,
            is_blank: &|output| field.targets.iter().all(|target| target.value(output).is_none()),
            version: self.bound.assignment.version,
            recalculate: field.spec.recalculate,
            cancelling: self.cancelling,
        })
    }

    pub fn cell(&self, row: &Row) -> AgentCell {
        row.cells[self.field].clone().unwrap_or_default()
    }
}

fn hash_values(item: &Item, columns: &[Option<usize>]) -> i64 {
    let mut hasher = blake3::Hasher::new();
    for column in columns {
        let text = column.and_then(|column| item.cell(column)).map(|cell| cell.text()).unwrap_or_default();
        hasher.update(&text.trim().len().to_le_bytes()).update(text.trim().as_bytes());
    }
    Question::from(hasher.finalize()).0
}

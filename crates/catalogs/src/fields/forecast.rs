//! Before a field is saved or rerun: how an agent would fit, a trial on a few items, and the estimate.

use std::{collections::HashSet, sync::Arc};

use errand_runs::{
    direct::{self, Requests},
    log::RunId,
};
use errand_store::{Error, Fault, Once, Result, Spec, jobs::Worker};
use errand_tabular::Kind;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{CellState, Rerun, Sheet, attach, cell::Obstacle, pass::RerunOrder, reconcile::Move};
use crate::{
    Catalog, CatalogSpec, Catalogs, FieldSpec,
    browse::View,
    fill::{Answers, Blanks, Estimate},
    places::{Place, Span},
};

/// An estimate looks at this many items at most, spread evenly.
const SAMPLE: usize = 2000;
const TRIED: usize = 5;

/// How an agent could be put on a catalog.
#[derive(Serialize, JsonSchema)]
pub struct FieldOffer {
    /// The inputs that the agent lists, or that its instructions read.
    pub inputs: Vec<OfferedInput>,
    /// Whether it lists none, and so takes any columns.
    pub takes_any_input: bool,
    pub outputs: Vec<OfferedOutput>,
}

#[derive(Serialize, JsonSchema)]
pub struct OfferedInput {
    pub name: String,
    pub required: bool,
    /// The column of that name.
    pub column: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct OfferedOutput {
    pub name: String,
    pub kind: Kind,
    /// A name that no column has.
    pub column: String,
}

#[derive(Serialize, JsonSchema)]
pub struct FieldTrial {
    pub rows: Vec<TriedItem>,
}

#[derive(Serialize, JsonSchema)]
pub struct TriedItem {
    pub item: String,
    pub input: Map<String, Value>,
    pub run: RunId,
}

/// The items that an estimate is about.
struct Sample {
    places: Vec<Place>,
    /// How many items those stand for.
    of: u64,
    /// How many others the field's filter leaves out.
    filtered_out: u64,
}

impl Catalogs {
    pub async fn offer(&self, name: &str, agent: &str) -> Result<FieldOffer> {
        let conn = &mut *self.db.reader().acquire().await?;
        let (catalog, agent) =
            (Catalog::open(conn, name).await?, self.runner.inspect(conn, agent).await?.agent);
        let inputs = agent.bind(&[]).slots.into_iter().map(|slot| OfferedInput {
            column: catalog.layout().find(&slot.name).map(|column| catalog.column_names()[column].to_owned()),
            required: slot.required,
            name: slot.name,
        });
        let mut outputs: Vec<OfferedOutput> = Vec::new();
        for (name, kind) in attach::outputs(&agent) {
            let column = catalog
                .free_name(name, &outputs.iter().map(|output| output.column.as_str()).collect::<Vec<_>>());
            outputs.push(OfferedOutput { name: name.to_owned(), kind, column });
        }
        Ok(FieldOffer { inputs: inputs.collect(), takes_any_input: agent.spec.inputs.is_none(), outputs })
    }

    /// Starts ordinary runs on the first items that the field would ask about. No cell is written.
    pub async fn try_field(
        &self,
        worker: &Worker,
        name: &str,
        field: (&str, FieldSpec),
        once: Once,
    ) -> Result<FieldTrial> {
        let (sheet, index) = self.sheet_with(name, field).await?;
        let (catalog, mut judge, mut tried) = (&sheet.catalog, sheet.judge(index)?, Vec::new());
        for places in self.sample(&sheet, index).await?.places.chunks(100) {
            let rows = catalog.rows(&mut *self.db.reader().acquire().await?, Span::Only(places)).await?;
            let cases = rows.iter().map(|row| judge.case(row)).filter(|case| case.obstacle.is_none());
            tried.extend(cases.take(TRIED - tried.len()));
            if tried.len() == TRIED {
                break;
            }
        }
        if tried.is_empty() {
            return Ok(FieldTrial { rows: Vec::new() });
        }

        let binding = &judge.bound.reading.binding;
        let inputs: Vec<_> = tried.iter().map(|case| catalog.input(binding, &case.item).values).collect();
        let (assignment, source) =
            (&*self.runner.current(&catalog.fields[index].spec.agent).await?, &format!("try:{name}"));
        let requests = Requests {
            assignment,
            inputs: &inputs,
            source,
            subject: None,
            fresh: false,
            once,
            mandate: errand_runs::Mandate { is_rehearsal: true, ..Default::default() },
        };
        let runs = (direct::start(&self.runner, worker, requests).await?.first.0..).map(RunId);
        let rows = tried.into_iter().zip(inputs).zip(runs).map(|((case, input), run)| TriedItem {
            item: case.item.key,
            input,
            run,
        });
        Ok(FieldTrial { rows: rows.collect() })
    }

    /// What saving the field would set off.
    pub async fn estimate_field(&self, name: &str, field: (&str, FieldSpec)) -> Result<Estimate> {
        let (sheet, index) = self.sheet_with(name, field).await?;
        self.estimate(&sheet, index, self.sample(&sheet, index).await?, None).await
    }

    pub async fn estimate_rerun(&self, name: &str, field: &str, rerun: &Rerun) -> Result<Estimate> {
        let mut conn = self.db.reader().acquire().await?;
        let sheet = self.sheet(&mut conn, name).await?;
        let index = sheet.catalog.field(field)?;
        let order = sheet.order_for(&mut conn, index, rerun).await?;
        let mut counts = sheet.counts(&mut conn, index).await?;
        drop(conn);
        let sample = match (&order.places, rerun.cells.state()) {
            (Some(places), _) => Sample::of(places),
            (None, None) => self.sample(&sheet, index).await?,
            (None, Some(state)) => {
                let view = View {
                    state: Some((sheet.outlook(index), state)),
                    most: Some(SAMPLE),
                    ..View::default()
                };
                let places = self.orders.current(&sheet.catalog, view).await?;
                Sample { of: *counts.of(state), places, filtered_out: 0 }
            }
        };
        self.estimate(&sheet, index, sample, Some(&order)).await
    }

    /// The catalog as it would be with the field saved.
    async fn sheet_with(&self, name: &str, (field, spec): (&str, FieldSpec)) -> Result<(Sheet, usize)> {
        let conn = &mut *self.db.reader().acquire().await?;
        let (mut catalog, mut whole) =
            (Catalog::open(conn, name).await?, CatalogSpec::require(conn, name).await?);
        self.runner.inspect(conn, &spec.agent).await?;
        whole.fields.insert(field.to_owned(), spec);
        let mut problems = whole.check(name);
        problems.extend(catalog.attach(conn, &whole.fields).await?);
        if !problems.is_empty() {
            let place = || CatalogSpec::key(name).to_string();
            return Err(Error::Faults(
                problems.into_iter().map(|problem| Fault { place: place(), problem }).collect(),
            ));
        }
        let index = catalog.field(field)?;
        Ok((Sheet::load(conn, &self.runner, Arc::new(catalog)).await?, index))
    }

    /// A filter may pass too few items for a sample to meet any, so a large catalog is filtered whole.
    async fn sample(&self, sheet: &Sheet, index: usize) -> Result<Sample> {
        let (catalog, items) = (&sheet.catalog, sheet.catalog.contents.items);
        let reads_answers =
            sheet.bound(index)?.reading.filtered_by.iter().any(|&column| catalog.filler(column).is_some());
        let filter =
            catalog.fields[index].spec.filter.clone().filter(|_| items > SAMPLE as u64 && !reads_answers);
        if filter.is_none() && items == u64::from(catalog.contents.places) {
            return Ok(Sample::of(&(1..=catalog.contents.places).collect::<Vec<_>>()));
        }
        let places = self.orders.current(catalog, View { filter, ..View::default() }).await?;
        Ok(Sample { filtered_out: items.saturating_sub(places.len() as u64), ..Sample::of(&places) })
    }

    async fn estimate(
        &self,
        sheet: &Sheet,
        index: usize,
        sample: Sample,
        rerun: Option<&RerunOrder>,
    ) -> Result<Estimate> {
        let (catalog, mut judge) = (&sheet.catalog, sheet.judge(index)?);
        let (assignment, binding) = (&judge.bound.assignment, &judge.bound.reading.binding);
        let (mut estimate, mut blanks, mut seen) =
            (Estimate::default(), Blanks::new(binding), HashSet::new());
        let conn = &mut *self.db.reader().acquire().await?;
        for places in sample.places.chunks(catalog.chunk_size()) {
            let rows = catalog.rows(conn, Span::Only(places)).await?;
            let moves = sheet.moves(conn, &mut judge, index, &rows, rerun).await?;
            let questions: Vec<_> = moves.iter().map(|step| sheet.question(&judge, &step.case)).collect();
            let answers = Answers::look_up(conn, catalog.fields[index].id, &questions).await?;
            for (Move { case, cell, asks }, question) in moves.into_iter().zip(questions) {
                let found = answers.find(question, cell.memo.since.unwrap_or(0));
                estimate.rows += 1;
                *match (cell.memo.state, case.obstacle) {
                    (CellState::Queued, _) if found.is_some_and(|answer| answer.is_known) => {
                        &mut estimate.answered
                    }
                    // A large catalog's sample would show too little sharing to go by.
                    (CellState::Queued, _) if asks && !sample.is_part() && !seen.insert(question) => {
                        &mut estimate.sharing
                    }
                    (CellState::Queued | CellState::Waiting, _) => {
                        let input = catalog.input(binding, &case.item);
                        estimate.note_asked(assignment, &input);
                        blanks.note_asked(binding, &input);
                        &mut estimate.to_ask
                    }
                    (_, Some(Obstacle::Filtered)) => &mut estimate.filtered_out,
                    (_, Some(Obstacle::MissingInput(slot))) => {
                        blanks.skipped_by_slot[slot] += 1;
                        &mut estimate.missing_input
                    }
                    (_, Some(Obstacle::InputUnfilled)) => &mut estimate.missing_input,
                    _ => &mut estimate.already_filled,
                } += 1;
            }
        }
        if sample.is_part() {
            estimate.scale_to(sample.of, &mut blanks);
        }
        estimate.rows += sample.filtered_out;
        estimate.filtered_out += sample.filtered_out;
        estimate.price(assignment);
        estimate.warnings.extend(judge.sieve.warnings());
        estimate.describe_inputs(catalog, binding, &blanks, true);
        estimate.describe_limits(assignment);
        estimate.warnings.extend(assignment.check_prices().err().map(|fault| fault.to_string()));
        estimate.warnings.extend(followers(sheet, index).filter(|_| estimate.to_ask > 0));
        Ok(estimate)
    }
}

/// A warning for each field that would fill its own cells again.
fn followers(sheet: &Sheet, index: usize) -> impl Iterator<Item = String> {
    let fields = &sheet.catalog.fields;
    let follows = move |&&other: &&usize| {
        let reads = sheet.agents[other]
            .as_ref()
            .is_ok_and(|bound| bound.columns.iter().any(|&column| fields[index].fills(column)));
        other != index && reads && fields[other].spec.recalculate
    };
    sheet.order.iter().filter(follows).map(|&other| {
        format!(
            "the field {:?} reads these cells, and takes one more run for each that changes",
            fields[other].name
        )
    })
}

impl Sample {
    fn of(places: &[Place]) -> Self {
        let size = places.len().min(SAMPLE);
        // Each from a stretch of its own, and not at the same spot in each, which rows in a pattern would mislead.
        let pick = |n: usize| {
            let (start, end) = (n * places.len() / size, (n + 1) * places.len() / size);
            places[start + (n.wrapping_mul(2_654_435_761) >> 7) % (end - start)]
        };
        Self { places: (0..size).map(pick).collect(), of: places.len() as u64, filtered_out: 0 }
    }

    fn is_part(&self) -> bool {
        (self.places.len() as u64) < self.of
    }
}

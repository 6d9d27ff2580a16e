//! Reading cases from a file: a row is a case.

mod columns;
mod value;

use std::path::Path;

use errand_runs::agent::{Agent, AgentSpec};
use errand_store::{Conn, Error, Fault, Result, Spec, definitions};
use errand_tabular::{Layout, ReadOptions, Reader, Row};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

pub use self::columns::Role;
use self::columns::Use;
pub(crate) use self::columns::is_external_id;
use crate::{Case, TestSetSpec, expectation, set, stored::MOST_CASES};

/// In bytes.
pub const LARGEST_FILE: usize = 50_000_000;
const SAMPLE: usize = 10;

pub struct CaseFile<'a> {
    pub path: &'a Path,
    /// What messages call it.
    pub name: &'a str,
    pub options: &'a ReadOptions,
    /// Each `FIELD=COLUMN`, or only the column where the agent has one output.
    pub expect: &'a [String],
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TestImport")]
pub struct Imported {
    pub cases: usize,
    pub saved: bool,
    /// What each was taken for.
    pub columns: Vec<Use>,
    /// The agent's outputs, which a column can be expected of.
    pub fields: Vec<String>,
    /// The first cases.
    pub sample: Vec<Case>,
    pub warnings: Vec<String>,
    /// Why the cases cannot be used until a column is named as expected.
    #[serde(skip)]
    pub fault: Option<String>,
}

impl TestSetSpec {
    /// The version of its agent that a file's columns are matched to.
    pub async fn latest_agent(&self, conn: &mut Conn) -> Result<AgentSpec> {
        let head = set::living(conn, &AgentSpec::key(&self.agent)).await?;
        definitions::version(conn, &head.key, head.latest).await?.parse()
    }
}

impl CaseFile<'_> {
    /// This blocks.
    pub fn read(&self, set: &TestSetSpec, agent: AgentSpec) -> Result<(Vec<Case>, Imported)> {
        let faults = |problems: Vec<_>| {
            let place = AgentSpec::key(&set.agent).to_string();
            Error::Faults(
                problems.into_iter().map(|problem| Fault { place: place.clone(), problem }).collect(),
            )
        };
        let agent = Agent::compile(&set.agent, agent).map_err(faults)?;
        let (layout, rows) = self.rows().map_err(Error::Invalid)?;
        let uses = columns::assign(&layout, &agent, self.expect)
            .map_err(|fault| Error::Invalid(format!("{}: {fault}", self.name)))?;
        let read = |row: &Row| {
            let at = |fault| Error::Invalid(format!("{}, line {}: {fault}", self.name, row.line));
            case(row, &layout, &uses, &agent).map_err(at)
        };
        let mut cases = rows.iter().map(read).collect::<Result<Vec<_>>>()?;

        let fields: Vec<String> = agent.output.fields().into_iter().flatten().map(Into::into).collect();
        let (mut warnings, mut fault) = (layout.notes.clone(), None);
        let lacking = |case: &Case| agent.select(&case.input).1.filter(|_| !case.is_simulation());
        let incomplete: Vec<_> =
            rows.iter().zip(&cases).filter_map(|(row, case)| Some((row.line, lacking(case)?))).collect();
        if let Some((line, failure)) = incomplete.first() {
            let first = format!("line {line}: {}", failure.message);
            // They could only fail, and through no fault of the agent's.
            cases.retain(|case| lacking(case).is_none());
            if cases.is_empty() {
                return Err(Error::Invalid(format!("{}, {first}; every row lacks one", self.name)));
            }
            warnings.push(format!(
                "rows that lack an input are left out: {} (the first is {first})",
                incomplete.len()
            ));
        }
        let idle = cases.iter().filter(|case| !case.expects_anything() && !set.has_shared_rules()).count();
        if idle == cases.len() {
            let columns: Vec<_> = layout.columns.iter().map(|column| column.name.as_str()).collect();
            fault = Some(format!(
                "{}: no column holds the right answers; head one {:?}, or say which of {} is expected",
                self.name,
                fields.first().map_or("expected", String::as_str),
                columns.join(", ")
            ));
            warnings.extend(fault.clone());
        } else if idle > 0 {
            // They could only pass, and would flatter the agent.
            cases.retain(Case::expects_anything);
            warnings.push(format!("rows that expect nothing are left out: {idle}"));
        }
        let sample = cases.iter().take(SAMPLE).cloned().collect();
        let imported =
            Imported { cases: cases.len(), saved: false, columns: uses, fields, sample, warnings, fault };
        Ok((cases, imported))
    }

    fn rows(&self) -> Result<(Layout, Vec<Row>), String> {
        let unreadable = |error: errand_tabular::Error| {
            error.to_string().replace(&self.path.display().to_string(), self.name)
        };
        let (mut reader, mut rows, mut bytes) =
            (Reader::open(self.path, self.options).map_err(unreadable)?, Vec::new(), 0);
        while let Some(row) = reader.next_row().map_err(unreadable)? {
            bytes += row.cells.iter().map(|cell| cell.text().len() + 1).sum::<usize>();
            rows.push(row);
            if rows.len() > MOST_CASES || bytes > LARGEST_FILE {
                return Err(format!("{}: a file holds at most {MOST_CASES} cases and 50 MB", self.name));
            }
        }
        if rows.is_empty() {
            return Err(format!("{}: there are no rows below the header", self.name));
        }
        Ok((reader.finish(), rows))
    }
}

fn case(row: &Row, layout: &Layout, uses: &[Use], agent: &Agent) -> Result<Case, String> {
    let (mut case, schemas) = (Case::default(), expectation::fields(&agent.output));
    for ((used, column), cell) in
        uses.iter().zip(&layout.columns).zip(&row.cells).filter(|it| !it.1.is_blank())
    {
        let (text, field) = (cell.text().trim().to_owned(), used.field.as_deref().unwrap_or_default());
        match used.role {
            Role::Input => drop(case.input.insert(field.into(), column.as_written(cell))),
            Role::Expected => {
                let schema = schemas.iter().find(|it| it.0 == field).map_or(agent.output.schema(), |it| it.1);
                let value = value::read(cell, column, layout, schema)
                    .map_err(|it| format!("{}: {it}", column.name))?;
                match field {
                    "" => case.expected = Some(value),
                    field => {
                        case.expected.get_or_insert_with(|| Value::Object(Default::default()))[field] = value
                    }
                }
            }
            Role::Rubric => case.rubric.extend(value::statements(column.as_written(cell))),
            Role::Name => case.name = Some(text),
            Role::Language => case.language = Some(text),
            Role::Scenario => case.scenario = Some(text),
            Role::Message => case.message = Some(text),
            Role::About => case.about = Some(text),
            Role::Unused => {}
        }
    }
    let misfit = case.expected.as_ref().and_then(|expected| expectation::misfit(expected, &agent.output));
    case.problems().first().map(ToString::to_string).or(misfit).map_or(Ok(case), Err)
}

//! Matching a catalog's definition to its columns and its agents, and following a change to either.

use errand_filter::Now;
use errand_runs::agent::{Agent, AgentSpec, Binding};
use errand_store::{Conn, Problem, Result, Spec, jobs::Batch};
use errand_tabular::Kind;
use indexmap::IndexMap;
use serde_json::Value;

use super::{Field, Target, control, review};
use crate::{Catalog, CatalogSpec, FieldSpec, sieve::Sieve};

const LONGEST_COLUMN_NAME: usize = 250;

/// How a field reads an item.
pub(crate) struct Reading {
    /// Its sources are columns.
    pub binding: Binding,
    /// The columns that its filter reads.
    pub filtered_by: Vec<usize>,
}

impl Reading {
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        self.binding.slots.iter().filter_map(|slot| slot.source)
    }
}

/// Makes the stored fields what `spec` says, and starts on what that changes.
pub(crate) async fn follow(tx: &mut Conn, name: &str, spec: &CatalogSpec, now: i64) -> Result<()> {
    let mut catalog = Catalog::create_or_change(tx, name).await?;
    let before: Vec<_> = catalog.fields.iter().filter(|field| field.attached).map(|field| field.id).collect();
    catalog.attach(tx, &spec.fields).await?;
    for field in &mut catalog.fields {
        if field.id == 0 {
            field.id = Batch::new(tx).await?.0;
            sqlx::query("INSERT INTO fills (id) VALUES ($1)").bind(field.id).execute(&mut *tx).await?;
            let insert = sqlx::query("INSERT INTO fields (id, catalog, field) VALUES ($1, $2, '')");
            insert.bind(field.id).bind(catalog.id).execute(&mut *tx).await?;
        } else if !field.attached && before.contains(&field.id) {
            control::stop(tx, catalog.id, field).await?;
        } else if !field.paused {
            control::go_on(tx, field, now).await?;
        }
        field.save(tx).await?;
    }
    review(tx, &catalog, now).await
}

impl Catalog {
    /// Makes `specs` its attached fields, in memory, and returns their faults.
    pub(crate) async fn attach(
        &mut self,
        conn: &mut Conn,
        specs: &IndexMap<String, FieldSpec>,
    ) -> Result<Vec<Problem>> {
        let (mut fields, mut agents, mut problems) =
            (std::mem::take(&mut self.fields), Vec::new(), Vec::new());
        let located = |name: &str, mut problem: Problem| {
            problem.path.splice(0..0, ["fields".to_owned(), name.to_owned()]);
            problem
        };
        fields.iter_mut().for_each(|field| field.attached &= specs.contains_key(&field.name));
        for (name, spec) in specs {
            // An agent that is missing or faulty is reported as such.
            let agent = AgentSpec::published(conn, &spec.agent).await?;
            let Some(agent) = agent.and_then(|agent| Agent::compile(&spec.agent, agent).ok()) else {
                continue;
            };
            let known = fields.iter().position(|field| field.name == *name);
            match targets(&agent, spec, known.map(|known| &fields[known])) {
                Err(problem) => problems.push(located(name, problem)),
                Ok(targets) => {
                    let (name, spec) = (name.clone(), spec.clone());
                    let field = match known.map(|known| fields.swap_remove(known)) {
                        Some(known) => Field { spec, targets, attached: true, ..known },
                        None => Field {
                            id: 0,
                            name,
                            spec,
                            targets,
                            attached: true,
                            paused: false,
                            queued: 0,
                            editions: Vec::new(),
                        },
                    };
                    agents.push((field.name.clone(), agent));
                    fields.push(field);
                }
            }
        }
        self.set_fields(fields);

        let mut readings: Vec<_> = self.fields.iter().map(|_| None).collect();
        for (name, agent) in &agents {
            let field = self.field(name)?;
            match self.reading(field, agent) {
                Ok(reading) => readings[field] = Some(reading),
                // Columns come with the first import.
                Err(_) if self.import == 0 => {}
                Err(problem) => problems.push(located(name, problem)),
            }
        }
        let (_, circular) = self.in_reading_order(&readings.iter().map(Option::as_ref).collect::<Vec<_>>());
        if let Some(&last) = circular.last() {
            problems.push(located(
                &self.fields[last].name,
                Problem::at(&["inputs"], self.describe_cycle(&circular)),
            ));
        }
        Ok(problems)
    }

    /// A problem's path starts within the field.
    pub(crate) fn reading(&self, index: usize, agent: &Agent) -> Result<Reading, Problem> {
        let field = &self.fields[index];
        for target in &field.targets {
            let fault =
                |fault: String| Problem::at(&["outputs"], format!("the column {:?} {fault}", target.column));
            if self.contents.key.contains(&target.index) {
                return Err(fault("identifies the items, so no agent can fill it".into()));
            }
            if let Some(other) = self.filler(target.index).filter(|&other| other != index) {
                return Err(fault(format!("is filled by the field {:?}", self.fields[other].name)));
            }
        }
        let sieve = Sieve::new(self, field.spec.filter.as_ref(), "it", Now::utc(Default::default()));
        let filtered_by =
            sieve.map_err(|fault| Problem::at(&["where"], fault.to_string()))?.columns().collect();

        let given = self.inputs_given(index, agent)?;
        let mut binding = agent.bind(&given.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>());
        binding.slots.iter_mut().for_each(|slot| slot.source = slot.source.map(|source| given[source].1));
        let names: Vec<_> = binding.slots.iter().map(|slot| slot.name.clone()).collect();
        for (part, name) in field
            .spec
            .inputs
            .keys()
            .map(|name| ("inputs", name))
            .chain(field.spec.required.iter().map(|name| ("required", name)))
        {
            let slot = names
                .iter()
                .position(|known| known == name)
                .or_else(|| names.iter().position(|known| known.eq_ignore_ascii_case(name)));
            let unknown = || {
                Problem::at(
                    &[part],
                    format!("there is no input {name:?}; the inputs are: {}", names.join(", ")),
                )
            };
            binding.slots[slot.ok_or_else(unknown)?].required |= part == "required";
        }
        match binding.slots.iter().find(|slot| slot.required && slot.source.is_none()) {
            Some(slot) => Err(Problem::at(
                &["inputs"],
                format!("choose a column for the required input {:?}", slot.name),
            )),
            None => Ok(Reading { binding, filtered_by }),
        }
    }

    /// Each input's name and column.
    fn inputs_given(&self, index: usize, agent: &Agent) -> Result<Vec<(String, usize)>, Problem> {
        let (field, names) = (&self.fields[index], self.column_names());
        let is_own = |column| field.fills(column) && self.is_added(column);
        let mut given = Vec::new();
        for (input, name) in &field.spec.inputs {
            let column = self
                .column(name, "it")
                .map_err(|fault| Problem::at(&["inputs", input], fault.to_string()))?;
            if is_own(column) {
                return Err(Problem::at(
                    &["inputs", input],
                    format!("a field cannot read its own column {name:?}"),
                ));
            }
            given.push((input.clone(), column));
        }
        if given.is_empty() {
            let named: Vec<_> =
                agent.bind(&[]).slots.iter().filter_map(|slot| self.layout().find(&slot.name)).collect();
            let is_plain =
                |column| !self.is_added(column) && self.filler(column).is_none_or(|filler| filler == index);
            let columns = (0..names.len())
                .filter(|&column| !is_own(column) && (is_plain(column) || named.contains(&column)));
            given.extend(columns.map(|column| (names[column].to_owned(), column)));
        }
        Ok(given)
    }

    /// The fields that have a reading, each after those that it reads; and those that can have no such place.
    pub(crate) fn in_reading_order(&self, readings: &[Option<&Reading>]) -> (Vec<usize>, Vec<usize>) {
        let mut left: Vec<_> = (0..readings.len()).filter(|&field| readings[field].is_some()).collect();
        let reads = |field: usize, other: usize| {
            let mut columns = readings[field]
                .iter()
                .flat_map(|reading| reading.inputs().chain(reading.filtered_by.iter().copied()));
            other != field && columns.any(|column| self.fields[other].fills(column))
        };
        let mut order = Vec::new();
        while let Some(next) = left.iter().position(|&field| !left.iter().any(|&other| reads(field, other))) {
            order.push(left.remove(next));
        }
        (order, left)
    }

    pub(crate) fn describe_cycle(&self, fields: &[usize]) -> String {
        let names: Vec<_> = fields.iter().map(|&field| self.fields[field].name.as_str()).collect();
        format!("these fields would wait for each other, in a cycle: {}", names.join(", "))
    }
}

/// Each of the agent's outputs, with the kind of column that it needs.
pub(super) fn outputs(agent: &Agent) -> Vec<(&str, Kind)> {
    let (schema, has_fields) = (agent.output.schema(), agent.output.fields().is_some());
    let part = |name| if has_fields { &schema["properties"][name] } else { schema };
    agent.columns().into_iter().map(|name| (name, kind_of(part(name)))).collect()
}

fn kind_of(schema: &Value) -> Kind {
    let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let types: Vec<_> = types.iter().filter_map(Value::as_str).filter(|&name| name != "null").collect();
    match types[..] {
        ["string"] if matches!(schema["format"].as_str(), Some("date" | "date-time")) => Kind::Time,
        ["string"] => Kind::String,
        ["number" | "integer"] => Kind::Number,
        ["boolean"] => Kind::Boolean,
        [] if schema["enum"].as_array().is_some_and(|all| all.iter().all(Value::is_string)) => Kind::String,
        _ => Kind::Json,
    }
}

/// `before` is the field as it is stored.
fn targets(agent: &Agent, spec: &FieldSpec, before: Option<&Field>) -> Result<Vec<Target>, Problem> {
    let (outputs, has_fields) = (outputs(agent), agent.output.fields().is_some());
    let unknown = |output: &str| {
        let message = format!("the agent has no output {output:?}; it has: {}", agent.columns().join(", "));
        Problem::at(&["outputs"], message)
    };
    let mut chosen: Vec<_> =
        spec.outputs.iter().map(|(output, column)| (output.as_str(), column.trim())).collect();
    if chosen.is_empty() {
        chosen = outputs.iter().map(|&(name, _)| (name, name)).collect();
        let unchanged = before.filter(|before| before.attached && before.spec == *spec);
        let is_lost = |target: &&Target| {
            target.output.is_some() != has_fields || !agent.columns().contains(&&*target.column)
        };
        if let Some(before) = unchanged {
            if let Some(lost) = before.targets.iter().find(is_lost) {
                return Err(unknown(&lost.column));
            }
            // A new output of the agent would give skipped rows something to fill, and start runs unasked.
            chosen.retain(|(_, column)| before.targets.iter().any(|target| target.column == *column));
        }
    }

    let mut targets: Vec<Target> = Vec::new();
    for (output, column) in chosen {
        let &(_, kind) = outputs.iter().find(|(name, _)| *name == output).ok_or_else(|| unknown(output))?;
        let fault = |message: String| Err(Problem::at(&["outputs", output], message));
        if !(1..=LONGEST_COLUMN_NAME).contains(&column.chars().count()) {
            return fault(format!("a column's name has 1 to {LONGEST_COLUMN_NAME} characters"));
        }
        if targets.iter().any(|target| target.column.to_lowercase() == column.to_lowercase()) {
            return fault(format!("two outputs go in the column {column:?}"));
        }
        targets.push(Target {
            output: has_fields.then(|| output.to_owned()),
            column: column.to_owned(),
            kind,
            index: 0,
        });
    }
    Ok(targets)
}

//! One version of a journey, compiled and valid.

use std::sync::Arc;

use errand_deliveries::Message;
use errand_filter::Filter;
use errand_people::Audience;
use errand_runs::{Runner, agent::Brief};
use errand_store::{Conn, Error, Fault, Problem, Result, jobs::INTERNAL};

use crate::{
    spec::{ActionSpec, AgentStep, JourneySpec, StepSpec, Trigger},
    values::Values,
};

pub(crate) struct Plan {
    pub version: i64,
    pub spec: JourneySpec,
    pub steps: Vec<Step>,
    /// What an entry event must match, or the segment to join.
    pub trigger: Option<Audience>,
    pub audience: Option<Audience>,
    pub exit: Option<Audience>,
}

pub(crate) struct Step {
    pub id: String,
    pub action: ActionSpec,
    pub ways: Vec<Way>,
    /// For each path that can have one.
    pub conditions: Vec<Option<Audience>>,
    pub values: Values,
    /// Where its job goes, if it does anything that a transaction cannot.
    pub queue: Option<String>,
    pub message: Option<Message>,
    pub brief: Option<Arc<Brief>>,
    /// Those that an agent is told of.
    pub segments: Vec<(String, Audience)>,
}

pub(crate) struct Way {
    pub outcome: String,
    /// `None` for the end.
    pub to: Option<usize>,
}

async fn audience(conn: &mut Conn, filter: Option<&Filter>) -> Result<Option<Audience>> {
    let Some(filter) = filter else { return Ok(None) };
    Audience::compile(conn, filter).await.map(Some)
}

impl Plan {
    pub async fn compile(conn: &mut Conn, runner: &Runner, version: i64, spec: JourneySpec) -> Result<Self> {
        let mut steps = Vec::new();
        for (index, step) in spec.steps.iter().enumerate() {
            let way = |link| Way { to: spec.target(index, &link), outcome: link.outcome.into() };
            steps.push(Step::compile(conn, runner, step, step.links().into_iter().map(way).collect()).await?);
        }
        let trigger = match &spec.entry {
            Trigger::Event { filter, .. } => filter.clone(),
            Trigger::Segment { segment } => Some(Audience::segment(segment)),
            Trigger::Api {} | Trigger::Schedule(_) => None,
        };
        Ok(Self {
            version,
            steps,
            trigger: audience(conn, trigger.as_ref()).await?,
            audience: audience(conn, spec.audience.as_ref()).await?,
            exit: audience(conn, spec.exit.filter.as_ref()).await?,
            spec,
        })
    }

    /// The place of the step that carries on from one of another version.
    pub fn counterpart(&self, step: &Step) -> Option<usize> {
        self.spec.index_of(&step.id).filter(|&index| self.steps[index].action.is_same_type(&step.action))
    }
}

impl Step {
    async fn compile(conn: &mut Conn, runner: &Runner, spec: &StepSpec, ways: Vec<Way>) -> Result<Self> {
        let StepSpec { id, action, .. } = spec.clone();
        let refused = |problems: Vec<Problem>| {
            Error::Faults(
                problems.into_iter().map(|problem| Fault { place: spec.id.clone(), problem }).collect(),
            )
        };
        let values = Values::compile(&action).map_err(refused)?;
        let mut conditions = Vec::new();
        for (_, filter) in spec.filters() {
            conditions.push(audience(conn, filter).await?);
        }
        // A change to a profile is heard by journeys, so it cannot be made in the middle of a sitting.
        let queue =
            (values.has_lookups() || matches!(action, ActionSpec::ProfileUpdate(_))).then(|| INTERNAL.into());
        let mut step = Self {
            id,
            action,
            ways,
            conditions,
            values,
            queue,
            message: None,
            brief: None,
            segments: Vec::new(),
        };
        match &spec.action {
            ActionSpec::Message(message) => {
                step.message = Some(Message::compile(message).map_err(refused)?);
                step.queue = Some(errand_deliveries::queue(&message.channel));
            }
            ActionSpec::Agent(ask) => {
                step.brief = Some(Arc::new(ask.brief()));
                step.queue = Some(match runner.inspect(conn, &ask.agent).await {
                    Ok(assignment) => assignment.model.queue().into(),
                    Err(error @ Error::Database(_)) => return Err(error),
                    // Its job finds out why, and the person moves on.
                    Err(_) => INTERNAL.into(),
                });
                for name in &ask.include.segments {
                    step.segments
                        .push((name.clone(), Audience::compile(conn, &Audience::segment(name)).await?));
                }
            }
            _ => {}
        }
        Ok(step)
    }

    pub fn way_of(&self, outcome: &str) -> Option<usize> {
        self.ways.iter().position(|way| way.outcome == outcome)
    }
}

impl AgentStep {
    pub(crate) fn brief(&self) -> Brief {
        let inputs = self.input.keys().cloned().chain(self.include.names().map(String::from)).collect();
        Brief { instructions: self.instructions.clone(), brand: self.brand.clone(), inputs }
    }
}

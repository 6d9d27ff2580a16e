//! How many a draft would reach, what it would cost, and what a person should hear before the launch.

use errand_filter::Filter;
use errand_people::{Audience, Size};
use errand_runs::{agent::Input, log::Spent, quantity::Amount};
use errand_store::{Clock, Result};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    ActionSpec, JourneySpec, Journeys, Schedule, Trigger, plan::Plan, publish::GRACE, spec::AgentStep,
};

/// What is allowed for values that are not known before a person enters.
const TOKENS_PER_VALUE: u64 = 30;
const TOKENS_OF_CONTEXT: u64 = 150;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "JourneyEstimate")]
pub struct Estimate {
    /// Those who could enter now.
    pub audience: Size,
    /// For one person.
    pub agents: Vec<AgentCost>,
    /// If all of them, up to the cap, meet every agent once. Null if a model has no price.
    pub cost: Option<Amount>,
    pub credits: Amount,
    /// How many are in the journey now.
    pub waiting: i64,
    /// How many of those are at a step that this version lacks.
    pub stranded: i64,
    pub warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "AgentStepCost")]
pub struct AgentCost {
    pub step: String,
    pub agent: String,
    pub cost: Option<Amount>,
    pub credits: Amount,
}

impl Journeys {
    pub async fn estimate(&self, name: &str, spec: JourneySpec) -> Result<Estimate> {
        let mut conn = self.db.reader().acquire().await?;
        let (board, plan) = (self.board(&mut conn).await?, self.draft(&mut conn, name, spec).await?);
        let audience = Audience::compile(&mut conn, &reach(&plan)).await?;
        drop(conn);
        self.runner.notice(board.pulse).await;
        let audience = audience.estimate(&self.db).await?;
        let people = audience.people.min(plan.spec.caps.total.map_or(u64::MAX, u64::from));
        let mut warnings = warnings(&plan.spec, self.db.clock.millis(), &board.time_zone);

        let (mut agents, mut cost, mut credits) = (Vec::new(), Some(Amount::ZERO), Amount::ZERO);
        for step in &plan.steps {
            let ActionSpec::Agent(ask) = &step.action else { continue };
            let assignment = self.runner.briefed(&ask.agent, None, step.brief.as_ref()).await?;
            let (rate, mut tokens) = (assignment.model.rate, Spent::default().tokens);
            tokens.input_tokens = assignment.typical_input_tokens(&Input::default()) + unknown_tokens(ask);
            tokens.output_tokens = assignment.typical_output_tokens;
            let each =
                (rate.price.is_some() || assignment.model.provider.is_none()).then(|| rate.cost(tokens));
            cost = cost.zip(each).map(|(sum, each)| Amount(sum.0.saturating_add(each.times(people).0)));
            credits += rate.credits().times(people);
            agents.push(AgentCost {
                step: step.id.clone(),
                agent: ask.agent.clone(),
                cost: each,
                credits: rate.credits(),
            });
            if matches!(plan.spec.entry, Trigger::Schedule(_)) && people > assignment.daily_runs() {
                let most = assignment.daily_runs();
                warnings.push(format!(
                    "the agent {:?} makes {most} runs a day; the rest would get its fallback",
                    ask.agent
                ));
            }
        }
        let (mut waiting, mut stranded) = (0, 0);
        if board.named(name).is_some() {
            for (step, figures) in self.figures(name).await?.steps {
                waiting += figures.waiting;
                stranded += if plan.spec.index_of(&step).is_none() { figures.waiting } else { 0 };
            }
        }
        Ok(Estimate { audience, agents, cost, credits, waiting, stranded, warnings })
    }
}

fn reach(plan: &Plan) -> Filter {
    let own = plan.audience.iter().filter(|audience| audience.extra_fields().next().is_none());
    let outside = match &plan.spec.entry {
        Trigger::Segment { segment } => Some(Filter::Not(Audience::segment(segment).into())),
        _ => None,
    };
    Filter::All(own.map(Audience::filter).cloned().chain(outside).collect())
}

fn unknown_tokens(AgentStep { input, include, .. }: &AgentStep) -> u64 {
    let values = input.len() + include.segments.len() + usize::from(include.interactions);
    TOKENS_PER_VALUE * values as u64 + if include.context { TOKENS_OF_CONTEXT } else { 0 }
}

impl Schedule {
    /// Whether a launch now would let nobody in.
    pub fn is_over(&self, now: i64, home: &TimeZone) -> bool {
        self.next_pass(Clock::timestamp(now - GRACE), Clock::timestamp(now), home).is_none()
    }
}

fn warnings(spec: &JourneySpec, now: i64, home: &TimeZone) -> Vec<String> {
    let unreached = spec.steps.iter().zip(spec.reached_from(0)).filter(|(_, is_reached)| !is_reached);
    let mut warnings: Vec<_> =
        unreached.map(|(step, _)| format!("nothing leads to the step {:?}", step.id)).collect();
    if let Trigger::Schedule(schedule) = &spec.entry {
        if schedule.is_over(now, home) {
            warnings.push("the schedule is over, so nobody will enter".into());
        } else if schedule.is_partly_over(Clock::timestamp(now - GRACE), home) {
            warnings.push("the time has passed in some time zones, whose people will not enter".into());
        } else if schedule.every.is_some() && spec.reentry.is_none() {
            warnings.push("the schedule repeats, but each person enters only once".into());
        }
    }
    warnings
}

//! How many have entered, where they are, and how many have converted.

use std::collections::BTreeMap;

use errand_runs::quantity::Amount;
use errand_store::{
    Result, Spec,
    definitions::{self, Standing},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ActionSpec, EntryState, JourneySpec, Journeys, Status,
    board::Journey,
    tally::{Measure, Tallies},
};

#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "JourneyFigures")]
pub struct Figures {
    pub entered: i64,
    pub active: i64,
    pub completed: i64,
    pub exited: i64,
    /// By the first conversion.
    pub converted: i64,
    /// By each conversion's event.
    pub conversions: BTreeMap<String, i64>,
    /// Of purchases within the first conversion's window.
    pub revenue: f64,
    /// Of its agents' runs.
    pub cost: Amount,
    pub credits: Amount,
    /// By id, over all versions.
    pub steps: BTreeMap<String, StepFigures>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct StepFigures {
    pub entered: i64,
    pub waiting: i64,
    pub outcomes: BTreeMap<String, i64>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "JourneySummary")]
pub struct Summary {
    pub name: String,
    pub description: Option<String>,
    pub state: Status,
    /// Whether something newer than what is published has been saved.
    pub has_draft: bool,
    /// The type of its entry.
    pub entry: &'static str,
    /// Whether one message is all there is.
    pub is_campaign: bool,
    pub entered: i64,
    pub active: i64,
    pub converted: i64,
}

impl Figures {
    fn new(journey: &Journey, tallies: &Tallies) -> Self {
        let mut steps = BTreeMap::<String, StepFigures>::new();
        for (step, _, entered) in tallies.of(Measure::Entered) {
            steps.insert(step.into(), StepFigures { entered, waiting: entered, outcomes: BTreeMap::new() });
        }
        for (step, outcome, count) in tallies.of(Measure::Left) {
            let figures = steps.entry(step.into()).or_default();
            figures.waiting -= count;
            figures.outcomes.insert(outcome.into(), count);
        }
        let whole = steps.remove("").unwrap_or_default();
        let ended = |state: EntryState| whole.outcomes.get(state.as_str()).copied().unwrap_or(0);
        let goal = journey.spec.conversions.first();
        let conversions = tallies.of(Measure::Converted).filter(|(step, ..)| step.is_empty());
        Self {
            entered: whole.entered,
            active: whole.waiting,
            completed: ended(EntryState::Completed),
            exited: ended(EntryState::Exited),
            converted: goal.map_or(0, |goal| tallies.get(("", Measure::Converted, &goal.event))),
            conversions: conversions.map(|(_, event, count)| (event.into(), count)).collect(),
            revenue: errand_people::revenue(tallies.get(("", Measure::Revenue, ""))),
            cost: Amount(tallies.get(("", Measure::Cost, ""))),
            credits: Amount(tallies.get(("", Measure::Credits, ""))),
            steps,
        }
    }
}

impl Journeys {
    pub async fn figures(&self, name: &str) -> Result<Figures> {
        let mut conn = self.db.reader().acquire().await?;
        match self.board(&mut conn).await?.named(name) {
            Some(journey) => Ok(Figures::new(journey, &Tallies::read(&mut conn, journey.id).await?)),
            None => definitions::head(&mut conn, &JourneySpec::key(name)).await.map(|_| Figures::default()),
        }
    }

    pub async fn summaries(&self) -> Result<Vec<Summary>> {
        let mut summaries = Vec::new();
        for Standing { head, latest, published_body } in
            definitions::standings(&self.db, Some(JourneySpec::KIND)).await?
        {
            let spec = JourneySpec::deserialize(published_body.as_ref().unwrap_or(&latest.body))?;
            let Figures { entered, active, converted, .. } = self.figures(&head.key.name).await?;
            summaries.push(Summary {
                state: Status::of(head.state, if head.published.is_some() { spec.state } else { Default::default() }),
                has_draft: head.published.is_some_and(|published| published != head.latest),
                name: head.key.name,
                entry: spec.entry.name(),
                is_campaign: matches!(spec.steps.as_slice(), [only] if matches!(only.action, ActionSpec::Message(_))),
                description: spec.description,
                entered,
                active,
                converted,
            });
        }
        Ok(summaries)
    }
}

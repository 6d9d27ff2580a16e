//! What a step's work comes to, and how that moves its entry.

use errand_deliveries::Verdict;
use errand_people::attributes::weight;
use errand_runs::{
    log::{RunId, Spent},
    quantity::Amount,
};
use serde_json::{Map, Value};

use super::Sitting;
use crate::{
    ActionSpec,
    board::Place,
    entry::Wait,
    tally::Measure,
    values::{LARGEST, LIMITS, Lack, Rendered, as_text, keepable},
};

#[derive(Clone)]
pub(crate) enum News {
    Answer(Answer),
    Message(Verdict),
    /// Of a context step or a delay.
    Values(Rendered),
    /// The attributes as `/users/track` reads them, and why any others were left out.
    Update {
        attributes: Map<String, Value>,
        left_out: Vec<String>,
    },
}

#[derive(Clone)]
pub(crate) struct Answer {
    /// `None` if the agent could not be started.
    pub run: Option<RunId>,
    /// The answer, or the fallback.
    pub output: Option<Value>,
    pub failure: Option<String>,
    pub spent: Spent,
}

fn listed(faults: Vec<String>) -> Option<String> {
    Some(faults.join("; ")).filter(|faults| !faults.is_empty())
}

impl Sitting<'_> {
    /// An update has been applied by now. If it was refused, its attributes are gone and `left_out` says why.
    pub fn take_in(&mut self, index: usize, place: &Place, news: News) {
        match news {
            News::Answer(answer) => self.keep_answer(index, place, answer),
            News::Message(Verdict::Ended { state, reason }) => {
                self.go_on(index, place, if state.is_sent() { "sent" } else { state.as_str() }, reason);
            }
            News::Message(Verdict::Later { until }) => {
                self.entries[index].progress.wait =
                    Some(Wait { until: until.as_millisecond(), choice: None });
            }
            News::Values(values) => self.use_values(index, place, values),
            News::Update { attributes, left_out } => {
                self.go_on(
                    index,
                    place,
                    if attributes.is_empty() { "skipped" } else { "updated" },
                    listed(left_out),
                );
            }
        }
    }

    fn keep_answer(&mut self, index: usize, place: &Place, Answer { run, output, failure, spent }: Answer) {
        let ActionSpec::Agent(step) = &place.step().action else { return };
        let (output, failure) = match output {
            Some(output) if weight(&output, 0) > LARGEST => {
                (None, Some(format!("an answer is kept if it holds {LIMITS}")))
            }
            output => (output, failure),
        };
        let outcome = match (&failure, &output) {
            (None, _) => "succeeded",
            (Some(_), Some(_)) => "fallback",
            (Some(_), None) => "failed",
        };
        self.keep(index, &step.save_as, output);
        self.charge(index, spent);
        if run.is_some() {
            self.entries[index].progress.run = None;
        }
        self.note(index, outcome, failure, run);
        self.go(index, place, place.step().ways[0].to);
    }

    /// Counts a run against the journey, and against each experiment's path that led to it.
    pub fn charge(&mut self, index: usize, spent: Spent) {
        let entry = &self.entries[index];
        let trials = entry.progress.trials.iter().map(|trial| (trial.step.as_str(), trial.path.as_str()));
        for (step, path) in trials.chain([("", "")]) {
            for (measure, Amount(amount)) in [(Measure::Cost, spent.cost), (Measure::Credits, spent.credits)]
            {
                self.tallies.add(entry.journey.id, (step, measure, path), amount);
            }
        }
    }

    /// `None` stands for what an agent failed to give, which no message may print.
    fn keep(&mut self, index: usize, name: &str, value: Option<Value>) {
        let progress = &mut self.entries[index].progress;
        progress.nulls.retain(|null| null != name);
        progress.nulls.extend(value.is_none().then(|| name.to_owned()));
        progress.context.insert(name.to_owned(), value.unwrap_or_default());
    }

    pub(super) fn use_values(&mut self, index: usize, place: &Place, mut values: Rendered) {
        let zone = self.zone(index);
        match &place.step().action {
            ActionSpec::Delay(delay) => {
                let until =
                    values.pop().map(|(name, value)| value.map_err(|lack| lack.explain(&name))).transpose();
                match until
                    .and_then(|until| delay.end(self.now, &zone, until.as_ref().map(as_text).as_deref()))
                {
                    Ok(end) => {
                        self.entries[index].progress.wait =
                            Some(Wait { until: end.as_millisecond(), choice: None })
                    }
                    Err(why) => self.exit(index, why),
                }
            }
            ActionSpec::Context(step) => {
                let mut faults = Vec::new();
                for (name, value) in values {
                    match value.and_then(|value| keepable(value, step.types.get(&name).copied(), &zone)) {
                        Ok(value) => self.keep(index, &name, Some(value)),
                        Err(lack) => {
                            if matches!(lack, Lack::Unanswered) {
                                self.keep(index, &name, None);
                            }
                            faults.push(lack.explain(&name));
                        }
                    }
                }
                self.go_on(
                    index,
                    place,
                    if faults.is_empty() { "set" } else { "incomplete" },
                    listed(faults),
                );
            }
            _ => {}
        }
    }
}

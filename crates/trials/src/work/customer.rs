//! The model that plays the customer in a simulation.

use errand_conversations::language;
use errand_runs::{
    Mandate,
    agent::{AgentSpec, Limits},
    models::ModelName,
    quantity::{Size, Span},
};
use errand_store::Result;
use serde_json::{Map, json};

use super::{Next, Part, Shift, Step, Took};
use crate::{
    attempt::{Line, Speaker},
    expectation::label,
};

/// What the customer's runs are logged under.
pub(super) const CUSTOMER: &str = "errand-customer";

const INSTRUCTIONS: &str = "You play a customer who is writing to a company's agent.
`scenario` says who you are and what you want. `conversation` is what has been said so far.
In `message`, write only the customer's next message: short, natural, and in `language` if one is given.
Give a fact from the scenario when the agent asks for it. Never speak for the agent, and never mention a test.";
const LEAVING: &str =
    "\nIf you have what you came for, or it is clear that you will not get it, set `done` to true.";

/// A customer who has just been asked something, or has yet to speak, cannot leave.
pub(super) fn spec(model: ModelName, may_leave: bool) -> AgentSpec {
    let fields = match may_leave {
        true => json!({"done": "boolean", "message": {"type": "string", "maxLength": 1000}}),
        false => json!({"message": {"type": "string", "minLength": 1, "maxLength": 1000}}),
    };
    let (timeout, input) = (Some(Span(std::time::Duration::from_secs(120))), Some(Size(200_000)));
    AgentSpec {
        model,
        instructions: [INSTRUCTIONS, if may_leave { LEAVING } else { "" }].concat(),
        output: Some(json!({"fields": fields})),
        limits: Limits { timeout, input, ..Limits::default() },
        ..AgentSpec::default()
    }
}

impl Shift {
    /// The first step of any attempt.
    pub(super) fn open(&mut self) -> Step {
        if let Some(message) = self.case.message.clone() {
            self.say(Speaker::Customer, message);
        }
        if self.case.is_simulation() && self.case.message.is_none() { Step::Speak } else { Step::Answer }
    }

    pub(super) fn say(&mut self, role: Speaker, text: String) {
        self.attempt.transcript.push(Line { role, text, calls: Vec::new() });
    }

    pub(super) async fn speak(&mut self) -> Result<Next> {
        self.note_calls().await?;
        let is_asked = self.ticket.plan.as_ref().is_some_and(|plan| plan.question.is_some());
        let may_leave = !is_asked && !self.attempt.transcript.is_empty();
        let said: Vec<_> = self.attempt.transcript.iter().map(Line::spoken).collect();
        let input = Map::from_iter([
            ("scenario".into(), json!(self.case.scenario)),
            ("language".into(), json!(self.case.language_code().map(|code| language::named(&code).name))),
            (
                "conversation".into(),
                if said.is_empty() { "(nothing yet)".into() } else { said.join("\n").into() },
            ),
        ]);
        let failed = "a model plays the customer";
        let output = match self.take(Part::Customer { may_leave }, &input, &Mandate::default()).await? {
            Took::Later(until) => return Ok(Next::Again(until)),
            Took::Answer(output) => output,
            Took::Failure(failure) => return Ok(self.give_up(failed, failure.message)),
            Took::Question(_) => return Ok(self.give_up(failed, "it asked a question".into())),
        };
        Ok(match label(&output["message"]) {
            message if may_leave && (output["done"] == true || message.is_empty()) => self.check(),
            message if message.is_empty() => self.give_up(failed, "it said nothing".into()),
            message => {
                self.say(Speaker::Customer, message);
                Next::Go(Step::Answer)
            }
        })
    }

    /// What follows the agent's message.
    pub(super) fn after_reply(&self) -> Next {
        let spoken = self.attempt.transcript.iter().filter(|line| line.role == Speaker::Customer).count();
        Next::Go(if spoken < self.case.turns() as usize { Step::Speak } else { Step::Check })
    }
}

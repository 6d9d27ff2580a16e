//! What is to be done about one call that a model has made: a pure decision.

use std::sync::Arc;

use errand_model::ToolCall;
use serde_json::Value;

use super::{
    kit::{ASK_USER, Equipped, GIVE_UP, Kit},
    progress::{CallState, Progress},
};
use crate::{
    About, Failure, Mandate, Mode, Reason,
    agent::Limits,
    log::ToolOutcome,
    tools::{Action, Effect, Tool},
};

const MOST_CALLS_A_STEP: usize = 32;
/// Runs within runs.
const DEEPEST: u32 = 4;

pub(super) enum Screened {
    /// The model is told this, and nothing is done.
    Settled(ToolOutcome, String),
    Ask(About),
    Go(Arc<Equipped>),
    Fail(Failure),
}

pub(super) struct Screen<'a> {
    pub progress: &'a Progress,
    pub kit: &'a Kit,
    pub mandate: &'a Mandate,
    pub limits: &'a Limits,
    pub depth: u32,
}

fn refused(why: impl Into<String>) -> Screened {
    Screened::Settled(ToolOutcome::Refused, format!("Error: {}", why.into()))
}

impl Screen<'_> {
    pub fn call(&self, index: usize, state: &CallState) -> Screened {
        let (name, arguments) = (state.call.name.as_str(), &state.call.arguments);
        let text = |field| {
            arguments.get(field).and_then(Value::as_str).map(str::trim).filter(|text| !text.is_empty())
        };
        match (name, self.kit.get(name)) {
            _ if index >= MOST_CALLS_A_STEP => {
                refused(format!("at most {MOST_CALLS_A_STEP} calls are made at once."))
            }
            (ASK_USER, _) if !self.mandate.is_for_customer => match (text("question"), &state.response) {
                (None, _) => refused("give the question."),
                (_, Some((answer, _))) => {
                    Screened::Settled(ToolOutcome::Succeeded, answer.clone().unwrap_or_default())
                }
                (Some(text), None) => self.needs_a_person(About::Information { text: text.into() }),
            },
            (GIVE_UP, _) if self.mandate.mode == Mode::NonInteractive => {
                let is_approval = self.progress.unattended.is_some_and(|(_, is_approval)| is_approval);
                let reason = if is_approval { Reason::ApprovalRequired } else { Reason::MissingInformation };
                Screened::Fail(Failure::new(
                    reason,
                    format!(
                        "it could not go on without: {}",
                        text("missing").unwrap_or("something that it did not name")
                    ),
                ))
            }
            (_, Some(equipped)) => self.tool(equipped, index, state),
            (_, None) => {
                let names: Vec<_> = self.progress.offers.iter().map(|offer| offer.name.as_str()).collect();
                refused(format!(
                    "there is no tool {name:?}. There are: {}.",
                    if names.is_empty() { "none".into() } else { names.join(", ") }
                ))
            }
        }
    }

    fn tool(&self, equipped: &Arc<Equipped>, index: usize, state: &CallState) -> Screened {
        let (tool, call) = (&equipped.tool, &state.call);
        if state.key.is_some() && tool.effect == Effect::Once && state.child.is_none() {
            return Screened::Fail(effect_unknown(&call.name, "the server stopped during the call"));
        }
        if let Some(fault) = equipped.fault_in(&call.arguments) {
            return refused(format!("the arguments were not accepted: {fault}."));
        }
        if let Some(scope) = tool.scope.filter(|scope| !self.mandate.allows(scope)) {
            return refused(format!(
                "whoever started this run lacks the right {scope}, so this tool cannot be used."
            ));
        }
        let before =
            self.progress.earlier.iter().chain(self.progress.calls()[..index].iter().map(|it| &it.call));
        let repeats = before.filter(|other| is_same(other, call)).count();
        if repeats >= self.limits.repeats() as usize {
            return refused(format!(
                "this same call has been made {repeats} times. Use what it gave, or do something else."
            ));
        }
        if matches!(tool.action, Action::Delegate(_)) && self.depth >= DEEPEST {
            return refused("work cannot be handed on any further. Do it yourself.");
        }
        let arguments = match &tool.action {
            Action::Call(callable) => callable.whole(&call.arguments, self.mandate),
            Action::Delegate(_) => call.arguments.clone(),
        };
        let own = || self.mandate.attendance.iter().flat_map(|attendance| &attendance.tools);
        let moves_chat = |other: &CallState| own().any(|tool| tool.offer.name == other.call.name);
        // It would get the workflow's attributes as they were before this step.
        if arguments != call.arguments && self.progress.calls().iter().any(moves_chat) {
            return refused("this call was not made. Make it again, by itself.");
        }
        let approval = |of_customer| About::Approval {
            tool: call.name.clone(),
            arguments: arguments.clone(),
            of_customer,
        };
        if tool.confirm && self.mandate.is_for_customer && !state.is_confirmed {
            return match &state.response {
                None => Screened::Ask(approval(true)),
                Some(_) => Screened::Settled(
                    ToolOutcome::Rejected,
                    "The customer did not confirm this call, so it was not made.".into(),
                ),
            };
        }
        if let Some(pretence) = self.pretence(tool, &call.name) {
            return Screened::Settled(ToolOutcome::Rehearsed, pretence);
        }
        match &state.response {
            Some((_, Some(true))) => Screened::Go(equipped.clone()),
            Some((why, _)) => {
                let why = why.as_ref().map(|why| format!(" Their reason: {why}")).unwrap_or_default();
                Screened::Settled(
                    ToolOutcome::Rejected,
                    format!("A person rejected this call, so it was not made.{why}"),
                )
            }
            None if self.is_supervised(tool) => self.needs_a_person(approval(false)),
            None => Screened::Go(equipped.clone()),
        }
    }

    fn is_supervised(&self, tool: &Tool) -> bool {
        tool.supervised || (tool.confirm && !self.mandate.is_for_customer)
    }

    /// What a rehearsal answers in place of the call.
    fn pretence(&self, tool: &Tool, called: &str) -> Option<String> {
        let Mandate { is_rehearsal: true, mocks, live_tools, .. } = self.mandate else { return None };
        if let Some(mock) = mocks.get(called).or_else(|| mocks.get(&tool.offer.name)) {
            return Some(super::act::as_text(mock.clone()));
        }
        let is_live = live_tools.iter().any(|name| name == called || *name == tool.offer.name);
        (self.is_supervised(tool) || (tool.effect != Effect::None && !is_live))
            .then(|| "This is a test, so the call was not made. Go on as if it had worked.".into())
    }

    /// With nobody there, it is told so once.
    fn needs_a_person(&self, about: About) -> Screened {
        if self.mandate.mode == Mode::Interactive {
            return Screened::Ask(about);
        }
        let was_told = self.progress.unattended.is_some_and(|(step, _)| step < self.progress.steps);
        let told = |text: &str| {
            Screened::Settled(ToolOutcome::Unattended, format!("{text} Go on without it if you can."))
        };
        match about {
            About::Information { text } if was_told => Screened::Fail(Failure::new(
                Reason::MissingInformation,
                format!("nobody could be asked: {text}"),
            )),
            About::Approval { tool, arguments, .. } if was_told => Screened::Fail(Failure::new(
                Reason::ApprovalRequired,
                format!("nobody could approve: {tool} with {arguments}"),
            )),
            About::Information { .. } => told("Nobody can answer during this run."),
            About::Approval { .. } => {
                told("This call needs approval, which nobody can give during this run, so it was not made.")
            }
        }
    }
}

pub(super) fn is_same(a: &ToolCall, b: &ToolCall) -> bool {
    (&a.name, &a.arguments) == (&b.name, &b.arguments)
}

pub(super) fn effect_unknown(tool: &str, why: &str) -> Failure {
    Failure::new(
        Reason::EffectUnknown,
        format!("{tool} may or may not have taken effect, and is not tried again: {why}"),
    )
}

//! Whether a journey can start, and what it uses is ready.

use errand_deliveries::ChannelType;
use errand_journeys::Trigger;
use errand_store::Problem;

use super::{ANY_MEDIUM, Case, Check, Flaw, Kind, Look, VALID_DEFINITION};
use crate::spec::Severity::{Fail, Warning};

pub(super) const CHECKS: &[Check] = &[
    Check::new(
        VALID_DEFINITION,
        Fail,
        [
            "It can be published",
            "A fault that keeps a draft from being published.",
            "Mend the field that is named.",
        ],
        Look::Anywhere(problems),
    ),
    Check::new(
        "schedule_over",
        Fail,
        [
            "The schedule is still to come",
            "A schedule whose last time has passed before its launch.",
            "Choose a later time.",
        ],
        Look::Journey(|case| {
            let (now, home) = (case.now.as_millisecond(), case.review.workspace.time_zone());
            let is_over = matches!(&case.draft.spec.entry, Trigger::Schedule(it) if it.is_over(now, &home));
            Flaw::when(is_over && !case.review.is_launched, "the schedule is over, so nobody will enter")
        }),
    ),
    Check::new(
        "repeat_without_reentry",
        Warning,
        [
            "A repeating schedule lets people in again",
            "A schedule that repeats, with no re-entry.",
            "Allow re-entry.",
        ],
        Look::Journey(|case| {
            let repeats = matches!(&case.draft.spec.entry, Trigger::Schedule(it) if it.every.is_some());
            Flaw::when(
                repeats && case.draft.spec.reentry.is_none(),
                "the schedule repeats, but each person enters only once",
            )
        }),
    ),
    Check::new(
        "paused_agent",
        Warning,
        ["Its agents are running", "A step whose agent is paused.", "Resume the agent."],
        Look::Steps(Kind::Agent, |case, step, _| {
            let paused = case.draft.agent(step).into_iter().filter(|it| it.is_paused);
            paused
                .map(|it| Flaw::new(format!("the agent {:?} is paused, so every run fails", it.agent.name)))
                .collect()
        }),
    ),
    Check::new(
        "no_conversion",
        Warning,
        ["It has a goal", "A journey with no conversion event.", "Add the event that counts as success."],
        Look::Journey(|case| {
            Flaw::when(case.draft.spec.conversions.is_empty(), "nothing counts as a conversion")
        }),
    )
    .optional(),
    Check::new(
        "sandbox_channel",
        Fail,
        [
            "Messages are really sent",
            "A message on a sandbox channel.",
            "Choose a channel that reaches people.",
        ],
        Look::Steps(Kind::Message(ANY_MEDIUM), |case, step, _| {
            let is_sandbox =
                case.draft.channel(step).is_some_and(|it| it.channel_type == ChannelType::Sandbox);
            Flaw::when(is_sandbox, "its channel is a sandbox, which sends nothing")
        }),
    )
    .optional(),
];

fn problems(case: &Case<'_>, place: Option<usize>) -> Vec<Flaw> {
    let flaw = |problem: &Problem| {
        let step =
            problem.path.get(1).filter(|_| problem.path[0] == "steps").and_then(|index| index.parse().ok());
        let within =
            || Problem { path: problem.path[if step.is_some() { 2 } else { 0 }..].into(), ..problem.clone() };
        (step == place).then(|| Flaw::new(within().to_string()))
    };
    case.review.problems.iter().filter_map(flaw).collect()
}

//! Who can enter, and whether they can be served.

use errand_deliveries::ChannelType;
use errand_filter::Filter;
use errand_journeys::{ActionSpec, Trigger};
use errand_people::{Audience, Medium, Profile, attributes::is_standard};

use super::{
    Case, Check, Flaw, Kind, Look,
    conditions::{numbers_between, passes, sole_field},
};
use crate::{
    draft::Published,
    spec::{
        RuleSpec,
        Severity::{Fail, Warning},
    },
};

pub(super) const CHECKS: &[Check] = &[
    Check::new(
        "audience_over_limit",
        Fail,
        [
            "Agents can serve the audience",
            "An audience larger than an agent's daily limit. Only a warning if not all may need it in one day.",
            "Raise the agent's daily limit, narrow the audience, or cap the entries a day.",
        ],
        Look::Steps(Kind::Agent, over_limit),
    ),
    Check::new(
        "empty_audience",
        Warning,
        [
            "Someone can enter",
            "A scheduled journey whose audience has nobody in it.",
            "Widen the audience, or import its people.",
        ],
        Look::Journey(|case| {
            Flaw::when(
                case.is_scheduled() && case.reach.is_some_and(|it| it.people == 0),
                "nobody is in the audience now",
            )
        }),
    ),
    Check::new(
        "unreachable_audience",
        Warning,
        [
            "The audience can be reached",
            "A message that nobody in a sample of the audience has an address and consent for.",
            "Choose another channel or group, or collect addresses and consent.",
        ],
        Look::Steps(
            Kind::Message(&[Medium::Email, Medium::Sms, Medium::Whatsapp, Medium::Push]),
            unreachable,
        ),
    ),
    Check::new(
        "unknown_attribute",
        Warning,
        ["Attributes exist", "A custom attribute that no profile has ever had.", "Check its spelling."],
        Look::Anywhere(unknown_attributes),
    ),
    Check::new(
        "impossible_condition",
        Fail,
        [
            "Conditions can be met",
            "Bounds on a number that no number is within.",
            "Check the bounds, and whether `or` was meant.",
        ],
        Look::Anywhere(|case, place| {
            let is_impossible = |filter: &&Filter| {
                // A list may have one item that equals this, and another that equals that.
                let is_range = filter.conditions().iter().any(|it| it.op() != errand_filter::Op::Equals);
                let values = numbers_between(&[filter]).filter(|_| is_range && sole_field(filter).is_some());
                values.is_some_and(|values| !values.iter().any(|value| passes(filter, value, case.now)))
            };
            let flaw = |filter| Flaw::new("no number meets this condition").quoting(filter);
            case.filters(place).into_iter().filter(is_impossible).map(flaw).collect()
        }),
    ),
];

impl Case<'_> {
    /// Counting takes a scan, which most journeys are spared.
    pub(crate) fn needs_reach(&self) -> bool {
        let is_bounded =
            self.draft.spec.audience.is_some() || matches!(self.draft.spec.entry, Trigger::Segment { .. });
        let asks = (0..self.draft.steps.len()).filter_map(|step| self.draft.agent(step)).count() as u64;
        let may_be_over =
            self.draft.uses.agents.values().any(|agent| self.daily_runs(agent) < self.profiles * asks);
        (may_be_over && (is_bounded || self.is_scheduled()))
            || (self.is_scheduled() && self.sample.people == 0)
    }

    fn is_scheduled(&self) -> bool {
        matches!(self.draft.spec.entry, Trigger::Schedule(_))
    }

    fn daily_runs(&self, published: &Published) -> u64 {
        published.agent.spec.limits.daily_runs().min(self.review.workspace.max_daily_runs())
    }

    fn filters(&self, place: Option<usize>) -> Vec<&Filter> {
        let spec = &self.draft.spec;
        let Some(step) = place else {
            let of_event =
                if let Trigger::Event { filter, .. } = &spec.entry { filter.as_ref() } else { None };
            return spec.audience.iter().chain(&spec.exit.filter).chain(of_event).collect();
        };
        spec.steps[step].filters().into_iter().filter_map(|(_, filter)| filter).collect()
    }
}

fn over_limit(case: &Case<'_>, step: usize, _: &RuleSpec) -> Vec<Flaw> {
    let draft = case.draft;
    let Some((published, reach)) = draft.agent(step).zip(case.reach) else { return Vec::new() };
    let caps = [draft.spec.caps.total, draft.spec.caps.per_day];
    let people = caps.into_iter().flatten().map(u64::from).fold(reach.people, u64::min);
    let (name, most) = (&published.agent.name, case.daily_runs(published));
    let is_its = |other: usize| draft.agent(other).is_some_and(|it| it.agent.name == *name);
    let is_on_the_way =
        |other: &usize| is_its(*other) && !draft.graph.reached_avoiding(|it| it == *other)[step];
    let runs = people * (1 + (0..draft.steps.len()).filter(is_on_the_way).count() as u64);
    if runs <= most {
        return Vec::new();
    }
    let around = draft.graph.reached_avoiding(|other| other == step);
    let can_be_missed = (0..around.len())
        .any(|other| other != step && around[other] && draft.graph.ways[other].contains(&None));
    let about = if reach.exact { "" } else { "about " };
    let message = format!(
        "{about}{people} people can enter, for {runs} runs, and the agent {name:?} makes {most} a day"
    );
    vec![Flaw { is_doubtful: !case.is_scheduled() || can_be_missed || people <= most, ..Flaw::new(message) }]
}

fn unreachable(case: &Case<'_>, step: usize, _: &RuleSpec) -> Vec<Flaw> {
    let Some((message, channel)) = case.draft.message(step).zip(case.draft.channel(step)) else {
        return Vec::new();
    };
    let (people, medium) = (&case.sample.candidates.people, channel.medium());
    let has_address =
        |one: &Profile| channel.channel_type == ChannelType::Sandbox || !one.addresses(medium).is_empty();
    let can_get_it =
        |one: &Profile| has_address(one) && one.consent(medium, message.group.as_deref()).is_ok();
    let message =
        format!("of {} people sampled, nobody has both an address and consent for it", people.len());
    Flaw::when(!people.is_empty() && !people.iter().any(can_get_it), message)
}

fn unknown_attributes(case: &Case<'_>, place: Option<usize>) -> Vec<Flaw> {
    let fields = case.filters(place).into_iter().flat_map(Filter::fields);
    let tested = fields.filter_map(|field| {
        field.strip_prefix("custom_attribute.").or((Audience::field_of(field) == field).then_some(field))
    });
    let variables = place.iter().flat_map(|&step| &case.draft.steps[step].variables);
    let read = variables
        .filter(|path| path[0] == "custom_attribute")
        .filter_map(|path| path.get(1).map(String::as_str));
    let is_set_here = |name: &str| {
        case.draft.spec.steps.iter().any(|step| {
            matches!(&step.action, ActionSpec::ProfileUpdate(it) if it.set.contains_key(name) || it.increment.contains_key(name))
        })
    };
    let is_known = |name: &str| {
        case.attributes.contains(name)
            || is_standard(name)
            || Profile::has_variable(name)
            || is_set_here(name)
    };
    let unknown = tested
        .chain(read)
        .filter(|path| case.profiles > 0 && !is_known(path) && !path.split('.').next().is_some_and(is_known));
    unknown.map(|name| Flaw::new(format!("no profile has had the attribute {name:?}"))).collect()
}

//! The words of `errand enrich`: the estimate before, the progress during, the summary after.

use errand_catalogs::{
    Destination, Exported,
    fill::{Estimate, Progress},
};
use errand_runs::{Assignment, packing::Saving};
use indicatif::HumanCount;
use serde_json::{Map, Value, json};

use crate::{
    progress::{Meter, rate},
    terminal::count,
};

pub fn estimate(estimate: &Estimate, assignment: &Assignment) -> String {
    let others = [
        (estimate.sharing, "sharing another row's answer"),
        (estimate.answered, "answered before"),
        (estimate.already_filled, "already filled"),
        (estimate.filtered_out, "left out by --where"),
        (estimate.missing_input, "skipped for a blank required input"),
        (estimate.past_limit, "past --limit"),
    ];
    let others: String = others
        .iter()
        .filter(|part| part.0 > 0)
        .map(|(n, what)| format!(", {} {what}", HumanCount(*n)))
        .collect();
    let mut lines =
        vec![format!("{}: {} to ask{others}.", count(estimate.rows, "row"), HumanCount(estimate.to_ask))];
    if estimate.to_ask > 0 {
        let Assignment { agent, version, model, .. } = assignment;
        let cost = estimate.cost.map(|cost| format!(", {}", cost.dollars())).unwrap_or_default();
        lines.push(format!(
            "{} v{version} on {}: about {} tokens in and {} out, {} credits{cost}.",
            agent.name,
            model.name,
            HumanCount(estimate.input_tokens),
            HumanCount(estimate.output_tokens),
            estimate.credits,
        ));
        lines.extend(estimate.packing.as_ref().map(saving));
        let destinations = assignment.destinations();
        lines.push(match (destinations.is_empty(), estimate.columns_sent.is_empty()) {
            (true, _) => "Nothing leaves this machine.".to_owned(),
            (false, true) => format!("No column is sent to {}.", destinations.join(" or ")),
            (false, false) => format!(
                "Columns sent to {}: {}.",
                destinations.join(" or "),
                estimate.columns_sent.join(", ")
            ),
        });
    }
    lines.join("\n")
}

fn saving(&Saving { is_on, rows_per_call, percent, alone, packed }: &Saving) -> String {
    let (calls, change) = (count(packed.calls, "call"), if percent < 0 { "more" } else { "fewer" });
    let tokens = format!("{}% {change} tokens", percent.abs());
    if is_on {
        let cost = alone.cost.map(|cost| format!(" ({})", cost.dollars())).unwrap_or_default();
        format!(
            "Up to {rows_per_call} rows share a call: about {calls}, and {tokens} than with a call for each{cost}."
        )
    } else {
        let cost = packed.cost.map(|cost| format!(" ({})", cost.dollars())).unwrap_or_default();
        format!(
            "With `rows_per_call: {rows_per_call}` in the agent, it would take about {calls} and {tokens}{cost}."
        )
    }
}

pub fn show(meter: &Meter, progress: &Progress, estimate: &Estimate, assignment: &Assignment) {
    let (ended, tokens) = (progress.ended(), progress.input_tokens + progress.output_tokens);
    let mut parts = vec![format!("{} of {}", HumanCount(ended), HumanCount(estimate.to_ask))];
    parts.extend(meter.pace().into_iter().flat_map(|(rate, left)| [rate, format!("{left} left")]));
    parts.push(count(tokens, "token"));
    parts.extend(
        (ended > progress.succeeded).then(|| format!("{} failed", HumanCount(ended - progress.succeeded))),
    );
    parts.extend(
        assignment.model.paused_for().map(|pause| format!("rate limited for {} s", pause.as_secs() + 1)),
    );
    meter.show(ended, parts.join(", "));
}

pub struct Summary<'a> {
    pub out: &'a Destination,
    pub estimate: &'a Estimate,
    pub progress: &'a Progress,
    pub exported: Exported,
    /// Spent on asking.
    pub seconds: f64,
}

impl Summary<'_> {
    pub fn text(&self) -> String {
        let Self { out, estimate, progress, exported, seconds } = *self;
        let left = if exported.unfilled > 0 {
            format!(", {} left without an answer", HumanCount(exported.unfilled))
        } else {
            String::new()
        };
        let wrote = format!(
            "Wrote {out}: {} of {} filled{left}.",
            HumanCount(exported.filled),
            count(exported.rows, "row")
        );
        if progress.ended() == 0 {
            return wrote;
        }
        let cost = estimate.cost.map(|_| format!(", {}", progress.cost.dollars())).unwrap_or_default();
        format!(
            "{wrote}\n{} in {seconds:.1} s ({}), {} tokens in and {} out{cost}.",
            count(progress.ended(), "run"),
            rate(progress.ended() as f64 / seconds),
            HumanCount(progress.input_tokens),
            HumanCount(progress.output_tokens),
        )
    }

    pub fn json(&self) -> Value {
        let Self { out, estimate, progress, exported, seconds } = *self;
        let failed: Map<_, _> =
            progress.failed.iter().map(|(reason, runs)| (reason.to_string(), (*runs).into())).collect();
        json!({
            "out": out.to_string(),
            "rows": exported.rows,
            "filled": exported.filled,
            "unfilled": exported.unfilled,
            "runs": progress.ended(),
            "failed": failed,
            "halt": progress.halt,
            "input_tokens": progress.input_tokens,
            "output_tokens": progress.output_tokens,
            "cost": progress.cost,
            "seconds": seconds,
            "estimate": estimate,
        })
    }
}

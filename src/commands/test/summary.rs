//! A test's report, for a terminal.

use anyhow::Result;
use errand_trials::{Change, Matrix, Plan, Report, ResultFilter, Score, SideReport, Status, Trials, percent};

use crate::terminal::{self, count, excerpt, harmless, print};

/// Of cases that did not pass, and of confusions.
const LISTED: usize = 10;
const CONFUSIONS: usize = 5;

pub fn estimate(plan: &Plan, json: bool) -> Result<()> {
    let estimate = plan.estimate();
    if json {
        return terminal::print_json(&estimate);
    }
    let cost = estimate.cost.map_or("at an unknown cost".into(), |cost| format!("about {}", cost.dollars()));
    let (cases, runs) = (count(estimate.cases as u64, "case"), count(estimate.runs, "run"));
    print(format_args!("{}: {cases}; at least {runs} and {} credits, {cost}", plan.name(), estimate.credits))
}

fn scored(score: &Score) -> String {
    let [rate, low, high] =
        [score.rate, score.low, score.high].map(|share| percent(share.unwrap_or_default()));
    let unsure =
        if score.inconclusive > 0 { format!(", {} inconclusive", score.inconclusive) } else { String::new() };
    format!("{} of {} passed{unsure}: {rate} (95% interval {low} to {high})", score.passed, score.graded())
}

pub async fn report(trials: &Trials, Report { test, comparison, sides }: &Report) -> Result<()> {
    let mut lines =
        vec![format!("{}: test {} of {}, {}", test.set, test.id.0, test.agent, count(test.cases, "case"))];
    for (side, report) in test.sides.iter().zip(sides) {
        lines.push(format!("  {}", side.title()));
        lines.extend(
            [scored(&side.score)].into_iter().chain(details(report)).map(|line| format!("    {line}")),
        );
    }
    if let Some(it) = comparison {
        let doubt =
            if it.p_value < 0.05 || it.better + it.worse == 0 { "" } else { "; this could be chance" };
        let (better, worse, same) = (it.better, it.worse, it.same);
        lines.push(format!(
            "  {better} better, {worse} worse, {same} the same (p = {:.3}{doubt})",
            it.p_value
        ));
    }

    let worse = ResultFilter { change: Some(Change::Worse), ..ResultFilter::default() };
    let with = |status| ResultFilter { status: Some(status), ..ResultFilter::default() };
    let mut shown = Vec::new();
    for filter in
        comparison.iter().map(|_| &worse).chain([&with(Status::Failed), &with(Status::Inconclusive)])
    {
        if shown.len() == LISTED {
            break;
        }
        for result in trials.results(test.id, filter, 0, LISTED).await? {
            let Some(attempt) =
                result.sides.last().filter(|_| shown.len() < LISTED && !shown.contains(&result.place))
            else {
                continue;
            };
            let word = if result.change == Some(Change::Worse) { "worse" } else { attempt.status.as_str() };
            let faults = excerpt(&attempt.faults().join("; "), 200);
            lines.push(format!("  {word}: {}: {faults}", excerpt(&result.case.title(result.place), 60)));
            shown.push(result.place);
        }
    }
    let missed = test.sides.last().map_or(0, |side| side.score.graded() - side.score.passed);
    if missed > shown.len() as u64 {
        lines.push(format!("  and {} more; --out FILE writes them all", missed - shown.len() as u64));
    }
    let verdict = if test.passes == Some(true) { "Passed" } else { "Failed" };
    lines.push(format!("{verdict}: it needs {}", percent(test.needs)));
    print(harmless(&lines.join("\n")))
}

fn details(SideReport { usage, grading, latency, languages, matrices }: &SideReport) -> Vec<String> {
    let mut lines: Vec<_> = matrices.iter().map(confusions).collect();
    for it in languages.iter().filter(|_| languages.len() > 1) {
        lines.push(format!("{}: {}", it.language.as_deref().unwrap_or("no language"), scored(&it.score)));
    }
    lines.extend(
        latency.as_ref().map(|it| format!("median {} ms, 95th percentile {} ms", it.p50_ms, it.p95_ms)),
    );
    for (whose, spent) in [("agent", usage), ("grading", grading)].into_iter().filter(|it| it.1.credits.0 > 0)
    {
        let tokens = count(spent.tokens.input_tokens + spent.tokens.output_tokens, "token");
        let cost = if spent.cost.0 > 0 { format!(", {}", spent.cost.dollars()) } else { String::new() };
        lines.push(format!("{whose}: {tokens}, {} credits{cost}", spent.credits));
    }
    lines
}

fn confusions(Matrix { field, cells, accuracy, .. }: &Matrix) -> String {
    let mut wrong: Vec<_> =
        cells.iter().filter(|cell| cell.actual.as_ref() != Some(&cell.expected)).collect();
    wrong.sort_by_key(|cell| std::cmp::Reverse(cell.count));
    let told = wrong.iter().take(CONFUSIONS).map(|cell| match &cell.actual {
        Some(actual) => format!("\n      {} taken for {actual}: {}", cell.expected, cell.count),
        None => format!("\n      {} not answered: {}", cell.expected, cell.count),
    });
    let field = if field.is_empty() { "output" } else { field };
    format!("{field}: {} accurate{}", percent(*accuracy), told.collect::<String>())
}

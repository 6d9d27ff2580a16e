//! `errand check`.

use std::path::Path;

use anyhow::{Context, Result, bail};
use errand_definitions::{Document, Stage};
use errand_journeys::JourneySpec;
use errand_standards::{Against, Evaluation, Review, Status, Verdict};
use errand_store::Spec;

use crate::{
    Exit, terminal,
    workspace::{Workspace, author, is_file},
};

const EXAMPLES: &str = "Examples:
  errand check winter-sale
  errand check winter-sale.yaml --standard brand --no-model";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A journey's name, for its latest version; or a YAML file that defines one, of which nothing is saved
    #[arg(value_name = "JOURNEY|FILE")]
    journey: String,
    /// Check against this standard only, besides the built-in checks; repeatable
    #[arg(long = "standard", value_name = "NAME")]
    standards: Vec<String>,
    /// Call no model: a rule in plain language keeps its last ruling, if what it covered is unchanged
    #[arg(long)]
    no_model: bool,
    /// Waive what this rule finds at --step, or else in the journey as a whole, until that changes
    #[arg(long, value_name = "RULE", requires = "reason")]
    waive: Option<String>,
    #[arg(long, value_name = "ID", requires = "waive")]
    step: Option<String>,
    /// Why it is waived
    #[arg(long, requires = "waive")]
    reason: Option<String>,
    /// Print every result, as one JSON object
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<Exit> {
    let (standards, mut review) = (&workspace.engine().await?.standards, review(&args, workspace).await?);
    if let Some((rule, reason)) = args.waive.as_ref().zip(args.reason.as_ref()) {
        let mut results = standards.examine(&review, None).await?.results;
        results
            .retain(|result| result.rule == *rule && result.step == args.step && result.status.is_broken());
        if results.is_empty() {
            let place = args
                .step
                .as_ref()
                .map_or("the journey as a whole; name a --step".into(), |step| format!("the step {step:?}"));
            bail!("{rule} has no Fail or Warning at {place}");
        }
        for result in results {
            standards.waive(&review, &result.key, reason, &author()).await?;
        }
        review = self::review(&args, workspace).await?;
    }
    let worker =
        if review.has_judged_rules() && !args.no_model { Some(workspace.worker().await?) } else { None };
    let evaluation = standards.evaluate(&review, worker, &author()).await?;
    if args.json {
        terminal::print_json(&evaluation)?
    } else {
        print(&evaluation)?
    }
    Ok(if evaluation.summary.totals.counts.fail > 0 { Exit::Incomplete } else { Exit::Done })
}

async fn review(args: &Args, workspace: &Workspace) -> Result<Review> {
    let (standards, given) = (&workspace.engine().await?.standards, &args.journey);
    let against = if args.standards.is_empty() { Against::All } else { Against::Named(&args.standards) };
    if !is_file(given) {
        return Ok(standards.review(given, None, against).await?);
    }
    let (journeys, others): (Vec<_>, Vec<_>) = Document::read(Path::new(given))?
        .into_iter()
        .partition(|document| document.key.kind == JourneySpec::KIND);
    let [journey] = &journeys[..] else {
        bail!("{given} defines {}; it must define one", terminal::count(journeys.len() as u64, "journey"));
    };

    let definitions = &workspace.engine().await?.definitions;
    let spec = match serde_json::from_value(journey.body.clone()) {
        Ok(spec) => spec,
        Err(fault) => {
            // This gives the same fault with its line.
            definitions.apply(&journeys, Stage::Draft, &author()).await?;
            return Err(fault).context(given.clone());
        }
    };
    // The rest of the file holds for the moment, in a transaction that is dropped.
    let mut applied = workspace.apply(&others, Stage::Published).await?;
    Ok(Review::read(&mut applied.tx, &journey.key.name, Some(spec), against).await?)
}

fn print(Evaluation { results, summary }: &Evaluation) -> Result<()> {
    for result in results.iter().filter(|result| result.status <= Status::Ignored) {
        let Verdict { rule, status, step, message, evidence, fix, standard, waiver, .. } = result;
        let place = step.as_ref().map(|step| format!(" at {step}")).unwrap_or_default();
        let source = standard.as_ref().map(|standard| format!(" ({standard})")).unwrap_or_default();
        let mut lines = vec![format!("{:<8} {rule}{source}{place}: {message}", status.label())];
        lines.extend(result.judged.then(|| format!("rule: {}", result.title)));
        lines.extend(evidence.as_ref().map(|evidence| format!("in: {evidence}")));
        lines.extend(match waiver {
            Some(waiver) => Some(format!("waived by {}: {}", waiver.author, waiver.reason)),
            None => fix.as_ref().map(|fix| format!("fix: {fix}")),
        });
        terminal::print(terminal::harmless(&lines.join("\n         ")))?;
    }
    let (totals, counts) = (&summary.totals, summary.totals.counts);
    let blocked = if totals.blocks_launch { " A required standard blocks its launch." } else { "" };
    terminal::print(format_args!(
        "{}: {} failed, {}, {} waived, {} passed, {} not applicable. Rendered for {} of its audience.{blocked}",
        summary.journey,
        counts.fail,
        terminal::count(counts.warning as u64, "warning"),
        counts.ignored,
        counts.pass,
        counts.not_applicable,
        totals.people,
    ))
}

//! `errand runs`.

use anyhow::Result;
use errand_runs::{
    About, Reason, Response, State,
    log::{self, Run, RunFilter, RunId, RunQuery},
};
use errand_store::Db;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::converse;
use crate::{Exit, terminal, workspace::Workspace};

const PAGE: usize = 500;

const LIST_EXAMPLES: &str = "Examples:
  errand runs list --agent triage --state failed
  errand runs list --from 2027-01-31T09:00Z --json";

const RESPOND_EXAMPLES: &str = "Examples:
  errand runs respond 42 'Order A-17'
  errand runs respond 42 --approve
  errand runs respond 42 --reject 'It was refunded last week'";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the latest runs; with --json, every run, one on each line, oldest first
    #[command(after_help = LIST_EXAMPLES)]
    List {
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        #[arg(long, value_name = "N")]
        agent_version: Option<i64>,
        #[arg(long, value_name = "PROVIDER/MODEL")]
        model: Option<String>,
        /// queued, running, waiting, succeeded, failed or cancelled
        #[arg(long)]
        state: Option<State>,
        /// Such as timeout or invalid_output
        #[arg(long)]
        reason: Option<Reason>,
        /// Such as api, cli or catalog:NAME
        #[arg(long)]
        source: Option<String>,
        #[arg(long, value_name = "ID")]
        subject: Option<String>,
        /// Only runs that carry a warning
        #[arg(long)]
        warned: bool,
        /// Runs that started at this time or later, such as 2027-01-31T09:00Z
        #[arg(long, value_name = "TIME")]
        from: Option<Timestamp>,
        /// Runs that started before this time
        #[arg(long, value_name = "TIME")]
        to: Option<Timestamp>,
        /// Only the latest N, newest first [default: 20, or all with --json]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        #[arg(long)]
        json: bool,
    },
    /// Show one run, with exactly what was sent and what came back
    #[command(after_help = "Examples:\n  errand runs show 42\n  errand runs show 42 --plan")]
    Show {
        id: i64,
        /// Show its whole plan: the topmost run, and each that was handed work
        #[arg(long)]
        plan: bool,
        #[arg(long)]
        json: bool,
    },
    /// Answer a waiting run's question, or decide what it asks leave to do
    #[command(after_help = RESPOND_EXAMPLES)]
    Respond {
        id: i64,
        /// The answer, or the reason for the decision
        #[arg(required_unless_present_any = ["approve", "reject"])]
        text: Option<String>,
        /// Let it make the call
        #[arg(long, conflicts_with = "reject")]
        approve: bool,
        /// Refuse the call
        #[arg(long)]
        reject: bool,
        /// Print the whole run, not just its output
        #[arg(long)]
        json: bool,
    },
    /// Cancel the whole plan that a run is part of
    #[command(after_help = "Examples:\n  errand runs cancel 42")]
    Cancel { id: i64 },
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<Exit> {
    let engine = workspace.engine().await?;
    let db = &engine.db;
    match command {
        Command::List {
            agent,
            agent_version,
            model,
            state,
            reason,
            source,
            subject,
            warned,
            from,
            to,
            limit,
            json,
        } => {
            let limit = limit.or((!json).then_some(20));
            let filter = RunFilter {
                agent,
                version: agent_version,
                model,
                state,
                reason,
                source,
                subject,
                warned,
                from,
                to,
            };
            let query = RunQuery { filter, newest_first: limit.is_some(), ..RunQuery::default() };
            list(db, query, limit.unwrap_or(usize::MAX), json).await?
        }
        Command::Show { id, plan: false, json } => show(db, RunId(id), json).await?,
        Command::Show { id, plan: true, json } => show_plan(db, RunId(id), json).await?,
        Command::Respond { id, text, approve, reject, json } => {
            let response = Response { text, approve: (approve || reject).then_some(approve), question: None };
            return converse::respond(RunId(id), response, json, workspace).await;
        }
        Command::Cancel { id } => {
            engine.conversations.cancel(workspace.worker().await?, RunId(id)).await?;
            terminal::print(format_args!("run {id}: cancelled"))?
        }
    }
    Ok(Exit::Done)
}

async fn show(db: &Db, id: RunId, json: bool) -> Result<()> {
    let (run, events) = (log::get(db, id).await?, values(&log::events(db, id).await?)?);
    if !json {
        return terminal::print(terminal::harmless(&describe(&run, &events)));
    }
    let mut run = serde_json::to_value(run)?;
    run["events"] = events.into();
    terminal::print_json(&run)
}

async fn show_plan(db: &Db, id: RunId, json: bool) -> Result<()> {
    let plan = log::plan(db, id).await?;
    if json {
        return terminal::print_json(&plan);
    }
    let runs = plan.runs.iter().map(|it| Ok(describe(&it.run, &values(&it.events)?)));
    terminal::print(terminal::harmless(&runs.collect::<Result<Vec<_>>>()?.join("\n\n")))
}

fn values(events: &[impl Serialize]) -> Result<Vec<Value>> {
    Ok(events.iter().map(serde_json::to_value).collect::<Result<_, _>>()?)
}

async fn list(db: &Db, mut query: RunQuery, mut left: usize, json: bool) -> Result<()> {
    let mut rows = Vec::new();
    loop {
        query.limit = left.min(PAGE);
        let runs = log::list(db, &query).await?;
        let Some(last) = runs.last() else { break };
        (query.after, left) = (Some(last.place()), left - runs.len());
        if json {
            let lines = runs.iter().map(|run| Ok(serde_json::to_string(run)? + "\n"));
            terminal::print_exactly(&lines.collect::<Result<String>>()?)?;
        } else {
            rows.extend(runs.iter().map(row));
        }
    }
    match (json, rows.is_empty()) {
        (true, _) => {}
        (false, true) => terminal::say("No runs."),
        (false, false) => terminal::print_table(
            ["RUN", "STARTED (UTC)", "AGENT", "OUTCOME", "TOKENS", "MS", "OUTPUT"],
            rows,
        )?,
    }
    Ok(())
}

fn row(run: &Run) -> [String; 7] {
    let result = run.message.clone().unwrap_or_else(|| run.output.to_string());
    [
        run.id.to_string(),
        run.created_at.strftime("%F %T").to_string(),
        format!("{} v{}", run.agent, run.version),
        outcome(run),
        (run.usage.tokens.input_tokens + run.usage.tokens.output_tokens).to_string(),
        run.duration_ms.to_string(),
        terminal::excerpt(&result, 50),
    ]
}

fn outcome(run: &Run) -> String {
    match run.reason {
        Some(reason) => format!("{} ({reason})", run.state),
        None if run.reused => format!("{} (reused)", run.state),
        None => run.state.to_string(),
    }
}

fn describe(run: &Run, events: &[Value]) -> String {
    let Run { id, agent, version, model, source, created_at, duration_ms, usage, output, input, .. } = run;
    let (tokens, credits, cost) = (usage.tokens, usage.credits, usage.cost.dollars());
    let mut lines = vec![
        format!("Run {id}: {}", outcome(run)),
        format!("Agent     {agent}, version {version}, on {model}"),
        format!("Started   {created_at:.0}, by {source}; the model took {duration_ms} ms"),
        format!(
            "Usage     {} tokens in ({} cached), {} out; credits: {credits}; {cost}",
            tokens.input_tokens, tokens.cached_tokens, tokens.output_tokens
        ),
        format!("Input     {input}"),
        format!("Output    {output}{}", if run.used_fallback { " (the fallback)" } else { "" }),
    ];
    lines.extend(run.parent.map(|parent| format!("Parent    run {parent}")));
    lines.extend(run.question.iter().map(|question| match &question.about {
        About::Information { text } => format!("Asks      {text}"),
        About::Approval { tool, arguments, .. } => format!("Asks      to call {tool} with {arguments}"),
    }));
    lines.extend(run.check_payload("shown whole").err().map(|why| format!("Payload   {why}")));
    lines.extend(run.message.iter().map(|message| format!("Cause     {message}")));
    lines.extend(run.warnings.iter().map(|warning| format!("Warning   {warning}")));
    lines.extend(events.iter().flat_map(describe_event));
    lines.join("\n")
}

fn describe_event(event: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let block = |label: &str, value: &Value| {
        format!("  {label}:\n    {}", text(value).trim_end().replace('\n', "\n    "))
    };
    let call = |call: &Value| format!("  calls {} with {}", text(&call["name"]), call["arguments"]);
    let mut lines = vec![format!("\n{} {}", text(&event["at"]), text(&event["type"]))];
    for (name, value) in event.as_object().into_iter().flatten() {
        match (name.as_str(), value) {
            ("at" | "type" | "usage", _) | (_, Value::Null) => {}
            (_, Value::Array(items)) if items.is_empty() => {}
            ("text", Value::String(said)) if said.is_empty() => {}
            ("messages", Value::Array(messages)) => {
                for message in messages {
                    lines.push(block(&text(&message["role"]), &message["content"]));
                    lines.extend(message["tool_calls"].as_array().into_iter().flatten().map(call));
                }
            }
            ("tool_calls", Value::Array(calls)) => lines.extend(calls.iter().map(call)),
            ("tools", Value::Array(offers)) => {
                let names: Vec<_> = offers.iter().map(|offer| text(&offer["name"])).collect();
                lines.push(format!("  tools: {}", names.join(", ")));
            }
            ("uses", Value::Array(uses)) => lines.extend(uses.iter().map(|used| {
                format!("  uses {}/{}, version {}", text(&used[0]["kind"]), text(&used[0]["name"]), used[1])
            })),
            ("instructions" | "text", _) => lines.push(block(name, value)),
            _ => lines.push(format!("  {name}: {}", text(value))),
        }
    }
    lines
}

//! `errand run --objective` and `errand runs respond`: a conversation on the Background channel, at the terminal.

use std::io::{self, IsTerminal};

use anyhow::Result;
use errand_conversations::{
    ConversationFilter, ConversationId, ConversationState, Conversations, MessageKind, Origin, Request,
    Speaker, Subject,
};
use errand_runs::{
    About, Mode, Question, Response,
    log::{self, RunId},
};
use errand_store::{Once, jobs::Worker};
use serde_json::{Map, Value};

use crate::{
    Exit, terminal,
    workspace::{Chosen, Workspace, author},
};

/// That of a conversation which a command started.
const SOURCE: &str = "cli";

#[derive(clap::Args)]
#[command(next_help_heading = "In the background")]
#[group(id = "background")]
pub struct Args {
    /// What the agent is to do; --input is then its context
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["inputs", "fresh"])]
    pub objective: Option<String>,
    /// interactive or non_interactive [default: interactive at a terminal, or with --say]
    #[arg(long, value_parser = mode, requires = "objective")]
    mode: Option<Mode>,
    /// An answer or a follow-up, played in order; repeatable
    #[arg(long = "say", value_name = "TEXT", requires = "objective")]
    utterances: Vec<String>,
    /// The catalog that --subject is a record of
    #[arg(long, value_name = "NAME", requires_all = ["objective", "subject"])]
    catalog: Option<String>,
    /// The external id of the profile that it acts for
    #[arg(long, value_name = "ID", requires = "objective")]
    user: Option<String>,
    /// Such as de or pt-BR [default: the profile's, or else the objective's]
    #[arg(long, value_name = "CODE", requires = "objective")]
    language: Option<String>,
    /// That of a channel identity, whose url then gets the agent's messages
    #[arg(long, value_name = "ID", requires = "objective")]
    inbound_id: Option<String>,
}

fn mode(text: &str) -> Result<Mode, String> {
    serde_json::from_value(text.replace('-', "_").into())
        .map_err(|_| "expected interactive or non_interactive".into())
}

impl Args {
    pub fn request(self, agent: &Chosen, subject: Option<String>, context: Map<String, Value>) -> Request {
        let is_attended = io::stdin().is_terminal() || !self.utterances.is_empty();
        Request {
            agent: agent.assignment.agent.name.clone(),
            version: agent.draft,
            objective: self.objective.unwrap_or_default(),
            mode: self.mode.or((!is_attended).then_some(Mode::NonInteractive)),
            utterances: self.utterances,
            subject: subject.map(|id| match self.catalog {
                Some(catalog) => Subject::Record { catalog, id },
                None => Subject::Other(id),
            }),
            user: self.user,
            context,
            language: self.language,
            inbound_id: self.inbound_id,
            ..Request::default()
        }
    }
}

pub async fn run(request: Request, as_json: bool, workspace: &Workspace) -> Result<Exit> {
    let (engine, worker) = (workspace.engine().await?, workspace.worker().await?);
    let origin = Origin { source: SOURCE.into(), speaker: speaker(), starter: Some(SOURCE.into()) };
    let id = engine.conversations.start(worker, request, origin, Once::default()).await?.conversation_id;
    attend(id, 0, as_json, workspace).await
}

/// Goes on with a conversation that a command left waiting. Any other is left to the servers, whose allowed hosts
/// and MCP servers its tools may need.
pub async fn respond(id: RunId, response: Response, as_json: bool, workspace: &Workspace) -> Result<Exit> {
    let (engine, worker) = (workspace.engine().await?, workspace.worker().await?);
    let (all, batch) = (&engine.conversations, log::get(&engine.db, id).await?.batch);
    let filter = ConversationFilter { run: Some(id), source: Some(SOURCE.into()), ..Default::default() };
    let own = match all.list(filter, None, 1).await?.pop() {
        Some(conversation) if worker.adopt(batch).await? => Some(conversation),
        _ => None,
    };
    all.respond(worker, id, response, &speaker()).await?;
    if let Some(conversation) = own {
        return attend(conversation.id, conversation.last_message.id, as_json, workspace).await;
    }
    terminal::say(format_args!(
        "run {id} has its response, and is left to a server or the command that has it"
    ));
    if as_json {
        terminal::print_json(&log::get(&engine.db, id).await?)?;
    }
    Ok(Exit::Done)
}

fn speaker() -> Speaker {
    Speaker { name: author(), scopes: None }
}

/// Shows the messages after the one numbered `seen`, and then how it stands.
async fn attend(id: ConversationId, seen: i64, as_json: bool, workspace: &Workspace) -> Result<Exit> {
    let (engine, worker) = (workspace.engine().await?, workspace.worker().await?);
    let all = &*engine.conversations;
    tokio::select! {
        followed = follow(all, worker, id, seen, as_json) => followed?,
        _ = tokio::signal::ctrl_c() => {
            worker.halt().await;
            // It may have ended in the same moment.
            drop(all.cancel(worker, all.view(id).await?.run_id).await);
            return Ok(Exit::Interrupted);
        }
    }
    let conversation = all.view(id).await?;
    let run = log::get(&engine.db, conversation.run_id).await?;
    if as_json {
        terminal::print_json(&run)?;
    } else {
        run.warnings.iter().for_each(terminal::warn);
    }
    Ok(if conversation.state == ConversationState::Succeeded { Exit::Done } else { Exit::Incomplete })
}

/// Until it ends, or waits for an answer that standard input does not have.
async fn follow(
    all: &Conversations,
    worker: &Worker,
    id: ConversationId,
    mut seen: i64,
    as_json: bool,
) -> Result<()> {
    loop {
        let messages = all.news(worker, id, seen).await?;
        let Some(last) = messages.last() else { return Ok(()) };
        seen = last.id;
        for message in &messages {
            match (message.kind, &message.output) {
                (MessageKind::Utterance | MessageKind::Answer | MessageKind::Decision, _) => continue,
                (MessageKind::Output, _) => {}
                _ => terminal::say(&message.text),
            }
            match (message.reason, &message.detail) {
                (Some(reason), Some(detail)) => {
                    terminal::say(format_args!("run {} failed ({reason}): {detail}", message.run_id))
                }
                (_, detail) => detail.iter().for_each(terminal::warn),
            }
            match message.output.as_ref().filter(|_| !as_json) {
                Some(Value::String(text)) => terminal::print(terminal::harmless(text))?,
                Some(output) => terminal::print(format_args!("{output:#}"))?,
                None => {}
            }
        }
        if let Some(question) = &last.question {
            let Some(response) = ask(question).await else {
                terminal::say(format_args!(
                    "run {0} is waiting; answer it with `errand runs respond {0}`, or in the console",
                    last.run_id
                ));
                return Ok(());
            };
            all.respond(worker, last.run_id, response, &speaker()).await?;
        }
    }
}

/// `None` at the end of standard input.
async fn ask(question: &Question) -> Option<Response> {
    let is_approval = matches!(question.about, About::Approval { .. });
    if is_approval {
        terminal::say(
            "Type yes to approve. Anything else rejects it, and is given to the agent as your reason.",
        );
    }
    let text = terminal::read_line().await?;
    let approve = is_approval.then(|| ["y", "yes"].contains(&&*text.to_lowercase()));
    Some(Response {
        text: (approve != Some(true)).then_some(text),
        approve,
        question: Some(question.id.clone()),
    })
}

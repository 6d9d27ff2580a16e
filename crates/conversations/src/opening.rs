//! From a request to a conversation whose first plan is queued.

use std::sync::Arc;

use errand_people::{People, Profile, ProfileId, Who};
use errand_runs::{
    Assignment, Mode,
    agent::{Agent, AgentSpec, Brief},
    log::RunId,
};
use errand_store::{
    Clerk, Db, Error, Once, Result, Spec, definitions,
    jobs::{Owner, Worker},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{
    BACKGROUND, ConversationId, Conversations, Origin, Request, Subject,
    conversation::{Terms, Utterance},
    language,
    setup::{Setup, Setups},
    sitting::Sitting,
};

const LONGEST_TITLE: usize = 120;

#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Started {
    pub conversation_id: ConversationId,
    pub run_id: RunId,
}

/// A request that has been found good.
pub(crate) struct Opening {
    pub terms: Terms,
    pub profile: Option<ProfileId>,
    /// The objective, then the script.
    pub utterances: Vec<Utterance>,
    pub assignment: Arc<Assignment>,
    pub thread: Option<String>,
    pub once: Once,
    pub owner: Owner,
}

/// What a request names, looked up.
pub(crate) struct Found<'a> {
    pub assignment: Arc<Assignment>,
    pub profile: Option<&'a Profile>,
    pub record: Map<String, Value>,
}

impl Opening {
    pub fn new(request: Request, origin: Origin, found: Found<'_>, setup: &Setup) -> Result<Self> {
        request.check()?;
        let Found { assignment, profile, record } = found;
        let inbound_id = request.inbound_id.unwrap_or_else(|| BACKGROUND.into());
        let identity = setup.identity_at(&inbound_id).map(|(name, _)| name.clone());
        if identity.is_none() && inbound_id != BACKGROUND {
            let known: String =
                setup.identities.iter().flat_map(|(name, it)| [", ", it.inbound_id(name)]).collect();
            return Err(Error::Invalid(format!(
                "inbound_id: no channel identity has {inbound_id:?}; there are: {BACKGROUND}{known}"
            )));
        }
        let asked = request.language.as_deref().map(language::code).transpose();
        let asked = asked.map_err(|fault| Error::Invalid(format!("language: {fault}")))?;

        // As in a catalog, an agent that names no inputs is given the whole record.
        let own: Vec<_> = match &assignment.agent.spec.inputs {
            Some(inputs) => inputs.keys().collect(),
            None => record.keys().collect(),
        };
        let given = own.into_iter().chain(request.context.keys()).map(String::as_str);
        let inputs = ["objective", "subject", "user"].into_iter().chain(given).map(str::to_owned).collect();
        let mut terms = Terms {
            title: title(&request.objective),
            agent: request.agent,
            draft: request.version,
            mode: request.mode.unwrap_or(Mode::Interactive),
            source: origin.source,
            started_by: origin.speaker.name.clone(),
            starter: origin.starter,
            addressee: request
                .user
                .as_ref()
                .filter(|user| profile.is_none() && user.contains('@'))
                .map(|it| it.to_lowercase()),
            identity,
            inbound_id,
            user: request.user,
            subject: request.subject,
            record,
            context: request.context,
            inputs,
            output_schema: request.output_schema,
            callback_url: request.callback_url,
            language: asked.or_else(|| language::code(profile?.text("language")?).ok()),
            scopes: origin.speaker.scopes,
            causes: Vec::new(),
        };
        // An input that is blank is left out, and so is not required: the agent can ask, or look it up.
        let (present, declared) = (
            assignment.agent.select(&terms.values(&request.objective)).0.values,
            &assignment.agent.spec.inputs,
        );
        terms.inputs.retain(|name| {
            present.contains_key(name) || declared.as_ref().is_none_or(|it| !it.contains_key(name))
        });
        terms.check_schema(&assignment.agent)?;
        let script = request.utterances.into_iter().map(|text| (text, "script".to_owned()));
        let utterances = [(request.objective, origin.speaker.name)].into_iter().chain(script);
        Ok(Self {
            terms,
            profile: profile.map(|profile| profile.id),
            utterances: utterances.map(|(text, by)| Utterance { text, by, scopes: None }).collect(),
            assignment,
            thread: None,
            once: Once::default(),
            owner: Owner::SHARED,
        })
    }
}

impl Terms {
    pub fn brief(&self) -> Brief {
        let output = self.output_schema.as_ref().map(Value::to_string);
        Brief { inputs: self.inputs.clone(), waives_required: true, output, ..Brief::default() }
    }

    /// The values that a plan is given, each under its own name.
    pub fn values(&self, objective: &str) -> Map<String, Value> {
        let own =
            [("objective", json!(objective)), ("subject", json!(self.subject)), ("user", json!(self.user))];
        let mut values: Map<_, _> = own
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name.into(), value))
            .collect();
        for (name, value) in self.context.iter().chain(&self.record) {
            values.entry(name).or_insert_with(|| value.clone());
        }
        values
    }

    fn check_schema(&self, agent: &Agent) -> Result<()> {
        if self.output_schema.is_none() {
            return Ok(());
        }
        let problems =
            Agent::compile(&agent.name, self.brief().apply(agent.spec.clone())).err().unwrap_or_default();
        let Some(mut problem) = problems.into_iter().next() else { return Ok(()) };
        problem.path.iter_mut().take(1).for_each(|field| *field = "output_schema".into());
        Err(Error::Invalid(problem.to_string()))
    }
}

fn title(objective: &str) -> String {
    let line = objective.split_whitespace().collect::<Vec<_>>().join(" ");
    line.char_indices()
        .nth(LONGEST_TITLE)
        .map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

impl Conversations {
    /// The conversation is durable once this returns.
    pub async fn start(
        &self,
        worker: &Worker,
        request: Request,
        origin: Origin,
        once: Once,
    ) -> Result<Started> {
        let opening = Opening { once, owner: worker.owner(), ..self.prepare(request, origin).await? };
        let started = self.desk.ask(opening).await?;
        worker.wake();
        Ok(started)
    }

    pub(crate) async fn prepare(&self, request: Request, origin: Origin) -> Result<Opening> {
        let mut conn = self.db.reader().acquire().await?;
        let (setup, mut profile) = (self.setups.current(&mut conn).await?, None);
        if let Some(id) = request.user.clone().filter(|id| !id.contains('\0'))
            && let Some(id) = People::find(&mut conn, &Who::External { id, create: false }).await?
        {
            profile = Some(Profile::load(&mut conn, id).await?);
        }
        drop(conn);
        let record = match &request.subject {
            Some(Subject::Record { catalog, id }) => self.catalogs.item(catalog, id).await?.values,
            _ => Map::new(),
        };
        self.runner.notice(setup.pulse).await;
        let assignment = self.assignment(&request.agent, request.version).await?;
        Opening::new(request, origin, Found { assignment, profile: profile.as_ref(), record }, &setup)
    }

    /// What a new plan starts with. It writes, so no transaction may be open.
    pub(crate) async fn assignment(&self, agent: &str, draft: Option<i64>) -> Result<Arc<Assignment>> {
        match draft {
            Some(version) => self.runner.trial(agent, version, self.draft(agent, version).await?).await,
            None => self.runner.briefed(agent, None, None).await,
        }
    }

    pub(crate) async fn draft(&self, agent: &str, version: i64) -> Result<AgentSpec> {
        definitions::version(&mut *self.db.reader().acquire().await?, &AgentSpec::key(agent), version)
            .await?
            .parse()
    }
}

/// Requests that come together share a transaction.
pub(crate) struct Opener {
    pub db: Db,
    pub setups: Arc<Setups>,
}

impl Clerk for Opener {
    type Ask = Opening;
    type Answer = Started;

    const MOST: usize = 512;

    async fn serve(&self, openings: &[Opening]) -> Result<Vec<Started>> {
        let mut tx = self.db.begin().await?;
        let mut sitting = Sitting::new(&mut tx, &self.setups, self.db.clock.millis()).await?;
        let started = sitting.open(openings).await?;
        sitting.write().await?;
        tx.commit().await?;
        Ok(started)
    }
}

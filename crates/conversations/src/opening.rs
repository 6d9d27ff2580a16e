//! From a request to a conversation whose first plan is queued.

use std::{collections::HashSet, sync::Arc};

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
            inputs: Vec::new(),
            output_schema: request.output_schema,
            callback_url: request.callback_url,
            language: asked.or_else(|| language::code(profile?.text("language")?).ok()),
            scopes: origin.speaker.scopes,
            causes: Vec::new(),
        };
        terms.inputs = terms.shown(&assignment.agent, &request.objective);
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

impl Request {
    /// What is added to its agent and what that is given, for playing it out with no conversation.
    pub fn briefing(
        self,
        agent: &Agent,
        profile: Option<&Profile>,
        scopes: Option<&[String]>,
    ) -> (Brief, Map<String, Value>) {
        let mut terms = Terms { user: self.user, context: self.context, ..Terms::default() };
        terms.inputs = terms.shown(agent, &self.objective);
        (terms.brief(), terms.readable(&self.objective, profile, scopes))
    }
}

impl Terms {
    pub fn brief(&self) -> Brief {
        let output = self.output_schema.as_ref().map(Value::to_string);
        Brief { inputs: self.inputs.clone(), waives_required: true, output, ..Brief::default() }
    }

    /// The values that a plan is given, by name.
    pub fn values(&self, objective: &str) -> Map<String, Value> {
        self.named(objective).into_iter().map(|(name, value, _)| (name, value)).collect()
    }

    /// Besides what the model is shown, the instructions may read these.
    pub fn readable(
        &self,
        objective: &str,
        profile: Option<&Profile>,
        scopes: Option<&[String]>,
    ) -> Map<String, Value> {
        let mut values = self.values(objective);
        values.entry("context").or_insert_with(|| self.context.clone().into());
        values.entry("record").or_insert_with(|| self.record.clone().into());
        let reads_people = scopes.is_none_or(|scopes| scopes.iter().any(|scope| scope == "people:read"));
        for (name, value) in profile.into_iter().filter(|_| reads_people).flat_map(Profile::variables) {
            values.entry(name).or_insert(value);
        }
        values
    }

    /// Each with where it comes from. That goes before its name if an earlier value has the same.
    fn named(&self, objective: &str) -> Vec<(String, Value, &'static str)> {
        let (mut all, mut taken) = (Vec::new(), HashSet::new());
        let mut add = |origin, name: &str, value: Value| {
            let mut name = name.to_owned();
            while !taken.insert(name.to_lowercase()) {
                name = format!("{origin}_{name}");
            }
            all.push((name, value, origin));
        };
        add("request", "objective", objective.into());
        self.context.iter().for_each(|(name, value)| add("context", name, value.clone()));
        self.record.iter().for_each(|(name, value)| add("record", name, value.clone()));
        self.subject.iter().for_each(|subject| add("request", "subject", json!(subject)));
        self.user.iter().for_each(|user| add("request", "user", json!(user)));
        all
    }

    /// As in a catalog, an agent that names no inputs is shown the whole record. An input that is blank is left
    /// out, and so is not required: the agent can ask, or look it up.
    fn shown(&self, agent: &Agent, objective: &str) -> Vec<String> {
        let all = self.named(objective).into_iter();
        let Some(declared) = &agent.spec.inputs else { return all.map(|(name, ..)| name).collect() };
        let present = agent.select(&self.values(objective)).0.values;
        let others = all.filter(|(name, _, origin)| *origin != "record" && !declared.contains_key(name));
        let own = declared.keys().filter(|name| present.contains_key(*name)).cloned();
        own.chain(others.map(|(name, ..)| name)).collect()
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
        let (setup, mut profile) = (self.setup().await?, None);
        if let Some(id) = request.user.clone().filter(|id| !id.contains('\0')) {
            let mut conn = self.db.reader().acquire().await?;
            if let Some(id) = People::find(&mut conn, &Who::External { id, create: false }).await? {
                profile = Some(Profile::load(&mut conn, id).await?);
            }
        }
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

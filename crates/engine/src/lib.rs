//! Wires the features together: which kinds of definition there are, and who handles which job.

use std::sync::Arc;

use errand_access::sso::{SignOn, SignOnSpec};
use errand_alerts::{AlertRulesSpec, NOTICE_JOB, Notices, WATCH_JOB, Watch};
use errand_catalogs::{
    CatalogSpec, Catalogs, Lookup,
    fields::{KEEPER_JOB, Keepers},
    fill::{CELL_JOB, CURSOR_JOB, Cells, Cursors},
    import::{UPLOAD_JOB, Uploads},
};
use errand_conversations::{
    CALLBACK_JOB, CHANGES_JOB, Callbacks, Conversations, IdentitySpec, PLAN_JOB, Plans, SCHEDULE_JOB,
    TriggerSpec, Triggers,
    chat::{ALERT_JOB, Alerts, CHAT_JOB, ChatSettingsSpec, Chats, WorkflowSpec},
};
use errand_definitions::{Definitions, Kind};
use errand_deliveries::{ChannelSpec, DeliveryRulesSpec, Post, RETRY_JOB, Retries};
use errand_journeys::{JourneySpec, Journeys, STEP_JOB, Steps};
use errand_knowledge::{Knowledge, KnowledgeSpec, Syncs};
use errand_model::ModelLoader;
use errand_people::{
    GroupSpec, People, SegmentSpec,
    import::{IMPORT_JOB, Imports},
};
use errand_runs::{
    Runner, WorkspaceSpec,
    agent::AgentSpec,
    context::{BrandSpec, ConnectedContent, ContentBlockSpec, CredentialSpec, Lookups},
    direct::{self, DirectRuns},
    models::{Models, ProviderSpec},
};
use errand_standards::{StandardSpec, Standards};
use errand_store::{
    Clock, Db, Environment, Once, Result, Role, Secrets,
    jobs::{CHORES_JOB, Capacity, Chore, Chores, Divisible, Handler, Queues, Worker},
};
use errand_streams::{STREAM_JOB, Senders, StreamSpec, Streams};
use errand_tools::{McpServers, ToolSpec, Tools};
use errand_trials::{ATTEMPT_JOB, Attempts, RequiredTests, TestSetSpec, Trials};
use errand_visitors::Visitors;

/// What a process brings to a workspace.
pub struct Options {
    /// A SQLite file or a `postgres://` URL.
    pub database: String,
    pub secret_key: Option<String>,
    pub environment: Environment,
    /// Private hosts that tools, webhooks and Connected Content may reach.
    pub allow_hosts: Vec<String>,
    pub mcp_servers: McpServers,
    pub loader: Arc<dyn ModelLoader>,
    pub clock: Clock,
}

pub struct Engine {
    pub db: Db,
    pub definitions: Definitions,
    pub runner: Arc<Runner>,
    pub catalogs: Arc<Catalogs>,
    pub knowledge: Arc<Knowledge>,
    pub people: Arc<People>,
    pub post: Arc<Post>,
    pub journeys: Arc<Journeys>,
    pub conversations: Arc<Conversations>,
    pub standards: Arc<Standards>,
    pub tools: Arc<Tools>,
    pub visitors: Visitors,
    pub sign_on: SignOn,
    pub trials: Arc<Trials>,
    pub alerts: Arc<errand_alerts::Alerts>,
    pub streams: Arc<Streams>,
}

/// What is used comes before what uses it.
pub fn kinds() -> Vec<Kind> {
    vec![
        Kind::of::<ProviderSpec>(),
        Kind::of::<WorkspaceSpec>(),
        Kind::of::<SignOnSpec>(),
        Kind::of::<CredentialSpec>(),
        Kind::of::<BrandSpec>(),
        Kind::of::<ContentBlockSpec>(),
        Kind::of::<ToolSpec>(),
        Kind::of::<AgentSpec>(),
        Kind::of::<CatalogSpec>(),
        Kind::of::<KnowledgeSpec>(),
        Kind::of::<GroupSpec>(),
        Kind::of::<SegmentSpec>(),
        Kind::of::<ChannelSpec>(),
        Kind::of::<DeliveryRulesSpec>(),
        Kind::of::<StandardSpec>(),
        Kind::of::<JourneySpec>(),
        Kind::of::<IdentitySpec>(),
        Kind::of::<TriggerSpec>(),
        Kind::of::<WorkflowSpec>(),
        Kind::of::<ChatSettingsSpec>(),
        Kind::of::<TestSetSpec>(),
        Kind::of::<AlertRulesSpec>(),
        Kind::of::<StreamSpec>(),
    ]
}

fn chores() -> Vec<Chore> {
    vec![
        |db| Box::pin(Once::forget_expired(db)),
        |db| Box::pin(errand_runs::tidy(db)),
        |db| Box::pin(errand_access::tidy(db)),
        |db| Box::pin(errand_catalogs::tidy(db)),
        |db| Box::pin(errand_knowledge::tidy(db)),
        |db| Box::pin(errand_people::tidy(db)),
        |db| Box::pin(errand_deliveries::tidy(db)),
        |db| Box::pin(errand_visitors::tidy(db)),
        |db| Box::pin(errand_alerts::tidy(db)),
        |db| Box::pin(errand_streams::tidy(db)),
        |db| Box::pin(errand_conversations::chat::tidy(db)),
        |db| Box::pin(errand_privacy::retention::tidy(db)),
    ]
}

impl Engine {
    pub async fn open(options: Options) -> Result<Self> {
        let db = Db::open(&options.database, options.clock).await?;
        let secrets = Arc::new(Secrets::open(&db, options.secret_key.as_deref(), options.environment).await?);
        let models = Arc::new(Models::new(db.clone(), secrets.clone(), options.loader));
        let lookups = Lookups {
            db: db.clone(),
            catalogs: Arc::new(Lookup::new(db.clone())),
            connected: ConnectedContent::new(db.clone(), secrets.clone(), options.allow_hosts.clone()),
        };
        let runner = Arc::new(Runner::new(db.clone(), models, lookups));
        let (definitions, catalogs) =
            (Definitions::new(db.clone(), secrets.clone(), kinds()), Arc::new(Catalogs::new(runner.clone())));
        let knowledge = Arc::new(Knowledge::new(runner.clone()));
        let people = Arc::new(People::new(db.clone()));
        let tools =
            Tools::new(&runner, catalogs.clone(), people.clone(), knowledge.clone(), options.mcp_servers);
        let tools = Arc::new(tools);
        runner.equip(tools.clone());
        let post = Arc::new(Post::new(runner.clone(), people.clone(), secrets.clone(), &options.allow_hosts));
        people.listen(Arc::<Post>::downgrade(&post));
        let journeys = Arc::new(Journeys::new(runner.clone(), people.clone(), post.clone()));
        people.listen(Arc::<Journeys>::downgrade(&journeys));
        let conversations = Arc::new(Conversations::new(
            runner.clone(),
            catalogs.clone(),
            post.clone(),
            secrets.clone(),
            &options.allow_hosts,
        ));
        let trials = Arc::new(Trials::new(runner.clone(), conversations.clone()));
        // First, since it finds cases by the chats that an erasure is about to delete.
        people.listen(Arc::<Trials>::downgrade(&trials));
        people.listen(Arc::<Conversations>::downgrade(&conversations));
        let standards = Arc::new(Standards::new(runner.clone()));
        people.listen(Arc::<Standards>::downgrade(&standards));
        let definitions = definitions.with_gate(Arc::new(RequiredTests)).with_gate(standards.clone());
        let visitors = Visitors::new(db.clone(), post.clone());
        let alerts =
            errand_alerts::Alerts::new(db.clone(), post.clone(), secrets.clone(), &options.allow_hosts);
        let streams = Streams::new(db.clone(), post.clone(), secrets.clone(), &options.allow_hosts);
        Ok(Self {
            sign_on: SignOn::new(db.clone(), secrets.clone()),
            alerts: Arc::new(alerts),
            streams: Arc::new(streams),
            visitors,
            db,
            definitions,
            runner,
            catalogs,
            knowledge,
            people,
            post,
            standards,
            tools,
            trials,
            journeys,
            conversations,
        })
    }

    /// `name` is what operators know the process by.
    /// For exporting a person.
    pub fn sources(&self) -> errand_privacy::Sources<'_> {
        let Self { db, people, journeys, post, conversations, trials, .. } = self;
        errand_privacy::Sources { db, people, journeys, post, conversations, trials }
    }

    pub async fn start_worker(&self, role: Role, name: &str) -> Result<Worker> {
        let handlers: Vec<(_, Arc<dyn Handler>)> = vec![
            (direct::JOB, Arc::new(DirectRuns(self.runner.clone()))),
            (CURSOR_JOB, Arc::new(Cursors(self.runner.clone()))),
            (CELL_JOB, Arc::new(Cells::new(self.runner.clone()))),
            (KEEPER_JOB, Arc::new(Keepers(self.runner.clone()))),
            (UPLOAD_JOB, Arc::new(Uploads(self.runner.clone()))),
            (errand_runs::tools::KNOWLEDGE_SOURCE, Arc::new(Syncs(self.knowledge.clone()))),
            (RETRY_JOB, Arc::new(Retries(self.post.clone()))),
            (IMPORT_JOB, Arc::new(Imports(self.people.clone()))),
            (STEP_JOB, Arc::new(Steps(self.journeys.clone()))),
            (errand_journeys::KEEPER_JOB, Arc::new(errand_journeys::Keepers(self.journeys.clone()))),
            (PLAN_JOB, Arc::new(Plans(self.conversations.clone()))),
            (CHAT_JOB, Arc::new(Chats(self.conversations.clone()))),
            (ALERT_JOB, Arc::new(Alerts(self.conversations.clone()))),
            (CALLBACK_JOB, Arc::new(Callbacks(self.conversations.clone()))),
            (CHANGES_JOB, Arc::new(Triggers::new(self.conversations.clone(), CHANGES_JOB))),
            (SCHEDULE_JOB, Arc::new(Triggers::new(self.conversations.clone(), SCHEDULE_JOB))),
            (ATTEMPT_JOB, Arc::new(Attempts::new(self.trials.clone()))),
            (WATCH_JOB, Arc::new(Watch(self.db.clone()))),
            (NOTICE_JOB, Arc::new(Notices(self.alerts.clone()))),
            (STREAM_JOB, Arc::new(Senders(self.streams.clone()))),
            (CHORES_JOB, Arc::new(Chores { db: self.db.clone(), all: chores() })),
        ];
        if role != Role::Command {
            Chores::schedule(&self.db).await?;
            Watch::schedule(&self.db).await?;
        }
        let queues = AllQueues { models: self.runner.models.clone(), post: self.post.clone() };
        Worker::start(&self.db, (role, name), handlers, Arc::new(queues)).await
    }
}

struct AllQueues {
    models: Arc<Models>,
    post: Arc<Post>,
}

#[async_trait::async_trait]
impl Queues for AllQueues {
    fn capacity(&self, queue: &str) -> Capacity {
        self.post
            .capacity(queue)
            .or(Journeys::capacity(queue))
            .or(Conversations::capacity(queue))
            .unwrap_or_else(|| self.models.capacity(queue))
    }

    fn limits(&self) -> Vec<Arc<dyn Divisible>> {
        self.models.limits()
    }

    async fn share_wanted(&self) {
        self.models.share_wanted().await;
    }
}

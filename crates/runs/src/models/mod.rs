//! From a model's name to something that can be called.

mod choices;
mod diagnosis;
mod embedding;
mod name;
mod provider;
mod share;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::Ordering::Relaxed},
    time::Duration,
};

use errand_model::{LoadError, Model, ModelError, ModelLoader, Request};
use errand_store::{
    Conn, Db, Error, Result, Secrets, Spec,
    definitions::{self, Save},
    jobs::{Capacity, Divisible, Queues},
};
use tokio::sync::OnceCell;

use self::share::{Node, SharedGate};
pub use self::{
    choices::ModelChoices,
    diagnosis::diagnose,
    name::ModelName,
    provider::{Provider, ProviderSpec},
};
use crate::{ModelRate, WorkspaceSpec};

/// The provider, and the queue, of models that run in this process.
pub const BUILT_IN: &str = "built-in";
const DEFAULT_MODEL: &str = "Qwen/Qwen3-0.6B";
const SMALLER_MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
/// Enough waiting calls for a built-in model to fill its batches.
const BUILT_IN_CALLS: usize = 64;

type Loaded = Arc<OnceCell<Arc<dyn Model>>>;

pub struct Models {
    db: Db,
    secrets: Arc<Secrets>,
    loader: Arc<dyn ModelLoader>,
    providers: Mutex<HashMap<String, Arc<Provider>>>,
    node: Arc<Node>,
    built_in: Mutex<HashMap<String, Loaded>>,
    embedders: Mutex<HashMap<String, embedding::Loaded>>,
    /// Many runs may meet an unsettled `auto` at once, and only one should ask the hub.
    choosing: tokio::sync::Mutex<()>,
}

/// One model, with everything that a run needs to know about it.
pub struct Endpoint {
    /// `PROVIDER/MODEL`.
    pub name: String,
    pub rate: ModelRate,
    /// `None` for a built-in model.
    pub provider: Option<Arc<Provider>>,
    model: Loaded,
}

impl Endpoint {
    /// The provider's name, which is also its queue's.
    pub fn queue(&self) -> &str {
        self.parts().0
    }

    /// How long its provider has asked to be left alone.
    pub fn paused_for(&self) -> Option<Duration> {
        self.provider.as_ref()?.gate.paused_for()
    }

    /// The system prompt as this model would be sent it. Nothing is loaded.
    pub(crate) fn instructions(&self, request: &Request) -> String {
        match self.provider.as_ref().and_then(|provider| provider.hosted.as_ref().ok()) {
            Some(hosted) => hosted.model(self.parts().1).instructions(request).into_owned(),
            None => request.instructions_with_descriptions().into_owned(),
        }
    }

    fn parts(&self) -> (&str, &str) {
        self.name.split_once('/').unwrap_or_default()
    }
}

impl Models {
    pub fn new(db: Db, secrets: Arc<Secrets>, loader: Arc<dyn ModelLoader>) -> Self {
        Self {
            db,
            secrets,
            loader,
            providers: Mutex::default(),
            node: Arc::default(),
            built_in: Mutex::default(),
            embedders: Mutex::default(),
            choosing: tokio::sync::Mutex::default(),
        }
    }

    /// Caps this process's calls in flight to each provider. Set it before any call.
    pub fn cap_calls(&self, most: usize) {
        self.node.most_calls.store(most, Relaxed);
    }

    /// While the workspace has not chosen, `auto` stands for the model that it will try first.
    pub(crate) async fn endpoint(
        &self,
        conn: &mut Conn,
        name: &ModelName,
        workspace: &WorkspaceSpec,
    ) -> Result<Endpoint> {
        let name = match (name, &workspace.auto) {
            (ModelName::Auto, None) => format!("{BUILT_IN}/{DEFAULT_MODEL}"),
            (ModelName::Auto, Some(name)) | (name, _) => name.to_string(),
        };
        let (provider, model) = match name.split_once('/').unwrap_or_default() {
            (BUILT_IN, source) => (None, self.slot(source)),
            (provider, _) => (Some(self.provider(conn, provider).await?), Loaded::default()),
        };
        Ok(Endpoint { rate: workspace.models.get(&name).copied().unwrap_or_default(), name, provider, model })
    }

    /// The model itself. A built-in one is downloaded and loaded at first use.
    pub async fn open<'a>(&self, endpoint: &'a Endpoint) -> Result<&'a Arc<dyn Model>, ModelError> {
        let open = async || match &endpoint.provider {
            Some(provider) => Ok(provider.hosted.as_ref().map_err(Clone::clone)?.model(endpoint.parts().1)),
            None => self
                .loader
                .load(endpoint.parts().1)
                .await
                .map_err(|error| ModelError::Unavailable(error.to_string())),
        };
        endpoint.model.get_or_try_init(open).await
    }

    /// The provider as now published. It keeps what its gate has learnt until it is changed.
    pub async fn provider(&self, conn: &mut Conn, name: &str) -> Result<Arc<Provider>> {
        let spec = match (ProviderSpec::published(conn, name).await?, name::implied_type(name)) {
            (Some(spec), _) => spec,
            (None, Some(kind)) => {
                ProviderSpec::implied(kind, kind.base_url_variable().and_then(&*self.secrets.environment))
            }
            (None, None) => return Err(definitions::unknown(conn, &ProviderSpec::key(name)).await),
        };
        let key = match &spec.api_key {
            Some(secret) => match self.secrets.reveal(conn, (name, &spec), "api_key", secret).await {
                Err(Error::Secret(missing)) => Err(missing),
                revealed => Ok(Some(revealed?)),
            },
            // The usual variable is meant for the vendor's own address, and goes nowhere else.
            None => Ok(spec
                .provider_type
                .key_variable()
                .filter(|_| spec.base_url.is_none())
                .and_then(&*self.secrets.environment)),
        };
        let mut providers = lock(&self.providers);
        let current =
            providers.get(name).filter(|provider| provider.spec == spec && provider.key == key).cloned();
        let provider = current.unwrap_or_else(|| {
            let gate = providers.get(name).map(|before| before.gate.clone());
            let gate = gate.unwrap_or_else(|| Arc::new(SharedGate::new(name, self.node.clone())));
            Arc::new(Provider::new(spec, key, gate))
        });
        providers.insert(name.to_owned(), provider.clone());
        Ok(provider)
    }

    fn slot(&self, source: &str) -> Loaded {
        lock(&self.built_in).entry(source.to_owned()).or_default().clone()
    }

    /// Settles what `auto` means in this workspace, so that answers don't change with what the
    /// hub will serve on another day.
    pub(crate) async fn choose_auto(&self) -> Result<()> {
        let _turn = self.choosing.lock().await;
        if WorkspaceSpec::load(&mut *self.db.reader().acquire().await?).await?.auto.is_some() {
            return Ok(());
        }
        let load = async |source| {
            self.slot(source).get_or_try_init(|| self.loader.load(source)).await.map(|_| source)
        };
        let source = match load(DEFAULT_MODEL).await {
            Err(LoadError::Refused(_)) => {
                tracing::warn!(
                    "the model hub refused {DEFAULT_MODEL}, so `auto` is the smaller {SMALLER_MODEL} in this \
                     workspace; change it in the settings, or with `errand settings set auto MODEL`"
                );
                load(SMALLER_MODEL).await
            }
            loaded => loaded,
        };
        let source = source.map_err(|error| Error::Invalid(error.to_string()))?;

        let mut tx = definitions::begin(&self.db).await?;
        let mut workspace = WorkspaceSpec::load(&mut tx).await?;
        if workspace.auto.is_some() {
            return Ok(());
        }
        workspace.auto = Some(ModelName::Named { provider: BUILT_IN.into(), model: source.into() });
        let (key, body) = (&WorkspaceSpec::key(WorkspaceSpec::NAME), &serde_json::to_value(workspace)?);
        let save = Save { key, body, author: "errand", at: self.db.clock.now(), after: None };
        let version = definitions::save(&mut tx, save).await?;
        definitions::publish(&mut tx, key, version, &[]).await?;
        Ok(tx.commit().await?)
    }
}

#[async_trait::async_trait]
impl Queues for Models {
    fn capacity(&self, queue: &str) -> Capacity {
        match lock(&self.providers).get(queue) {
            Some(provider) => {
                Capacity { jobs: provider.gate.demand(), paused_for: provider.gate.paused_for() }
            }
            None if queue == crate::turn::TOOLS_QUEUE => Capacity { jobs: 1024, paused_for: None },
            None if queue == BUILT_IN => {
                Capacity { jobs: BUILT_IN_CALLS.min(self.node.most_calls.load(Relaxed)), paused_for: None }
            }
            None => Capacity::default(),
        }
    }

    fn limits(&self) -> Vec<Arc<dyn Divisible>> {
        lock(&self.providers).values().map(|provider| provider.gate.clone() as _).collect()
    }

    async fn share_wanted(&self) {
        self.node.share_wanted.notified().await;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

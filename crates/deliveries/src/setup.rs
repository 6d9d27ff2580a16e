//! The channels and the rules as they are published now.

use std::{
    collections::HashMap,
    sync::{Arc, PoisonError, RwLock},
    time::Instant,
};

use errand_channels::GuardedClient;
use errand_runs::WorkspaceSpec;
use errand_store::{Db, Result, Secrets, Spec, definitions};
use jiff::tz::TimeZone;
use tokio::sync::Mutex;

use crate::{ChannelSpec, DeliveryRulesSpec, channel::Channel, seal::Seal};

pub(crate) struct Setup {
    pub channels: HashMap<String, Channel>,
    pub rules: DeliveryRulesSpec,
    /// For people who have none of their own.
    pub time_zone: TimeZone,
    pub seal: Seal,
    pulse: i64,
}

pub(crate) struct Setups {
    db: Db,
    secrets: Arc<Secrets>,
    client: Result<GuardedClient, String>,
    latest: RwLock<Option<Arc<Setup>>>,
    /// When the last look at the definitions began.
    looked: Mutex<Option<Instant>>,
}

impl Setups {
    pub fn new(db: Db, secrets: Arc<Secrets>, allow_hosts: &[String]) -> Self {
        Self {
            db,
            secrets,
            client: GuardedClient::new(allow_hosts),
            latest: RwLock::default(),
            looked: Mutex::default(),
        }
    }

    pub fn latest(&self) -> Option<Arc<Setup>> {
        self.latest.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Never older than this call. Callers that come together share one small read.
    pub async fn current(&self) -> Result<Arc<Setup>> {
        let asked = Instant::now();
        let mut looked = self.looked.lock().await;
        let latest = self.latest();
        if let Some(setup) = latest.clone().filter(|_| looked.is_some_and(|looked| looked > asked)) {
            return Ok(setup);
        }
        let (began, pulse) = (Instant::now(), definitions::pulse(&self.db).await?);
        let setup = match latest.filter(|setup| setup.pulse == pulse) {
            Some(setup) => setup,
            None => Arc::new(self.load(pulse).await?),
        };
        *self.latest.write().unwrap_or_else(PoisonError::into_inner) = Some(setup.clone());
        *looked = Some(began);
        Ok(setup)
    }

    async fn load(&self, pulse: i64) -> Result<Setup> {
        let seal = Seal::load(&self.db).await?;
        let mut conn = self.db.reader().acquire().await?;
        let mut channels = HashMap::new();
        for named in ChannelSpec::all(&mut conn).await? {
            channels
                .insert(named.0.clone(), Channel::open(&mut conn, named, &self.secrets, &self.client).await?);
        }
        let rules =
            DeliveryRulesSpec::published(&mut conn, DeliveryRulesSpec::NAME).await?.unwrap_or_default();
        let time_zone = WorkspaceSpec::load(&mut conn).await?.time_zone();
        Ok(Setup { channels, rules, time_zone, seal, pulse })
    }
}

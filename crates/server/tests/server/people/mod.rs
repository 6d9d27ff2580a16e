//! Profiles, consent, audiences and imports of people.

mod audiences;
mod consent;
mod gaps;
mod imports;
mod profiles;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use errand_people::{Happening, Listener, Profile, ProfileId, What};
use errand_store::{Conn, Result};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Api, send};

pub const GROUPS: &str = "
{kind: subscription_group, name: news, medium: email, api_id: 7f3c-news}
---
{kind: subscription_group, name: alerts, medium: sms}
";

impl Api {
    /// Every object must be taken whole.
    pub async fn record(&self, body: Value) {
        let answer = self.braze(Method::POST, "/users/track", body).await.ok();
        assert_eq!(answer["errors"], Value::Null);
    }

    /// Leaves the gap among profiles' ids that restoring a backup from a year ago does.
    pub async fn skip_profile_ids(&self) {
        let mut tx = self.app.db().begin().await.unwrap();
        for sequence in ["profiles", "profiles gone"] {
            errand_store::take_ids(&mut tx, sequence, 3_000_000_000_000).await.unwrap();
        }
        tx.commit().await.unwrap();
    }

    /// Adds many people at once, of whom no journey hears.
    pub async fn crowd(&self, count: usize, attributes: Value) {
        let mut tx = self.app.db().begin().await.unwrap();
        let first = errand_store::take_ids(&mut tx, "profiles", count).await.unwrap();
        let query = sqlx::query(
            "WITH RECURSIVE n (i) AS (SELECT $1 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < $2)
             INSERT INTO profiles (id, created_at, updated_at, attributes, reach) SELECT i, 0, 0, $3, '{}' FROM n",
        );
        let query = query.bind(first).bind(first + count as i64).bind(attributes.to_string());
        query.execute(&mut *tx).await.unwrap();
        tx.commit().await.unwrap();
    }

    /// Everyone who passes a filter, oldest first, by external id or else by label.
    pub async fn members(&self, filter: &str) -> Vec<String> {
        let filter: String = url::form_urlencoded::byte_serialize(filter.as_bytes()).collect();
        let query = if filter.is_empty() { filter } else { format!("&where={filter}") };
        let page = send(self.request(Method::GET, &format!("/profiles?limit=1000{query}"))).await.ok();
        let name = |one: &Value| one["external_id"].as_str().or(one["label"].as_str()).unwrap().to_owned();
        page["items"].as_array().unwrap().iter().rev().map(name).collect()
    }

    /// The path of the one person who has this external id or address.
    pub async fn person_path(&self, search: &str) -> String {
        let found = self.get(&format!("/profiles?search={}", search.replace('+', "%2B"))).await.ok();
        let [one] = &found["items"].as_array().unwrap()[..] else { panic!("{search}: {found}") };
        format!("/profiles/{}", one["id"].as_str().unwrap())
    }

    pub async fn person(&self, search: &str) -> Value {
        self.get(&self.person_path(search).await).await.ok()
    }

    async fn size(&self, route: &str, filter: &str) -> Value {
        self.post(&format!("/audiences/{route}"), json!({"where": filter})).await.ok()
    }
}

/// What a journey would be told: each event's name, or `changed`, and whether it may start anything.
#[derive(Default)]
struct Ear(Mutex<Vec<(String, bool)>>);

impl Ear {
    fn on(api: &Api) -> Arc<Self> {
        let ear = Arc::new(Self::default());
        api.app.engine.people.listen(Arc::<Self>::downgrade(&ear));
        ear
    }

    fn take(&self) -> Vec<(String, bool)> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

#[async_trait::async_trait]
impl Listener for Ear {
    async fn heard(
        &self,
        _: &mut Conn,
        _: &HashMap<ProfileId, Profile>,
        happenings: &[Happening],
        may_enter: bool,
    ) -> Result<()> {
        let told = happenings.iter().map(|happening| match &happening.what {
            What::Event { name, .. } => (name.clone(), may_enter),
            What::Changed => ("changed".into(), may_enter),
        });
        self.0.lock().unwrap().extend(told);
        Ok(())
    }

    async fn erased(&self, _: &mut Conn, _: &[ProfileId]) -> Result<()> {
        Ok(())
    }

    async fn merged(&self, _: &mut Conn, _: ProfileId, _: ProfileId) -> Result<()> {
        Ok(())
    }
}

//! Versions: comparing, restoring, publishing, copying and exporting them. Whatever publishes goes
//! through [`Definitions::apply`], and so through its checks.

use std::ops::RangeInclusive;

use errand_store::{
    Error, Fault, Result,
    definitions::{self, Head, Key, State, Version},
};
use serde_json::{Value, json};
use similar::TextDiff;

use crate::{Change, Definitions, Document, Stage, document};

/// A unified diff between two labelled bodies; empty if they are the same.
pub(crate) fn diff(
    key: &Key,
    old: Option<(String, &Value)>,
    (new_label, new): (String, &Value),
) -> Result<String> {
    let (old_label, old) = match old {
        Some((label, body)) => (format!("{key} ({label})"), document::text(key, body)?),
        None => ("/dev/null".into(), String::new()),
    };
    let new = document::text(key, new)?;
    Ok(TextDiff::from_lines(&old, &new)
        .unified_diff()
        .header(&old_label, &format!("{key} ({new_label})"))
        .to_string())
}

impl Definitions {
    /// Reads `KIND/NAME`, or a bare name that only one definition has, or that an agent has.
    pub async fn find(&self, name: &str) -> Result<Head> {
        let mut conn = self.db.reader().acquire().await?;
        let key = match name.split_once('/') {
            Some((kind, name)) => Key::new(self.kind(kind).map_err(Error::Invalid)?.name, name),
            None => {
                let mut named =
                    definitions::list(&mut conn).await?.into_iter().filter(|head| head.key.name == name);
                named
                    .next()
                    .filter(|_| named.next().is_none())
                    .map_or_else(|| Key::new("agent", name), |head| head.key)
            }
        };
        definitions::head(&mut conn, &key).await
    }

    pub async fn list(&self) -> Result<Vec<Head>> {
        definitions::list(&mut *self.db.reader().acquire().await?).await
    }

    pub async fn head(&self, key: &Key) -> Result<Head> {
        definitions::head(&mut *self.db.reader().acquire().await?, key).await
    }

    pub async fn versions(&self, key: &Key, numbers: RangeInclusive<i64>) -> Result<Vec<Version>> {
        definitions::versions(&mut *self.db.reader().acquire().await?, key, *numbers.start(), *numbers.end())
            .await
    }

    pub async fn used_by(&self, key: &Key) -> Result<Vec<Key>> {
        definitions::used_by(&mut *self.db.reader().acquire().await?, key).await
    }

    pub async fn yaml(&self, key: &Key, version: i64) -> Result<String> {
        document::text(key, &self.body(key, version).await?)
    }

    /// From version 0, everything is new.
    pub async fn diff(&self, key: &Key, from: i64, to: i64) -> Result<String> {
        let old = if from == 0 { None } else { Some(self.body(key, from).await?) };
        let label = |version| format!("version {version}");
        diff(key, old.as_ref().map(|old| (label(from), old)), (label(to), &self.body(key, to).await?))
    }

    /// Saves an old version as a new one, and publishes that.
    pub async fn restore(&self, head: &Head, version: i64, author: &str) -> Result<Change> {
        let mut document =
            Document::new(head.key.clone(), self.body(&head.key, version).await?, Some(head.latest));
        document.is_stored = true;
        self.apply_one(document, author).await
    }

    pub async fn publish(&self, key: &Key, version: i64, author: &str) -> Result<Change> {
        let mut document = Document::new(key.clone(), self.body(key, version).await?, None);
        (document.version, document.is_stored) = (Some(version), true);
        self.apply_one(document, author).await
    }

    /// Copies what is published; or else the draft, as a draft.
    pub async fn duplicate(&self, head: &Head, name: &str, author: &str) -> Result<Change> {
        let mut body = self.body(&head.key, head.published.unwrap_or(head.latest)).await?;
        if let Ok(mut spec) = self.parse(&head.key, &body) {
            spec.become_copy();
            body = spec.body()?;
        }
        let mut copy = Document::new(Key::new(&head.key.kind, name), body, Some(0));
        copy.is_stored = true;
        let stage = if head.published.is_some() { Stage::Published } else { Stage::Draft };
        Ok(self.apply(&[copy], stage, author).await?.commit().await?.swap_remove(0))
    }

    /// Publishes what is published with one part set, or removed if `value` is null.
    pub async fn set(&self, key: &Key, path: &[&str], value: Value, author: &str) -> Result<Change> {
        let mut conn = self.db.reader().acquire().await?;
        let latest = definitions::find(&mut conn, key).await?.map_or(0, |head| head.latest);
        let mut body =
            definitions::published(&mut conn, key).await?.map_or(json!({}), |version| version.body);
        drop(conn);
        set_path(&mut body, path, value);
        self.apply_one(Document::new(key.clone(), body, Some(latest)), author).await
    }

    pub async fn set_state(&self, key: &Key, state: State) -> Result<()> {
        let unpausable = self.against_pausing(key);
        let heeds_state = unpausable.is_none();
        if let Some(fault) = unpausable.filter(|_| state == State::Paused) {
            return Err(Error::Invalid(fault));
        }
        let mut tx = definitions::begin(&self.db).await?;
        let published = definitions::published(&mut tx, key).await?.filter(|_| heeds_state);
        let was = definitions::head(&mut tx, key).await?.state;
        definitions::set_state(&mut tx, key, state).await?;
        for gate in self.gates.iter().filter(|_| (was, state) == (State::Paused, State::Active)) {
            let problems = gate.against_resuming(&mut tx, key).await?.into_iter();
            let faults: Vec<_> = problems.map(|problem| Fault { place: key.to_string(), problem }).collect();
            if !faults.is_empty() {
                return Err(Error::Faults(faults));
            }
        }
        if let Some(spec) = published.and_then(|version| self.parse(key, &version.body).ok()) {
            spec.take_effect(&mut tx, &key.name, self.db.clock.millis()).await?;
        }
        for user in self.users_of(&mut tx, &[key]).await? {
            user.spec.take_effect(&mut tx, &user.key.name, self.db.clock.millis()).await?;
        }
        Ok(tx.commit().await?)
    }

    pub(crate) fn against_pausing(&self, key: &Key) -> Option<String> {
        self.kind(&key.kind)
            .is_ok_and(|kind| !kind.can_pause)
            .then(|| format!("a {} cannot be paused", key.kind))
    }

    /// Every published definition as YAML that `apply` reads back unchanged. Bodies hold no secrets.
    pub async fn export(&self) -> Result<String> {
        let mut heads = self.list().await?;
        heads.sort_by_key(|head| self.kinds.iter().position(|kind| kind.name == head.key.kind));
        let mut documents = Vec::new();
        for head in heads.iter().filter(|head| head.state != State::Archived) {
            if let Some(version) = head.published {
                let mut body = self.body(&head.key, version).await?;
                if head.state == State::Paused && self.against_pausing(&head.key).is_none() {
                    body[document::PAUSED] = true.into();
                }
                documents.push(document::text(&head.key, &body)?);
            }
        }
        Ok(documents.join("---\n"))
    }

    async fn body(&self, key: &Key, version: i64) -> Result<Value> {
        Ok(definitions::version(&mut *self.db.reader().acquire().await?, key, version).await?.body)
    }

    async fn apply_one(&self, document: Document, author: &str) -> Result<Change> {
        Ok(self.apply(&[document], Stage::Published, author).await?.commit().await?.swap_remove(0))
    }
}

/// What a removal leaves empty goes too.
fn set_path(body: &mut Value, path: &[&str], value: Value) {
    let Some((&step, rest)) = path.split_first() else { return *body = value };
    if !body.is_object() {
        *body = json!({});
    }
    set_path(&mut body[step], rest, value);
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, field| !field.is_null() && *field != json!({}));
    }
}

//! Saving and publishing documents, all or none.

use std::collections::HashMap;

use errand_store::{
    Error, Problem, Result, Secret, Tx,
    definitions::{self, Key, Save},
};
use serde::Serialize;

use crate::{Definitions, Document, history, kind::AnySpec};

/// How far documents are taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Draft,
    Published,
}

/// Changes that have been checked and made, but not committed. Dropping them is a dry run.
pub struct Applied {
    pub tx: Tx,
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Change {
    #[serde(flatten)]
    pub key: Key,
    pub version: i64,
    pub effect: Effect,
    /// From what was published, in unified form.
    pub diff: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Created,
    Updated,
    Drafted,
    /// Only a secret is new, which makes no version.
    SecretReplaced,
    Unchanged,
}

impl Applied {
    pub async fn commit(self) -> Result<Vec<Change>> {
        self.tx.commit().await?;
        Ok(self.changes)
    }
}

impl Definitions {
    /// Fails with every fault that it finds, each on a line of its own with its place.
    pub async fn apply(&self, documents: &[Document], stage: Stage, author: &str) -> Result<Applied> {
        let mut specs = self.parse_all(documents)?;
        let mut applied =
            Applied { tx: definitions::begin(&self.db).await?, changes: Vec::new(), warnings: Vec::new() };
        for (document, spec) in documents.iter().zip(&mut specs) {
            let new_secret = self.seal(&mut applied, document, spec.as_mut(), stage).await?;
            let mut change = self.save(&mut applied.tx, document, spec.as_ref(), stage, author).await?;
            if new_secret && change.effect == Effect::Unchanged {
                change.effect = Effect::SecretReplaced;
            }
            applied.changes.push(change);
        }

        let mut faults = Vec::new();
        for (document, spec) in documents.iter().zip(&specs) {
            let mut problems = spec.check_in(&mut applied.tx).await?;
            for reference in spec.references().into_iter().filter(|reference| !reference.optional) {
                let drafted_too =
                    stage == Stage::Draft && documents.iter().any(|other| other.key == reference.key);
                if !drafted_too && definitions::published(&mut applied.tx, &reference.key).await?.is_none() {
                    let unknown = definitions::unknown(&mut applied.tx, &reference.key).await;
                    problems.push(Problem::at(&[reference.field], unknown.to_string()));
                }
            }
            faults.extend(problems.iter().map(|problem| document.locate(problem)));
        }
        if faults.is_empty() { Ok(applied) } else { Err(Error::Invalid(faults.join("\n"))) }
    }

    fn parse_all(&self, documents: &[Document]) -> Result<Vec<Box<dyn AnySpec>>> {
        let (mut specs, mut faults, mut seen) = (Vec::new(), Vec::new(), HashMap::new());
        for document in documents {
            let Key { kind, name } = &document.key;
            let mut problems = Vec::from_iter(
                definitions::check_name(name).err().map(|fault| Problem::at(&["name"], fault)),
            );
            if let Some(first) = seen.insert(&document.key, document) {
                problems.push(Problem::at(
                    &["name"],
                    format!("{} is also defined at {}", document.key, first.place(&[])),
                ));
            }
            let kind = self.kind(kind).map_err(|fault| Problem::at(&["kind"], fault));
            match kind.and_then(|kind| (kind.parse)(&document.body)) {
                Ok(spec) => {
                    problems.extend(spec.check(name));
                    specs.push(spec);
                }
                Err(problem) => problems.push(problem),
            }
            faults.extend(problems.iter().map(|problem| document.locate(problem)));
        }
        if faults.is_empty() { Ok(specs) } else { Err(Error::Invalid(faults.join("\n"))) }
    }

    /// Moves secrets out of the spec and into the encrypted store. Returns whether any is new.
    async fn seal(
        &self,
        applied: &mut Applied,
        document: &Document,
        spec: &mut dyn AnySpec,
        stage: Stage,
    ) -> Result<bool> {
        let (mut any_new, audience) = (false, spec.audience());
        for (field, secret) in spec.secrets() {
            let at = |message: String| document.locate(&Problem::at(&[field], message));
            let (slot, is_text) =
                (secret.slot(&document.key, field, &audience), matches!(secret, Secret::Text(_)));
            let stored = self.secrets.get(&mut applied.tx, &slot).await?;
            match self.secrets.given(secret) {
                Some(value) if stored.as_ref() == Some(&value) => {}
                // A secret has no versions, so a draft's would take effect at once.
                Some(_) if stage == Stage::Draft && stored.is_some() => {
                    return Err(Error::Invalid(at(
                        "a draft cannot replace a stored secret; apply it without --draft".into(),
                    )));
                }
                Some(value) if is_text || self.secrets.can_store() => {
                    self.secrets
                        .put(&mut applied.tx, &slot, &value)
                        .await
                        .map_err(|error| Error::Secret(at(error.to_string())))?;
                    any_new = true;
                }
                None if stored.is_none() => applied.warnings.push(at(match &*secret {
                    Secret::Env { env } => {
                        format!("{env} is not set; set it before anything uses {}", document.key)
                    }
                    _ => "no secret is stored for this address; apply this again with the secret filled in"
                        .into(),
                })),
                Some(_) | None => {}
            }
            if is_text {
                *secret = Secret::Stored { stored: true };
            }
        }
        Ok(any_new)
    }

    async fn save(
        &self,
        tx: &mut Tx,
        document: &Document,
        spec: &dyn AnySpec,
        stage: Stage,
        author: &str,
    ) -> Result<Change> {
        let (key, body) = (&document.key, &spec.body()?);
        let before = definitions::published(tx, key).await?;
        let diff = history::diff(
            key,
            before.as_ref().map(|before| ("published".into(), &before.body)),
            ("new".into(), body),
        )?;
        let unchanged = before.as_ref().filter(|_| diff.is_empty() && document.after != Some(0));
        let version = match document.version.or(unchanged.map(|before| before.version)) {
            Some(version) => version,
            None => {
                definitions::save(
                    tx,
                    Save { key, body, author, at: self.db.clock.now(), after: document.after },
                )
                .await?
            }
        };
        let effect = match (before, stage) {
            (Some(before), _) if before.version == version => Effect::Unchanged,
            (_, Stage::Draft) => Effect::Drafted,
            (Some(_), Stage::Published) => Effect::Updated,
            (None, Stage::Published) => Effect::Created,
        };
        if matches!(effect, Effect::Created | Effect::Updated) {
            let uses: Vec<_> = spec.references().into_iter().map(|reference| reference.key).collect();
            definitions::publish(tx, key, version, &uses).await?;
        }
        Ok(Change { key: key.clone(), version, effect, diff })
    }
}

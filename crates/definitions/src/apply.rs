//! Saving and publishing documents, all or none.

use std::collections::HashMap;

use errand_intake::as_new_if;
use errand_store::{
    Conn, Error, Problem, Result, Secret, Tx,
    definitions::{self, Key, Save, State, Version},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{Definitions, Document, Publishing, document::PAUSED, history, kind::AnySpec};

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

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "DefinitionChange")]
pub struct Change {
    #[serde(flatten)]
    pub key: Key,
    pub version: i64,
    pub effect: Effect,
    /// From what was published, in unified form.
    pub diff: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "DefinitionEffect")]
pub enum Effect {
    Created,
    Updated,
    Drafted,
    Paused,
    /// Only a secret is new, which makes no version.
    SecretReplaced,
    Unchanged,
}

impl Effect {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Updated => "updated",
            Self::Drafted => "saved as a draft",
            Self::Paused => "paused",
            Self::SecretReplaced => "secret replaced",
            Self::Unchanged => "unchanged",
        }
    }
}

impl Applied {
    pub async fn commit(self) -> Result<Vec<Change>> {
        self.tx.commit().await?;
        Ok(self.changes)
    }
}

impl Definitions {
    /// Fails with every fault that it finds. A draft need only be readable, and refer to what exists: its
    /// other faults are warnings.
    pub async fn apply(&self, documents: &[Document], stage: Stage, author: &str) -> Result<Applied> {
        let (mut conn, mut are_new) = (self.db.reader().acquire().await?, Vec::new());
        for Document { key, body, is_stored, .. } in documents {
            are_new.push(!is_stored && is_new_input(&mut conn, key, body).await?);
        }
        drop(conn);
        let mut specs = self.parse_all(documents, &are_new, stage)?;
        let mut applied =
            Applied { tx: definitions::begin(&self.db).await?, changes: Vec::new(), warnings: Vec::new() };
        if stage == Stage::Published {
            refuse_archived(&mut applied.tx, documents).await?;
        }
        let keys = documents.iter().map(|document| &document.key).filter(|_| stage == Stage::Published);
        let users = self.users_of(&mut applied.tx, &keys.collect::<Vec<_>>()).await?;
        let affected = match stage {
            Stage::Published => self.affected(&mut applied.tx, documents, &specs).await?,
            Stage::Draft => Vec::new(),
        };
        let mut befores = Vec::new();
        for (document, spec) in documents.iter().zip(&mut specs) {
            let before = definitions::published(&mut applied.tx, &document.key).await?;
            let new_secret = self.seal(&mut applied, document, spec.as_mut(), stage).await?;
            let mut change =
                self.save(&mut applied.tx, document, spec.as_ref(), before.as_ref(), stage, author).await?;
            befores.push(before.map(|before| before.body));
            if stage == Stage::Published && document.is_paused {
                pause(&mut applied.tx, &mut change).await?;
            }
            if new_secret && change.effect == Effect::Unchanged {
                change.effect = Effect::SecretReplaced;
            }
            applied.changes.push(change);
        }

        let mut faults = Vec::new();
        for ((document, spec), &is_new) in documents.iter().zip(&specs).zip(&are_new) {
            let mut problems = spec.check_in(&mut applied.tx, &document.key.name).await?;
            if stage == Stage::Draft {
                let tolerated = spec.check(&document.key.name).into_iter().chain(problems.drain(..));
                applied.warnings.extend(tolerated.map(|problem| document.locate(problem).to_string()));
            }
            let drafted = if stage == Stage::Draft { documents } else { &[] };
            add_new(&mut problems, unresolved(&mut applied.tx, spec.as_ref(), drafted, is_new).await?);
            faults.extend(problems.into_iter().map(|problem| document.locate(problem)));
        }
        for user in &users {
            faults.extend(user.new_faults(user.spec.check_in(&mut applied.tx, &user.key.name).await?));
        }
        if !faults.is_empty() {
            return Err(Error::Faults(faults));
        }

        let is_new = |change: &Change| matches!(change.effect, Effect::Created | Effect::Updated);
        for (index, change) in applied.changes.iter().enumerate().filter(|(_, change)| is_new(change)) {
            let (body, before) = (&specs[index].body()?, befores[index].as_ref());
            let publishing = Publishing { key: &change.key, body, before, changes: &applied.changes };
            for gate in &self.gates {
                let objections = gate.objections(&mut applied.tx, &publishing).await?;
                faults.extend(objections.into_iter().map(|problem| documents[index].locate(problem)));
            }
        }
        for user in &affected {
            faults.extend(user.new_faults(self.against_user(&mut applied.tx, &user.key).await?));
        }
        if !faults.is_empty() {
            return Err(Error::Faults(faults));
        }

        if applied.changes.iter().any(|change| is_new(change) || change.effect == Effect::Paused) {
            let own = documents.iter().map(|document| &document.key).zip(&specs);
            for (key, spec) in own.chain(users.iter().map(|user| (&user.key, &user.spec))) {
                spec.take_effect(&mut applied.tx, &key.name, self.db.clock.millis()).await?;
            }
        }
        Ok(applied)
    }

    fn parse_all(
        &self,
        documents: &[Document],
        are_new: &[bool],
        stage: Stage,
    ) -> Result<Vec<Box<dyn AnySpec>>> {
        let (mut specs, mut faults, mut seen) = (Vec::new(), Vec::new(), HashMap::new());
        for (document, &is_new) in documents.iter().zip(are_new) {
            let key = &document.key;
            let twice = |first: &Document| {
                Problem::at(&["name"], format!("{key} is also defined at {}", first.place(&[])))
            };
            let mut problems = Vec::from_iter(seen.insert(key, document).map(twice));
            let unpausable = self.against_pausing(key).filter(|_| document.is_paused);
            problems.extend(unpausable.map(|fault| Problem::at(&[PAUSED], fault)));
            match as_new_if(is_new, || self.parse(key, &document.body)) {
                Ok(spec) => {
                    let mut found = as_new_if(is_new, || spec.check(&key.name));
                    if stage == Stage::Draft && !found.is_empty() {
                        // Once it is stored, nothing holds it to the limits on new input.
                        let tolerated = spec.check(&key.name);
                        found.retain(|problem| tolerated.iter().all(|it| it.message != problem.message));
                    }
                    problems.extend(found);
                    specs.push(spec);
                }
                Err(unreadable) => problems.extend(unreadable),
            }
            faults.extend(problems.into_iter().map(|problem| document.locate(problem)));
        }
        if faults.is_empty() { Ok(specs) } else { Err(Error::Faults(faults)) }
    }

    pub(crate) fn parse(&self, key: &Key, body: &Value) -> Result<Box<dyn AnySpec>, Vec<Problem>> {
        let bad_name = definitions::check_name(&key.name).err().map(|fault| Problem::at(&["name"], fault));
        let kind = self.kind(&key.kind).map_err(|fault| Problem::at(&["kind"], fault));
        match (bad_name, kind.and_then(|kind| (kind.parse)(body))) {
            (None, Ok(spec)) => Ok(spec),
            (bad_name, spec) => Err(bad_name.into_iter().chain(spec.err()).collect()),
        }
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
            let at = |message: String| document.locate(Problem::at(&[field], message)).to_string();
            let (slot, is_text) =
                (secret.slot(&document.key, field, &audience), matches!(secret, Secret::Text(_)));
            let stored = self.secrets.get(&mut applied.tx, &slot).await?;
            match self.secrets.given(secret) {
                Some(value) if stored.as_ref() == Some(&value) => {}
                // A secret has no versions, so a draft's would take effect at once.
                Some(_) if stage == Stage::Draft && stored.is_some() => {
                    return Err(Error::Invalid(at(
                        "a draft cannot replace a stored secret; publish it instead".into(),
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
        before: Option<&Version>,
        stage: Stage,
        author: &str,
    ) -> Result<Change> {
        let (key, body) = (&document.key, &spec.body()?);
        let diff = history::diff(
            key,
            before.map(|before| ("published".into(), &before.body)),
            ("new".into(), body),
        )?;
        let unchanged = before.filter(|_| diff.is_empty() && document.after.is_none());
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

/// A file that is applied at every merge must not undo an archiving.
async fn refuse_archived(conn: &mut Conn, documents: &[Document]) -> Result<()> {
    let mut faults = Vec::new();
    for document in documents.iter().filter(|document| document.is_written) {
        let key = &document.key;
        if definitions::find(conn, key).await?.is_some_and(|head| head.state == State::Archived) {
            let advice =
                format!("take it out of the file, or bring it back with `errand versions publish {key}`");
            faults.push(document.locate(Problem::at(&["name"], format!("{key} is archived; {advice}"))));
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(Error::Faults(faults)) }
}

async fn pause(tx: &mut Tx, change: &mut Change) -> Result<()> {
    if definitions::head(tx, &change.key).await?.state == State::Active {
        definitions::set_state(tx, &change.key, State::Paused).await?;
        if change.effect == Effect::Unchanged {
            change.effect = Effect::Paused;
        }
    }
    Ok(())
}

/// A kind's own check may have met the same unknown name.
pub(crate) fn add_new(problems: &mut Vec<Problem>, mut more: Vec<Problem>) {
    more.retain(|problem| !problems.contains(problem));
    problems.extend(more);
}

/// Whether `body` is neither what is published as `key` nor its latest version.
pub(crate) async fn is_new_input(conn: &mut Conn, key: &Key, body: &Value) -> Result<bool> {
    let Some(head) = definitions::find(conn, key).await? else { return Ok(true) };
    for number in head.published.filter(|&number| number != head.latest).into_iter().chain([head.latest]) {
        if definitions::version(conn, key, number).await?.body == *body {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Each reference to something that is neither published nor among the `drafted`.
pub(crate) async fn unresolved(
    conn: &mut Conn,
    spec: &dyn AnySpec,
    drafted: &[Document],
    is_new: bool,
) -> Result<Vec<Problem>> {
    const MOST: usize = 2000;
    let (references, mut problems) = (spec.references(), Vec::new());
    if is_new && references.len() > MOST {
        return Ok(vec![Problem::at(
            &[],
            format!("it names other definitions more than {MOST} times, the limit"),
        )]);
    }
    for reference in references.into_iter().filter(|reference| !reference.optional) {
        let is_drafted = drafted.iter().any(|other| other.key == reference.key);
        if !is_drafted && definitions::published(conn, &reference.key).await?.is_none() {
            let unknown = definitions::unknown(conn, &reference.key).await;
            let mut problem = Problem::at(&[reference.field], unknown.to_string());
            problem.path.extend(reference.within);
            problems.push(problem);
        }
    }
    Ok(problems)
}

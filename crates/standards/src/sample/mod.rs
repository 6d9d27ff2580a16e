//! A journey's messages, rendered for a sample. No agent is run, and nothing outside is asked.

mod answers;
mod people;
mod persona;
mod rendering;

use std::{
    collections::{HashMap, HashSet},
    sync::{Mutex, PoisonError},
};

use errand_deliveries::Message;
use errand_journeys::{
    ActionSpec,
    proof::{Setter, Visit},
};
use errand_liquid::{Lookup, Resolver};
use errand_people::Audience;
use errand_runs::{Offline, Runner};
use errand_store::Result;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use self::{answers::Answers, people::Candidates, persona::Persona};
pub(crate) use self::{
    persona::Who,
    rendering::{Link, Rendering},
};
use crate::draft::Draft;

pub(crate) struct Sample {
    pub candidates: Candidates,
    /// How many real people messages were rendered for.
    pub people: usize,
    /// By step, one for each different set of values.
    pub renderings: Vec<Vec<Rendering>>,
}

#[derive(Clone)]
struct Known {
    value: Value,
    is_guessed: bool,
}

/// What stands for a value that is not known before someone enters.
fn guess(name: &str) -> Value {
    format!("[{name}]").into()
}

/// Keys such as `size` end a path early.
fn look_up<'v>(variables: &'v Map<String, Value>, path: &[String]) -> Option<&'v Value> {
    let (root, keys) = path.split_first()?;
    keys.iter().try_fold(
        variables.get(root)?,
        |value, key| if value.is_object() { value.get(key) } else { Some(value) },
    )
}

impl Sample {
    pub async fn take(runner: &Runner, draft: &Draft, audience: &Audience) -> Result<Self> {
        let (db, mut answers) = (&runner.db, HashMap::new());
        for (name, published) in &draft.uses.agents {
            answers.insert(name.as_str(), Answers::find(db, published).await?);
        }
        let mut answered: Vec<_> =
            answers.values().flat_map(|it| it.personal.iter().take(2)).map(|(id, _)| *id).collect();
        answered.sort_unstable();
        let candidates = Candidates::find(db, draft, audience, answered).await?;

        let (now, chosen) = (db.clock.now(), candidates.choose(draft));
        let (people, mut personas) = (chosen.len(), Persona::stand_ins(draft, now));
        for (variation, one) in chosen.into_iter().enumerate() {
            let entry = candidates.events.get(&one.id).cloned();
            personas
                .push(Persona { entry, ..Persona::new(draft, Who::Real(one.id), one.clone(), variation) });
        }
        let blocks = draft.uses.blocks.iter();
        let known =
            blocks.map(|(name, block)| (Lookup::ContentBlock(name.clone()), Ok(block.source().into())));
        let resolver =
            Remembered { known: Mutex::new(known.collect()), source: Offline::new(&runner.lookups) };
        let mut walk = Walk { draft, personas, resolver, now };

        let mut renderings: Vec<_> = draft.steps.iter().map(|_| Vec::new()).collect();
        for &step in &draft.graph.order {
            match draft.action(step) {
                ActionSpec::Agent(ask) => walk.answer(step, &ask.save_as, answers.get(ask.agent.as_str())),
                ActionSpec::Context(_) => walk.set(step).await,
                _ => renderings[step] = walk.render(step).await,
            }
        }
        Ok(Self { candidates, people, renderings })
    }
}

/// Everyone takes every step, whatever its conditions.
struct Walk<'a> {
    draft: &'a Draft,
    personas: Vec<Persona>,
    resolver: Remembered<'a>,
    now: Timestamp,
}

impl Walk<'_> {
    fn answer(&mut self, step: usize, name: &str, answers: Option<&Answers<'_>>) {
        let Some(answers) = answers else { return };
        for persona in &mut self.personas {
            let answer = match persona.who {
                Who::Unlucky => answers.after_failing(),
                who => answers.usual(name, who.profile(), persona.variation),
            };
            persona.set[step].push((name.into(), answer));
        }
    }

    fn visit<'v>(&'v self, step: usize, persona: &'v Persona, context: &'v Map<String, Value>) -> Visit<'v> {
        let Self { draft, resolver, now, .. } = self;
        Visit {
            journey: &draft.name,
            step: draft.id(step),
            profile: &persona.profile,
            context,
            resolver,
            now: *now,
        }
    }

    fn connects(&self, step: usize) -> bool {
        self.draft.steps[step].all().any(|template| template.source().contains("connected_content"))
    }

    async fn set(&mut self, step: usize) {
        let Some(setter) = Setter::compile(self.draft.action(step)) else { return };
        for index in 0..self.personas.len() {
            let (context, is_guessed) = self.personas[index].context(self.draft, step);
            let values = self.visit(step, &self.personas[index], &context).set(&setter).await;
            let is_guessed = is_guessed || self.connects(step);
            self.personas[index].set[step] =
                values.into_iter().map(|(name, value)| (name, Known { value, is_guessed })).collect();
        }
    }

    async fn render(&self, step: usize) -> Vec<Rendering> {
        let (draft, mut renderings, mut seen) = (self.draft, Vec::new(), HashSet::new());
        let Some((spec, channel)) = draft.message(step).zip(draft.channel(step)) else { return renderings };
        let Ok(message) = Message::compile(spec) else { return renderings };
        let looks_up =
            self.connects(step) || draft.steps[step].all().any(|template| !template.catalogs().is_empty());
        for persona in &self.personas {
            let (context, is_guessed) = persona.context(draft, step);
            let own: Vec<_> =
                draft.steps[step].variables.iter().map(|path| look_up(&persona.variables, path)).collect();
            if seen.insert(json!([persona.who.profile().is_some(), own, context]).to_string()) {
                let proof = self.visit(step, persona, &context).read(&message, channel).await;
                renderings.push(Rendering::new(
                    persona.who,
                    is_guessed || self.connects(step),
                    looks_up,
                    &context,
                    spec,
                    proof,
                ));
            }
        }
        let parts = &draft.steps[step];
        if let Some(first) =
            renderings.first_mut().filter(|it| parts.has_branches() || it.proof.content.is_none())
        {
            first.written_links = rendering::written_links(parts);
        }
        renderings
    }
}

/// It starts with the content blocks as they were read with the draft, which may be in a transaction.
struct Remembered<'a> {
    known: Mutex<HashMap<Lookup, Result<Value, String>>>,
    source: Offline<'a>,
}

#[async_trait::async_trait]
impl Resolver for Remembered<'_> {
    async fn resolve(&self, lookup: &Lookup) -> Result<Value, String> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = known().get(lookup) {
            return answer.clone();
        }
        let answer = self.source.resolve(lookup).await;
        known().insert(lookup.clone(), answer.clone());
        answer
    }
}

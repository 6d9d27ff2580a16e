//! Firing a trigger, and the guard against runaway loops.

use std::{collections::HashMap, sync::Arc};

use errand_filter::Now;
use errand_people::{Happening, Profile, ProfileId, What, dig};
use errand_runs::{Assignment, Mode, causes};
use errand_store::{Clock, Conn, Error, Result, batch, params};
use serde_json::{Map, Value, json};

use super::{
    TriggerSpec,
    spec::{Limits, When},
    standing::Standing,
};
use crate::{
    Conversations, Origin, Request, Subject,
    mapping::Scene,
    opening::{Found, Opening},
    setup::Setup,
    sitting::Sitting,
};

const PERIOD_MILLIS: i64 = 15 * 60_000;

/// One thing that has happened.
#[derive(Default)]
pub(super) struct Firing<'a> {
    pub subject: Option<Subject>,
    pub record: Map<String, Value>,
    pub profile: Option<&'a Profile>,
    pub event: Option<Value>,
    /// The triggers that led to it.
    pub causes: Vec<String>,
}

impl Firing<'_> {
    /// The same for every firing of one trigger about one record or person.
    fn thread(&self, trigger: &str) -> String {
        let about = json!([trigger, self.subject, self.profile.map(|profile| profile.id)]);
        blake3::hash(about.to_string().as_bytes()).to_hex()[..32].to_owned()
    }

    /// `None` if its objective comes out blank.
    fn opening(
        self,
        (name, spec): (&str, &TriggerSpec),
        assignment: Arc<Assignment>,
        setup: &Setup,
        now: i64,
    ) -> Result<Option<Opening>> {
        let thread = Some(self.thread(name));
        let Self { subject, record, profile, event, mut causes } = self;
        let mut variables = profile.map(Profile::variables).unwrap_or_default();
        if let Some(Subject::Record { id, .. }) = &subject {
            let id = ("id".to_owned(), id.as_str().into());
            variables
                .insert("record".into(), Value::Object(record.clone().into_iter().chain([id]).collect()));
        }
        if let Some(event) = event {
            variables.insert("event_properties".into(), event["properties"].clone());
            variables.insert("event".into(), event);
        }
        let scene = Scene { variables, now: Clock::timestamp(now) };
        let Some(objective) = scene.text("objective", &spec.objective)? else { return Ok(None) };
        let identity = spec.identity.as_ref().and_then(|name| setup.identities.get_key_value(name));
        let request = Request {
            agent: spec.agent.clone(),
            objective,
            mode: Some(spec.mode.unwrap_or(Mode::NonInteractive)),
            subject,
            user: profile.and_then(|profile| profile.external_id.clone()),
            context: scene.context(&spec.context)?,
            language: spec.language.clone(),
            inbound_id: identity.map(|(name, identity)| identity.inbound_id(name).into()),
            ..Request::default()
        };
        let mut opening = Opening::new(
            request,
            Origin::definition("trigger", name),
            Found { assignment, profile, record },
            setup,
        )?;
        causes.push(name.into());
        (opening.terms.causes, opening.terms.addressee) =
            (causes, spec.notify.as_ref().map(|email| email.to_lowercase()));
        Ok(Some(Opening { thread, ..opening }))
    }
}

/// Why a firing must not happen, given how many there have lately been about its subject, and in all.
fn guard(name: &str, causes: &[String], limits: Limits, (of_subject, in_all): (u32, u32)) -> Option<String> {
    let (per_subject, total) = (limits.per_subject.unwrap_or(5), limits.total.unwrap_or(10_000));
    if causes.iter().any(|cause| cause == name) {
        return Some(format!("its own work would have fired it again: {} → {name}", causes.join(" → ")));
    }
    if of_subject >= per_subject {
        return Some(format!(
            "it fired {per_subject} times in 15 minutes about one subject (limits.per_subject)"
        ));
    }
    (in_all >= total).then(|| format!("it fired {total} times in 15 minutes (limits.total)"))
}

/// A fault is kept on the trigger, where erasure would not find a value of a person's that Liquid quotes in it.
fn impersonal(fault: String) -> String {
    let value = ["the text `", "the number "].iter().filter_map(|start| fault.find(start)).min();
    value.map_or_else(|| fault.clone(), |at| format!("{}a value of the person's", &fault[..at]))
}

impl Conversations {
    /// A fault of the trigger's is noted on it, and never fails what set it off.
    pub(super) async fn fire(
        &self,
        sitting: &mut Sitting<'_>,
        (name, spec): (&str, &TriggerSpec),
        standing: &mut Standing,
        firings: Vec<Firing<'_>>,
    ) -> Result<()> {
        if firings.is_empty() {
            return Ok(());
        }
        let now = sitting.now;
        let assignment = match self.runner.inspect(sitting.tx, &spec.agent).await {
            Err(error @ Error::Database(_)) => return Err(error),
            loaded => loaded.map(Arc::new).map_err(|error| error.to_string()),
        };
        if now - standing.period.0 >= PERIOD_MILLIS {
            standing.period = (now, 0);
        }
        let threads: Vec<batch::Param> = firings.iter().map(|firing| firing.thread(name).into()).collect();
        let sql = "SELECT thread, COUNT(*) FROM conversations WHERE created_at > ? AND thread IN ({list}) GROUP BY thread";
        let lately: Vec<(String, i64)> =
            batch::fetch(sitting.tx, sql, &params![now - PERIOD_MILLIS], 1, &threads).await?;
        let (mut lately, mut openings) = (HashMap::<_, _>::from_iter(lately), Vec::new());

        for firing in firings {
            let of_subject = lately.entry(firing.thread(name)).or_default();
            let stop = guard(
                name,
                &firing.causes,
                spec.limits.unwrap_or_default(),
                (*of_subject as u32, standing.period.1),
            );
            let opening = stop.map_or_else(|| assignment.clone(), Err).and_then(|assignment| {
                let told = if firing.profile.is_some() { impersonal } else { std::convert::identity };
                firing
                    .opening((name, spec), assignment, &sitting.setup, now)
                    .map_err(|error| told(error.to_string()))
            });
            match opening {
                Ok(Some(opening)) => {
                    *of_subject += 1;
                    standing.period.1 += 1;
                    (standing.fired, standing.last_fired_at) = (standing.fired + 1, Some(now));
                    openings.push(opening);
                }
                Ok(None) => {}
                Err(why) => standing.stop(now, why),
            }
        }
        sitting.open(&openings).await.map(drop)
    }

    pub(crate) async fn fire_on_events(
        &self,
        tx: &mut Conn,
        people: &HashMap<ProfileId, Profile>,
        happenings: &[Happening],
    ) -> Result<()> {
        if happenings.iter().all(|happening| matches!(happening.what, What::Changed)) {
            return Ok(());
        }
        let (now, mut sitting) =
            (self.db.clock.now(), Sitting::new(tx, &self.setups, self.db.clock.millis()).await?);
        let setup = sitting.setup.clone();
        let now_of = |person: ProfileId| {
            let home = setup.workspace.time_zone();
            Now { at: now, zone: people.get(&person).map(|it| it.time_zone(&home)).unwrap_or(home) }
        };
        for (name, spec) in &setup.triggers {
            let When::Event { event, filter } = &spec.when else { continue };
            let firing = |happening: &Happening| match &happening.what {
                What::Event { name, properties, .. }
                    if name == event
                        && filter.as_ref().is_none_or(|it| {
                            it.matches(&|field| dig(properties, field), &now_of(happening.profile))
                        }) =>
                {
                    let (profile, event) =
                        (people.get(&happening.profile)?, json!({"name": name, "properties": properties}));
                    Some(Firing {
                        profile: Some(profile),
                        event: Some(event),
                        causes: causes::current(),
                        ..Firing::default()
                    })
                }
                _ => None,
            };
            let firings: Vec<_> = happenings.iter().filter_map(firing).collect();
            if !firings.is_empty() {
                let mut standing = Standing::lock(sitting.tx, name).await?;
                self.fire(&mut sitting, (name, spec), &mut standing, firings).await?;
                standing.save(sitting.tx, name, &mut sitting.writes).await?;
            }
        }
        sitting.write().await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_triggers_goes_on_until_one_comes_round_again() {
        let chain = ["a".to_owned(), "b".to_owned()];
        assert_eq!(guard("c", &chain, Limits::default(), (4, 9_999)), None);
        assert!(guard("a", &chain, Limits::default(), (0, 0)).unwrap().ends_with("a → b → a"));
        assert!(guard("c", &chain, Limits::default(), (5, 5)).unwrap().contains("per_subject"));
        assert!(guard("c", &chain, Limits::default(), (0, 10_000)).unwrap().contains("total"));
    }
}

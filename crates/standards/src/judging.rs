//! Rules in plain language. Each ruling is kept under a hash of the rule, the model and what was covered, so an edit
//! has only its own step judged again, and asking twice cannot turn a Fail into a Pass.

use std::collections::{BTreeMap, HashMap, HashSet};

use errand_definitions::to_yaml;
use errand_people::ProfileId;
use errand_runs::{
    Mandate,
    direct::{self, Requests},
    judge::{self, Finding, Ruling},
    log::{self, Run, RunId},
    models::ModelName,
};
use errand_store::{Error, Once, Result, batch, jobs::Worker, params};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    Standards, Status, Verdict,
    checks::Case,
    digest,
    draft::{Draft, substance},
    sample::{Rendering, Who},
    spec::Severity,
};

/// Of one message, for one rule.
const MOST_RENDERINGS: usize = 3;
/// In one evaluation. The next goes on with the rest.
const MOST_RUNS: usize = 600;

/// One rule at one place.
pub(crate) struct Matter<'a> {
    pub step: Option<usize>,
    pub hash: String,
    /// Its result's, once it is judged.
    pub key: String,
    pub model: &'a ModelName,
    pub severity: Severity,
    pub result: Verdict,
}

/// What the judge is shown. It is about one person at most, so that its run is erased with them.
struct Exhibit {
    person: Option<ProfileId>,
    about: String,
    text: String,
}

impl Matter<'_> {
    fn take(&mut self, ruling: Ruling, run: Option<RunId>, person: Option<ProfileId>) {
        let result = &mut self.result;
        (result.run, result.unjudged) = (run, ruling.finding == Finding::Unjudged);
        (result.status, result.message) = match ruling.finding {
            Finding::Pass => (Status::Pass, "a model found that this follows the rule".into()),
            Finding::NotApplicable => {
                (Status::NotApplicable, "a model found that the rule is not about this".into())
            }
            Finding::Fail => (self.severity.into(), ruling.reason),
            Finding::Unjudged if run.is_some() => {
                (self.severity.into(), format!("it could not be judged: {}", ruling.reason))
            }
            Finding::Unjudged => (self.severity.into(), ruling.reason),
        };
        // To waive that there is no ruling is not to waive the ruling.
        result.key = if result.unjudged { digest(&json!([self.key, "unjudged"])) } else { self.key.clone() };
        let advice =
            result.unjudged.then(|| "Evaluate the journey, in the console or with `errand check`.".into());
        (result.evidence, result.fix, result.profile) = if result.status.is_broken() {
            (ruling.evidence, ruling.fix.or(advice), person)
        } else {
            Default::default()
        };
    }

    fn take_run(&mut self, run: &Run) {
        self.take(Ruling::of(run), Some(run.id), run.subject.as_deref().and_then(ProfileId::of_subject));
    }
}

impl Standards {
    /// Gives each matter its result. Returns how many were judged now, and how many had a ruling already.
    pub(crate) async fn settle(
        &self,
        case: &Case<'_>,
        matters: &mut [Matter<'_>],
        worker: Option<&Worker>,
    ) -> Result<(usize, usize)> {
        let hashes: Vec<_> = matters.iter().map(|matter| matter.hash.as_str().into()).collect();
        let sql = "SELECT hash, finding, run FROM rulings WHERE hash IN ({list})";
        let rows: Vec<(String, String, i64)> =
            batch::fetch(&mut *self.db.reader().acquire().await?, sql, &[], 1, &hashes).await?;
        let kept: HashMap<_, _> =
            rows.into_iter().map(|(hash, finding, run)| (hash, (finding, RunId(run)))).collect();

        let (count, mut open) = (matters.len(), Vec::new());
        for matter in matters {
            let Some((finding, run)) = kept.get(&matter.hash) else {
                matter.take(
                    Ruling::unjudged("it has not been judged since it last changed".into()),
                    None,
                    None,
                );
                open.push(matter);
                continue;
            };
            let finding = Finding::deserialize(json!(finding))?;
            matter.take(
                Ruling { finding, ..Ruling::unjudged(Verdict::wordless(false).into()) },
                Some(*run),
                None,
            );
            if finding == Finding::Fail
                && let Some(run) = Error::unless_gone(log::get(&self.db, *run).await)?
                && run.payload_dropped.is_none()
            {
                matter.take_run(&run);
            }
        }
        let kept = count - open.len();
        let Some(worker) = worker else { return Ok((0, kept)) };

        let (runs, mut rows) = (self.ask(case, &open, worker).await?, BTreeMap::new());
        for matter in &mut open {
            let Some(run) = runs.get(&matter.hash) else { continue };
            matter.take_run(run);
            if !matter.result.unjudged {
                let finding = json!(Ruling::of(run).finding);
                rows.insert(matter.hash.clone(), params![&*matter.hash, finding.as_str(), run.id.0]);
            }
        }
        let sql = "INSERT INTO rulings (hash, finding, run) VALUES {rows} ON CONFLICT DO NOTHING";
        let rows: Vec<_> = rows.into_values().flatten().collect();
        batch::execute(&mut *self.db.writer().acquire().await?, sql, 3, &rows).await?;
        Ok((open.iter().filter(|matter| !matter.result.unjudged).count(), kept))
    }

    /// By each matter's hash, the run that found the worst.
    async fn ask(
        &self,
        case: &Case<'_>,
        matters: &[&mut Matter<'_>],
        worker: &Worker,
    ) -> Result<HashMap<String, Run>> {
        type Docket<'m> = (&'m ModelName, Vec<&'m str>, Vec<Map<String, Value>>);
        let (mut dockets, mut seen, mut room) = (BTreeMap::<_, Docket<'_>>::new(), HashSet::new(), MOST_RUNS);
        for matter in matters.iter().filter(|matter| seen.insert(&matter.hash)) {
            let exhibits = exhibits(case, matter.step)?;
            let Some(left) = room.checked_sub(exhibits.len()) else { break };
            room = left;
            for Exhibit { person, about, text } in exhibits {
                let (_, hashes, inputs) = dockets.entry((matter.model.to_string(), person)).or_insert((
                    matter.model,
                    Vec::new(),
                    Vec::new(),
                ));
                hashes.push(&matter.hash);
                inputs.push(judge::input(&matter.result.title, &about, &text));
            }
        }
        let (source, mut started) = (&format!("standards:{}", case.draft.name), Vec::new());
        for ((_, person), (model, hashes, inputs)) in &dockets {
            let assignment = &*self.runner.trial(judge::NAME, 0, judge::spec((*model).clone())).await?;
            let (subject, once, mandate) =
                (person.map(ProfileId::subject), Once::default(), Mandate::default());
            let requests = Requests {
                assignment,
                inputs,
                source,
                subject: subject.as_deref(),
                fresh: true,
                once,
                mandate,
            };
            started.push((hashes, direct::start(&self.runner, worker, requests).await?));
        }
        let (mut worst, mut lost) = (HashMap::<String, Run>::new(), Vec::new());
        for (hashes, started) in started {
            let runs = started.wait(&self.runner, worker).await?;
            // The person was erased meanwhile.
            if runs.len() < hashes.len() {
                lost.extend(hashes);
                continue;
            }
            for (&hash, run) in hashes.iter().zip(runs) {
                if worst.get(hash).is_none_or(|known| gravity(known) < gravity(&run)) {
                    worst.insert(hash.into(), run);
                }
            }
        }
        worst.retain(|hash, _| !lost.contains(&hash.as_str()));
        Ok(worst)
    }
}

fn gravity(run: &Run) -> u8 {
    match Ruling::of(run).finding {
        Finding::NotApplicable => 0,
        Finding::Pass => 1,
        Finding::Unjudged => 2,
        Finding::Fail => 3,
    }
}

fn exhibits(case: &Case<'_>, step: Option<usize>) -> Result<Vec<Exhibit>> {
    let draft = case.draft;
    let Some(step) = step else {
        let mut journey = draft.settings();
        journey["steps"] = draft.spec.steps.iter().map(substance).collect();
        let blocks: BTreeMap<_, _> =
            draft.uses.blocks.iter().map(|(name, block)| (name, block.source())).collect();
        if !blocks.is_empty() {
            journey["content_blocks"] = json!(blocks);
        }
        let about = "The text defines a customer journey. Each step goes on to the one below, unless it names another.";
        return Ok(vec![Exhibit { person: None, about: about.into(), text: to_yaml(&journey)? }]);
    };
    let mut renderings: Vec<_> =
        case.sample.renderings[step].iter().filter(|it| it.proof.content.is_some()).collect();
    let Some(channel) = draft.channel(step).filter(|_| !renderings.is_empty()) else {
        return Ok(vec![as_written(draft, step)?]);
    };
    // The usual case first, then the two that go wrong most often.
    let usual = renderings.iter().find(|it| it.who.profile().is_some()).map_or(Who::Typical, |it| it.who);
    renderings
        .sort_by_key(|it| (it.who != usual, !matches!(it.who, Who::Blank | Who::Unlucky), it.is_guessed));
    let mut seen = HashSet::new();
    renderings.retain(|it| seen.insert(&it.words));
    let exhibit = |rendering: &&Rendering| {
        let is_personal = |id: &ProfileId| {
            let own = Who::Real(*id);
            !case.sample.renderings[step]
                .iter()
                .any(|it| it.who != own && it.who.profile().is_none() && it.words == rendering.words)
        };
        let content = rendering.proof.content.as_ref();
        let subject = if content.is_some_and(|it| it.subject.is_some()) {
            " Its first line is the subject."
        } else {
            ""
        };
        let guesses = if rendering.is_guessed {
            " A name in [brackets] stands for a value that will be filled in."
        } else {
            ""
        };
        let link = content
            .and_then(|it| it.link.as_ref())
            .map(|link| format!("\nIt opens: {link}"))
            .unwrap_or_default();
        Exhibit {
            person: rendering.who.profile().filter(|id| !link.is_empty() || is_personal(id)),
            about: format!(
                "The text is a message to a customer, by {}.{subject}{guesses}",
                channel.medium().as_str()
            ),
            text: format!("{}{link}", rendering.words),
        }
    };
    let hidden = draft.steps[step].has_branches().then(|| as_written(draft, step)).transpose()?;
    Ok(renderings.iter().take(MOST_RENDERINGS).map(exhibit).chain(hidden).collect())
}

fn as_written(draft: &Draft, step: usize) -> Result<Exhibit> {
    let (mut value, blocks) = (substance(&draft.spec.steps[step]), &draft.steps[step].blocks);
    if !blocks.is_empty() {
        value["content_blocks"] = blocks.iter().map(|block| block.source()).collect();
    }
    let about = "The text defines one step of a customer journey. Any branch of its Liquid may be what a customer gets.";
    Ok(Exhibit { person: None, about: about.into(), text: to_yaml(&value)? })
}

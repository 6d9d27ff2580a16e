//! Holding one journey to its rules.

use std::collections::{HashMap, HashSet};

use errand_filter::Filter;
use errand_journeys::{JourneySpec, Trigger};
use errand_people::{Audience, People};
use errand_runs::{WorkspaceSpec, models::ModelName};
use errand_store::{Conn, Error, Problem, Result, Spec, definitions, jobs::Worker};
use serde_json::json;

use crate::{
    Against, Report, Standards, Status, Verdict, Waiver,
    book::Book,
    checks::{Case, Check, Flaw},
    digest,
    draft::{Coverage, Draft},
    judging::Matter,
    report::Totals,
    sample::Sample,
    spec::{Rule, Scope, Severity},
    waivers,
};

/// How many flaws of one rule at one step are spelt out.
const MOST_TOLD: usize = 5;

/// A journey and its rules, as one connection saw them.
pub struct Review {
    pub(crate) draft: Draft,
    pub(crate) coverage: Coverage,
    /// 0 if it is not saved.
    pub(crate) version: i64,
    pub(crate) problems: Vec<Problem>,
    /// Whether it has been launched on the schedule that it has now.
    pub(crate) is_launched: bool,
    pub(crate) workspace: WorkspaceSpec,
    /// Those who could enter, as far as profiles tell.
    pub(crate) audience: Audience,
    books: Vec<Book>,
    waivers: HashMap<String, Waiver>,
}

impl Review {
    /// Of `body`, or else of the journey's latest version.
    pub async fn read(
        conn: &mut Conn,
        name: &str,
        body: Option<JourneySpec>,
        against: Against<'_>,
    ) -> Result<Self> {
        definitions::check_name(name)
            .map_err(|fault| Error::Invalid(format!("the journey's name {fault}")))?;
        let (version, spec) = match body {
            Some(spec) => (0, spec),
            None => latest(conn, name).await?,
        };
        let draft = Draft::load(conn, name, spec).await?;
        let mut problems = [draft.spec.check(name), draft.spec.check_in(conn, name).await?].concat();
        for reference in draft.spec.references().into_iter().filter(|it| draft.uses.head(&it.key).is_none()) {
            let mut problem = Problem::at(&[reference.field], format!("{} is not published", reference.key));
            problem.path.extend(reference.within);
            problems.push(problem);
        }
        let is_launched = match &draft.spec.entry {
            Trigger::Schedule(schedule) => schedule.is_launched(conn, name).await?,
            _ => false,
        };
        Ok(Self {
            is_launched,
            coverage: draft.coverage(),
            version,
            problems,
            workspace: WorkspaceSpec::load(conn).await?,
            audience: audience(conn, &draft.spec).await?,
            books: Book::all(conn, &draft, against).await?,
            waivers: waivers::all(conn, name)
                .await?
                .into_iter()
                .map(|waiver| (waiver.key.clone(), waiver))
                .collect(),
            draft,
        })
    }

    fn blank(&self, book: &Book, rule: &Rule, step: Option<usize>, covered: &[&str]) -> Verdict {
        let standard = book.standard.as_ref().map(|standard| standard.name.clone());
        Verdict {
            step: step.map(|step| self.draft.id(step).into()),
            ..Verdict::blank(rule, standard, covered)
        }
    }

    pub fn has_judged_rules(&self) -> bool {
        self.books.iter().flat_map(|book| &book.rules).any(|rule| rule.check.is_none())
    }

    fn not_applicable(&self, book: &Book, rule: &Rule) -> Verdict {
        let message = "the journey has nothing that this is about".into();
        Verdict { status: Status::NotApplicable, message, ..self.blank(book, rule, None, &[]) }
    }

    fn exact(&self, case: &Case<'_>, book: &Book, rule: &Rule, check: &Check) -> Vec<Verdict> {
        let places = check.places(rule.scope, &self.draft);
        if places.is_empty() {
            return vec![self.not_applicable(book, rule)];
        }
        let broken = |place: Option<usize>| {
            let flaws = check.look(case, place, &rule.spec);
            let Flaw { evidence, profile, .. } = flaws.first()?.clone();
            let mut seen = HashSet::new();
            let messages: Vec<_> = flaws
                .iter()
                .map(|flaw| flaw.message.as_str())
                .filter(|it| seen.insert(*it))
                .take(MOST_TOLD)
                .collect();
            let settings = self.coverage.settings.as_str();
            let covered = match place {
                Some(step) if check.depends_on_audience() => [&self.coverage.steps[step], settings],
                Some(step) => [&self.coverage.steps[step], ""],
                None => [settings, ""],
            };
            Some(Verdict {
                status: if flaws.iter().all(|flaw| flaw.is_doubtful) {
                    Status::Warning
                } else {
                    rule.severity.into()
                },
                message: messages.join("; "),
                evidence,
                profile,
                fix: Some(check.fix.into()),
                ..self.blank(book, rule, place, &covered)
            })
        };
        let results: Vec<_> = places.into_iter().filter_map(broken).collect();
        if results.is_empty() {
            return vec![Verdict { message: "nothing found".into(), ..self.blank(book, rule, None, &[]) }];
        }
        results
    }

    fn matters<'r>(&'r self, book: &'r Book, rule: &'r Rule) -> Vec<Matter<'r>> {
        // `auto` becomes a built-in model at its first use, which is no reason to judge again.
        let is_hosted = |model: &&ModelName| model.reference("auto").is_some();
        let chosen = self.workspace.auto.as_ref().filter(is_hosted).filter(|_| book.model == ModelName::Auto);
        let matter = |step: Option<usize>| {
            let covered = step.map_or(&self.coverage.whole, |step| &self.coverage.steps[step]);
            let hash = digest(&json!([self.draft.name, rule.title, chosen.unwrap_or(&book.model), covered]));
            let result = self.blank(book, rule, step, &[covered]);
            Matter {
                key: result.key.clone(),
                step,
                hash,
                model: &book.model,
                severity: rule.severity,
                result,
            }
        };
        let (draft, steps) = (&self.draft, (0..self.draft.steps.len()).map(Some));
        match rule.scope {
            Scope::Journey | Scope::Campaign => {
                [None].into_iter().filter(|&it| rule.scope.holds(draft, it)).map(matter).collect()
            }
            Scope::MessageStep | Scope::BranchStep => {
                steps.filter(|&it| rule.scope.holds(draft, it)).map(matter).collect()
            }
        }
    }
}

impl Scope {
    pub(crate) fn holds(self, draft: &Draft, place: Option<usize>) -> bool {
        match self {
            Self::Journey => true,
            Self::Campaign => draft.is_campaign(),
            Self::MessageStep => place.is_some_and(|step| draft.message(step).is_some()),
            Self::BranchStep => place.is_some_and(|step| draft.is_branch(step)),
        }
    }
}

impl From<Severity> for Status {
    fn from(severity: Severity) -> Self {
        if severity == Severity::Fail { Self::Fail } else { Self::Warning }
    }
}

pub(crate) async fn latest(conn: &mut Conn, journey: &str) -> Result<(i64, JourneySpec)> {
    let key = JourneySpec::key(journey);
    let number = definitions::head(conn, &key).await?.latest;
    Ok((number, definitions::version(conn, &key, number).await?.parse()?))
}

async fn audience(conn: &mut Conn, spec: &JourneySpec) -> Result<Audience> {
    let joined =
        if let Trigger::Segment { segment } = &spec.entry { Some(Audience::segment(segment)) } else { None };
    match Audience::compile(conn, &Filter::All(spec.audience.iter().cloned().chain(joined).collect())).await {
        Ok(audience) if audience.extra_fields().next().is_none() => Ok(audience),
        // The first depends on the entry, and the second is among the draft's problems.
        Ok(_) | Err(Error::Invalid(_)) => Ok(Audience::everyone()),
        Err(error) => Err(error),
    }
}

impl Standards {
    /// [`Review::read`], of what is committed.
    pub async fn review(
        &self,
        name: &str,
        body: Option<JourneySpec>,
        against: Against<'_>,
    ) -> Result<Review> {
        Review::read(&mut *self.db.reader().acquire().await?, name, body, against).await
    }

    /// With a `worker`, a model judges what has no ruling yet. Without, nothing is run or written.
    pub async fn examine(&self, review: &Review, worker: Option<&Worker>) -> Result<Report> {
        let sample = Sample::take(&self.runner, &review.draft, &review.audience).await?;
        let case = self.case(review, &sample).await?;
        let (mut results, mut matters) = (Vec::new(), Vec::new());
        for book in &review.books {
            for rule in book.rules.iter().filter(|rule| rule.severity != Severity::Off) {
                match (rule.check, matters.len()) {
                    (Some(check), _) => results.extend(review.exact(&case, book, rule, check)),
                    (None, before) => {
                        matters.extend(review.matters(book, rule));
                        results.extend((matters.len() == before).then(|| review.not_applicable(book, rule)));
                    }
                }
            }
        }
        let (judged, kept) = self.settle(&case, &mut matters, worker).await?;
        results.extend(matters.into_iter().map(|matter| matter.result));

        let standards: Vec<_> = review.books.iter().filter_map(|book| book.standard.clone()).collect();
        for result in results.iter_mut().filter(|result| result.status.is_broken()) {
            result.waiver = review.waivers.get(&result.key).cloned();
            if result.waiver.is_some() {
                result.status = Status::Ignored;
            }
            let is_required =
                standards.iter().any(|it| it.required && Some(&it.name) == result.standard.as_ref());
            result.blocks = is_required && result.status == Status::Fail;
        }
        Ok(Report::new(
            results,
            Totals { judged, kept, people: sample.people, standards, ..Totals::default() },
        ))
    }

    async fn case<'a>(&self, review: &'a Review, sample: &'a Sample) -> Result<Case<'a>> {
        let mut conn = self.db.reader().acquire().await?;
        let (_, profiles) = People::census(&mut conn).await?;
        let attributes = People::fields(&mut conn).await?.attributes.into_iter().map(|it| it.name).collect();
        drop(conn);
        let now = self.db.clock.now();
        let mut case = Case { review, draft: &review.draft, sample, profiles, attributes, reach: None, now };
        if case.needs_reach() {
            case.reach = Some(review.audience.estimate(&self.db).await?);
        }
        Ok(case)
    }
}

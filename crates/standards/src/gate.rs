//! Required standards, in the transaction that would make a journey live or change one that is.

use errand_definitions::{Gate, Publishing};
use errand_journeys::{JourneySpec, Wanted};
use errand_store::{
    Conn, Problem, Result, Spec,
    definitions::{self, Key, State},
};

use crate::{Against, Review, StandardSpec, Standards, Status, Verdict};

impl Standards {
    /// Each result of the required standards, with the path of its step; none unless `key` is a live journey.
    async fn required_results(&self, tx: &mut Conn, key: &Key) -> Result<Vec<(Vec<String>, Verdict)>> {
        if key.kind != JourneySpec::KIND || definitions::head(tx, key).await?.state != State::Active {
            return Ok(Vec::new());
        }
        let spec = JourneySpec::require(tx, &key.name).await?;
        if spec.state != Wanted::Live || !is_any_required(tx, &key.name).await? {
            return Ok(Vec::new());
        }
        let review = Review::read(tx, &key.name, Some(spec), Against::Required).await?;
        let locate = |result: Verdict| {
            let index =
                review.draft.spec.steps.iter().position(|step| Some(&step.id) == result.step.as_ref());
            (
                index.map_or_else(|| vec!["state".into()], |index| vec!["steps".into(), index.to_string()]),
                result,
            )
        };
        Ok(self
            .examine(&review, None)
            .await?
            .results
            .into_iter()
            .map(Verdict::impersonal)
            .map(locate)
            .collect())
    }
}

async fn is_any_required(tx: &mut Conn, journey: &str) -> Result<bool> {
    for head in definitions::list(tx).await?.iter().filter(|head| head.key.kind == StandardSpec::KIND) {
        if StandardSpec::published(tx, &head.key.name)
            .await?
            .is_some_and(|it| it.required && it.applies_to(journey))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn heading(Verdict { standard, rule, step, .. }: &Verdict) -> String {
    let place = step.as_ref().map_or_else(|| "the journey".into(), |step| format!("the step {step:?}"));
    format!("{place} fails {rule} of the required standard {:?}", standard.as_deref().unwrap_or_default())
}

#[async_trait::async_trait]
impl Gate for Standards {
    async fn objections(&self, tx: &mut Conn, publishing: &Publishing<'_>) -> Result<Vec<Problem>> {
        self.against_resuming(tx, publishing.key).await
    }

    async fn against_resuming(&self, tx: &mut Conn, key: &Key) -> Result<Vec<Problem>> {
        let problem = |(path, result): (_, Verdict)| {
            let advice = if result.unjudged { "evaluate it" } else { "fix it, or waive it" };
            let message = format!(
                "{}: {}; {advice} in the console or with `errand check`",
                heading(&result),
                result.message
            );
            Problem { path, ..Problem::at(&[], message) }
        };
        Ok(self
            .required_results(tx, key)
            .await?
            .into_iter()
            .filter(|(_, result)| result.blocks)
            .map(problem)
            .collect())
    }

    /// No ruling can be had for a change that is not yet made, so only exact checks count. A result is new if its key
    /// is, since any waiver of it has then lapsed.
    async fn against_user(&self, tx: &mut Conn, key: &Key) -> Result<Vec<Problem>> {
        let is_failing =
            |result: &Verdict| !result.judged && matches!(result.status, Status::Fail | Status::Ignored);
        let results =
            self.required_results(tx, key).await?.into_iter().filter(|(_, result)| is_failing(result));
        let problem = |(_, result): (_, Verdict)| {
            let (heading, Verdict { message, key, .. }) = (heading(&result), result);
            let advice = "to make this change all the same, pause the journey first";
            Problem::at(&[], format!("{heading}: {message} (result {key:.8}); {advice}"))
        };
        Ok(results.map(problem).collect())
    }
}

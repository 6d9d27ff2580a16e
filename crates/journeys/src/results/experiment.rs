//! What each path of an experiment adds to its baseline, how sure that is, and what it costs.

use errand_runs::{proportion::wilson, quantity::Amount};
use errand_store::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    ActionSpec, Journeys,
    sitting::CONTROL,
    tally::{Measure, Tallies},
};

/// Standard deviations either side of a 95% interval that holds at every look at once, since results are watched as
/// they come in. This is Robbins's normal mixture boundary, with conversions as its clock.
fn deviations(conversions: i64) -> f64 {
    const CHANCE: f64 = 0.05;
    /// The boundary is at its narrowest, 3.04, at about eight times this many conversions.
    const SCALE: f64 = 10.0;
    let time = conversions.max(1) as f64 / SCALE;
    ((1.0 + 1.0 / time) * (time.ln_1p() - 2.0 * CHANCE.ln())).sqrt()
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ExperimentOutcome")]
pub struct Outcome {
    /// The path that the others are compared with.
    pub baseline: String,
    pub winner: Option<String>,
    pub paths: Vec<PathOutcome>,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct PathOutcome {
    pub name: String,
    pub is_control: bool,
    /// Entries. Those who came after a winner was shipped are left out.
    pub people: i64,
    pub converted: i64,
    pub rate: f64,
    /// Null for the baseline, and while that has no conversion.
    pub uplift: Option<Uplift>,
    /// Whether the 95% interval leaves out no difference at all.
    pub is_significant: bool,
    pub revenue: f64,
    /// Of the agents' runs after the split.
    pub cost: Amount,
    pub credits: Amount,
    /// What it spends beyond the baseline, for each conversion beyond the baseline's rate.
    pub cost_per_extra_conversion: Option<f64>,
    pub credits_per_extra_conversion: Option<f64>,
}

/// The rate's relative change, where 0.1 is a tenth more, with its 95% interval.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Uplift {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl PathOutcome {
    /// The interval joins the two Wilson intervals (Donner and Zou's MOVER), which holds for few conversions too.
    fn compare(&mut self, base: &Self) {
        if self.people == 0 || base.people == 0 {
            return;
        }
        let z = deviations(self.converted + base.converted);
        let (p, q) = (self.rate, base.rate);
        let (low, high) = wilson(p, self.people as f64, z);
        let (base_low, base_high) = wilson(q, base.people as f64, z);
        self.is_significant =
            p - q > (p - low).hypot(base_high - q) || q - p > (high - p).hypot(q - base_low);
        // The most that `own` can be times `theirs`, from the one's upper bound and the other's lower.
        let most = |own: f64, high: f64, theirs: f64, low: f64| {
            let (a, b, c) = (low * (2.0 * theirs - low), own * theirs, high * (2.0 * own - high));
            (b + (b * b - a * c).max(0.0).sqrt()) / a
        };
        self.uplift = (q > 0.0).then(|| Uplift {
            value: p / q - 1.0,
            low: if p > 0.0 { 1.0 / most(q, base_high, p, low) - 1.0 } else { -1.0 },
            high: most(p, high, q, base_low) - 1.0,
        });

        let (extra, scale) = ((p - q) * self.people as f64, self.people as f64 / base.people as f64);
        let per_extra = |own: Amount, theirs: Amount| {
            let more = f64::from(own) - scale * f64::from(theirs);
            (extra > 0.0 && more > 0.0).then(|| more / extra)
        };
        self.cost_per_extra_conversion = per_extra(self.cost, base.cost);
        self.credits_per_extra_conversion = per_extra(self.credits, base.credits);
    }
}

impl Journeys {
    /// The baseline is the control group, or else the first path, unless one is named.
    pub async fn experiment(&self, name: &str, step: &str, baseline: Option<&str>) -> Result<Outcome> {
        let mut conn = self.db.reader().acquire().await?;
        let journey = self.board(&mut conn).await?.require(&mut conn, name).await?;
        let found = journey.spec.steps.iter().find(|other| other.id == step);
        let Some(ActionSpec::Experiment(spec)) = found.map(|step| &step.action) else {
            return Err(Error::NotFound(format!("the journey {name:?} has no experiment {step:?}")));
        };
        let tallies = Tallies::read(&mut conn, journey.id).await?;
        let path = |name: &str| {
            let total = |measure| tallies.get((step, measure, name));
            let (people, converted) = (total(Measure::Assigned), total(Measure::Converted));
            PathOutcome {
                name: name.into(),
                is_control: name == CONTROL,
                people,
                converted,
                rate: converted as f64 / people.max(1) as f64,
                revenue: errand_people::revenue(total(Measure::Revenue)),
                cost: Amount(total(Measure::Cost)),
                credits: Amount(total(Measure::Credits)),
                ..PathOutcome::default()
            }
        };
        let control = Some(path(CONTROL)).filter(|control| spec.control > 0 || control.people > 0);
        let mut paths: Vec<_> =
            control.into_iter().chain(spec.paths.iter().map(|it| path(&it.name))).collect();
        let base = paths.iter().find(|path| baseline.is_none_or(|name| path.name == name)).cloned();
        let base = base.ok_or_else(|| {
            Error::NotFound(format!("the experiment has no path {:?}", baseline.unwrap_or_default()))
        })?;
        paths.iter_mut().filter(|path| path.name != base.name).for_each(|path| path.compare(&base));
        Ok(Outcome { baseline: base.name, winner: spec.winner.clone(), paths })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compared((converted, people): (i64, i64), base: (i64, i64)) -> PathOutcome {
        let path = |(converted, people): (i64, i64)| PathOutcome {
            people,
            converted,
            rate: converted as f64 / people as f64,
            ..PathOutcome::default()
        };
        let mut own = PathOutcome { cost: Amount::ONE.times(20), ..path((converted, people)) };
        own.compare(&path(base));
        own
    }

    #[test]
    fn an_extra_conversion_costs_the_extra_spend_over_the_extra_conversions() {
        let path = compared((150, 1000), (50, 500));
        assert!((path.uplift.unwrap().value - 0.5).abs() < 1e-9);
        assert!((path.cost_per_extra_conversion.unwrap() - 0.4).abs() < 1e-9);
        assert_eq!(compared((90, 1000), (50, 500)).cost_per_extra_conversion, None);
    }

    #[test]
    fn the_interval_holds_the_true_uplift_and_agrees_with_the_verdict() {
        let mut random = fastrand::Rng::with_seed(5);
        for (people, rate, base_rate) in [(2000, 0.06, 0.04), (200, 0.05, 0.05), (60, 0.3, 0.1)] {
            let (mut held, mut tries) = (0, 0);
            while tries < 1000 {
                let mut draw = |rate| ((0..people).filter(|_| random.f64() < rate).count() as i64, people);
                let path = compared(draw(rate), draw(base_rate));
                let Some(Uplift { value, low, high }) = path.uplift else { continue };
                assert!(low <= value + 1e-9 && value <= high + 1e-9, "{low} {value} {high}");
                assert_eq!(path.is_significant, low > 0.0 || high < 0.0, "{low} {high}");
                (held, tries) =
                    (held + i32::from((low..=high).contains(&(rate / base_rate - 1.0))), tries + 1);
            }
            assert!(held >= 950, "{held} of 1000 for {people} people");
        }
    }

    #[test]
    fn watching_finds_a_false_lead_under_once_in_20_and_still_finds_a_true_one() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut ever_leads = |rate: f64, base_rate: f64| {
            let (mut own, mut base) = (0, 0);
            (1..=5000).any(|people| {
                own += i64::from(random.f64() < rate);
                base += i64::from(random.f64() < base_rate);
                people % 10 == 0 && compared((own, people), (base, people)).is_significant
            })
        };
        let false_leads = (0..400).filter(|_| ever_leads(0.1, 0.1)).count();
        let true_leads = (0..100).filter(|_| ever_leads(0.13, 0.1)).count();
        assert!(false_leads <= 20 && true_leads >= 85, "{false_leads} of 400, {true_leads} of 100");
    }
}

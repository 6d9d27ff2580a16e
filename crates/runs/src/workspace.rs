//! The workspace's own settings: one definition, `workspace/default`.

use errand_filter::{Filter, Now};
use errand_model::Usage;
use errand_store::{Conn, Db, Problem, Reference, Result, Spec};
use indexmap::IndexMap;
use jiff::{Timestamp, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{RetentionDays, limits::Budget, models::ModelName, quantity::Amount};

/// Settings for every agent.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceSpec {
    /// The model that `model: auto` stands for. Chosen at first use when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auto: Option<ModelName>,
    /// The model that knowledge sources embed with, unless they name one; a built-in English one when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub embedding: Option<ModelName>,
    /// The highest `limits.daily_runs` that an agent may have; 1,000,000 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_daily_runs: Option<u64>,
    /// What all agents together may spend.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    /// The IANA time zone of people who have none of their own; UTC when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
    /// What one unit of a currency, by its code, adds to revenue; 1 for a currency that is not here.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub exchange_rates: IndexMap<String, Amount>,
    /// Credits and prices, by PROVIDER/MODEL.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub models: IndexMap<String, ModelRate>,
    /// The codes of the languages that a model works in, by PROVIDER/MODEL. Others are translated to and from the
    /// first. A model that is not here works in all.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub model_languages: IndexMap<String, Vec<String>>,
    /// The model that translates; the agent's own when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub translator: Option<ModelName>,
    /// How long runs, events and messages are kept; for ever when absent.
    #[serde(default, skip_serializing_if = "RetentionDays::is_empty")]
    pub retention_days: RetentionDays,
}

/// What a model's runs count for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelRate {
    /// Credits for one run; 1 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credits: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
}

/// Dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: Amount,
    /// The same as `input` when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached_input: Option<Amount>,
    /// For input that the provider says it wrote to its cache; 1.25 times `input` when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<Amount>,
    pub output: Amount,
}

impl WorkspaceSpec {
    pub const NAME: &str = "default";

    pub async fn load(conn: &mut Conn) -> Result<Self> {
        Ok(Self::published(conn, Self::NAME).await?.unwrap_or_default())
    }

    /// The keys that lead to a setting written with dots. A model's name may hold dots of its own.
    pub fn path(setting: &str) -> Vec<&str> {
        if let Some(model) = setting.strip_prefix("model_languages.") {
            return vec!["model_languages", model];
        }
        let Some(rest) = setting.strip_prefix("models.") else { return setting.split('.').collect() };
        let (model, keys) =
            rest.split_at(rest.rfind(".price").or(rest.rfind(".credits")).unwrap_or(rest.len()));
        ["models", model].into_iter().chain(keys.split('.').skip(1)).collect()
    }

    pub fn time_zone(&self) -> TimeZone {
        self.time_zone.as_deref().and_then(|name| TimeZone::get(name).ok()).unwrap_or(TimeZone::UTC)
    }

    /// The time to hold `filter` to. The zone is read only for a filter that needs it.
    pub async fn now_for(conn: &mut Conn, filter: Option<&Filter>, at: Timestamp) -> Result<Now> {
        if !filter.is_some_and(Filter::reads_days) {
            return Ok(Now::utc(at));
        }
        Ok(Now { at, zone: Self::load(conn).await?.time_zone() })
    }

    /// Like [`Self::now_for`], for a caller that holds no connection.
    pub async fn now_in(db: &Db, filter: Option<&Filter>) -> Result<Now> {
        if !filter.is_some_and(Filter::reads_days) {
            return Ok(Now::utc(db.clock.now()));
        }
        Self::now_for(&mut *db.reader().acquire().await?, filter, db.clock.now()).await
    }

    pub fn exchange_rate(&self, currency: &str) -> f64 {
        let mut rates = self.exchange_rates.iter();
        rates
            .find(|(code, _)| code.eq_ignore_ascii_case(currency.trim()))
            .map_or(1.0, |(_, rate)| f64::from(*rate))
    }

    pub fn max_daily_runs(&self) -> u64 {
        self.max_daily_runs.unwrap_or(1_000_000)
    }
}

impl Spec for WorkspaceSpec {
    const KIND: &'static str = "workspace";
    const IS_SETTING: bool = true;

    fn check(&self, name: &str) -> Vec<Problem> {
        let mut problems = self.retention_days.problems();
        if name != Self::NAME {
            problems.push(Problem::at(&["name"], format!("the workspace is always named {:?}", Self::NAME)));
        }
        if self.auto == Some(ModelName::Auto) {
            problems.push(Problem::at(&["auto"], "name a model, as PROVIDER/MODEL or built-in/HUB_NAME"));
        }
        if self.time_zone.as_deref().is_some_and(|name| TimeZone::get(name).is_err()) {
            problems.push(Problem::at(&["time_zone"], "name an IANA time zone, such as Europe/Paris"));
        }
        for code in self.exchange_rates.keys() {
            if code.len() != 3 || !code.bytes().all(|letter| letter.is_ascii_uppercase()) {
                problems.push(Problem::at(
                    &["exchange_rates", code],
                    "name the currency by its code, such as EUR",
                ));
            }
        }
        for (model, codes) in &self.model_languages {
            let is_code =
                |code: &String| (2..=3).contains(&code.split(['-', '_']).next().unwrap_or_default().len());
            if codes.is_empty() || !codes.iter().all(is_code) {
                problems.push(Problem::at(
                    &["model_languages", model],
                    "list languages by their codes, as in [en, pt-BR]",
                ));
            }
        }
        let rated = self.models.keys().map(|model| ("models", model));
        for (field, model) in rated.chain(self.model_languages.keys().map(|model| ("model_languages", model)))
        {
            if matches!(model.parse(), Err(_) | Ok(ModelName::Auto)) {
                problems.push(Problem::at(&[field, model], "name the model as PROVIDER/MODEL"));
            }
        }
        problems
    }

    fn references(&self) -> Vec<Reference> {
        let rated =
            self.models.keys().filter_map(|model| model.parse::<ModelName>().ok()?.reference("models"));
        let embedding = self.embedding.iter().filter_map(|model| model.reference("embedding"));
        let translator = self.translator.iter().filter_map(|model| model.reference("translator"));
        let auto = self.auto.iter().filter_map(|model| model.reference("auto"));
        auto.chain(embedding).chain(translator).chain(rated).collect()
    }
}

impl ModelRate {
    pub fn credits(&self) -> Amount {
        self.credits.unwrap_or(Amount::ONE)
    }

    /// The most that these tokens can cost, whatever the provider's cache does with the input.
    pub(crate) fn most_cost(&self, input_tokens: u64, output_tokens: u64) -> Amount {
        let plain = Usage { input_tokens, output_tokens, ..Usage::default() };
        self.cost(plain).max(self.cost(Usage { cache_write_tokens: input_tokens, ..plain }))
    }

    /// Zero for a model without a price.
    pub fn cost(&self, usage: Usage) -> Amount {
        let Some(price) = self.price else { return Amount::ZERO };
        let cached = usage.cached_tokens.min(usage.input_tokens);
        let written = usage.cache_write_tokens.min(usage.input_tokens - cached);
        let parts = [
            (usage.input_tokens - cached - written, price.input),
            (written, price.cache_write.unwrap_or(Amount(price.input.0 + price.input.0 / 4))),
            (cached, price.cached_input.unwrap_or(price.input)),
            (usage.output_tokens, price.output),
        ];
        let per_million: u128 =
            parts.iter().map(|(tokens, price)| u128::from(*tokens) * price.0.unsigned_abs() as u128).sum();
        Amount(i64::try_from(per_million.div_ceil(1_000_000)).unwrap_or(i64::MAX))
    }
}

//! Reading filters for forms, so that no client needs a parser.

use errand_filter::Filter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::http::{Access, Json, Routes};

pub(super) fn routes(routes: &mut Routes) {
    routes.section("Filters", "Conditions on a record, as text or as a document.");
    routes.post_unaudited(
        "/filters/check",
        Access::SignedIn,
        "Give a filter in both its forms",
        check_filter,
    );
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CheckFilter {
    #[schemars(with = "Filter")]
    filter: Value,
}

#[derive(Serialize, JsonSchema)]
struct CheckedFilter {
    text: Option<String>,
    /// With no text form in it.
    document: Option<Filter>,
    /// Why it is no filter.
    problem: Option<String>,
}

async fn check_filter(Json(CheckFilter { filter }): Json<CheckFilter>) -> Json<CheckedFilter> {
    Json(match errand_intake::as_new(|| Filter::deserialize(filter)) {
        Ok(filter) => CheckedFilter { text: Some(filter.to_string()), document: Some(filter), problem: None },
        Err(fault) => CheckedFilter { text: None, document: None, problem: Some(fault.to_string()) },
    })
}

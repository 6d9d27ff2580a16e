//! A restore leaves a gap among profiles' ids that nothing could walk across.

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use crate::harness::Api;

on_both_databases! {
    async fn searches_counts_and_estimates_cross_gaps(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        for (id, plan, count) in [("ada", "free", 15_000), ("bob", "gold", 6_000)] {
            api.record(json!({"attributes": [{"external_id": id, "city": "Porto"}]})).await;
            api.crowd(count, json!({"plan": plan})).await;
            api.skip_profile_ids().await;
        }
        assert_eq!(api.members("city = Porto").await, ["ada", "bob"]);
        assert_eq!(api.size("count", "plan = gold").await, json!({"people": 6_000, "of": 21_002, "exact": true}));
        let estimate = api.size("estimate", "plan = gold").await;
        assert_eq!([&estimate["of"], &estimate["exact"]], [&json!(21_002), &json!(false)]);
        assert!(estimate["people"].as_u64().unwrap().abs_diff(6_000) < 210, "{estimate}");
        api.stop().await;
    }
}

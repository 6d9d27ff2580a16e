//! Budgets and daily limits.

use super::*;

/// A call costs ten cents, and may cost twenty.
const PRICED: &str = "{kind: workspace, name: default, models: {mock/m: {price: {input: 0, output: 1000}}}";

on_both_databases! {
    async fn a_budget_is_reached_when_it_stops_runs_and_raising_it_resolves_that(scratch: &Scratch) {
        let it = Watched::new(scratch, "").await;
        it.api.apply(&format!("{PRICED}}}")).await;
        it.agent("limits: {output_tokens: 200, budget: {monthly: 1}}").await;
        for _ in 0..7 {
            it.run("go").await;
        }
        assert_eq!(it.open_after(30).await, NONE);
        it.run("go").await;
        assert_eq!(it.open_after(30).await, ["budget_near"]);
        it.run("go").await;
        assert_eq!(it.open_after(30).await, ["budget_near"]);

        // A tenth is left, which is less than a run may cost. So many refusals are no spike.
        assert_eq!(each(&it.runs(12, "go").await, "/reason"), ["budget"; 12]);
        assert_eq!(it.open_after(30).await, ["budget_near", "budget_reached"]);
        let reached = it.alerts().await.remove(0);
        assert_eq!(reached["title"], "The agent a has reached its monthly budget");
        assert!(reached["detail"].as_str().unwrap().contains("00:00 UTC on 1 February"), "{reached}");

        it.agent("limits: {output_tokens: 200, budget: {monthly: 5}}").await;
        assert_eq!(it.open_after(30).await.len(), 2);
        assert_eq!(it.open_after(300).await, NONE);
        assert_eq!(items(&it.api, "/alerts?open=false").await.len(), 2);
        assert_eq!(each(&items(&it.api, "/alerts?search=NEARING").await, "/kind"), ["budget_near"]);
        it.pass(90 * 24 * 3600).await;
        assert!(it.alerts().await.is_empty());
    }

    async fn the_workspaces_budget_and_a_daily_limit_follow_the_rules_and_start_anew_at_midnight(scratch: &Scratch) {
        let it = Watched::new(scratch, "limits: {output_tokens: 200, daily_runs: 4}").await;
        it.api.apply(&format!("{PRICED}, budget: {{daily: 1}}}}")).await;
        it.runs(2, "go").await;
        assert_eq!(it.open_after(30).await, NONE);
        it.rules("limit_percent: 20, muted: [daily_limit_near]").await;
        assert_eq!(each(&it.alerts().await, "/target"), ["workspace/daily"]);
        it.rules("limit_percent: 20").await;
        it.runs(2, "go").await;
        assert_eq!(it.open_after(30).await, ["budget_near", "daily_limit_near", "daily_limit_reached"]);

        it.pass(12 * 3600).await;
        assert_eq!(it.open_after(300).await, NONE);
        assert_eq!(it.alerts().await.len(), 3);
    }
}

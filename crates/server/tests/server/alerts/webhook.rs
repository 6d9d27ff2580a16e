//! What the alerts' webhook is told, and the rules' faults.

use super::*;

on_both_databases! {
    async fn news_outlasts_an_outage_and_arrives_in_order_under_one_id(scratch: &Scratch) {
        let it = Watched::new(scratch, "limits: {daily_runs: 1}").await;
        it.api.post("/alerts/test", json!({})).await.refused(409);
        it.send_alerts().await;
        assert!(!it.api.get("/definitions/alert_rules/default").await.text().contains("T0KEN"));
        it.receiver.answer(503);
        it.run("go").await;
        it.pass(30).await;
        assert_eq!(it.alerts().await[0]["webhook_error"], "the receiver answered 503: not now");

        it.agent("").await;
        for _ in 0..4 {
            it.pass(120).await;
        }
        assert_eq!(it.open_after(0).await, NONE);
        let tries = it.receiver.server.requests();
        assert!(tries.len() == 5 && tries.iter().all(|it| it.header("webhook-id") == tries[0].header("webhook-id")));
        it.receiver.answer(200);
        it.pass(600).await;
        it.pass(1).await;

        let (taken, link) = (it.receiver.taken(), format!("{}/alerts", it.api.url));
        assert_eq!(each(&taken, "/type"), ["alert.opened", "alert.resolved"]);
        assert_eq!(taken[1]["text"], format!("Resolved: The agent a has reached its daily limit.\n{link}"));
        assert_eq!(each(&taken, "/alert/kind"), ["daily_limit_reached"; 2]);
        assert!(it.alerts().await[0]["webhook_error"].is_null());
    }

    async fn a_private_receiver_is_refused_until_it_is_allowed(scratch: &Scratch) {
        let (it, stranger) = (Watched::new(scratch, "").await, Receiver::start());
        it.rules(&format!("url: '{}/T0KEN'", stranger.server.url())).await;
        it.api.apply(&stranger.stream("")).await;
        for path in ["/alerts/test", "/event-streams/w/test"] {
            let error = it.api.post(path, json!({})).await.ok()["error"].to_string();
            assert!(error.contains("--allow-host") && !error.contains("T0KEN"), "{error}");
        }
        assert!(stranger.server.requests().is_empty());
    }

    async fn faults_in_rules_and_streams_are_named(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let stream = format!("kind: event_stream, name: w, url: 'https://example.com', secret: {SECRET}");
        for (yaml, fault) in [
            ("kind: alert_rules, name: other", "always named"),
            ("kind: alert_rules, name: default, url: hooks.example.com", "url: expected an http"),
            ("kind: alert_rules, name: default, secret: short", "secret: expected whsec_"),
            ("kind: alert_rules, name: default, limit_percent: 101", "limit_percent: from 1 to 100"),
            ("kind: alert_rules, name: default, spike_failures: 0", "spike_failures: at least 1"),
            ("kind: alert_rules, name: default, muted: [all]", "budget_near"),
            ("kind: event_stream, name: w, url: 'https://example.com'", "secret"),
            (&format!("{stream}, events: []"), "events: choose at least one"),
            (&format!("{stream}, batch_size: 0"), "batch_size: from 1 to 5000"),
        ] {
            let answer = api.post("/definitions/apply", json!({"yaml": format!("{{{yaml}}}")})).await;
            assert!(answer.refused(422).contains(fault), "{yaml}: {}", answer.text());
        }
    }
}

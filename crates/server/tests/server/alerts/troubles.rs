//! Failing providers, error spikes and jobs that were set aside.

use errand_store::{
    Writes,
    jobs::{Batch, INTERNAL, Lane, NewJob, Owner},
};

use super::*;

on_both_databases! {
    async fn a_provider_that_comes_and_goes_is_one_alert_on_any_number_of_nodes(scratch: &Scratch) {
        let it = Watched::new(scratch, "").await;
        let _other = Watched::node(scratch, &it.now, &it.receiver).await;
        it.send_alerts().await;
        it.runs(12, "outage").await;
        // Its runs' failures are no spike besides.
        assert_eq!(it.open_after(30).await, ["provider_failing"]);
        for _ in 0..3 {
            it.pass(400).await;
            it.run("go").await;
            it.pass(120).await;
            assert!(it.alerts().await[0]["resolves_at"].is_string());
            it.runs(5, "outage").await;
            assert_eq!(it.open_after(30).await, ["provider_failing"]);
        }

        it.pass(400).await;
        it.run("go").await;
        it.pass(30).await;
        assert_eq!(it.open_after(300).await, NONE);
        assert_eq!(it.alerts().await.len(), 1);
        assert_eq!(each(&it.receiver.taken(), "/type"), ["alert.opened", "alert.resolved"]);
    }

    async fn a_bad_key_is_not_mended_by_silence(scratch: &Scratch) {
        let it = Watched::new(scratch, "").await;
        it.run("bad key").await;
        assert_eq!(it.open_after(30).await, ["provider_failing"]);
        assert!(it.alerts().await[0]["detail"].as_str().unwrap().contains("check the API key"));
        it.pass(3600).await;
        assert_eq!(it.open_after(23 * 3600).await, ["provider_failing"]);
        assert_eq!(it.open_after(3600).await, NONE);
    }

    async fn a_spike_takes_both_a_share_and_a_number_and_ends_at_half_of_them(scratch: &Scratch) {
        let it = Watched::new(scratch, "").await;
        it.rules("spike_failures: 4, spike_percent: 50").await;
        it.runs(3, "refuse").await;
        assert_eq!(it.open_after(30).await, NONE);
        it.runs(5, "go").await;
        it.run("refuse").await;
        assert_eq!(it.open_after(30).await, NONE);
        it.run("refuse").await;
        assert_eq!(it.open_after(30).await, ["error_spike"]);
        assert_eq!(it.alerts().await[0]["detail"], "5 of 10 runs failed in the last 5 minutes, most often with refused.");

        it.runs(10, "go").await;
        it.pass(30).await;
        assert!(it.alerts().await[0]["resolves_at"].is_null());
        it.run("go").await;
        it.pass(30).await;
        assert_eq!(it.open_after(300).await, NONE);
    }

    async fn a_job_that_is_set_aside_raises_an_alert_which_stays_open_when_acknowledged(scratch: &Scratch) {
        let (it, mut writes) = (Watched::new(scratch, "").await, Writes::default());
        let (lane, batch, owner) = (Lane::Bulk, Batch::NONE, Owner::SHARED);
        writes.enqueue(NewJob { kind: "strange", queue: INTERNAL, lane, due: 0, payload: String::new(), batch, owner });
        writes.apply(&mut it.api.app.db().writer().acquire().await.unwrap()).await.unwrap();
        it.pass(0).await;
        assert_eq!(it.open_after(30).await, ["jobs_set_aside"]);

        let path = format!("/alerts/{}/acknowledge", it.alerts().await[0]["id"]);
        assert!(it.api.post(&path, json!({})).await.ok()["acknowledged_by"].is_string());
        it.api.post("/alerts/99/acknowledge", json!({})).await.refused(404);
        // While nothing changes, nothing is written, and no console is made to read again.
        let pulse = errand_alerts::pulse(it.api.app.db()).await.unwrap();
        assert_eq!(it.open_after(3600).await, ["jobs_set_aside"]);
        assert_eq!(errand_alerts::pulse(it.api.app.db()).await.unwrap(), pulse);
    }
}

//! Backing up, restoring and moving a workspace that is being served.

use std::{
    fs,
    process::{Command, Stdio},
};

use errand_testkit::{Latch, Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::json;

use crate::{
    harness::{Ran, Workspace},
    served::Served,
};

/// Its provider has a secret, and answers once the latch is open.
fn shop<'a>(scratch: &'a Scratch, latch: &Latch) -> Workspace<'a> {
    let latch = latch.clone();
    let workspace = Workspace::empty(scratch, move |call| match call.api_key.as_deref() {
        Some("sample-key") if call.input.contains("slow") => Play::text("Done.").behind(&latch),
        Some("sample-key") => Play::text("Done."),
        _ => Play::bad_key(),
    });
    workspace.provider("api_key: sample-key");
    workspace.agent("instructions: Help.");
    workspace
}

/// Returns the path that waits for its run.
fn start(served: &Served, objective: &str) -> String {
    let request = json!({"agent": "a", "objective": objective, "mode": "non_interactive"});
    let started = served.call(Method::POST, "/api/v1/background/conversations", Some(request));
    format!("/runs/{}", started["run_id"].as_str().unwrap())
}

fn output(command: &mut Command) -> Ran {
    command.output().unwrap().into()
}

on_both_databases!(
    fn a_backup_of_a_busy_server_is_restored_and_its_work_waits_for_the_word(scratch: &Scratch) {
        let (source, latch) = (Scratch::sqlite().unwrap().unwrap(), Latch::default());
        let (first, restored) = (shop(&source, &latch), Workspace::empty(scratch, |_| Play::hang()));
        let (key, file) = (first.key(), first.path("backup.gz").display().to_string());
        latch.shut();
        let served = first.serve(&key, &[]);
        let slow = start(&served, "A slow one");
        first.errand(&["backup", &file]).exits(0).says("1 secret, encrypted, but not the key");
        first.errand(&["backup", &file]).exits(1).says("there already");
        drop(served);
        latch.open();

        output(restored.command(&["restore", &file]).env("ERRAND_SECRET_KEY", "6".repeat(64)))
            .exits(1)
            .says("key");
        output(restored.command(&["restore", "-"]).stdin(fs::File::open(&file).unwrap()))
            .exits(0)
            .says("errand db resume");
        restored.errand(&["restore", &file]).exits(1).says("not empty");
        let served = restored.serve(&key, &[]);
        // A later job of the same line is done, so the first was passed over.
        assert_eq!(served.get(&format!("{}?wait=60s", start(&served, "A new one")))["output"], "Done.");
        assert_eq!(served.get(&slow)["output"], json!(null));
        restored.errand(&["db", "resume"]).exits(0);
        assert_eq!(served.get(&format!("{slow}?wait=60s"))["output"], "Done.");

        restored.errand(&["db", "copy", "other.db"]).exits(1).says("stop it first");
        let piped = restored.command(&["backup", "-"]).stderr(Stdio::null()).output().unwrap();
        assert!(piped.status.success() && piped.stdout.starts_with(&[0x1f, 0x8b]));
    }

    fn a_workspace_moves_with_its_work_and_its_key(scratch: &Scratch) {
        let (source, latch) = (Scratch::sqlite().unwrap().unwrap(), Latch::default());
        let (first, moved) = (shop(&source, &latch), Workspace::empty(scratch, |_| Play::hang()));
        let (key, copy) = (first.key(), ["db", "copy", &scratch.location]);
        latch.shut();
        let slow = start(&first.serve(&key, &[]), "A slow one");
        latch.open();

        first.write("errand.db.key", "5".repeat(64));
        output(first.command(&copy).env_remove("ERRAND_SECRET_KEY"))
            .exits(1)
            .says("the contents of")
            .says("errand.db.key");
        first.errand(&copy).exits(0).prints("api_keys").says("Copied and verified");
        assert_eq!(moved.serve(&key, &[]).get(&format!("{slow}?wait=60s"))["output"], "Done.");

        first.errand(&["serve", "--listen", "127.0.0.1:0"]).exits(1).says("errand db reopen");
        first.errand(&["db", "reopen"]).exits(0).says("errand db resume");
        first.errand(&["keys", "list"]).exits(0).prints("test");
    }
);

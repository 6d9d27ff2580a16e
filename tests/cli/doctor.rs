//! `errand doctor`.

use errand_store::{
    Clock, Db, Writes,
    jobs::{Batch, Lane, NewJob, Owner},
    migrate,
};
use errand_testkit::{PageServer, Play, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use crate::harness::{LABELLER, Ran, Workspace, echo};

/// The first finding of a check, as `STATUS: MESSAGE`. One that is not `ok` must say what to do.
fn found(ran: &Ran, check: &str) -> String {
    let report = ran.json();
    let findings = report["findings"].as_array().unwrap();
    assert!(findings.iter().all(|it| (it["status"] == "ok") == it["advice"].is_null()), "{report:#}");
    let has_problem = findings.iter().any(|it| it["status"] == "problem");
    assert_eq!((ran.code, &report["ok"]), (Some(if has_problem { 3 } else { 0 }), &json!(!has_problem)));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let finding = findings.iter().find(|it| it["check"] == check);
    finding.map(|it| format!("{}: {}", text(&it["status"]), text(&it["message"]))).unwrap_or_default()
}

#[track_caller]
fn finds(ran: &Ran, check: &str, start: &str) {
    assert!(found(ran, check).starts_with(start), "{check} is not {start:?} in {:#}", ran.json());
}

fn doctor(workspace: &Workspace, more: &[&str]) -> Ran {
    workspace.errand(&[&["doctor", "--json"], more].concat())
}

fn with_db<T>(scratch: &Scratch, work: impl AsyncFnOnce(&Db) -> T) -> T {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let db = Db::connect(&scratch.location, Clock::default()).await.unwrap();
        let result = work(&db).await;
        db.close().await;
        result
    })
}

fn format(scratch: &Scratch) -> i64 {
    with_db(scratch, async |db| migrate::found(&mut db.reader().acquire().await.unwrap()).await.unwrap())
}

on_both_databases!(
    fn it_neither_makes_nor_migrates_a_database(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        let ran = doctor(&workspace, &[]);
        if scratch.is_postgres() {
            finds(&ran, "format", "problem: the database holds no workspace");
        } else {
            finds(&ran, "database", "problem: there is no database at");
            assert_eq!(std::fs::read_dir(scratch.folder()).unwrap().count(), 0);
        }
        assert_eq!(format(scratch), 0);

        with_db(scratch, async |db| {
            migrate::apply(&mut db.writer().acquire().await.unwrap(), 0, 1).await.unwrap()
        });
        finds(&doctor(&workspace, &[]), "format", "warning: format 1, and this release writes");
        assert_eq!(format(scratch), 1);
    }

    fn a_database_that_will_not_open_or_write_is_a_finding(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        let at = |location: &str| -> Ran {
            let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_errand"));
            command.env_clear().args(["doctor", "--json", "--db", location]).output().unwrap().into()
        };
        if scratch.is_postgres() {
            let ran = at(&format!("{}_absent?password=hunter2", scratch.location));
            finds(&ran, "database", "problem: cannot open the database");
            assert!(!ran.stdout.contains("hunter2"));
            let standby = format!("{}?options=-c%20default_transaction_read_only%3Don", scratch.location);
            finds(&at(&standby), "writing", "problem: ");
        } else {
            workspace.write("other.db", "This is no database, though it is long enough to be taken for one.");
            let ran = at(workspace.path("other.db").to_str().unwrap());
            finds(&ran, "database", "problem: cannot open the database");
            assert!(!found(&ran, "disk").is_empty());
        }
    }

    fn a_working_server_is_found_well_and_a_lone_api_node_is_not(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        finds(&doctor(&workspace, &[]), "nodes", "warning: no server is running");
        let key = workspace.key();
        let api = workspace.serve(&key, &["--role", "api", "--node-name", "front"]);
        finds(&doctor(&workspace, &[]), "nodes", "problem: none of them works jobs: front (api, ");

        let _worker = workspace.serve(&key, &["--role", "worker", "--node-name", "back"]);
        let ran = doctor(&workspace, &["--public-url", &api.url]);
        for check in
            ["database", "format", "writing", "secret key", "nodes", "jobs", "providers", "public URL"]
        {
            finds(&ran, check, "ok: ");
        }
        for check in ["durability", "disk"]
            .iter()
            .chain(scratch.is_postgres().then_some(&["clock", "TLS"]).into_iter().flatten())
        {
            assert!(!found(&ran, check).is_empty(), "{check}");
        }
        workspace.errand(&["doctor"]).prints("ok       jobs         none is late or set aside");

        let stranger = PageServer::start(|_| (200, "Welcome".into()));
        finds(&doctor(&workspace, &["--public-url", &stranger.url()]), "public URL", "problem: ");
    }

    fn a_wrong_key_a_failing_provider_and_stuck_jobs_are_problems(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, |_| Play::bad_key());
        workspace.provider("api_key: sk-sample");
        workspace.run(json!({"text": "a"}));
        with_db(scratch, async |db| {
            let (mut writes, due) = (Writes::default(), db.clock.millis() - 20 * 60_000);
            let (payload, batch, owner) = (String::new(), Batch::NONE, Owner::SHARED);
            writes.enqueue(NewJob { kind: "k", queue: "q", lane: Lane::Journey, due, payload, batch, owner });
            writes.apply(&mut db.writer().acquire().await.unwrap()).await.unwrap();
        });
        let ran = doctor(&workspace, &[]);
        finds(&ran, "secret key", "ok: it opens every stored secret (1)");
        finds(
            &ran,
            "providers",
            "problem: mock has failed 1 of 1 calls in the last 5 minutes: its key is refused",
        );
        finds(&ran, "nodes", "problem: jobs are due, and no server is running");
        finds(&ran, "jobs", "warning: the first in the journey lane of \"q\" has been due for 2");
        assert_eq!(workspace.server.call_count(), 1);

        let server = workspace.serve(&workspace.key(), &[]);
        while server.get("/system")["jobs"]["set_aside"] == 0 {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        finds(&doctor(&workspace, &[]), "jobs", "problem: 1 set aside");

        let mut other_key = workspace.command(&["doctor", "--json"]);
        let ran = other_key.env("ERRAND_SECRET_KEY", "6".repeat(64)).output().unwrap().into();
        finds(&ran, "secret key", "problem: this database's secrets were encrypted with another key");
    }
);

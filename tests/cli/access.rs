//! `errand keys` and `errand users`.

use errand_access::links::{self, Join};
use errand_store::{Clock, Db};
use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use crate::harness::{Ran, Workspace, echo};

/// Uses the link that a command printed, as its page in the console would.
fn join(scratch: &Scratch, printed: &Ran) {
    let token = printed.stdout.trim_end().strip_prefix("https://errand.example/join#").unwrap().into();
    let form = Join { token, name: "Sample".into(), password: "a sample password".into(), ..Join::default() };
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let db = Db::open(&scratch.location, Clock::default()).await.unwrap();
        links::join(&db, &form).await.unwrap();
        db.close().await;
    });
}

on_both_databases! {
    fn a_key_is_printed_alone_and_never_again(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        let keys = |args: &[&str]| workspace.errand(&[&["keys"], args].concat());
        let made = keys(&["create", "site"]);
        let key = made.exits(0).stdout.strip_suffix('\n').unwrap();
        assert!(key.starts_with("errand_") && key.len() == 71, "{key}");
        keys(&["create", "reports", "--scope", "runs:read", "--scope", "catalogs:read", "--days", "30"]).exits(0);
        keys(&["create", "site"]).exits(1).says("already a key named \"site\"");
        keys(&["create", "x", "--scope", "runs"]).exits(2).says("use one of definitions:read,");

        assert!(!keys(&["list"]).prints(&key[67..]).stdout.contains(key));
        let listed = keys(&["list", "--json"]).lines();
        assert_eq!((listed[0]["scopes"].as_array().unwrap().len(), &listed[0]["expires_at"]), (11, &json!(null)));
        assert_eq!(listed[1]["scopes"], json!(["runs:read", "catalogs:read"]));
        assert!(listed[1]["expires_at"].is_string());

        keys(&["revoke", "site"]).exits(0);
        keys(&["revoke", "site"]).exits(1).says("no key named \"site\"");
        assert_eq!(keys(&["list", "--json"]).json()["name"], "reports");
    }

    fn people_are_invited_reset_changed_and_removed(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        let users = |args: &[&str]| -> Ran {
            let mut command = workspace.command(&[&["users"], args].concat());
            command.env("ERRAND_PUBLIC_URL", "https://errand.example/").output().unwrap().into()
        };
        join(scratch, &users(&["invite", "Admin@example.com", "--role", "admin"]));
        join(scratch, &users(&["invite", "editor@example.com"]));
        join(scratch, &users(&["reset", "admin@example.com"]));
        users(&["invite", "late@example.com"]).exits(0);
        users(&["list"]).prints("late@example.com    (invited)  editor  never");

        users(&["role", "admin@example.com", "viewer"]).exits(1).says("the only admin");
        users(&["role", "editor@example.com", "admin"]).exits(0);
        users(&["remove", "admin@example.com"]).exits(0);
        users(&["remove", "late@example.com"]).exits(0);
        users(&["reset", "late@example.com"]).exits(1).says("nobody here has the address");
        let left = users(&["list", "--json"]).json();
        assert_eq!((&left["email"], &left["role"]), (&json!("editor@example.com"), &json!("admin")));
        assert_eq!(left.get("password"), None);
    }
}

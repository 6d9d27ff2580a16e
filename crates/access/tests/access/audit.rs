use errand_access::{
    Role, Scope,
    audit::{self, Filter},
    keys, links, users,
};
use errand_testkit::{database::Scratch, on_both_databases};
use sqlx::{AssertSqlSafe, Row};

use crate::{MINUTE, PASSWORD, Team, id, operator};

async fn lines(team: &Team, filter: Filter) -> Vec<String> {
    let entries = audit::list(&team.db, &filter, None, 100).await.unwrap();
    entries
        .iter()
        .rev()
        .map(|it| format!("{}|{}|{}|{}", it.actor_name, it.action, it.target, it.detail))
        .collect()
}

on_both_databases! {
    async fn each_change_of_access_is_logged_and_a_refused_one_is_not(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let ann = team.person("ann", Role::Admin).await.caller;
        let bob = team.join(&team.invite(&ann, "bob", Role::Viewer).await.unwrap(), "bob", PASSWORD).await.unwrap();
        team.sign_in("bob", PASSWORD, 7, None).await.unwrap();
        users::set_role(&team.db, &ann, id(&bob.caller), Role::Editor).await.unwrap();
        users::remove(&team.db, &ann, id(&ann)).await.unwrap_err();
        users::remove(&team.db, &ann, id(&bob.caller)).await.unwrap();
        let (_, key) = team.key("site", &[Scope::RunsRead], None).await;
        keys::revoke(&team.db, &ann, id(&key)).await.unwrap();

        assert_eq!(lines(&team, Filter::default()).await, [
            "operator|Invite a person|ann@example.com|admin",
            "ann|Accept an invitation|ann@example.com|by link",
            "ann|Invite a person|bob@example.com|viewer",
            "bob|Accept an invitation|bob@example.com|by link",
            "bob|Sign in|bob@example.com|from 192.0.2.7",
            "ann|Change a role|bob@example.com|viewer to editor",
            "ann|Remove a person|bob@example.com|editor",
            "operator|Create an API key|site|runs:read",
            "ann|Revoke an API key|site|",
        ]);
    }

    async fn filters_combine_and_take_their_text_literally(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let (_, key) = team.key("site", &[Scope::RunsRead], None).await;
        team.wait(MINUTE);
        let middle = Some(team.db.clock.now());
        audit::record(&team.db, &key, "Publish", "agent/Triage", "100%").await.unwrap();
        audit::record(&team.db, &operator(), "Publish", "agent/other", "nul\0").await.unwrap();

        let (text, all) = (|text: &str| Some(text.to_owned()), Filter::default);
        for (filter, found) in [
            (Filter { action: text("Publish"), ..all() }, 2),
            (Filter { action: text("Publish"), actor: Some(key.id()), ..all() }, 1),
            (Filter { search: text("tRIAGE"), ..all() }, 1),
            (Filter { search: text("%"), ..all() }, 1),
            (Filter { search: text("_"), ..all() }, 0),
            (Filter { search: text(""), ..all() }, 3),
            (Filter { from: middle, ..all() }, 2),
            (Filter { to: middle, ..all() }, 1),
        ] {
            let about = format!("{filter:?}");
            assert_eq!(lines(&team, filter).await.len(), found, "{about}");
        }
        let facets = audit::facets(&team.db).await.unwrap();
        assert_eq!(facets.actions, ["Create an API key", "Publish"]);
        assert_eq!(facets.actors.iter().map(|actor| &actor.name).collect::<Vec<_>>(), ["operator", "site (key)"]);
    }

    async fn no_table_holds_a_password_a_token_or_a_key(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let ann = team.person("ann", Role::Admin).await;
        let reset = links::reset(&team.db, &ann.caller, id(&ann.caller)).await.unwrap();
        let (key, _) = team.key("site", &Scope::ALL, None).await;
        team.sign_in("mistyped-secret", PASSWORD, 1, None).await.map(drop).unwrap_err();

        let mut stored = String::new();
        for table in ["users", "sessions", "known_browsers", "password_attempts", "one_time_links", "api_keys", "audit"] {
            let rows = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}"))).fetch_all(team.db.reader());
            let rows = rows.await.unwrap();
            assert!(!rows.is_empty(), "{table}");
            stored.extend(rows.iter().flat_map(|row| (0..row.len()).filter_map(|n| row.try_get::<String, _>(n).ok())));
        }
        assert!(stored.contains("$argon2id$"));
        for secret in [PASSWORD, &ann.token, &ann.browser, &reset.token, &key[7..], "mistyped-secret"] {
            assert!(!stored.contains(secret), "{secret}");
        }
    }
}

use std::time::Duration;

use errand_access::{
    Role, Scope,
    keys::{self, Checker, NewKey},
};
use errand_store::Clock;
use errand_testkit::{database::Scratch, on_both_databases};

use crate::{DAY, MINUTE, Team, assert_refused, id, operator};

fn named(name: &str) -> NewKey {
    NewKey { name: name.into(), ..NewKey::default() }
}

on_both_databases! {
    async fn a_key_works_until_it_expires_or_is_revoked_on_any_node(scratch: &Scratch) {
        let (team, other_node) = (Team::open(scratch).await, Team::open(scratch).await);
        let (expiring, _) = team.key("expiring", &[Scope::RunsRead], Some(DAY)).await;
        let made = keys::create(&team.db, &operator(), &named("site")).await.unwrap();
        let checker = Checker::default();
        let caller = checker.caller(&team.db, &made.secret).await.unwrap().unwrap();
        assert_eq!((caller.author(), caller.scopes()), ("site (key)", &Role::Editor.scopes()[..]));
        assert!(team.check(&made.secret[..made.secret.len() - 1]).await.is_none());

        keys::revoke(&other_node.db, &operator(), made.key.id).await.unwrap();
        assert!(checker.caller(&team.db, &made.secret).await.unwrap().is_none());
        assert_ne!(team.key("site", &[Scope::RunsRead], None).await.1.id(), caller.id());

        team.wait(DAY - 1);
        assert!(team.check(&expiring).await.is_some());
        team.wait(1);
        assert!(team.check(&expiring).await.is_none());
    }

    async fn a_key_makes_none_with_more_scopes_or_a_longer_life(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let (_, maker) = team.key("maker", &[Scope::AccessAdmin, Scope::RunsRead], Some(DAY)).await;
        assert_refused(keys::create(&team.db, &maker, &named("wider")).await, "definitions:read");

        let now = team.db.clock.millis();
        for (name, asked, given) in [("a", None, DAY), ("b", Some(2 * DAY), DAY), ("c", Some(MINUTE), MINUTE)] {
            let expires_at = asked.map(|millis| Clock::timestamp(now + millis));
            let new = NewKey { scopes: Some(vec![Scope::RunsRead]), expires_at, ..named(name) };
            let key = keys::create(&team.db, &maker, &new).await.unwrap().key;
            assert_eq!(key.expires_at, Some(Clock::timestamp(now + given)));
        }
    }

    async fn a_key_that_could_not_work_or_be_told_apart_is_refused(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        team.key("site", &[Scope::RunsRead], None).await;
        for (new, because) in [
            (named(" site "), "already a key named"),
            (named(""), "1 to 100"),
            (NewKey { scopes: Some(Vec::new()), ..named("a") }, "at least one scope"),
            (NewKey { expires_at: Some(team.db.clock.now()), ..named("a") }, "in the future"),
        ] {
            assert_refused(keys::create(&team.db, &operator(), &new).await, because);
        }
    }

    async fn use_is_noted_once_a_minute_and_no_request_waits_for_the_writer(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let made = keys::create(&team.db, &operator(), &named("site")).await.unwrap();
        let checker = Checker::default();
        let check = async || id(&checker.caller(&team.db, &made.secret).await.unwrap().unwrap());
        let noted_after = async |before| loop {
            match keys::find(&team.db, "site").await.unwrap().used_at {
                now if now != before => break now,
                _ => tokio::time::sleep(Duration::from_millis(5)).await,
            }
        };

        let (first, writer) = (team.db.clock.now(), team.db.begin().await.unwrap());
        assert_eq!(check().await, made.key.id);
        drop(writer);
        assert_eq!(noted_after(None).await, Some(first));

        team.wait(MINUTE - 1);
        check().await;
        team.wait(1);
        check().await;
        assert_eq!(noted_after(Some(first)).await, Some(team.db.clock.now()));
    }
}

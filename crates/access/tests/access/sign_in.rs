use errand_access::{
    Error, Role,
    account::{self, PasswordChange},
    links, sessions,
};
use errand_testkit::{database::Scratch, on_both_databases};
use tokio::task::JoinSet;

use crate::{DAY, MINUTE, PASSWORD, Team, assert_refused, id, operator, refusal};

const THROTTLED: &str = "too many failed attempts";

async fn guess(team: &Team, name: &str, times: u8) {
    for from in 0..times {
        assert!(matches!(team.sign_in(name, "a guess", 100 + from, None).await, Err(Error::WrongPassword)));
    }
}

on_both_databases! {
    async fn a_session_ends_at_sign_out_or_after_thirty_days(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let first = team.person("ann", Role::Editor).await;
        let second = team.sign_in(" ANN", PASSWORD, 1, None).await.unwrap();
        assert_eq!(team.resume(&second).await.unwrap().id(), first.caller.id());

        sessions::sign_out(&team.db, &first.token).await.unwrap();
        assert!(team.resume(&first).await.is_none());
        team.wait(30 * DAY - 1);
        errand_access::tidy(&team.db).await.unwrap();
        assert!(team.resume(&second).await.is_some());
        team.wait(1);
        assert!(team.resume(&second).await.is_none());

        errand_access::tidy(&team.db).await.unwrap();
        let left = sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM sessions").fetch_one(team.db.reader());
        assert_eq!(left.await.unwrap(), 0);
    }

    async fn an_unknown_address_is_refused_and_throttled_like_a_known_one(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        team.person("ann", Role::Admin).await;
        for attempt in 1..=11 {
            let known = refusal(team.sign_in("ann", "a guess", attempt, None).await);
            assert_eq!(known, refusal(team.sign_in("nobody", "a guess", attempt, None).await));
            assert_eq!(known.contains(THROTTLED), attempt == 11, "{known}");
        }
    }

    async fn the_wait_is_not_prolonged_by_more_guesses(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        team.person("ann", Role::Admin).await;
        guess(&team, "ann", 10).await;
        team.wait(14 * MINUTE);
        assert_refused(team.sign_in("ann", PASSWORD, 1, None).await, "try again in 1 min");
        team.wait(MINUTE);
        team.sign_in("ann", PASSWORD, 1, None).await.unwrap();
    }

    async fn right_passwords_do_not_count(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        team.person("ann", Role::Admin).await;
        guess(&team, "ann", 9).await;
        for _ in 0..3 {
            team.sign_in("ann", PASSWORD, 1, None).await.unwrap();
        }
    }

    async fn guesses_at_once_on_two_nodes_share_one_limit(scratch: &Scratch) {
        let nodes = [Team::open(scratch).await, Team::open(scratch).await];
        let mut guesses = JoinSet::new();
        for (from, node) in (0..30).zip(nodes.into_iter().cycle()) {
            guesses.spawn(async move { refusal(node.sign_in("ann", "a guess", from, None).await) });
        }
        let refusals = guesses.join_all().await;
        assert_eq!(refusals.iter().filter(|message| message.contains(THROTTLED)).count(), 20, "{refusals:?}");
    }

    async fn one_address_cannot_try_many_accounts(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        team.person("ann", Role::Admin).await;
        // Too long to be a password, which spares the test fifty hashes.
        let long = "x".repeat(257);
        for n in 0..50 {
            assert!(matches!(team.sign_in(&format!("n{n}"), &long, 1, None).await, Err(Error::WrongPassword)));
        }
        for _ in 0..11 {
            assert_refused(team.sign_in("ann", PASSWORD, 1, None).await, THROTTLED);
        }
        team.sign_in("ann", PASSWORD, 2, None).await.unwrap();
    }

    async fn a_stranger_cannot_lock_out_a_known_browser_or_a_reset_link(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let (ann, bob) = (team.person("ann", Role::Admin).await, team.person("bob", Role::Viewer).await);
        guess(&team, "ann", 10).await;

        assert_refused(team.sign_in("ann", PASSWORD, 1, Some(&bob.browser)).await, THROTTLED);
        let again = team.sign_in("ann", PASSWORD, 1, Some(&ann.browser)).await.unwrap();
        for attempt in 1..=11 {
            let message = refusal(team.sign_in("ann", "a guess", 1, Some(&again.browser)).await);
            assert_eq!(message.contains(THROTTLED), attempt == 11, "{message}");
        }

        let reset = links::reset(&team.db, &operator(), id(&ann.caller)).await.unwrap();
        let after = team.join(&reset.token, "", "another password").await.unwrap();
        team.sign_in("ann", "another password", 1, Some(&after.browser)).await.unwrap();
    }

    async fn a_new_password_needs_the_old_one_and_ends_other_sessions(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let ann = team.person("ann", Role::Viewer).await;
        let reset = links::reset(&team.db, &operator(), id(&ann.caller)).await.unwrap();
        let change = async |old: &str, new: &str| {
            let change = PasswordChange { current_password: old.into(), password: new.into() };
            account::change_password(&team.db, &ann.caller, &change).await
        };
        assert_refused(change("", "another password").await, "not your current password");
        assert_refused(change(PASSWORD, "elevenchars").await, "12 to 256");
        assert_refused(change(PASSWORD, &"x".repeat(257)).await, "12 to 256");
        assert!(team.resume(&ann).await.is_some());

        let fresh = change(PASSWORD, "another password").await.unwrap();
        assert!(team.resume(&ann).await.is_none() && team.resume(&fresh).await.is_some());
        assert_refused(team.sign_in("ann", PASSWORD, 1, None).await, "is wrong");
        assert_refused(links::inspect(&team.db, &reset.token).await, "has been used");

        for _ in 0..9 {
            assert_refused(change("a guess", PASSWORD).await, "not your current password");
        }
        assert_refused(change("another password", PASSWORD).await, THROTTLED);
    }
}

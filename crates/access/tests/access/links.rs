use errand_access::{Role, Scope, demo_link, first_admin_link, links, users};
use errand_testkit::{database::Scratch, on_both_databases};

use crate::{DAY, PASSWORD, Team, assert_refused, id, operator};

const GONE: &str = "has been used, has expired or was withdrawn";

on_both_databases! {
    async fn only_one_link_makes_a_first_admin(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let fresh = async || first_admin_link(&team.db).await.unwrap();
        let (one, other) = (fresh().await.unwrap(), fresh().await.unwrap());
        assert_refused(team.join(&one, "not an address", PASSWORD).await, "not an email address");
        assert_refused(team.join(&one, "ann", "short").await, "12 to 256");

        let (ann, bob) = tokio::join!(team.join(&one, "ann", PASSWORD), team.join(&other, "bob", PASSWORD));
        assert_ne!(ann.is_ok(), bob.is_ok());
        assert!(ann.or(bob).unwrap().caller.can(Scope::AccessAdmin));
        assert_eq!(users::list(&team.db).await.unwrap().len(), 1);
        assert_eq!(fresh().await, None);
    }

    async fn an_invitation_gives_its_own_address_and_role_once(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let token = team.invite(&operator(), "Ann", Role::Viewer).await.unwrap();
        let (one, other) = tokio::join!(team.join(&token, "bob", PASSWORD), team.join(&token, "bob", PASSWORD));
        assert_ne!(one.is_ok(), other.is_ok());

        let people = users::list(&team.db).await.unwrap();
        let people: Vec<_> = people.iter().map(|user| (user.email.as_str(), user.role)).collect();
        assert_eq!(people, [("ann@example.com", Role::Viewer)]);
        assert_refused(team.invite(&operator(), "ann", Role::Admin).await, "already has an account");
    }

    async fn an_invitation_ends_when_replaced_withdrawn_or_a_week_old(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let invite = async |name| team.invite(&operator(), name, Role::Editor).await.unwrap();
        let (replaced, withdrawn, aging) = (invite("ann").await, invite("ann").await, invite("bob").await);
        let ann = links::invitation_to(&team.db, "ANN@example.com").await.unwrap().unwrap();
        links::withdraw(&team.db, &operator(), ann.id).await.unwrap();
        assert_refused(links::inspect(&team.db, &replaced).await, GONE);
        assert_refused(links::inspect(&team.db, &withdrawn).await, GONE);

        team.wait(7 * DAY - 1);
        assert_eq!(links::inspect(&team.db, &aging).await.unwrap().made_by, "operator");
        team.wait(1);
        assert_refused(team.join(&aging, "bob", PASSWORD).await, GONE);
        assert!(links::invitations(&team.db).await.unwrap().is_empty());
    }

    async fn a_reset_ends_the_old_password_and_its_sessions_only_when_used(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let ann = team.person("ann", Role::Editor).await;
        let reset = links::reset(&team.db, &operator(), id(&ann.caller)).await.unwrap();
        team.sign_in("ann", PASSWORD, 1, None).await.unwrap();

        let after = team.join(&reset.token, "ignored", "another password").await.unwrap();
        assert_eq!((after.caller.id(), after.caller.author()), (ann.caller.id(), "ann"));
        assert!(team.resume(&ann).await.is_none());
        assert_refused(team.sign_in("ann", PASSWORD, 1, None).await, "is wrong");
        assert_refused(team.join(&reset.token, "", PASSWORD).await, GONE);
    }

    async fn links_do_not_outlive_their_makers_access(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        team.person("stays", Role::Admin).await;
        let (demoted, removed) = (team.person("ann", Role::Admin).await, team.person("bob", Role::Admin).await);
        let (_, revoked) = team.key("revoked", &Scope::ALL, None).await;
        let (_, expiring) = team.key("expiring", &Scope::ALL, Some(1000)).await;
        let mut tokens = Vec::new();
        for (n, maker) in [&demoted.caller, &removed.caller, &revoked, &expiring].into_iter().enumerate() {
            tokens.push(team.invite(maker, &format!("n{n}"), Role::Admin).await.unwrap());
        }

        users::set_role(&team.db, &operator(), id(&demoted.caller), Role::Editor).await.unwrap();
        users::remove(&team.db, &operator(), id(&removed.caller)).await.unwrap();
        errand_access::keys::revoke(&team.db, &operator(), id(&revoked)).await.unwrap();
        team.wait(1000);
        for token in tokens {
            assert_refused(links::inspect(&team.db, &token).await, GONE);
        }
    }

    async fn the_demo_admin_comes_in_by_link_alone(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let (one, other) = (demo_link(&team.db).await.unwrap(), demo_link(&team.db).await.unwrap());
        let first = team.join(&one, "", "").await.unwrap().caller;
        assert_eq!((first.author(), first.scopes()), ("Demo admin", &Scope::ALL[..]));
        assert_eq!(team.join(&other, "", "").await.unwrap().caller.id(), first.id());
        assert_refused(team.join(&one, "", "").await, GONE);
        assert_refused(team.sign_in("demo", "", 1, None).await, "is wrong");
    }
}

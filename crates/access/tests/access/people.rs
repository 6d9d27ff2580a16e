use errand_access::{Role, Scope, account, links, users};
use errand_testkit::{database::Scratch, on_both_databases};

use crate::{PASSWORD, Team, assert_refused, id, operator};

on_both_databases! {
    async fn a_new_role_a_new_name_and_a_removal_reach_open_sessions(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let ann = team.person("ann", Role::Editor).await;
        users::set_role(&team.db, &operator(), id(&ann.caller), Role::Viewer).await.unwrap();
        account::rename(&team.db, &ann.caller, " Sample Person ").await.unwrap();
        let now = team.resume(&ann).await.unwrap();
        assert_eq!(now.scopes(), [Scope::DefinitionsRead, Scope::RunsRead, Scope::CatalogsRead, Scope::PeopleRead, Scope::InboxRead, Scope::SystemRead]);
        assert_eq!(now.author(), "Sample Person");
        for name in [" ", "two\nlines", "nul\0", &"x".repeat(101)] {
            assert_refused(account::rename(&team.db, &ann.caller, name).await, "one line of 1 to 100");
        }

        users::remove(&team.db, &operator(), id(&ann.caller)).await.unwrap();
        assert!(team.resume(&ann).await.is_none());
        assert_refused(team.sign_in("ann", PASSWORD, 1, None).await, "is wrong");
        assert_ne!(team.person("ann", Role::Viewer).await.caller.id(), ann.caller.id());
    }

    async fn support_has_the_inbox_alone_and_shares_it_with_editors_and_admins(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        assert_eq!(team.person("ann", Role::Support).await.caller.scopes(), [Scope::InboxRead, Scope::InboxWrite]);
        for (name, role) in [("bob", Role::Viewer), ("cy", Role::Editor), ("di", Role::Admin)] {
            team.person(name, role).await;
        }
        let staff = users::inbox_staff(&team.db).await.unwrap();
        assert_eq!(staff.iter().map(|it| it.name.as_str()).collect::<Vec<_>>(), ["ann", "cy", "di"]);
    }

    async fn the_last_admin_stays_even_when_two_go_at_once(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let (ann, bob) = (team.person("ann", Role::Admin).await.caller, team.person("bob", Role::Admin).await.caller);
        let (removed, demoted) = tokio::join!(
            users::remove(&team.db, &ann, id(&bob)),
            users::set_role(&team.db, &bob, id(&ann), Role::Viewer),
        );
        assert_ne!(removed.is_ok(), demoted.is_ok());

        let last = id(if removed.is_ok() { &ann } else { &bob });
        assert_refused(users::remove(&team.db, &operator(), last).await, "the only admin");
        assert_refused(users::set_role(&team.db, &operator(), last, Role::Editor).await, "the only admin");
    }

    async fn a_key_cannot_reach_more_than_its_own_scopes_through_a_person(scratch: &Scratch) {
        let team = Team::open(scratch).await;
        let (admin, viewer) = (team.person("ann", Role::Admin).await, team.person("bob", Role::Viewer).await);
        team.person("second", Role::Admin).await;
        let support = id(&team.person("cy", Role::Support).await.caller);
        let (admin, viewer) = (id(&admin.caller), id(&viewer.caller));
        let (_, key) = team.key("sync", &[Role::Viewer.scopes(), vec![Scope::AccessAdmin]].concat(), None).await;

        assert_refused(team.invite(&key, "new", Role::Editor).await, "which you lack");
        assert_refused(users::set_role(&team.db, &key, viewer, Role::Editor).await, "which you lack");
        assert_refused(users::set_role(&team.db, &key, admin, Role::Viewer).await, "which you lack");
        assert_refused(users::set_role(&team.db, &key, viewer, Role::Support).await, "inbox:write, which you lack");
        assert_refused(users::set_role(&team.db, &key, support, Role::Viewer).await, "inbox:write, which you lack");
        assert_refused(users::remove(&team.db, &key, admin).await, "which you lack");
        assert_refused(links::reset(&team.db, &key, admin).await, "which you lack");

        let reset = links::reset(&team.db, &key, viewer).await.unwrap();
        users::set_role(&team.db, &operator(), viewer, Role::Admin).await.unwrap();
        assert_refused(team.join(&reset.token, "", PASSWORD).await, "has been used");
    }
}

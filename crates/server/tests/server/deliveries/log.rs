//! The list of deliveries, and what is left of it after an erasure or a merge.

use errand_testkit::on_both_databases;

use super::*;

on_both_databases! {
    async fn deliveries_are_paged_filtered_and_found_by_address(scratch: &Scratch) {
        let office = Office::open(scratch, &format!("{SANDBOX}\n---\n{{kind: channel, name: app, type: in_app}}")).await;
        let ada = office.person("ada", json!({"first_name": "Ada", "email": "ada@example.com"})).await;
        let bob = office.person("bob", json!({"phone": "+12025550102", "email_subscribe": "unsubscribed"})).await;
        for n in ["1", "2", "3", "3"] {
            assert_eq!(office.send(n, ada, json!({"subject": n, "body": "Hello."})).await, SENT);
        }
        office.send("4", bob, hello()).await;
        office.send("5", bob, json!({"channel": "app", "body": "5"})).await;

        let first = office.api.get(&format!("/deliveries?profile={ada}&limit=2")).await.ok();
        let newest = &first["items"][0];
        assert_eq!([&newest["label"], &newest["address"], &newest["summary"]], ["Ada", "ada@example.com", "3"]);
        let (cursor, id) = (first["next_cursor"].as_str().unwrap(), newest["id"].as_str().unwrap());
        for (query, count) in [
            (&*format!("profile={ada}&cursor={cursor}"), 1),
            (&format!("search={id}"), 1),
            ("search=ADA@example.com", 3),
            ("search=%2B1%20202-555-0102", 2),
            ("search=bob&state=skipped", 1),
            ("search=nobody", 0),
            ("channel=app", 1),
            ("journey=welcome&step=greet", 5),
            ("journey=other", 0),
        ] {
            assert_eq!(office.list(&format!("/deliveries?{query}")).await.len(), count, "{query}");
        }
        office.api.get("/deliveries/none").await.refused(404);
        assert!(office.api.post(&format!("/deliveries/{id}/retry"), json!({})).await.refused(409).contains("is sent"));
        office.api.post(&format!("/deliveries/{id}/dismiss"), json!({})).await.refused(409);
    }

    async fn erasing_a_person_deletes_their_deliveries_and_stops_those_under_way(scratch: &Scratch) {
        let office = Office::open(scratch, SANDBOX).await;
        let engine = &office.api.app.engine;
        let mut people = Vec::new();
        for name in ["ada", "bob", "bob-again"] {
            people.push(office.person(name, json!({})).await);
            assert_eq!(office.send(name, people[people.len() - 1], hello()).await, SENT);
        }
        let (ada, message) = (office.profile(people[0]).await, compile(hello()));
        engine.people.erase(&[ada.id]).await.unwrap();
        assert_ne!(engine.post.send(letter("late", &ada, &message)).await.unwrap(), SENT);
        engine.post.test_send(&letter("", &ada, &message), "me@example.com").await.unwrap();

        engine.people.merge(people[2], people[1]).await.unwrap();
        let left = office.list("/deliveries").await;
        assert_eq!(left.iter().map(|it| &it["label"]).collect::<Vec<_>>(), ["bob", "bob"]);
    }
}

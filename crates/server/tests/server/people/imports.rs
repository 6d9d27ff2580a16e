//! Files of people.

use errand_testkit::{data, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use super::{Ear, GROUPS};
use crate::harness::{Api, send};

/// The import's address, and the import once the file is read.
async fn review(api: &Api, file: impl Into<Vec<u8>>, settings: Value) -> (String, Value) {
    let sent =
        send(api.request(Method::POST, "/profile-imports?file=people.csv").body(file.into())).await.ok();
    let path = format!("/profile-imports/{}", sent["id"].as_str().unwrap());
    api.put(&format!("{path}/settings"), settings).await.ok();
    let import = api.until(&path, |import| import["state"] != "reading").await;
    (path, import)
}

/// It must do what its preview said.
async fn import(api: &Api, file: impl Into<Vec<u8>>, settings: Value) -> Value {
    let (path, preview) = review(api, file, settings).await;
    assert_eq!(preview["error"], Value::Null);
    api.post(&format!("{path}/commit"), json!({})).await.ok();
    let import = api.until(&path, |import| import["state"] != "importing").await;
    assert_eq!(import["state"], "done", "{import:#}");
    assert_eq!(counts(&import["report"]), counts(&preview["report"]));
    import["report"].clone()
}

fn counts(report: &Value) -> [u64; 4] {
    ["added", "updated", "rejected", "dropped"].map(|name| report[name].as_u64().unwrap())
}

fn targets(report: &Value) -> Vec<&str> {
    report["columns"]
        .as_array()
        .unwrap()
        .iter()
        .map(|column| column["target"].as_str().unwrap_or("-"))
        .collect()
}

on_both_databases! {
    async fn columns_are_suggested_and_nothing_changes_before_the_commit(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        api.apply(GROUPS).await;
        let file = "\u{feff}Customer ID,E-mail Address,Mobile,Surname,Accepts Marketing,zip,spent,Weekly,junk\n\
                    007,a@example.com,(415) 555-0123,NULL,yes,01234,1.50,true,x\n\n\n8,b@example.com,,Smith,no,10001,2,,y\n";
        let (path, suggested) = review(&api, file, json!({})).await;
        assert_eq!(
            targets(&suggested["report"]),
            ["external_id", "email", "phone", "last_name", "email_subscribe", "zip", "spent", "Weekly", "junk"]
        );
        assert_eq!((counts(&suggested["report"]), &suggested["report"]["nulls"]), ([2, 0, 0, 1], &json!(1)));
        assert!(suggested["report"]["faults"][0]["reason"].as_str().unwrap().contains("needs its country code"));
        assert_eq!(api.members("").await, [""; 0]);
        assert_eq!(api.get("/profile-imports").await.ok()["imports"][0]["file"], "people.csv");
        api.delete(&path).await.ok();
        api.post(&format!("{path}/commit"), json!({})).await.refused(404);

        import(&api, file, json!({"country": "US", "columns": {"junk": null, "Weekly": "group:news"}})).await;
        assert_eq!(
            api.person("007").await["attributes"],
            json!({"phone": "+14155550123", "email": "a@example.com", "zip": "01234", "spent": 1.5})
        );
        assert_eq!(api.members("groups contains news and reachable contains email").await, ["007"]);
        assert_eq!(api.members("email_subscribe = unsubscribed").await, ["8"]);
        assert_eq!(counts(&import(&api, "id,last_name\n007,NULL\n", json!({"keep_null": true})).await), [0, 1, 0, 0]);
        assert_eq!(api.members("last_name = 'NULL'").await, ["007"]);
        api.stop().await;
    }

    async fn a_file_never_resubscribes_anyone_or_blanks_a_value(scratch: &Scratch) {
        let (api, mut random) = (Api::start(scratch).await, fastrand::Rng::with_seed(3));
        api.apply(GROUPS).await;
        let groups = ["news", "alerts"].map(|id| json!({"subscription_group_id": id, "subscription_state": "unsubscribed"}));
        let person = |n| json!({
            "external_id": format!("p{n}"), "email": format!("p{n}@example.com"), "phone": format!("+1415555010{n}"),
            "first_name": "Kept", "plan": "gold", "subscription_groups": groups,
            "email_subscribe": "unsubscribed", "sms_subscribe": "unsubscribed",
        });
        api.record(json!({"attributes": (0..10).map(person).collect::<Vec<_>>()})).await;
        for erased in ["p8", "p9"] {
            api.delete(&api.person_path(erased).await).await.ok();
        }

        // The same addresses come back under old ids, new ids and none.
        let mut file = "external_id,email,phone,first_name,plan,email_subscribe,sms_subscribe,news,alerts\n".to_owned();
        for row in 0..150 {
            let n = random.usize(..10);
            let mut pick = |words: &[&str]| words[random.usize(..words.len())].to_owned();
            let id = pick(&[&format!("p{n}"), &format!("new{row}"), ""]);
            let blanks = [(); 2].map(|()| pick(&["", " ", "NULL"])).join(",");
            let answers = [(); 4].map(|()| pick(&["yes", "opted_in", "Subscribed", "TRUE", "1", ""])).join(",");
            file += &format!("{id},P{n}@example.com,+1 415 555 010{n},{blanks},{answers}\n");
        }
        let report = import(&api, file, json!({"columns": {"news": "group:news", "alerts": "group:alerts"}})).await;
        assert!(matches!(counts(&report), [30..=120, 30..=120, 0, 0]), "{report}");
        assert_eq!(api.members("reachable is not blank or groups is not blank").await, [""; 0]);
        assert_eq!(api.members("events.subscribed.count > 0").await, [""; 0]);
        assert_eq!(api.members("first_name = Kept and plan = gold").await.len(), 8);
        api.stop().await;
    }

    async fn an_unclear_consent_rejects_its_row_and_a_bad_value_costs_only_itself(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let file = "email,Opted Out,phone,country,sms_subscribe\n\
                    a@example.com,opted out,020 7946 0018,United Kingdom,yes\n\
                    b@example.com,maybe,,,\n\
                    c@example.com,no,(415) 555-0123,Atlantis,yes\n\
                    not an address,,,,\n\
                    d@example.com,TRUE,(415) 555-0124,,yes\n";
        let report = import(&api, file, json!({"country": "US"})).await;
        let faults = report["faults"].as_array().unwrap().iter().map(|fault| json!([fault["line"], fault["is_rejected"]]));
        assert_eq!(faults.collect::<Value>(), json!([[3, true], [4, false], [5, true]]));
        assert_eq!(api.members("reachable contains email").await, ["c@example.com"]);
        assert_eq!(api.members("sms_subscribe = subscribed").await, ["a@example.com", "d@example.com"]);
        assert_eq!(api.person("+442079460018").await["email"], "a@example.com");
        api.stop().await;
    }

    async fn an_id_that_a_spreadsheet_has_respelled_makes_no_other_person(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        import(&api, "id\n1001\n", json!({})).await;
        let report = import(&api, "id,phone\n1001.0,4930901820.0\n1.23457E+11,\n", json!({"country": "DE"})).await;
        assert_eq!(counts(&report), [0, 1, 1, 0]);
        assert_eq!(api.person("1001").await["phone"], "+4930901820");
        api.stop().await;
    }

    async fn a_file_starts_no_journey_unless_asked(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let ear = Ear::on(&api);
        import(&api, "id,plan\n1,gold\n", json!({})).await;
        assert_eq!(ear.take(), [("changed".into(), false)]);
        import(&api, "id,plan\n1,gold\n2,gold\n", json!({"start_journeys": true})).await;
        assert_eq!(ear.take(), [("changed".into(), true)]);
        api.stop().await;
    }

    async fn a_file_that_cannot_be_read_says_where_and_changes_nothing(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let latin = b"id,first_name\n1,Jos\xE9\n";
        let (path, failed) = review(&api, latin, json!({})).await;
        let error = failed["error"].as_str().unwrap();
        assert!(error.starts_with("people.csv") && error.contains("line 2") && error.contains("encoding"), "{error}");
        api.post(&format!("{path}/commit"), json!({})).await.refused(409);
        let (_, nameless) = review(&api, "name,plan\nAda,gold\n", json!({})).await;
        assert!(nameless["error"].as_str().unwrap().contains("no column says who"));
        assert_eq!(targets(&nameless["report"]), ["name", "plan"]);
        assert_eq!(api.members("").await, [""; 0]);

        import(&api, latin, json!({"reading": {"encoding": "windows-1252"}})).await;
        assert_eq!(api.person("1").await["label"], "José");
        api.stop().await;
    }

    async fn a_file_of_many_chunks_counts_each_person_once(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let rows: String = (0..5000).map(|n| format!("p{},{n}\n", n % 3000)).collect();
        assert_eq!(counts(&import(&api, format!("id,n\n{rows}"), json!({})).await), [3000, 2000, 0, 0]);
        assert_eq!(api.size("count", "n >= 3000").await["people"], 2000);
        api.stop().await;
    }

    async fn the_northwind_customers_go_in_as_they_are(scratch: &Scratch) {
        let Some(file) = data::outside("contacts-northwind/customers.csv") else { return };
        let api = Api::start(scratch).await;
        let report = import(&api, std::fs::read(file).unwrap(), json!({})).await;
        assert_eq!(counts(&report)[..3], [91, 0, 0]);
        let ana = api.person("ANATR").await["attributes"].clone();
        assert_eq!((&ana["postalCode"], &ana["home_city"], ana.get("region")), (&json!("05021"), &json!("México D.F."), None));
        assert_eq!(api.person("GREAL").await["phone"], "+15035557555");
        assert_eq!(api.size("count", "region is blank").await["people"], 60);
        api.stop().await;
    }
}

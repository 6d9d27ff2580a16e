//! What is checked at sending.

use errand_people::Medium;
use errand_testkit::on_both_databases;
use futures_util::future::join_all;

use super::*;

fn with_rules(rules: &str) -> String {
    format!(
        "{SANDBOX}\n---\n{{kind: channel, name: sms, type: sandbox, medium: sms}}\n---\n\
         {{kind: channel, name: app, type: in_app}}\n---\n{{kind: delivery_rules, name: default, {rules}}}"
    )
}

on_both_databases! {
    async fn consent_is_read_at_the_last_moment(scratch: &Scratch) {
        let office = Office::open(scratch, &with_rules("")).await;
        office.api.apply("{kind: subscription_group, name: news, medium: email}").await;
        let ada = office.person("ada", json!({"email": "ada@example.com", "phone": "+12025550101"})).await;
        let (text, news) = (json!({"channel": "sms", "body": "Hi"}), json!({"group": "news", "body": "Hi"}));
        assert_ended(office.send("1", ada, text.clone()).await, State::Skipped, "no recorded opt-in for SMS");
        assert_ended(office.send("2", ada, news.clone()).await, State::Skipped, "not subscribed to the group news");

        let join = Change::Consent { medium: Medium::Email, group: Some("news".into()), subscribed: true, how: "test".into() };
        office.api.app.engine.people.apply(vec![(Who::Id(ada), join)]).await.unwrap();
        office.person("ada", json!({"sms_subscribe": "opted_in"})).await;
        assert_eq!(office.send("3", ada, text.clone()).await, SENT);
        assert_eq!(office.send("4", ada, news).await, SENT);
        assert_ended(office.send("1", ada, text).await, State::Skipped, "no recorded opt-in");

        // The sender read her profile before she left.
        let (stale, message) = (office.profile(ada).await, compile(hello()));
        office.person("ada", json!({"email_subscribe": "unsubscribed"})).await;
        let verdict = office.api.app.engine.post.send(letter("5", &stale, &message)).await.unwrap();
        assert_ended(verdict, State::Skipped, "unsubscribed from email");
        assert_eq!(office.events(ada, "message_sent").await, 2);
    }

    async fn quiet_hours_are_each_persons_own_over_a_change_of_clocks(scratch: &Scratch) {
        let office = Office::open(scratch, &with_rules("quiet_hours: {from: '21:00', until: '08:00'}")).await;
        office.api.apply("{kind: workspace, name: default, time_zone: Europe/London}").await;
        let ada = office.person("ada", json!({"time_zone": "America/New_York"})).await;
        let ken = office.person("ken", json!({"time_zone": "Asia/Tokyo"})).await;
        let zoe = office.person("zoe", json!({})).await;

        // New York's clocks go forward in this night.
        office.set_clock(time("2027-03-13T22:00-05"));
        assert_eq!(later(office.send("ada", ada, hello()).await), time("2027-03-14T08:00-04"));
        assert_eq!(later(office.send("zoe", zoe, hello()).await), time("2027-03-14T08:00Z"));
        assert_eq!(office.send("ken", ken, hello()).await, SENT);
        assert_ended(office.send("a", ada, json!({"body": "Hi", "quiet_hours": "skip"})).await, State::Skipped, "quiet hours");
        assert_eq!(office.send("b", ada, json!({"body": "Hi", "quiet_hours": "ignore"})).await, SENT);
        assert_eq!(office.send("c", ada, json!({"body": "Hi", "channel": "app"})).await, SENT);

        office.set_clock(time("2027-03-14T07:59:59-04"));
        later(office.send("ada", ada, hello()).await);
        office.person("zoe", json!({"email_subscribe": "unsubscribed"})).await;
        office.set_clock(time("2027-03-14T08:00-04"));
        assert_eq!(office.send("ada", ada, hello()).await, SENT);
        assert_ended(office.send("zoe", zoe, hello()).await, State::Skipped, "unsubscribed");
    }

    async fn a_cap_holds_when_two_nodes_send_at_once_and_resets_at_local_midnight(scratch: &Scratch) {
        let yaml = with_rules("frequency_caps: [{medium: email, messages: 3, days: 1}, {messages: 5, days: 7}]");
        let nodes = [Office::open(scratch, &yaml).await, Office::open(scratch, &yaml).await];
        let office = &nodes[0];
        let ken = office.person("ken", json!({"time_zone": "Asia/Tokyo", "sms_subscribe": "opted_in"})).await;
        let keys: Vec<_> = (0..40).map(|n| n.to_string()).collect();
        let verdicts = join_all(keys.iter().zip(nodes.iter().cycle()).map(|(key, node)| node.send(key, ken, hello()))).await;
        assert_eq!(verdicts.iter().filter(|verdict| **verdict == SENT).count(), 3);
        assert_eq!(office.list("/deliveries?state=skipped").await.len(), 37);

        assert_eq!(office.send("text", ken, json!({"channel": "sms", "body": "Hi"})).await, SENT);
        assert_eq!(office.send("receipt", ken, json!({"body": "Hi", "ignore_caps": true})).await, SENT);
        office.set_clock(time("2027-01-05T23:59+09"));
        assert_ended(office.send("late", ken, hello()).await, State::Skipped, "cap of 3 a day");
        office.set_clock(time("2027-01-06T00:00+09"));
        assert_eq!(office.send("next", ken, hello()).await, SENT);
        assert_ended(office.send("sixth", ken, hello()).await, State::Skipped, "cap of 5 in 7 days");
        office.set_clock(time("2027-01-12T00:00+09"));
        assert_eq!(office.send("week", ken, hello()).await, SENT);
    }

    async fn a_failed_agents_output_stops_a_message_unless_it_has_a_default(scratch: &Scratch) {
        let office = Office::open(scratch, SANDBOX).await;
        let ada = office.profile(office.person("ada", json!({})).await).await;
        for (subject, body, goes) in [
            ("Hi", "Try {{ context.pick.product }}.", false),
            ("Hi", "Try {{context.${pick}.product | upcase}}.", false),
            ("Hi", "Try {{ context['pick'] }}.", false),
            ("Hi", "{% assign it = context.pick %}Try {{ it.product }}.", false),
            ("Hi", "{% capture it %}{{ context.pick.product }}{% endcapture %}Try {{ it }}.", false),
            ("{{ context.pick.title }}!", "Hello.", false),
            ("Hi", "Try {{ context.pick.product | default: 'a tent' }}.", true),
            ("Hi", "Hello.{% if context.pick %} Try {{ context.pick.product }}.{% endif %}", true),
            ("Hi", "Hello {{ context.picked }}{{${first_name}}}.", true),
        ] {
            let (message, null_outputs) = (compile(json!({"subject": subject, "body": body})), &["pick".to_owned()]);
            let variables = serde_json::from_value(json!({"context": {"pick": null}})).unwrap();
            let letter = Letter { variables, null_outputs, ..letter(body, &ada, &message) };
            let preview = office.api.app.engine.post.preview(&letter).await.unwrap();
            assert_eq!(preview.stopped.is_none(), goes, "{body}");
            match office.api.app.engine.post.send(letter).await.unwrap() {
                verdict if goes => assert_eq!(verdict, SENT),
                verdict => assert_ended(verdict, State::Skipped, "a failed agent left empty"),
            }
        }
    }

    async fn a_message_that_aborts_is_empty_or_is_too_long_says_so(scratch: &Scratch) {
        let office = Office::open(scratch, &with_rules("")).await;
        let ada = office.person("ada", json!({"sms_subscribe": "opted_in"})).await;
        let aborted = json!({"body": "{% abort_message('out of stock') %}"});
        assert_ended(office.send("1", ada, aborted).await, State::Skipped, "out of stock");
        assert_ended(office.send("2", ada, json!({"body": "{{ nothing }}"})).await, State::Skipped, "empty");
        let long = json!({"channel": "sms", "body": "é".repeat(1601)});
        assert_ended(office.send("3", ada, long).await, State::Failed, "1601 characters");
        let id = office.latest().await["id"].as_str().unwrap().to_owned();
        assert!(office.api.post(&format!("/deliveries/{id}/retry"), json!({})).await.refused(409).contains("at fault itself"));
    }

    async fn nothing_goes_to_someone_who_has_left_the_step(scratch: &Scratch) {
        let office = Office::open(scratch, SANDBOX).await;
        let (ada, message) = (office.profile(office.person("ada", json!({})).await).await, compile(hello()));
        let send = |key, id| {
            let wanted = Some(("SELECT id FROM profiles WHERE id IN ({list})", id));
            office.api.app.engine.post.send(Letter { wanted, ..letter(key, &ada, &message) })
        };
        assert_ended(send("1", -1).await.unwrap(), State::Skipped, "no longer at this step");
        assert_eq!(send("2", ada.id.0).await.unwrap(), SENT);
        assert_eq!(office.list("/deliveries").await.len(), 1);
    }

    async fn faulty_channels_and_rules_are_refused_at_their_field(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        for (yaml, field, says) in [
            ("kind: channel, type: smtp, from: a@example.com", "host", "needs host"),
            ("kind: channel, type: smtp, from: shop, host: localhost", "from", "expected an address"),
            ("kind: channel, type: smtp, from: a@example.com, host: 'smtp://localhost'", "host", "a host alone"),
            ("kind: channel, type: sandbox, host: localhost", "host", "takes only: medium"),
            ("kind: channel, type: webhook, url: hook", "url", "http://"),
            ("kind: channel, type: webhook, url: 'http://localhost', secret: short", "secret", "whsec_"),
            ("kind: channel, type: twilio, account_sid: AC1, auth_token: t, from: '+1'", "account_sid", "32 hex"),
            ("kind: channel, type: fcm, service_account: '{}'", "service_account", "key file"),
            ("kind: delivery_rules, quiet_hours: {from: '9:00', until: '09:00'}", "quiet_hours", "cannot end when"),
            ("kind: delivery_rules, frequency_caps: [{messages: 1, days: 31}]", "frequency_caps", "1 to 30"),
        ] {
            let answer = api.post("/definitions/apply", json!({"yaml": format!("{{name: default, {yaml}}}")})).await;
            assert!(answer.refused(422).contains(says), "{yaml}: {}", answer.text());
            assert_eq!(answer.json["error"]["problems"][0]["path"][0], field, "{yaml}");
        }
    }
}

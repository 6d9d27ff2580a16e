use std::fs;

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use crate::harness::{LABELLER, Workspace, echo};

const EVERY_KIND: &str = r#"
kind: workspace
name: default
budget: {monthly: 12.5}
models: {mock/m-4.1: {credits: 2, price: {input: 0.15, output: 0.6}}}
---
kind: credential
name: shop-api
hosts: [api.example.com]
secret: sample-token
---
kind: catalog
name: products
selections: {cheap: {where: price < 10, sort: price, limit: 3}}
---
kind: brand
name: shop
rules: ["Say: no", '01234']
---
kind: content_block
name: sign-off
content: "  Yours,\n\n{{ ${first_name} }}\n"
---
kind: agent
name: full
model: mock/m-4.1
backup_models: [openai/m]
brand: shop
thinking: high
temperature: 0.2
instructions: |
  Label it. {{content_blocks.${sign-off}}}
  {% catalog_items products 1 %}
inputs: {Body (HTML): required}
examples: [{input: {Body (HTML): x}, output: {z: no, a: 1}}]
output: {fields: {z: {enum: [yes, no]}, a: integer}}
fallback: {z: yes, a: '{{ 1 }}'}
limits: {daily_runs: 10, timeout: 90s, input: 1KiB, budget: {daily: 1}}
reuse: false
"#;

fn journey(keys: &str) -> String {
    format!("{{kind: journey, name: j, {keys}, steps: [{{id: wait, type: delay, for: 1d}}]}}")
}

fn state(workspace: &Workspace<'_>, name: &str) -> String {
    let heads = workspace.errand(&["versions", "list", "--json"]).lines();
    heads.iter().find(|head| head["name"] == name).unwrap()["state"].as_str().unwrap().to_owned()
}

on_both_databases!(
    fn a_fault_names_its_file_line_and_cause_and_nothing_is_applied(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        for (body, message) in [
            ("instructions: Hi.\nmodel: opneai/m", ":7: model: unknown provider \"opneai\"; defined: mock"),
            (
                "instructions: Hi.\nlimits:\n  dayly_runs: 1",
                ":8: limits.dayly_runs: unknown field `dayly_runs`",
            ),
            ("instructions: Hi.\nlimits: {timeout: soon}", ":7: limits.timeout: expected a time"),
            ("instructions: 'Hi {% if x %}'", ":6: instructions: "),
            (
                "instructions: '{{content_blocks.${gone}}}'",
                ":6: instructions: unknown content_block \"gone\"",
            ),
            ("instructions: Hi.\noutput: {type: strnig}", ":7: output: not a valid JSON Schema"),
            (
                "instructions: Hi.\noutput: {fields: {x: {enum: [a]}}}\nfallback: {x: b}",
                ":8: fallback: does not match the output",
            ),
            (
                "instructions: Hi.\noutput: number\nexamples:\n- input: {}\n  output: one",
                ":10: examples.0.output: ",
            ),
            ("instructions: Hi.\ninstructions: Again.", ":7: "),
            (
                "instructions: Hi.\noutput: integer\nfallback: 'about {{ input.n }}'",
                ":8: fallback: does not match the output",
            ),
            (
                "instructions: '{% connected_content https://example.com :basic_auth gone %}'",
                ":6: instructions: unknown credential",
            ),
            ("model: auto", ":4: missing field `instructions`"),
        ] {
            let yaml = format!("kind: brand\nname: fine\n---\nkind: agent\nname: b\n{body}\n");
            workspace.apply(&yaml).exits(1).says(&format!("definitions.yaml{message}"));
        }
        workspace.apply("kind: agnet\nname: b").exits(1).says(":1: kind: unknown kind");
        workspace.apply("kind: brand\nname: two words").exits(1).says(":2: name: ");
        assert_eq!(workspace.errand(&["versions", "list", "--json"]).lines().len(), 2);
    }

    fn a_folder_is_applied_in_any_order(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        fs::create_dir_all(workspace.path("all/more")).unwrap();
        workspace.write(
            "all/a.yaml",
            "\u{feff}kind: agent\r\nname: a\r\nbrand: z\r\ninstructions: Hi.\r\n---\r\n",
        );
        workspace.write("all/more/z.YML", "kind: brand\nname: z");
        workspace.write("all/notes.txt", "not: [yaml");
        workspace.errand(&["apply", "all"]).exits(0).prints("agent/a: created, version 1\nbrand/z: created");
        workspace.write("all/copy.yaml", "kind: brand\nname: z");
        workspace.errand(&["apply", "all"]).exits(1).says("also defined at all/copy.yaml:1");
    }

    fn versions_are_listed_compared_restored_and_published(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        let in_use = || workspace.run(json!({"text": "hi"}))["version"].clone();
        workspace.agent(LABELLER);
        workspace.write(
            "new.yaml",
            format!("kind: agent\nname: a\nmodel: mock/m\n{}", LABELLER.replace("Label it", "Tag it")),
        );
        let diff = "-instructions: Label it.\n+instructions: Tag it.\n";
        workspace.errand(&["apply", "new.yaml", "--dry-run"]).exits(0).prints(diff);
        workspace.errand(&["apply", "new.yaml", "--draft"]).prints("saved as a draft, version 2");
        assert_eq!(in_use(), 1);
        workspace.errand(&["versions", "diff", "a"]).prints(diff);
        workspace.errand(&["versions", "publish", "agent/a"]).exits(0);
        assert_eq!(in_use(), 2);
        workspace.errand(&["versions", "restore", "a", "1"]).prints("version 3");
        assert_eq!(workspace.errand(&["versions", "diff", "a", "1", "3"]).exits(0).stdout, "");
        let versions = workspace.errand(&["versions", "list", "a", "--json"]).lines();
        let listed: Vec<_> =
            versions.iter().map(|version| json!([version["author"], version["published"]])).collect();
        assert_eq!(json!(listed), json!([["sample", false], ["sample", false], ["sample", true]]));
    }

    fn archiving_waits_for_its_users_and_publishing_undoes_it(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.errand(&["versions", "list", "mock"]).prints("Used by agent/a");
        workspace.errand(&["versions", "archive", "mock"]).exits(1).says("used by agent/a");
        workspace.errand(&["versions", "duplicate", "a", "a"]).exits(1).says("already exists");
        workspace.errand(&["versions", "archive", "a"]).exits(0);
        workspace.errand(&["run", "a"]).exits(1).says("is archived");
        workspace.errand(&["versions", "archive", "mock"]).exits(0);
        workspace.errand(&["versions", "publish", "a"]).exits(1).says("provider \"mock\" is archived");
        workspace.errand(&["versions", "publish", "mock"]).exits(0);
        workspace.errand(&["versions", "publish", "a"]).exits(0);
        assert_eq!(workspace.run(json!({"text": "hi"}))["version"], 1);
    }

    fn a_file_does_not_bring_back_what_was_archived(scratch: &Scratch) {
        let (workspace, yaml) = (Workspace::empty(scratch, echo), journey("state: live, entry: {type: api}"));
        workspace.apply(&yaml).exits(0);
        workspace.errand(&["versions", "archive", "j"]).exits(0);
        workspace.apply(&yaml).exits(1).says("definitions.yaml:1: name: journey/j is archived");
        assert_eq!(state(&workspace, "j"), "archived");
        workspace.errand(&["versions", "publish", "journey/j"]).exits(0);
        workspace.apply(&yaml).exits(0).prints("unchanged");
    }

    fn a_pause_travels_with_an_export_and_ends_only_by_resuming(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.apply(&journey("state: live, entry: {type: api}")).exits(0);
        let before = workspace.errand(&["export"]).stdout;
        for name in ["j", "a"] {
            workspace.errand(&["versions", "pause", name]).exits(0);
        }
        workspace.errand(&["versions", "pause", "mock"]).exits(1).says("cannot be paused");
        let export = workspace.errand(&["export"]).stdout;
        for yaml in [&export, &before] {
            assert_eq!(workspace.apply(yaml).exits(0).stdout.matches(": unchanged").count(), 3);
            assert_eq!(state(&workspace, "j"), "paused");
        }
        let schema = jsonschema::validator_for(&workspace.errand(&["schema"]).json()).unwrap();
        assert!(
            export.split("\n---\n").all(|it| schema.is_valid(&errand_definitions::from_yaml(it).unwrap()))
        );

        let other = Scratch::sqlite().unwrap().unwrap();
        let other = Workspace::empty(&other, echo);
        other.apply(&export).exits(0);
        assert_eq!([state(&other, "j"), state(&other, "a")], ["paused", "paused"]);

        workspace.errand(&["versions", "resume", "j"]).exits(0);
        assert_eq!(state(&workspace, "j"), "active");
        workspace.apply(&export).exits(0).prints("journey/j: paused, version 1");
        workspace.apply(&journey("entry: {type: api}")).exits(0);
        workspace.errand(&["versions", "resume", "j"]).exits(1).says("`state: live`");
        workspace.apply("{kind: brand, name: b, paused: true}").exits(1).says("paused: a brand cannot be");
        workspace.apply(&journey("entry: {type: api}, paused: false")).exits(1).says("paused: only true");
    }

    fn a_schedule_that_repeats_says_how_often_a_person_enters(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        let weekly = "state: live, entry: {type: schedule, at: '2027-03-01T09:00', every: week}";
        let apply = |more: &str| workspace.apply(&journey(&format!("{weekly}{more}")));
        apply("").exits(1).says("reentry: the schedule repeats");
        apply(", once: true, reentry: {}").exits(1).says("leave out either");
        apply(", once: true").exits(0);
        apply(", reentry: {}").exits(0);
    }

    fn an_unknown_segment_is_told_once(scratch: &Scratch) {
        let ran = Workspace::empty(scratch, echo).apply("{kind: segment, name: s, where: segment = gone}");
        assert_eq!(ran.exits(1).stderr.matches("unknown segment").count(), 1);
    }

    fn an_export_applies_unchanged_here_and_alike_elsewhere_and_fits_the_schema(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.apply(EVERY_KIND).exits(0);
        let export = workspace.errand(&["export"]).stdout;
        assert!(!export.contains("sample-token"));
        assert_eq!(workspace.apply(&export).exits(0).stdout.matches(": unchanged").count(), 8);

        let other = Scratch::sqlite().unwrap().unwrap();
        let other = Workspace::empty(&other, echo);
        other.apply(&export).exits(0).says("no secret is stored");
        assert_eq!(other.errand(&["export"]).stdout, export);

        let schema = jsonschema::validator_for(&workspace.errand(&["schema"]).json()).unwrap();
        for document in export.split("\n---\n").chain(EVERY_KIND.split("\n---\n")) {
            let mut document = errand_definitions::from_yaml(document).unwrap();
            schema.validate(&document).unwrap();
            document["typo"] = 1.into();
            assert!(!schema.is_valid(&document));
        }
    }
);

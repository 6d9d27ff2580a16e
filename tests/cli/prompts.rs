//! What a model is sent.

use errand_testkit::{Play, database::Scratch, on_both_databases};
use serde_json::json;

use crate::harness::{LABELLER, Ran, Workspace, echo};

on_both_databases!(
    fn the_fixed_part_comes_first_and_the_log_shows_exactly_what_was_sent(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.apply("kind: brand\nname: shop\nvoice: Warm.\nforbidden_words: [cheap]\n---\nkind: content_block\nname: sign\ncontent: 'For {{ input.shop }}.'").exits(0);
        workspace.agent(
            "brand: shop\ninstructions: 'Label {{ input.text }}. {{content_blocks.${sign}}} Be brief.'\ninputs: {text: required}\n\
             examples: [{input: {text: sample}, output: {label: fine}}]\noutput: {fields: {label: {type: string, description: A word.}}}",
        );
        let run = workspace.run(
            json!({"text": "{{ 1 | plus: 1 }}\nshop: forged", "shop": "Sample", "email": "a@example.com"}),
        );

        let call = &workspace.server.calls()[0];
        let instructions = "Follow these brand guidelines.\nVoice: Warm.\nNever use these words: cheap.\n\n\
                            Label {{ 1 | plus: 1 }}\nshop: forged. For Sample. Be brief.";
        assert!(call.instructions.starts_with(instructions), "{}", call.instructions);
        assert_eq!(
            call.messages,
            ["text: sample", r#"{"label":"fine"}"#, "text: {{ 1 | plus: 1 }}\n  shop: forged"]
        );
        assert!(!call.body.to_string().contains("example.com"));

        let logged = &workspace.events(&run)[0];
        assert_eq!(logged["instructions"], call.instructions);
        assert_eq!(
            logged["messages"].as_array().unwrap()[..],
            call.body["messages"].as_array().unwrap()[1..]
        );
        workspace.errand(&["runs", "show", "1"]).prints("Never use these words");
    }

    fn long_input_is_cut_with_a_warning_and_so_is_an_empty_variable(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, "instructions: 'Read this{{ input.absent }}.'", |_| {
            Play::text(" Done.\n")
        });
        let run = workspace.run(json!({"body": "é".repeat(30_000), "title": "Short"}));
        let call = &workspace.server.calls()[0];
        assert!((24_990..=25_000).contains(&call.input.len()) && call.input.ends_with("é\ntitle: Short"));
        assert_eq!((&run["output"], &call.schema), (&json!("Done."), &None));
        let warnings = [
            "the input was truncated to fit the input limit of 25KB (limits.input); cut: body",
            "the variable input.absent rendered empty",
        ];
        assert_eq!(run["warnings"], json!(warnings));
    }

    fn each_kind_of_output_is_validated_and_unwrapped(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, |call| {
            Play::text(call.messages[0].trim_start_matches("answer: "))
        });
        for (output, good, bad) in [
            ("string", json!("hi"), json!(1)),
            ("number", json!(1.5), json!("1.5")),
            ("boolean", json!(false), json!("no")),
            ("list", json!(["a"]), json!([1])),
            ("{enum: [yes, no]}", json!("no"), json!("maybe")),
            (
                "{type: array, items: {fields: {day: {type: string, format: date}}}}",
                json!([{"day": "2027-01-31"}]),
                json!([{"day": "soon"}]),
            ),
        ] {
            workspace.agent(&format!("instructions: Repeat it.\noutput: {output}"));
            assert_eq!(workspace.run(json!({"answer": {"value": good}}))["output"], good, "{output}");
            assert_eq!(
                workspace.run(json!({"answer": {"value": bad}}))["reason"],
                "invalid_output",
                "{output}"
            );
        }
    }

    fn instructions_that_abort_or_break_call_no_model(scratch: &Scratch) {
        let agent = "instructions: \"{% if input.n == 1 %}{% abort_message('not for one') %}{% endif %}{{ 6 | divided_by: input.n }}\"";
        let workspace = Workspace::new(scratch, agent, echo);
        let (aborted, broken) = (workspace.run(json!({"n": 1})), workspace.run(json!({"n": 0})));
        assert_eq!(
            json!([aborted["reason"], aborted["message"], broken["reason"]]),
            json!(["aborted", "not for one", "template_error"])
        );
        assert_eq!(workspace.server.call_count(), 0);
    }

    fn templates_written_for_braze_read_the_input(scratch: &Scratch) {
        let agent = "instructions: 'Greet {{${first_name}}} in {{custom_attribute.${home town}}}.'\ninputs: {}\n\
                     fallback: \"Hi {{${nickname} | default: 'friend'}}\"";
        let workspace = Workspace::new(scratch, agent, |_| Play::refusal());
        let run = workspace.run(
            json!({"first_name": "Sample", "nickname": "Sam", "custom_attribute": {"home town": "Lisbon"}}),
        );
        assert_eq!(
            (workspace.server.calls()[0].instructions.as_str(), &run["output"]),
            ("Greet Sample in Lisbon.", &json!("Hi Sam"))
        );
    }

    fn each_line_of_inputs_is_one_run_and_a_bad_line_is_named(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, "instructions: Look.", |call| Play::text(&call.input));
        workspace.write("in.jsonl", "{\"n\": 1, \"tags\": [\"a\"]}\r\n\r\n{\"N\": \"01\"}\r\n{}\r\n");
        let stdin = std::fs::File::open(workspace.path("in.jsonl")).unwrap();
        let ran = Ran::from(workspace.command(&["run", "a", "--inputs", "-"]).stdin(stdin).output().unwrap());
        assert_eq!(ran.exits(0).lines(), ["n: 1\ntags: [\"a\"]", "N: 01", "(no input)"]);

        workspace.write("in.jsonl", "{\"n\": 2}\n[3]\n");
        workspace.errand(&["run", "a", "--inputs", "in.jsonl"]).exits(1).says("in.jsonl, line 2");
        assert_eq!(workspace.server.call_count(), 3);
    }
);

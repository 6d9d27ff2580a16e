//! What is refused, and where the fault is said to be.

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use super::{A_DAY, World, say, yaml};

const JUDGE: &str = "{id: judge, type: agent, agent: triage, input: {text: x}, save_as: verdict}";

on_both_databases!(
    async fn each_fault_is_named_at_its_step(scratch: &Scratch) {
        let world = World::new(scratch).await;
        for (second, fault) in [
            ("{id: b, type: dely}", "steps.1: unknown variant `dely`"),
            ("{id: b, type: delay, fro: 1d}", "steps.1: unknown field `fro`"),
            ("{id: b, type: delay, for: soon}", "steps.1: \"soon\" is not a time"),
            ("{id: b, type: delay}", "steps.1.for: say how long"),
            ("{id: judge, type: delay, for: 1d}", "steps.1.id: another step has this id"),
            (
                "{id: b, type: delay, for: 1d, next: c}",
                "steps.1.next: there is no step \"c\"; name one of: judge, b, end",
            ),
            ("{id: b, type: decision, if: a = 1, else: judge}", "steps.1.else: this leads back to \"judge\""),
            ("{id: b, type: decision}", "steps.1.if: set a condition"),
            ("{id: b, type: decision, if: segment = nope}", "steps.1.if: unknown segment \"nope\""),
            (
                "{id: b, type: decision, if: events.go.often = 1}",
                "steps.1.if: \"events.go.often\" is not a field",
            ),
            (
                "{id: b, type: decision, if: context.verdict.mood = 1}",
                "has no field \"mood\"; it has: sentiment",
            ),
            (
                "{id: b, type: message, channel: mial, body: x}",
                "steps.1.channel: unknown channel \"mial\"; defined: out",
            ),
            ("{id: b, type: message, channel: out, body: '{% if %}'}", "steps.1.body:"),
            (
                "{id: b, type: agent, agent: triage, save_as: x}",
                "steps.1.input: the agent \"triage\" requires the input \"text\"",
            ),
            (
                "{id: b, type: experiment, paths: [{name: A, share: 60}]}",
                "steps.1.paths: the shares add up to 60%",
            ),
            (
                "{id: b, type: audience_paths, paths: [{name: else, if: a = 1}]}",
                "steps.1.paths.0.name: this word has a meaning",
            ),
        ] {
            let answer =
                world.api.post("/definitions/apply", json!({"yaml": yaml("", &[JUDGE, second])})).await;
            let message = answer.refused(422);
            assert!(message.contains(fault) && message.contains(":5"), "{second}: {message}");
        }
    }

    async fn an_agent_cannot_lose_an_output_that_a_journey_reads(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world
            .launch(
                "",
                &[JUDGE, "{id: b, type: message, channel: out, body: '{{context.${verdict}.sentiment}}'}"],
            )
            .await;
        let agent = "{kind: agent, name: triage, model: mock/m, instructions: Judge., output: {fields: {mood: string}}}";
        let answer = world.api.post("/definitions/apply", json!({"yaml": agent})).await;
        assert!(answer.refused(422).contains("this would break journey/j"));
    }

    async fn two_journeys_cannot_share_an_api_id(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("api_id: abc", &[A_DAY]).await;
        let other = yaml("api_id: abc", &[&say("hello")]).replace("name: j", "name: k");
        assert!(
            world
                .api
                .post("/definitions/apply", json!({"yaml": other}))
                .await
                .refused(422)
                .contains("\"j\" has this id")
        );
    }
);

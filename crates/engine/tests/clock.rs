//! What happens as time passes, on a clock that the test moves.
#![allow(clippy::unwrap_used, reason = "tests")]

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering::SeqCst},
};

use errand_catalogs::{
    Enrichment,
    fill::{AgentField, Fill},
};
use errand_definitions::{Document, Stage};
use errand_engine::{Engine, Options};
use errand_model::{Ending, LoadError, Model, ModelError, ModelLoader, Reply, Request};
use errand_runs::{
    Reason,
    direct::{self, Requests},
    log::Run,
};
use errand_store::{Clock, Role, jobs::Worker};
use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::Map;

const MINUTE: i64 = 60_000;
/// 2027-01-31T23:00Z.
const LATE_EVENING: i64 = 1_801_436_400_000;

/// A hub that refuses the default model.
#[derive(Default)]
struct SmallHub {
    refusals: AtomicI64,
}

#[async_trait::async_trait]
impl ModelLoader for SmallHub {
    async fn load(&self, source: &str) -> Result<Arc<dyn Model>, LoadError> {
        if !source.starts_with("Qwen/") {
            return Ok(Arc::new(AlwaysFine));
        }
        self.refusals.fetch_add(1, SeqCst);
        Err(LoadError::Refused("403".into()))
    }
}

struct AlwaysFine;

#[async_trait::async_trait]
impl Model for AlwaysFine {
    async fn complete(&self, _: &Request) -> Result<Reply, ModelError> {
        Ok(Reply { text: "Fine.".into(), ending: Ending::Complete, ..Reply::default() })
    }
}

struct World {
    engine: Engine,
    worker: Worker,
    hub: Arc<SmallHub>,
    now: Arc<AtomicI64>,
}

impl World {
    async fn new(scratch: &Scratch, daily_runs: u32) -> Self {
        let now = Arc::new(AtomicI64::new(LATE_EVENING));
        let (read, hub) = (now.clone(), Arc::<SmallHub>::default());
        let options = Options {
            database: scratch.location.clone(),
            secret_key: None,
            environment: Arc::new(|_| None),
            allow_hosts: Vec::new(),
            mcp_servers: Default::default(),
            loader: hub.clone(),
            clock: Clock::new(move || Clock::timestamp(read.load(SeqCst))),
        };
        let engine = Engine::open(options).await.unwrap();
        let agent =
            format!("{{kind: agent, name: a, instructions: Hi., limits: {{daily_runs: {daily_runs}}}}}");
        let documents = Document::parse("test", &agent).unwrap();
        engine
            .definitions
            .apply(&documents, Stage::Published, "sample")
            .await
            .unwrap()
            .commit()
            .await
            .unwrap();
        Self { worker: engine.start_worker(Role::All, "test").await.unwrap(), engine, hub, now }
    }

    async fn run_after(&self, millis: i64) -> Run {
        self.now.fetch_add(millis, SeqCst);
        let runner = &self.engine.runner;
        let assignment = &runner.published("a").await.unwrap();
        let requests = Requests {
            assignment,
            inputs: &[Map::new()],
            source: "test",
            subject: None,
            fresh: false,
            once: Default::default(),
            mandate: Default::default(),
        };
        direct::start(runner, &self.worker, requests)
            .await
            .unwrap()
            .wait(runner, &self.worker)
            .await
            .unwrap()
            .remove(0)
    }
}

async fn start_fill(
    scratch: &Scratch,
    World { engine: Engine { db, runner, .. }, worker, .. }: &World,
    attended: bool,
) -> Fill {
    let file = scratch.folder().join("in.csv");
    std::fs::write(&file, "text\na\nb\nc\nd\ne\n").unwrap();
    let enrichment =
        Enrichment::import(db, worker.process(), (&file, &Default::default()), "a", &drop).await.unwrap();
    let (assignment, field) =
        (runner.published("a").await.unwrap(), AgentField { attended, ..AgentField::default() });
    let (fill, _) = Fill::plan(db, &enrichment.catalog, &assignment, &field, &drop).await.unwrap();
    fill.start(db, worker).await.unwrap();
    fill
}

on_both_databases!(
    async fn a_server_spends_nothing_on_a_fill_whose_command_is_gone(scratch: &Scratch) {
        let world = World::new(scratch, 9).await;
        let fill = start_fill(scratch, &world, true).await;
        fill.wait(&world.engine.db, &world.worker, &|_| {}).await.unwrap();
        assert_eq!(fill.progress(&world.engine.db).await.unwrap().ended(), 0);
    }

    async fn runs_that_meet_an_unsettled_auto_together_ask_the_hub_once(scratch: &Scratch) {
        let world = World::new(scratch, 9).await;
        let settle = async || world.engine.runner.choose_auto().await.unwrap();
        tokio::join!(settle(), settle(), settle());
        assert_eq!(world.hub.refusals.load(SeqCst), 1);
    }

    async fn auto_takes_the_smaller_model_when_the_hub_refuses_and_keeps_that_choice(scratch: &Scratch) {
        let world = World::new(scratch, 1).await;
        let smaller = "built-in/HuggingFaceTB/SmolLM2-135M-Instruct";
        assert_eq!(world.run_after(0).await.model, smaller);
        assert!(world.engine.definitions.export().await.unwrap().contains(&format!("auto: {smaller}")));
    }

    async fn an_answer_is_reused_for_ten_minutes_and_the_limit_resets_at_midnight_utc(scratch: &Scratch) {
        let world = World::new(scratch, 1).await;
        assert!(!world.run_after(0).await.reused);
        assert!(world.run_after(10 * MINUTE - 1).await.reused);
        assert_eq!(world.run_after(1).await.reason, Some(Reason::DailyLimit));
        assert_eq!(world.run_after(50 * MINUTE - 1).await.reason, Some(Reason::DailyLimit));
        assert_eq!(world.run_after(1).await.reason, None);
    }

    async fn cells_resume_by_themselves_after_the_reset(scratch: &Scratch) {
        let world = World::new(scratch, 3).await;
        let fill = start_fill(scratch, &world, false).await;
        let World { engine: Engine { db, .. }, worker, now, .. } = &world;

        for (succeeded, halted_until) in [(3, Some(LATE_EVENING + 60 * MINUTE)), (5, None)] {
            fill.wait(db, worker, &|_| {}).await.unwrap();
            let progress = fill.progress(db).await.unwrap();
            assert_eq!(
                (progress.succeeded, progress.halt.map(|halt| halt.until.as_millisecond())),
                (succeeded, halted_until)
            );
            now.fetch_add(60 * MINUTE, SeqCst);
        }
    }
);

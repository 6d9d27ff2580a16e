use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicI64, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use errand_store::{
    Clock, Db, Result, Role, Statement, Writes,
    jobs::{Batch, Capacity, Handler, Job, Lane, NewJob, Outcome, Owner, Queues, Task, Worker},
    params,
};
use errand_testkit::{database::Scratch, on_both_databases};
use tokio::sync::{Semaphore, mpsc};

use crate::open;

pub const BATCH: Batch = Batch(1);
/// Any table with a unique text column will do for the handlers' results.
static MARK: Statement = Statement::rows("INSERT INTO prompt_heads (hash, body) VALUES {rows}");

struct With<F>(F);

#[async_trait::async_trait]
impl<F: Fn(Job) -> Task + Send + Sync> Handler for With<F> {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        Ok(jobs.into_iter().map(&self.0).collect())
    }
}

pub struct Fixed(pub usize, pub Option<Duration>);

impl Queues for Fixed {
    fn capacity(&self, _: &str) -> Capacity {
        Capacity { jobs: self.0, paused_for: self.1 }
    }
}

pub async fn worker<F>(
    db: &Db,
    role: Role,
    queues: Fixed,
    work: impl Fn(Job) -> F + Send + Sync + 'static,
) -> Worker
where
    F: Future<Output = Outcome> + Send + 'static,
{
    let handler = With(move |job| -> Task {
        let outcome = work(job);
        Box::pin(async { Ok(outcome.await) })
    });
    Worker::start(db, (role, "test"), vec![("test", Arc::new(handler))], Arc::new(queues)).await.unwrap()
}

pub fn mark(name: &str, by: &str) -> Writes {
    let mut writes = Writes::default();
    writes.add(&MARK, params![name, by]);
    writes
}

pub async fn marks(db: &Db) -> Vec<(String, String)> {
    sqlx::query_as("SELECT hash, body FROM prompt_heads ORDER BY hash").fetch_all(db.reader()).await.unwrap()
}

pub async fn enqueue(db: &Db, owner: Owner, jobs: impl IntoIterator<Item = (impl ToString, Lane)>) {
    let mut writes = Writes::default();
    for (name, lane) in jobs {
        writes.enqueue(NewJob {
            kind: "test",
            queue: "q",
            lane,
            due: 0,
            payload: name.to_string(),
            batch: BATCH,
            owner,
        });
    }
    let mut tx = db.begin().await.unwrap();
    writes.apply(&mut tx).await.unwrap();
    tx.commit().await.unwrap();
}

pub async fn until_left(db: &Db, worker: &Worker, jobs: i64) {
    let reached = worker.wait_for(Duration::ZERO, || async {
        Ok((BATCH.size(&mut *db.reader().acquire().await?).await? == jobs).then_some(()))
    });
    tokio::time::timeout(Duration::from_secs(60), reached).await.unwrap().unwrap();
}

on_both_databases!(
    async fn two_workers_do_each_job_once(scratch: &Scratch) {
        let (db, other_db, calls) = (open(scratch).await, open(scratch).await, Arc::new(AtomicUsize::new(0)));
        enqueue(&db, Owner::SHARED, (0..3000).map(|n| (n, Lane::Bulk))).await;
        let counted = calls.clone();
        let work = move |job: Job| {
            counted.fetch_add(1, SeqCst);
            async move { Outcome::Done(mark(&job.payload, "")) }
        };
        let one = worker(&db, Role::All, Fixed(50, None), work.clone()).await;
        let _other = worker(&other_db, Role::All, Fixed(50, None), work).await;
        until_left(&db, &one, 0).await;
        assert_eq!((marks(&db).await.len(), calls.load(SeqCst)), (3000, 3000));
    }

    async fn earlier_lanes_go_first(scratch: &Scratch) {
        let (db, order) = (open(scratch).await, Arc::new(Mutex::new(Vec::new())));
        enqueue(
            &db,
            Owner::SHARED,
            [("b1", Lane::Bulk), ("j", Lane::Journey), ("b2", Lane::Bulk), ("c", Lane::Chat)],
        )
        .await;
        let seen = order.clone();
        let worker = worker(&db, Role::All, Fixed(1, None), move |job| {
            seen.lock().unwrap().push(job.payload);
            async { Outcome::Done(Writes::default()) }
        })
        .await;
        until_left(&db, &worker, 0).await;
        assert_eq!(*order.lock().unwrap(), ["c", "j", "b1", "b2"]);
    }

    async fn bulk_chunks_are_short_for_a_while_after_someone_waited(scratch: &Scratch) {
        let now = Arc::new(AtomicI64::new(1_000_000));
        let read = now.clone();
        let db = Db::open(&scratch.location, Clock::new(move || Clock::timestamp(read.load(SeqCst))))
            .await
            .unwrap();
        let worker =
            worker(&db, Role::All, Fixed(1, None), |_| async { Outcome::Done(Writes::default()) }).await;
        for (lane, chunk) in [(Lane::Bulk, 1024), (Lane::Journey, 1024), (Lane::Chat, 128)] {
            enqueue(&db, Owner::SHARED, [("job", lane)]).await;
            worker.wake();
            until_left(&db, &worker, 0).await;
            assert_eq!((db.chunk(1024), db.chunk(10)), (chunk, 10));
        }
        now.fetch_add(5000, SeqCst);
        assert_eq!(db.chunk(1024), 1024);
    }

    async fn a_paused_queue_starts_only_the_chat_lane(scratch: &Scratch) {
        let db = open(scratch).await;
        enqueue(&db, Owner::SHARED, [("bulk", Lane::Bulk), ("chat", Lane::Chat)]).await;
        let paused = Fixed(8, Some(Duration::from_secs(60)));
        let worker =
            worker(&db, Role::All, paused, |job| async move { Outcome::Done(mark(&job.payload, "")) }).await;
        until_left(&db, &worker, 1).await;
        let claims: Vec<(String, i64)> =
            sqlx::query_as("SELECT payload, token FROM jobs").fetch_all(db.reader()).await.unwrap();
        assert_eq!(claims, [("bulk".to_owned(), 0)]);
    }

    async fn a_bad_write_or_a_panic_sets_only_its_own_job_aside(scratch: &Scratch) {
        let db = open(scratch).await;
        enqueue(&db, Owner::SHARED, (0..200).map(|n| (n, Lane::Bulk))).await;
        let worker = worker(&db, Role::All, Fixed(200, None), |job| async move {
            assert_ne!(job.payload, "13", "this handler panics on purpose");
            let mut writes = mark(&job.payload, "");
            if job.payload == "77" {
                writes.add(&MARK, params!["has no body", None::<&str>]);
            }
            Outcome::Done(writes)
        })
        .await;
        until_left(&db, &worker, 0).await;
        let aside =
            sqlx::query_scalar::<_, String>("SELECT payload FROM jobs WHERE error IS NOT NULL ORDER BY id");
        assert_eq!(aside.fetch_all(db.reader()).await.unwrap(), ["13", "77"]);
        assert_eq!(marks(&db).await.len(), 198);
        assert!(BATCH.fault(&mut db.reader().acquire().await.unwrap()).await.unwrap().is_some());
    }

    async fn a_snoozed_job_holds_nothing_and_wakes_with_its_new_payload(scratch: &Scratch) {
        const THREE_DAYS: i64 = 3 * 86_400_000;
        let now = Arc::new(AtomicI64::new(1000));
        let read = now.clone();
        let db = Db::open(&scratch.location, Clock::new(move || Clock::timestamp(read.load(SeqCst))))
            .await
            .unwrap();
        enqueue(&db, Owner::SHARED, [("asleep", Lane::Journey)]).await;
        let worker = worker(&db, Role::All, Fixed(1, None), |job| async move {
            let writes = mark(&job.payload, "");
            match job.payload.as_str() {
                "asleep" => {
                    Outcome::Snooze { until: Some(THREE_DAYS), payload: Some("awake".into()), writes }
                }
                _ => Outcome::Done(writes),
            }
        })
        .await;
        worker.wait_for(Duration::ZERO, || async { Ok(marks(&db).await.pop()) }).await.unwrap();
        let held: (Option<i64>, i64) =
            sqlx::query_as("SELECT holder, due FROM jobs").fetch_one(db.reader()).await.unwrap();
        assert_eq!(held, (None, THREE_DAYS));

        now.store(THREE_DAYS, SeqCst);
        until_left(&db, &worker, 0).await;
        assert_eq!(marks(&db).await[1].0, "awake");
    }

    async fn a_process_past_its_lease_commits_nothing(scratch: &Scratch) {
        let db = open(scratch).await;
        enqueue(&db, Owner::SHARED, [("job", Lane::Chat)]).await;
        let (go, (tell, mut told)) = (Arc::new(Semaphore::new(0)), mpsc::unbounded_channel());
        let held_up = go.clone();
        let stalled = worker(&db, Role::Worker, Fixed(1, None), move |job| {
            tell.send(job).ok();
            let go = held_up.clone();
            async move {
                let _ = go.acquire().await;
                Outcome::Done(mark("result", "stalled"))
            }
        })
        .await;
        let job = told.recv().await.unwrap();
        job.checkpoint(mark("early", "stalled")).await.unwrap();
        // Or else it may join again, and win the job back.
        stalled.wind_down();
        let lapse =
            || sqlx::query("UPDATE processes SET lease_until = 0 WHERE id = $1").bind(stalled.process().id());
        lapse().execute(db.writer()).await.unwrap();

        // The successor holds the job while the stalled process wakes, so only the token tells them apart.
        let (finish, (took_over, mut taken)) = (Arc::new(Semaphore::new(0)), mpsc::unbounded_channel());
        let waiting = finish.clone();
        let successor = worker(&db, Role::All, Fixed(1, None), move |_| {
            took_over.send(()).unwrap();
            let finish = waiting.clone();
            async move {
                let _ = finish.acquire().await;
                Outcome::Done(mark("result", "successor"))
            }
        })
        .await;
        while taken.try_recv().is_err() {
            lapse().execute(db.writer()).await.unwrap();
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        go.close();
        assert!(job.checkpoint(mark("late", "stalled")).await.is_err());
        stalled.halt().await;
        finish.close();
        until_left(&db, &successor, 0).await;
        assert_eq!(
            marks(&db).await,
            [("early".into(), "stalled".into()), ("result".into(), "successor".into())]
        );
    }

    async fn a_commands_jobs_and_locks_are_its_own_while_it_lives(scratch: &Scratch) {
        let db = open(scratch).await;
        let command = worker(&db, Role::Command, Fixed(0, None), |_| async {
            Outcome::Failed("it has no room".into())
        })
        .await;
        assert!(command.process().lock("catalog").await.unwrap());
        enqueue(&db, command.owner(), [("own", Lane::Chat)]).await;
        enqueue(&db, Owner::SHARED, [("shared", Lane::Bulk)]).await;
        let server =
            worker(
                &db,
                Role::All,
                Fixed(8, None),
                |job| async move { Outcome::Done(mark(&job.payload, "")) },
            )
            .await;
        until_left(&db, &server, 1).await;
        assert_eq!(marks(&db).await[0].0, "shared");
        assert!(!server.process().lock("catalog").await.unwrap());

        command.stop().await.unwrap();
        until_left(&db, &server, 0).await;
        assert!(server.process().lock("catalog").await.unwrap());
    }

    async fn only_on_sqlite_may_a_command_be_suspended_past_a_lease(scratch: &Scratch) {
        let db = open(scratch).await;
        let _command =
            worker(&db, Role::Command, Fixed(0, None), |_| async { Outcome::Done(Writes::default()) }).await;
        let until: i64 =
            sqlx::query_scalar("SELECT lease_until FROM processes").fetch_one(db.reader()).await.unwrap();
        assert_eq!(until > db.clock.millis() + 86_400_000, !scratch.is_postgres());
    }

    async fn job_ids_are_not_reused(scratch: &Scratch) {
        let (db, mut ids) = (open(scratch).await, Vec::new());
        for _ in 0..2 {
            enqueue(&db, Owner::SHARED, [("job", Lane::Bulk)]).await;
            ids.push(
                sqlx::query_scalar::<_, i64>("SELECT id FROM jobs").fetch_one(db.reader()).await.unwrap(),
            );
            BATCH.cancel(&mut db.writer().acquire().await.unwrap()).await.unwrap();
        }
        assert!(ids[1] > ids[0]);
    }
);

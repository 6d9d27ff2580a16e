//! Connections that fail badly: after a commit and before its answer, or without a word.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use errand_store::{
    Clock, Db, Error, Role, Statement, Writes,
    jobs::{Lane, Outcome, Owner},
    params, take_ids,
};
use errand_testkit::database::Scratch;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use crate::{
    jobs::{Fixed, enqueue, mark, marks, until_left, worker},
    open,
};

/// Stands before the test's PostgreSQL, and hangs up instead of answering one commit.
#[derive(Clone, Default)]
struct Relay {
    /// Part of a statement in the transaction that it is to be.
    target: Arc<Mutex<Option<&'static str>>>,
    /// Connections from before this last grew pass nothing on, and stay open.
    freezes: Arc<AtomicUsize>,
}

impl Relay {
    async fn open(scratch: &Scratch) -> (Self, Db) {
        let server = scratch.location.rsplit('@').next().unwrap().split('/').next().unwrap().to_owned();
        let (relay, listener) = (Self::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let location = scratch.location.replace(&server, &listener.local_addr().unwrap().to_string());
        let passing = relay.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(passing.clone().pass(client, TcpStream::connect(&server).await.unwrap()));
            }
        });
        // Without a cache, each statement's text passes each time.
        let location = format!("{location}?sslmode=disable&statement-cache-capacity=0");
        (relay, Db::open(&location, Clock::default()).await.unwrap())
    }

    fn cut_after(&self, statement: &'static str) {
        *self.target.lock().unwrap() = Some(statement);
    }

    fn has_cut(&self) -> bool {
        self.target.lock().unwrap().is_none()
    }

    async fn pass(self, mut client: TcpStream, mut server: TcpStream) -> std::io::Result<()> {
        let (mut asked, mut answered, mut is_doomed) = (vec![0; 1 << 16], vec![0; 1 << 16], false);
        let has = |bytes: &[u8], text: &str| String::from_utf8_lossy(bytes).contains(text);
        let freezes = self.freezes.load(SeqCst);
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        loop {
            tokio::select! {
                count = client.read(&mut asked) => {
                    let bytes = &asked[..count?];
                    if self.freezes.load(SeqCst) > freezes {
                        return std::future::pending().await;
                    }
                    is_doomed |= self.target.lock().unwrap().take_if(|target| has(bytes, target)).is_some();
                    if bytes.is_empty() {
                        return Ok(());
                    }
                    server.write_all(bytes).await?;
                }
                count = server.read(&mut answered) => {
                    let bytes = &answered[..count?];
                    if bytes.is_empty() || (is_doomed && has(bytes, "COMMIT")) {
                        return Ok(());
                    }
                    client.write_all(bytes).await?;
                }
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_transaction_in_doubt_is_not_repeated() {
    let Some(scratch) = Scratch::postgres().unwrap() else { return };
    let (relay, db) = Relay::open(&scratch).await;
    relay.cut_after("INSERT INTO sequences");
    let count = || async {
        let mut tx = db.begin().await?;
        let id = take_ids(&mut tx, "counted", 1).await?;
        tx.commit().await?;
        Ok(id)
    };
    assert!(Error::outlast(count).await.unwrap_err().is_in_doubt());
    assert_eq!(count().await.unwrap(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_claim_a_checkpoint_or_an_outcome_in_doubt_is_neither_lost_nor_doubled() {
    static COUNT: Statement = Statement::deltas(
        1,
        "INSERT INTO sequences (name, next) VALUES {rows} ON CONFLICT (name) DO UPDATE SET next = sequences.next + 1",
    );
    for (statement, expected_turns) in
        [("SKIP LOCKED", 1), ("SET token = token WHERE", 2), ("DELETE FROM jobs", 1)]
    {
        let Some(scratch) = Scratch::postgres().unwrap() else { return };
        let ((relay, db), direct) = (Relay::open(&scratch).await, open(&scratch).await);
        enqueue(&direct, Owner::SHARED, [("job", Lane::Chat)]).await;
        relay.cut_after(statement);
        let turns = Arc::new(AtomicUsize::new(0));
        let counted = turns.clone();
        let worker = worker(&db, Role::All, Fixed(1, None), move |job| {
            counted.fetch_add(1, SeqCst);
            async move {
                let mut writes = Writes::default();
                writes.add(&COUNT, params!["checkpoints", 1_i64]);
                match job.checkpoint(writes).await {
                    Ok(()) => Outcome::Done(mark("done", "")),
                    Err(error) => Outcome::from_error(&error, 0),
                }
            }
        })
        .await;
        until_left(&direct, &worker, 0).await;

        let query = sqlx::query_scalar("SELECT next FROM sequences WHERE name = 'checkpoints'");
        let checkpoints: i64 = query.fetch_one(direct.reader()).await.unwrap();
        assert_eq!(
            (turns.load(SeqCst), checkpoints as usize),
            (expected_turns, expected_turns),
            "{statement}"
        );
        assert!(relay.has_cut() && marks(&direct).await.len() == 1, "{statement}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_whose_connections_hang_stops_rather_than_keep_its_lease() {
    let Some(scratch) = Scratch::postgres().unwrap() else { return };
    let (relay, db) = Relay::open(&scratch).await;
    let worker = worker(&db, Role::All, Fixed(1, None), |_| async { Outcome::Done(Writes::default()) }).await;
    let mut tx = db.begin().await.unwrap();
    // By its first renewal, it has a connection for the lease.
    let lease = || sqlx::query_scalar::<_, i64>("SELECT lease_until FROM processes").fetch_one(db.reader());
    let first = lease().await.unwrap();
    while lease().await.unwrap() == first {
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
    relay.freezes.fetch_add(1, SeqCst);
    tokio::spawn(async move { take_ids(&mut tx, "hung", 1).await });
    assert!(worker.fault().await.to_string().contains("have hung"));
}

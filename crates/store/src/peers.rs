//! Hints between the servers on one PostgreSQL. Any of them may be lost, so whoever waits for one also polls.

use std::{collections::BTreeMap, sync::Mutex, time::Duration};

use tokio::{
    sync::{Notify, broadcast, watch},
    time::{sleep, timeout},
};

use crate::{Result, postgres::Postgres};

const CHANNEL: &str = "errand";
/// PostgreSQL takes 8,000 bytes in a notification.
const MOST_BYTES: usize = 7900;
/// Hints of this long share a notification.
const PACE: Duration = Duration::from_millis(3);
/// A connection that has heard nothing for this long may have been cut without a word.
const QUIET: Duration = Duration::from_secs(60);

#[derive(Debug, Clone)]
pub struct Hint {
    pub topic: String,
    pub text: String,
}

pub struct Peers {
    present: watch::Sender<bool>,
    unsent: Mutex<BTreeMap<String, String>>,
    told: Notify,
    heard: broadcast::Sender<Hint>,
}

impl Default for Peers {
    fn default() -> Self {
        let heard = broadcast::Sender::new(1024);
        Self { present: watch::Sender::default(), unsent: Mutex::default(), told: Notify::new(), heard }
    }
}

impl Peers {
    /// Whether there is another server to tell.
    pub fn are_present(&self) -> bool {
        *self.present.borrow()
    }

    /// It replaces a hint on the same topic that has not left yet. One over 7 KB is dropped.
    pub fn tell(&self, topic: String, text: String) {
        if self.are_present() {
            self.unsent().insert(topic, text);
            self.told.notify_one();
        }
    }

    /// Gives `hear` what other servers tell from now on, for as long as it returns `true`.
    pub fn hear<F>(&self, mut hear: F) -> impl Future<Output = ()> + use<F>
    where
        F: FnMut(Hint) -> bool,
    {
        let mut hints = self.heard.subscribe();
        async move {
            loop {
                match hints.recv().await.map(&mut hear) {
                    Ok(true) | Err(broadcast::error::RecvError::Lagged(_)) => {}
                    Ok(false) | Err(broadcast::error::RecvError::Closed) => return,
                }
            }
        }
    }

    pub(crate) fn set_present(&self, is_present: bool) {
        self.present.send_if_modified(|was| std::mem::replace(was, is_present) != is_present);
    }

    /// Never ends. It connects only once there has been company.
    pub(crate) async fn exchange(&self, postgres: &Postgres) {
        let _ = self.present.subscribe().wait_for(|is_present| *is_present).await.is_ok();
        let listening = async {
            loop {
                if let Err(error) = self.listen(postgres).await {
                    tracing::debug!(%error, "other nodes cannot be heard");
                    sleep(Duration::from_secs(1)).await;
                }
            }
        };
        tokio::join!(listening, self.send(postgres));
    }

    async fn listen(&self, postgres: &Postgres) -> Result<()> {
        let Ok(listener) = timeout(QUIET, postgres.listen(CHANNEL)).await else { return Ok(()) };
        let mut listener = listener?;
        while let Some(notification) = timeout(QUIET, listener.try_recv()).await.unwrap_or(Ok(None))? {
            let mut lines = notification.payload().lines();
            if lines.next() != Some(&postgres.label) {
                for (topic, text) in lines.filter_map(|line| serde_json::from_str(line).ok()) {
                    let _ = self.heard.send(Hint { topic, text });
                }
            }
        }
        Ok(())
    }

    /// Outside the transactions that they tell of: those that notify commit one at a time.
    async fn send(&self, postgres: &Postgres) {
        loop {
            self.told.notified().await;
            let hints = std::mem::take(&mut *self.unsent());
            for payload in pack(&postgres.label, hints) {
                if postgres
                    .aside::<()>("SELECT 1 FROM pg_notify($1, $2)", &[CHANNEL, &payload])
                    .await
                    .is_err()
                {
                    sleep(Duration::from_secs(1)).await;
                    break;
                }
            }
            sleep(PACE).await;
        }
    }

    fn unsent(&self) -> std::sync::MutexGuard<'_, BTreeMap<String, String>> {
        self.unsent.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

/// Each payload is its sender, and then a line for each hint.
fn pack(sender: &str, hints: BTreeMap<String, String>) -> Vec<String> {
    let mut payloads: Vec<String> = Vec::new();
    for (topic, text) in hints {
        let line = format!("\n{}", serde_json::json!([topic, text]));
        match payloads.last_mut() {
            Some(payload) if payload.len() + line.len() <= MOST_BYTES => payload.push_str(&line),
            _ if sender.len() + line.len() <= MOST_BYTES => payloads.push(format!("{sender}{line}")),
            _ => {}
        }
    }
    payloads
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hints_are_packed_whole_and_one_too_large_is_dropped() {
        let mut hints: BTreeMap<_, _> = (0..100).map(|n| (n.to_string(), "é\n\0".repeat(50))).collect();
        hints.insert("large".into(), "x".repeat(MOST_BYTES));
        let payloads = pack("me", hints);
        assert!(
            payloads.iter().all(|it| it.len() <= MOST_BYTES && it.starts_with("me\n") && !it.contains('\0'))
        );
        assert_eq!(payloads.iter().map(|it| it.lines().count() - 1).sum::<usize>(), 100);
    }
}

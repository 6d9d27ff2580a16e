//! The triggers that led to a change, for whoever listens inside the transaction that makes it.

tokio::task_local! {
    static CAUSES: Vec<String>;
}

/// What `work` changes, in its own task, has these causes.
pub async fn during<T>(causes: Vec<String>, work: impl Future<Output = T>) -> T {
    CAUSES.scope(causes, work).await
}

/// First to last. Empty for a change that no trigger led to.
pub fn current() -> Vec<String> {
    CAUSES.try_with(Vec::clone).unwrap_or_default()
}

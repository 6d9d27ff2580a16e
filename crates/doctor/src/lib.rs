//! Examines a workspace and its surroundings. It creates, migrates and changes nothing, and goes as far as it
//! can when the database will not open.

mod address;
mod database;
mod files;
mod finding;
mod postgres;
mod work;

use std::{sync::Arc, time::Duration};

use errand_model::ModelLoader;
use errand_store::{Db, Result};
use url::Url;

pub use self::finding::{Finding, Status};

/// For each check.
const PATIENCE: Duration = Duration::from_secs(10);

/// What a server would be started with.
pub struct Setup<'a> {
    pub database: &'a str,
    pub secret_key: Option<String>,
    pub public_url: Option<Url>,
    /// Nothing is loaded with it.
    pub loader: Arc<dyn ModelLoader>,
}

#[derive(Default)]
struct Report(Vec<Finding>);

impl Report {
    /// A check that cannot be made is a finding too.
    async fn check(&mut self, name: &'static str, findings: impl Future<Output = Result<Vec<Finding>>>) {
        let fault = match tokio::time::timeout(PATIENCE, findings).await {
            Ok(Ok(findings)) => return self.0.extend(findings),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("no answer within {PATIENCE:?}"),
        };
        let advice = "see whether the database is overloaded, locked or damaged, and run this again";
        self.0.push(Finding::problem(name, format!("this could not be checked: {fault}"), advice));
    }

    /// Returns whether the database has this release's tables.
    async fn examine(&mut self, db: &Db, setup: &Setup<'_>) -> bool {
        if Db::is_url(setup.database) {
            self.check("database", postgres::examine(db, setup.database)).await;
        } else {
            self.check("database", database::sqlite(db)).await;
        }
        let format = database::format(db).await;
        let is_current = format.status == Status::Ok;
        self.0.push(format);
        if is_current {
            self.check("writing", database::writing(db)).await;
            self.check("secret key", database::secret_key(db, setup)).await;
            self.check("jobs", work::nodes_and_jobs(db)).await;
            self.check("providers", work::providers(db, setup)).await;
        }
        is_current
    }
}

pub async fn examine(setup: Setup<'_>) -> Vec<Finding> {
    let mut report = Report::default();
    match database::connect(setup.database).await {
        Ok(db) => {
            if report.examine(&db, &setup).await && setup.public_url.is_none() {
                report.check("public URL", address::unset(&db)).await;
            }
            let _ = tokio::time::timeout(PATIENCE, db.close()).await;
        }
        Err(finding) => report.0.push(finding),
    }
    report.0.extend(files::examine(setup.database));
    if let Some(url) = &setup.public_url {
        report.0.extend(address::examine(url).await);
    }
    report.0
}

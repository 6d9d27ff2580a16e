//! Scratch databases, so that one test runs on both engines.
//!
//! `ERRAND_TEST_POSTGRES` is the URL of a server on which tests may create databases;
//! `scripts/test` starts one.

use std::{
    env,
    io::{self, Write},
    path::Path,
    thread,
};

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;

/// An empty database, and a folder for the test's files. Both go when it is dropped.
pub struct Scratch {
    /// What `--db` takes.
    pub location: String,
    folder: TempDir,
    /// The server's URL and the database's name.
    postgres: Option<(String, String)>,
}

impl Scratch {
    pub fn sqlite() -> io::Result<Option<Self>> {
        let folder = TempDir::new()?;
        Ok(Some(Self {
            location: folder.path().join("errand.db").display().to_string(),
            folder,
            postgres: None,
        }))
    }

    /// `None`, after saying so, when there is no server.
    pub fn postgres() -> io::Result<Option<Self>> {
        let Ok(server) = env::var("ERRAND_TEST_POSTGRES") else {
            writeln!(
                io::stderr(),
                "skipped on PostgreSQL: ERRAND_TEST_POSTGRES is not set; use scripts/test"
            )?;
            return Ok(None);
        };
        let folder = tempfile::Builder::new().prefix("errand_").rand_bytes(12).tempdir()?;
        let name = folder.path().file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        administer(&server, format!("CREATE DATABASE {name}"))?;
        let host = server.rsplit_once('/').map_or(server.as_str(), |(host, _)| host);
        Ok(Some(Self { location: format!("{host}/{name}"), folder, postgres: Some((server, name)) }))
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn is_postgres(&self) -> bool {
        self.postgres.is_some()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some((server, name)) = &self.postgres {
            let _ = administer(server, format!("DROP DATABASE {name} WITH (FORCE)"));
        }
    }
}

/// On a thread of its own, so that it works both inside and outside a runtime.
fn administer(server: &str, sql: String) -> io::Result<()> {
    let run = async {
        let mut conn = PgConnection::connect(server).await?;
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut conn).await?;
        conn.close().await
    };
    let on_own_runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(run)
            .map_err(io::Error::other)
    };
    thread::scope(|scope| scope.spawn(on_own_runtime).join())
        .map_err(|_| io::Error::other("the thread panicked"))?
}

/// Turns `fn name(scratch: &Scratch) { … }`, plain or `async`, into one test for each engine.
#[macro_export]
macro_rules! on_both_databases {
    ($(async fn $name:ident($scratch:ident: &$type:ty $(,)?) $body:block)*) => {$(
        async fn $name($scratch: &$type) $body
        $crate::on_both_databases!(@tests $name, |scratch| {
            tokio::runtime::Runtime::new().unwrap().block_on(super::$name(scratch))
        });
    )*};
    ($(fn $name:ident($scratch:ident: &$type:ty) $body:block)*) => {$(
        fn $name($scratch: &$type) $body
        $crate::on_both_databases!(@tests $name, super::$name);
    )*};
    (@tests $name:ident, $run:expr) => {
        mod $name {
            #[test]
            fn sqlite() {
                $crate::database::Scratch::sqlite().unwrap().iter().for_each($run);
            }

            #[test]
            fn postgres() {
                $crate::database::Scratch::postgres().unwrap().iter().for_each($run);
            }
        }
    };
}

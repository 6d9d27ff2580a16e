//! One version of a source, with all that decides what its index holds.

use errand_runs::WorkspaceSpec;
use errand_store::{Conn, Result, Spec, definitions, take_ids};
use serde_json::json;

use crate::{KnowledgeSpec, hash};

pub(crate) struct Plan {
    pub name: String,
    pub spec: KnowledgeSpec,
    /// `PROVIDER/MODEL`.
    pub model: String,
    /// The fields that it gives out. The first `searched` of them are searched.
    pub columns: Vec<String>,
    pub searched: usize,
    /// Plans of one space have the same vectors, and those of one key the same index.
    pub space: i64,
    pub key: i64,
}

impl Plan {
    /// Without a `version`, the published one.
    pub async fn load(conn: &mut Conn, name: &str, version: Option<i64>) -> Result<Self> {
        let spec: KnowledgeSpec = match version {
            Some(number) => definitions::version(conn, &KnowledgeSpec::key(name), number).await?.parse()?,
            None => KnowledgeSpec::require(conn, name).await?,
        };
        let model = WorkspaceSpec::load(conn).await?.embedding_model(&spec.model.clone().unwrap_or_default());
        let edition = taken(conn, &editions(name)).await?;
        let space = hash(json!([name, edition, model, spec.catalog, spec.fields]).to_string().as_bytes());
        let key = hash(json!([space, spec.details, spec.filter]).to_string().as_bytes());
        let (columns, searched) = spec.columns();
        Ok(Self { name: name.to_owned(), spec, model, columns, searched, space, key })
    }

    /// Moves the source to a new space, in every process.
    pub async fn renew(tx: &mut Conn, name: &str) -> Result<()> {
        take_ids(tx, &editions(name), 1).await.map(drop)
    }
}

fn editions(name: &str) -> String {
    format!("knowledge/{name}")
}

/// How many ids a sequence has handed out.
pub(crate) async fn taken(conn: &mut Conn, sequence: &str) -> Result<i64> {
    let query = sqlx::query_scalar("SELECT next - 1 FROM sequences WHERE name = $1").bind(sequence);
    Ok(query.fetch_optional(conn).await?.unwrap_or(0))
}

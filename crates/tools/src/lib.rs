//! What agents can call. A [`ToolSpec`] is what a person typed, and [`Tools`] opens it as the tools that the
//! agent loop offers: a module for each type.

mod binding;
mod http;
mod mcp;
mod profile;
mod records;
mod spec;
mod trial;

use std::sync::Arc;

use errand_catalogs::{CatalogSpec, Catalogs};
use errand_knowledge::{Knowledge, KnowledgeSpec};
use errand_people::People;
use errand_runs::{
    Runner,
    agent::AgentSpec,
    context::Web,
    tools::{CATALOG, KNOWLEDGE_SOURCE, Tool, Toolbox},
};
use errand_store::{
    Db, Result, Spec,
    definitions::{self, Key},
};

pub use self::{
    mcp::McpServers,
    spec::{ToolSpec, ToolType},
    trial::{Offered, Tried, Trying},
};

#[derive(Clone)]
pub struct Tools {
    db: Db,
    web: Arc<Web>,
    catalogs: Arc<Catalogs>,
    people: Arc<People>,
    knowledge: Arc<Knowledge>,
    servers: Arc<McpServers>,
}

impl Tools {
    pub fn new(
        runner: &Runner,
        catalogs: Arc<Catalogs>,
        people: Arc<People>,
        knowledge: Arc<Knowledge>,
        servers: McpServers,
    ) -> Self {
        let (db, web) = (runner.db.clone(), runner.lookups.connected.web.clone());
        Self { db, web, catalogs, people, knowledge, servers: servers.into() }
    }

    async fn build(&self, name: &str, spec: &ToolSpec) -> Result<Vec<Tool>> {
        let mut tools = self.build_unbound(name, spec).await?;
        for tool in &mut tools {
            (tool.supervised, tool.confirm) = (spec.supervised, spec.confirm);
            if matches!(spec.tool_type, ToolType::Http | ToolType::Mcp | ToolType::LogEvent) {
                binding::bind(&self.db, spec, tool);
            }
        }
        Ok(tools)
    }

    /// Every published tool.
    async fn all(&self) -> Result<Vec<ToolSpec>> {
        let (conn, mut all) = (&mut *self.db.reader().acquire().await?, Vec::new());
        for head in definitions::list(conn).await?.into_iter().filter(|head| head.key.kind == ToolSpec::KIND)
        {
            all.extend(ToolSpec::published(conn, &head.key.name).await?);
        }
        Ok(all)
    }

    async fn on_catalog(&self, catalog: &str) -> Result<Vec<ToolSpec>> {
        Ok(self.all().await?.into_iter().filter(|tool| tool.catalog.as_deref() == Some(catalog)).collect())
    }

    /// The tool that searches a version of a knowledge source.
    async fn search(&self, source: &Key, version: i64) -> Result<Tool> {
        let saved = definitions::version(&mut *self.db.reader().acquire().await?, source, version).await?;
        let mut tool = self.knowledge.tool(&source.name, version).await?;
        if let Some(catalog) = saved.parse::<KnowledgeSpec>()?.catalog {
            records::close_search(self, &catalog, &mut tool).await?;
        }
        Ok(tool)
    }

    async fn build_unbound(&self, name: &str, spec: &ToolSpec) -> Result<Vec<Tool>> {
        use ToolType::*;
        let mut tool = match spec.tool_type {
            Mcp => return mcp::open(self, name, spec).await,
            Http => http::open(self, spec)?,
            LookUpRecords | CreateRecord | UpdateRecord | DeleteRecord => records::open(self, spec).await?,
            GetProfile | UpdateProfile | LogEvent => profile::open(self, spec)?,
            SearchKnowledge => {
                let key = Key::new(KNOWLEDGE_SOURCE, spec.source.as_deref().unwrap_or_default());
                let published = definitions::require(&mut *self.db.reader().acquire().await?, &key).await?;
                self.search(&key, published.version).await?
            }
            Agent => {
                let agent = spec.agent.as_deref().unwrap_or_default();
                Tool::delegating(
                    agent,
                    &AgentSpec::require(&mut *self.db.reader().acquire().await?, agent).await?,
                )
            }
        };
        tool.offer.name = name.to_owned();
        if let Some(description) = &spec.description {
            tool.offer.description.clone_from(description);
        }
        Ok(vec![tool])
    }
}

#[async_trait::async_trait]
impl Toolbox for Tools {
    async fn open(&self, key: &Key, version: i64) -> Result<Vec<Tool>> {
        if key.kind == KNOWLEDGE_SOURCE {
            return Ok(vec![self.search(key, version).await?]);
        }
        let saved = definitions::version(&mut *self.db.reader().acquire().await?, key, version).await?;
        if key.kind != CATALOG {
            return self.build(&key.name, &saved.parse()?).await;
        }
        let about = saved.parse::<CatalogSpec>()?.description;
        let spec = ToolSpec {
            description: about.map(|about| format!("Looks up records in {}: {about}", key.name)),
            catalog: Some(key.name.clone()),
            tool_type: ToolType::LookUpRecords,
            ..ToolSpec::default()
        };
        self.build(&format!("look_up_{}", key.name), &spec).await
    }
}

//! A connection to an MCP server, which closes when it is dropped.

use std::collections::HashMap;

use errand_runs::context::{Pass, Web};
use errand_store::{Error, Result};
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::{
    ClientLifecycleMode, ClientServiceExt, Peer, RoleClient,
    model::{ClientConfig, Implementation, ProtocolVersion},
    service::RunningService,
    transport::{
        IntoTransport, StreamableHttpClientTransport,
        streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use tokio::process::Child;
use url::Url;

const MOST_BYTES: usize = 5_000_000;

pub(super) struct Session {
    service: RunningService<RoleClient, ClientConfig>,
    private: Private,
    _program: Option<Child>,
}

/// What must not reach a model or a log.
#[derive(Default)]
struct Private {
    url: Option<Url>,
    pass: Option<Pass>,
}

impl Private {
    fn hide(&self, mut text: String) -> String {
        if let Some(url) = &self.url {
            text = text.replace(url.as_str(), &url.origin().ascii_serialization());
        }
        self.pass.iter().fold(text, |text, pass| pass.hide_in(text))
    }

    fn explain(&self, error: &(dyn std::error::Error + 'static)) -> String {
        let (said, causes) =
            (error.to_string(), std::iter::successors(error.source(), |cause| cause.source()));
        let cause = causes.last().map(ToString::to_string).filter(|cause| !said.contains(cause));
        let whole = [Some(said), cause].into_iter().flatten().collect::<Vec<_>>().join(": ");
        format!("the MCP server: {:.1000}", self.hide(whole))
    }
}

impl Session {
    pub async fn at(web: &Web, address: &str, credential: Option<&str>) -> Result<Self> {
        let url = Url::parse(address).map_err(|fault| Error::Invalid(format!("url: {fault}")))?;
        let client =
            web.client()?.client_for(&url).map_err(|refusal| Error::Invalid(refusal.to_string()))?.clone();
        let (mut headers, mut pass) = (HashMap::new(), None);
        if let Some(name) = credential {
            let Pass { header, value, .. } = &*pass.insert(web.pass(name, address, None).await?);
            let header = HeaderName::try_from(header).ok().zip(HeaderValue::try_from(value.trim()).ok());
            headers
                .extend([header
                    .ok_or_else(|| Error::Invalid(format!("the credential {name:?} fits in no header")))?]);
        }
        let config = StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers);
        let config = config.max_json_response_size(MOST_BYTES).max_sse_event_size(MOST_BYTES);
        let transport = StreamableHttpClientTransport::with_client(client, config);
        Self::start(transport, Private { url: Some(url), pass }, None).await
    }

    pub async fn with(mut program: Child) -> Result<Self> {
        let pipes = program.stdout.take().zip(program.stdin.take());
        let pipes =
            pipes.ok_or_else(|| Error::Invalid("the MCP server has no standard input and output".into()))?;
        Self::start(pipes, Private::default(), Some(program)).await
    }

    async fn start<E: std::error::Error + Send + Sync + 'static, A>(
        transport: impl IntoTransport<RoleClient, E, A>,
        private: Private,
        program: Option<Child>,
    ) -> Result<Self> {
        let client =
            ClientConfig::new(Default::default(), Implementation::new("errand", env!("CARGO_PKG_VERSION")));
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        match client.serve_with_lifecycle(transport, lifecycle).await {
            Ok(service) => Ok(Self { service, private, _program: program }),
            Err(error) => Err(Error::Invalid(private.explain(&error))),
        }
    }

    pub fn peer(&self) -> &Peer<RoleClient> {
        self.service.peer()
    }

    pub fn hide_secret(&self, text: String) -> String {
        self.private.hide(text)
    }

    pub fn explain(&self, error: &rmcp::ServiceError) -> String {
        self.private.explain(error)
    }
}

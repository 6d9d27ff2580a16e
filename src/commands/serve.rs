//! `errand serve`.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    num::NonZeroU32,
    time::Duration,
};

use anyhow::{Result, anyhow};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use errand_access::links;
use errand_engine::Engine;
use errand_local_model::{Loader, Progress};
use errand_server::{GuardOptions, ModelLoading, Network, Options, Server};
use errand_store::Role;
use tokio::{net::TcpListener, sync::watch};
use url::Url;

use crate::{
    console, progress,
    signals::Signals,
    terminal,
    workspace::{self, Workspace},
};

const USUAL_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8080);

const EXAMPLES: &str = "Examples:
  errand serve
  errand serve --public-url https://errand.example.com --trusted-proxy 127.0.0.1
  errand serve --role worker --db postgres://errand@db.example.com/errand";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Port 0 takes any free port [default: 127.0.0.1:8080]
    #[arg(long, env = "ERRAND_LISTEN", value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// Where people reach the server, if that is through a proxy or by a name. Links in messages lead there
    #[arg(long, env = "ERRAND_PUBLIC_URL", value_name = "URL", value_parser = public_url)]
    public_url: Option<Url>,
    /// Whether to answer requests, work jobs, or both
    #[arg(
        long,
        env = "ERRAND_ROLE",
        default_value_t = Role::All,
        value_parser = PossibleValuesParser::new(["all", "api", "worker"]).try_map(|role| role.parse::<Role>())
    )]
    role: Role,
    /// What the console calls this node [default: the host's name]
    #[arg(long, env = "ERRAND_NODE_NAME", value_name = "NAME")]
    node_name: Option<String>,
    /// The most model calls that this node has in flight to each provider
    #[arg(long, env = "ERRAND_CONCURRENCY", value_name = "N")]
    concurrency: Option<NonZeroU32>,
    /// A proxy whose X-Forwarded-For header says who is calling; repeatable
    #[arg(
        long = "trusted-proxy",
        env = "ERRAND_TRUSTED_PROXIES",
        value_delimiter = ',',
        value_name = "ADDR|RANGE"
    )]
    trusted_proxies: Vec<Network>,
    /// The most requests a second from one user or key
    #[arg(long, env = "ERRAND_RATE_LIMIT", value_name = "N", default_value_t = GuardOptions::default().rate_limit)]
    rate_limit: NonZeroU32,
    /// The most web chat messages a minute from one address. Visitors' other limits follow from it
    #[arg(long, env = "ERRAND_CHAT_RATE_LIMIT", value_name = "N", default_value_t = GuardOptions::default().chat_rate_limit)]
    chat_rate_limit: NonZeroU32,
    /// How long a client may keep the server waiting. Set it above a load balancer's own idle timeout
    #[arg(
        long,
        env = "ERRAND_IDLE_TIMEOUT",
        value_name = "SECONDS",
        default_value_t = GuardOptions::default().idle_timeout.as_secs(),
        value_parser = clap::value_parser!(u64).range(1..=86_400)
    )]
    idle_timeout: u64,
    /// How the log is written to standard error
    #[arg(long, env = "ERRAND_LOG_FORMAT", value_name = "FORMAT", value_enum, default_value_t)]
    pub log_format: crate::logging::Format,
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let server = Opened::new(workspace, workspace.db()).await?.listen(args, false).await?;
    let stop = interrupted()?;
    super::db::warn_of_held_jobs(server.app.db()).await?;
    // A worker has no sign-in page to lead to.
    let link = match server.app.options.role {
        Role::Worker => None,
        _ => errand_access::first_admin_link(server.app.db()).await?,
    };
    let url = server.app.url();
    let behind =
        server.app.options.public_url.as_ref().map(|_| format!("http://{}, for ", server.app.address));
    terminal::print(format_args!("Errand is listening on {}{url}", behind.unwrap_or_default()))?;
    if let Some(token) = link {
        terminal::print(format_args!(
            "To become its first admin, open this one-time link: {}",
            links::url(&url, &token)
        ))?;
    }
    let (address, Options { node_name: node, role, .. }) = (server.app.address, &server.app.options);
    tracing::info!(node, %role, %address, version = env!("CARGO_PKG_VERSION"), "this node has started");
    server.run(stop).await?;
    tracing::info!("this node has stopped");
    Ok(())
}

/// A workspace that is about to be served. It works no job yet.
pub struct Opened {
    pub engine: Engine,
    model_loading: watch::Sender<ModelLoading>,
}

impl Opened {
    pub async fn new(workspace: &Workspace, database: &str) -> Result<Self> {
        let model_loading = watch::Sender::default();
        Ok(Self {
            engine: workspace.open_for_server(database, loader(model_loading.clone())).await?,
            model_loading,
        })
    }

    pub async fn listen(self, args: Args, demo: bool) -> Result<Server> {
        let idle_timeout = Duration::from_secs(args.idle_timeout);
        let Args {
            listen,
            role,
            node_name,
            concurrency,
            public_url,
            trusted_proxies,
            rate_limit,
            chat_rate_limit,
            ..
        } = args;
        let address = listen.unwrap_or(USUAL_ADDRESS);
        let listener = match TcpListener::bind(address).await {
            // Its link says where it is.
            Err(_) if demo && listen.is_none() => TcpListener::bind((address.ip(), 0)).await,
            bound => bound,
        };
        let listener = listener
            .map_err(|error| anyhow!("cannot listen on {address}: {error}; choose another with --listen"))?;
        let (Self { engine, model_loading }, guard) =
            (self, GuardOptions { trusted_proxies, rate_limit, chat_rate_limit, idle_timeout });
        let console = match demo {
            true => console::assets().with(errand_demo::PAGE, errand_demo::page()?.into()),
            false => console::assets(),
        };
        if let Some(most) = concurrency {
            engine.runner.models.cap_calls(most.get() as usize);
        }
        let node_name = node_name.unwrap_or_else(workspace::host_name);
        let options = Options { role, node_name, guard, public_url, demo, console, model_loading };
        Ok(Server::start(engine, listener, options).await?)
    }
}

/// Shows the built-in model's download in the terminal and the console.
fn loader(status: watch::Sender<ModelLoading>) -> Loader {
    let show = progress::model_loading();
    Loader::new(move |progress| {
        show(progress.clone());
        status.send_replace(match progress {
            Progress::Downloading { file, done, total } => {
                ModelLoading::Downloading { file, done_bytes: done, total_bytes: total }
            }
            Progress::Quantizing => ModelLoading::Preparing,
            Progress::Ready => ModelLoading::Idle,
            Progress::Failed(message) => ModelLoading::Failed { message },
        });
    })
}

/// Ends at Ctrl-C or SIGTERM. A second one ends the process at once, which loses nothing either.
pub fn interrupted() -> Result<impl Future<Output = ()>> {
    let mut signals = Signals::catch()?;
    Ok(async move {
        signals.next().await;
        terminal::say("Finishing the work in flight. Press Ctrl-C again to stop now.");
        tokio::spawn(async move {
            signals.next().await;
            std::process::exit(crate::Exit::Interrupted as i32);
        });
    })
}

pub fn public_url(text: &str) -> Result<Url, String> {
    let is_origin = |url: &Url| matches!(url.scheme(), "http" | "https") && url.path() == "/";
    text.parse()
        .ok()
        .filter(is_origin)
        .ok_or_else(|| "expected an address with no path, such as https://errand.example.com".into())
}

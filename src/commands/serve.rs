//! `errand serve`.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    num::NonZeroU32,
};

use anyhow::{Result, anyhow};
use errand_access::links;
use errand_engine::Engine;
use errand_local_model::{Loader, Progress};
use errand_server::{GuardOptions, ModelLoading, Network, Options, Server};
use tokio::{net::TcpListener, sync::watch};
use url::Url;

use crate::{console, progress, terminal, workspace::Workspace};

const USUAL_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8080);

#[derive(clap::Args)]
pub struct Args {
    /// Port 0 takes any free port [default: 127.0.0.1:8080]
    #[arg(long, env = "ERRAND_LISTEN", value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// Where people reach the server, if that is through a proxy or by a name. Links in messages lead there
    #[arg(long, env = "ERRAND_PUBLIC_URL", value_name = "URL", value_parser = public_url)]
    public_url: Option<Url>,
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
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let server = Opened::new(workspace, workspace.db()).await?.listen(args, false).await?;
    let stop = interrupted()?;
    let (url, link) = (server.app.url(), errand_access::first_admin_link(server.app.db()).await?);
    let behind =
        server.app.options.public_url.as_ref().map(|_| format!("http://{}, for ", server.app.address));
    terminal::print(format_args!("Errand is listening on {}{url}", behind.unwrap_or_default()))?;
    if let Some(token) = link {
        terminal::print(format_args!(
            "To become its first admin, open this one-time link: {}",
            links::url(&url, &token)
        ))?;
    }
    Ok(server.run(stop).await?)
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
        let Args { listen, public_url, trusted_proxies, rate_limit, chat_rate_limit } = args;
        let address = listen.unwrap_or(USUAL_ADDRESS);
        let listener = match TcpListener::bind(address).await {
            // Its link says where it is.
            Err(_) if demo && listen.is_none() => TcpListener::bind((address.ip(), 0)).await,
            bound => bound,
        };
        let listener = listener
            .map_err(|error| anyhow!("cannot listen on {address}: {error}; choose another with --listen"))?;
        let (Self { engine, model_loading }, guard) =
            (self, GuardOptions { trusted_proxies, rate_limit, chat_rate_limit });
        let console = match demo {
            true => console::assets().with(errand_demo::PAGE, errand_demo::page()?.into()),
            false => console::assets(),
        };
        let options = Options { guard, public_url, demo, console, model_loading };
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
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut either = async move || {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    };
    Ok(async move {
        either().await;
        terminal::say("Finishing the work in flight. Press Ctrl-C again to stop now.");
        tokio::spawn(async move {
            either().await;
            std::process::exit(crate::Exit::Interrupted as i32);
        });
    })
}

fn public_url(text: &str) -> Result<Url, String> {
    let is_origin = |url: &Url| matches!(url.scheme(), "http" | "https") && url.path() == "/";
    text.parse()
        .ok()
        .filter(is_origin)
        .ok_or_else(|| "expected an address with no path, such as https://errand.example.com".into())
}

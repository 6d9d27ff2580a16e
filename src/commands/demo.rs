//! `errand demo`.

use std::io::IsTerminal;

use anyhow::{Result, bail};
use errand_access::links;

use super::serve;
use crate::{terminal, workspace::Workspace};

const DATABASE: &str = "errand-demo.db";

const EXAMPLES: &str = "Examples:
  errand demo
  errand demo --no-browser --listen 127.0.0.1:9000

The shop is kept in errand-demo.db, unless --db says otherwise. Delete that to start afresh.";

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    pub serve: serve::Args,
    /// Print the link without opening a browser
    #[arg(long)]
    no_browser: bool,
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let database = workspace.given_db().unwrap_or(DATABASE);
    let opened = serve::Opened::new(workspace, database).await?;
    let has_admin = errand_access::has_admin(&opened.engine.db).await?;
    if !errand_demo::fits(&opened.engine, has_admin).await? {
        bail!(
            "this database holds a real workspace, which `errand serve` opens; for the demo, unset ERRAND_DB or give --db {DATABASE}"
        );
    }
    let server = opened.listen(args.serve, true).await?;
    let app = &server.app;
    errand_demo::set_up(&app.engine, app.worker.process()).await?;
    app.worker.wake();

    let (link, stop) =
        (links::url(&app.url(), &errand_access::demo_link(app.db()).await?), serve::interrupted()?);
    terminal::print(format_args!("The sample shop is open. Sign in with this one-time link: {link}"))?;
    terminal::print(format_args!("Its customers chat at {}/{}", app.url(), errand_demo::PAGE))?;
    if !args.no_browser && std::io::stdout().is_terminal() {
        // Where there is no browser, the link is enough.
        let _ = open::that_detached(&link);
    }
    Ok(server.run(stop).await?)
}

//! `errand users`.

use anyhow::Result;
use errand_access::{
    Caller, Role,
    links::{self, Invite, Link},
    users,
};

use super::keys::or_never;
use crate::{
    terminal,
    workspace::{Workspace, author},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show who can sign in, and who is invited
    #[command(after_help = "Examples:\n  errand users list")]
    List {
        /// One person a line, without the invitations
        #[arg(long)]
        json: bool,
    },
    /// Print a one-time link with which someone makes their account
    #[command(
        after_help = "Examples:\n  errand users invite sam@example.com --role admin --public-url https://errand.example.com"
    )]
    Invite {
        email: String,
        /// support, viewer, editor or admin
        #[arg(long, default_value = "editor")]
        role: Role,
        #[command(flatten)]
        server: Server,
    },
    /// Print a one-time link with which someone chooses a new password
    #[command(after_help = "Examples:\n  errand users reset sam@example.com")]
    Reset {
        email: String,
        #[command(flatten)]
        server: Server,
    },
    /// Change what someone may do
    #[command(after_help = "Examples:\n  errand users role sam@example.com viewer")]
    Role {
        email: String,
        /// support, viewer, editor or admin
        role: Role,
    },
    /// Remove someone and end their sessions, or withdraw their invitation
    #[command(after_help = "Examples:\n  errand users remove sam@example.com")]
    Remove { email: String },
}

#[derive(clap::Args)]
pub struct Server {
    /// Where people reach the server
    #[arg(long, env = "ERRAND_PUBLIC_URL", default_value = "http://127.0.0.1:8080", value_name = "URL")]
    public_url: String,
}

impl Server {
    fn print(&self, link: &Link) -> Result<()> {
        terminal::print(links::url(&self.public_url, &link.token))?;
        terminal::say(format_args!("Pass this link on. It works once, until {:.0}.", link.expires_at));
        Ok(())
    }
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<()> {
    let (db, operator) = (&workspace.engine().await?.db, Caller::operator(&author()));
    match command {
        Command::List { json: true } => users::list(db).await?.iter().try_for_each(terminal::print_json),
        Command::List { json: false } => {
            let people = users::list(db).await?.into_iter();
            let people = people.map(|it| [it.email, it.name, it.role.to_string(), or_never(it.signed_in_at)]);
            let invited = links::invitations(db).await?.into_iter();
            let invited =
                invited.map(|it| [it.email, "(invited)".into(), it.role.to_string(), or_never(None)]);
            terminal::print_table(["EMAIL", "NAME", "ROLE", "LAST SIGN-IN"], people.chain(invited))
        }
        Command::Invite { email, role, server } => {
            server.print(&links::invite(db, &operator, &Invite { email, role }).await?)
        }
        Command::Reset { email, server } => {
            server.print(&links::reset(db, &operator, users::find(db, &email).await?.id).await?)
        }
        Command::Role { email, role } => {
            let user = users::set_role(db, &operator, users::find(db, &email).await?.id, role).await?;
            terminal::print(format_args!("{}: {role}", user.email))
        }
        Command::Remove { email } => {
            match links::invitation_to(db, &email).await? {
                Some(invitation) => links::withdraw(db, &operator, invitation.id).await?,
                None => users::remove(db, &operator, users::find(db, &email).await?.id).await?,
            }
            terminal::print(format_args!("{}: removed", email.trim()))
        }
    }
}

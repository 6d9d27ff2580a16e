//! `errand people`.

use anyhow::{Result, bail};
use errand_engine::Engine;
use errand_people::{Medium, People, Profile, ProfileId, Who};
use errand_privacy::Person;

use crate::{terminal, workspace::Workspace};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print all that is kept about a person, as JSON
    Export(Named),
    /// Erase a person from everything, for good
    #[command(alias = "erase")]
    Delete(Named),
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Named {
    /// Their external id, which is also what a run's subject or a conversation's user holds
    external_id: Option<String>,
    #[arg(long, value_name = "ADDRESS")]
    email: Option<String>,
    #[arg(long, value_name = "NUMBER")]
    phone: Option<String>,
    /// Errand's own id for their profile
    #[arg(long, value_name = "ID")]
    profile: Option<i64>,
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<()> {
    let engine = workspace.engine().await?;
    let (Command::Export(named) | Command::Delete(named)) = &command;
    let person = named.find(engine).await?;
    if let Person::Stranger(name) = &person
        && engine.sources().export(&person).await?.is_empty()
    {
        bail!(
            "nothing is kept about anyone with the external id {name:?}; for an address, use --email or --phone"
        );
    }
    let erased = match (&command, person) {
        (Command::Export(_), person) => {
            return terminal::print(serde_json::to_string_pretty(&engine.sources().export(&person).await?)?);
        }
        (Command::Delete(_), Person::Profile(id)) => {
            engine.people.erase(&[id]).await?;
            format!("the profile {id}, and all that was kept about them")
        }
        (Command::Delete(_), Person::Stranger(name)) => {
            engine.people.erase_with(&[], &[name]).await?;
            "all that was kept about them; they had no profile".into()
        }
    };
    terminal::print(format_args!("Erased {erased}."))
}

impl Named {
    async fn find(&self, engine: &Engine) -> Result<Person> {
        let conn = &mut *engine.db.reader().acquire().await?;
        let (medium, address) = match self {
            Self { profile: Some(id), .. } => {
                return Ok(Person::Profile(Profile::load(conn, ProfileId(*id)).await?.id));
            }
            Self { email: Some(address), .. } => (Medium::Email, address),
            Self { phone: Some(number), .. } => (Medium::Sms, number),
            Self { external_id, .. } => {
                let id = external_id.clone().unwrap_or_default();
                let found = People::find(conn, &Who::External { id: id.clone(), create: false }).await?;
                return Ok(found.map_or(Person::Stranger(id), Person::Profile));
            }
        };
        match &People::at_address(conn, medium, address).await?[..] {
            [] => bail!("no profile has the address {address:?}"),
            [id] => Ok(Person::Profile(*id)),
            several => {
                let ids: Vec<_> = several.iter().map(ProfileId::to_string).collect();
                bail!("the profiles {} share {address:?}; name each with --profile", ids.join(", "))
            }
        }
    }
}

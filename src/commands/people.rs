//! `errand people`.

use anyhow::{Result, bail, ensure};
use errand_engine::Engine;
use errand_people::{Medium, People, Profile, ProfileId, Who};
use errand_privacy::Person;

use crate::{terminal, workspace::Workspace};

const FOR_AN_ADDRESS: &str = "for an address, use --email or --phone";

const EXPORT_EXAMPLES: &str = "Examples:
  errand people export u-17 > u-17.json
  errand people export --email sam@example.com";

const DELETE_EXAMPLES: &str = "Examples:
  errand people delete u-17
  errand people delete --phone +12025550123";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print all that is kept about a person, as JSON
    #[command(after_help = EXPORT_EXAMPLES)]
    Export(Named),
    /// Erase a person from everything, for good
    #[command(alias = "erase")]
    #[command(after_help = DELETE_EXAMPLES)]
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
    match command {
        Command::Export(named) => export(engine, &named).await,
        Command::Delete(named) => delete(engine, &named).await,
    }
}

async fn export(engine: &Engine, named: &Named) -> Result<()> {
    let Some(person) = named.find(engine).await? else { bail!("no profile has that address") };
    let dossier = engine.sources().export(&person).await?;
    if let Person::Stranger(name) = &person
        && dossier.is_empty()
    {
        bail!("nothing is kept about anyone with the external id {name:?}; {FOR_AN_ADDRESS}");
    }
    terminal::print(serde_json::to_string_pretty(&dossier)?)
}

/// Whether or not there is anything to export: a pending import may name them too.
async fn delete(engine: &Engine, named: &Named) -> Result<()> {
    let erased = match named.find(engine).await? {
        Some(Person::Profile(id)) => {
            engine.people.erase(&[id]).await?;
            format!("the profile {id}, and all that was kept about them")
        }
        Some(Person::Stranger(name)) => {
            engine.people.erase_with(&[], &[name]).await?;
            format!("all that was kept under that external id, which no profile has; {FOR_AN_ADDRESS}")
        }
        None => {
            for (attribute, address) in [("email", &named.email), ("phone", &named.phone)] {
                if let Some(address) = address {
                    engine.people.erase_address(attribute, address).await?;
                }
            }
            "any pending import or test case that held that address, which no profile has".into()
        }
    };
    terminal::print(format_args!("Erased {erased}."))
}

impl Named {
    /// Nobody, for an address that no profile has.
    async fn find(&self, engine: &Engine) -> Result<Option<Person>> {
        let conn = &mut *engine.db.reader().acquire().await?;
        let (medium, address) = match self {
            Self { profile: Some(id), .. } => {
                return Ok(Some(Person::Profile(Profile::load(conn, ProfileId(*id)).await?.id)));
            }
            Self { email: Some(address), .. } => (Medium::Email, address),
            Self { phone: Some(number), .. } => (Medium::Sms, number),
            Self { external_id, .. } => {
                let id = external_id.clone().unwrap_or_default();
                ensure!(!id.trim().is_empty(), "the external id is blank");
                let found = People::find(conn, &Who::External { id: id.clone(), create: false }).await?;
                return Ok(Some(found.map_or(Person::Stranger(id), Person::Profile)));
            }
        };
        match &People::at_address(conn, medium, address).await?[..] {
            [] => Ok(None),
            [id] => Ok(Some(Person::Profile(*id))),
            several => {
                let ids: Vec<_> = several.iter().map(ProfileId::to_string).collect();
                bail!("the profiles {} share {address:?}; name each with --profile", ids.join(", "))
            }
        }
    }
}

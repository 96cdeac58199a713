use std::process::ExitCode;

use anyhow::{Context, Result};

use super::{naming, print};
use crate::build::BuildId;
use crate::report::Standing;
use crate::store::{Listed, Shelf};
use crate::worker::Services;

const MOST_OPEN: u64 = 200;
const MOST_FINISHED: u64 = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A build's id, or its issue as OWNER/NAME#12 or a URL [default: all that are open, and the last 10 others]
    build: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let (store, mut builds) = (&services.store, Vec::new());
    match &args.build {
        Some(name) => builds.push(standing(&services, naming::find(store, name).await?.id).await?),
        None => {
            for shelf in Shelf::ALL {
                let most = if shelf == Shelf::Finished { MOST_FINISHED } else { MOST_OPEN };
                builds.extend(store.shelf(shelf, None, most).await?.iter().map(of));
            }
        }
    }
    show(&services, &builds, args.json)
}

pub async fn standing(services: &Services, id: BuildId) -> Result<Standing> {
    services.store.listed(id).await?.as_ref().map(of).with_context(|| format!("there is no build {id}"))
}

fn of(listed: &Listed) -> Standing {
    Standing::new(listed.id, &listed.request, &listed.build, listed.spend, listed.is_queued)
}

pub fn show(services: &Services, builds: &[Standing], json: bool) -> Result<ExitCode> {
    let text = match builds {
        _ if json => serde_json::json!({"builds": builds}).to_string(),
        [] => "There is no build yet.".into(),
        _ => builds.iter().map(Standing::lines).collect(),
    };
    print(&services.secrets.redactor.redact(&text)).map(|()| ExitCode::SUCCESS)
}

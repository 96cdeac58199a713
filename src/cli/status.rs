use std::process::ExitCode;

use anyhow::Result;

use super::{naming, print};
use crate::report::Standing;
use crate::store::Within;
use crate::worker::Services;

/// Settled builds that are listed after the active ones.
const RECENT: u64 = 20;

#[derive(clap::Args)]
pub struct Args {
    /// A build's id, or its issue as OWNER/NAME#12 or a URL [default: the active builds and the last 20 others]
    build: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let store = &services.store;
    let found = match &args.build {
        Some(name) => vec![naming::find(store, name).await?],
        None => store.active_and_recent_builds(RECENT).await?,
    };
    let mut builds = Vec::new();
    for known in found {
        builds.push(Standing::new(known.id, &known.request, &known.build, store.spent(Within::Build(known.id)).await?));
    }
    let text = match &builds[..] {
        _ if args.json => serde_json::json!({"builds": builds}).to_string(),
        [] => "There is no build yet.".into(),
        _ => builds.iter().map(Standing::lines).collect(),
    };
    print(&services.secrets.redactor.redact(&text))?;
    Ok(ExitCode::SUCCESS)
}

//! `cancel` and `retry`. Each leaves an input for whichever worker has the build, or gets it next.

use std::process::ExitCode;
use std::time::Duration;

use agent_build_analysis::brief::{Mode, Origin};
use agent_build_core::BuildId;
use agent_build_core::money::Usd;
use anyhow::Result;

use super::foreground::{Foreground, Place};
use super::{naming, status};
use crate::intake::control;
use crate::intake::control::ControlError;
use crate::services::Services;
use crate::worker::Verbosity;

/// How long a worker gets to take the input, so that what is printed is up to date.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct CancelArgs {
    /// A build's id, its issue as OWNER/NAME#12 or a URL, or an unreadable row as `status` names it
    build: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct RetryArgs {
    /// A build's id, or its issue as OWNER/NAME#12 or a URL
    build: String,
    /// What the agents should do differently, or the answers to their questions
    guidance: Option<String>,
    /// A higher budget for the build, up to `budget.max_build_usd`
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    budget: Option<Usd>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn dollars(text: &str) -> Result<Usd> {
    Usd::try_from(text.trim_start_matches('$').parse::<f64>()?).map_err(anyhow::Error::msg)
}

pub async fn cancel(args: CancelArgs, services: Services) -> Result<ExitCode> {
    let store = &services.store;
    if store.quarantine().cancel_row(&args.build).await? {
        eprintln!("{} is cancelled.", args.build);
        return status::show_all(&services, args.json).await.map(|()| ExitCode::SUCCESS);
    }
    let id = naming::find(store, &args.build).await?;
    let sent = control::cancel(store, id).await;
    if sent.is_ok()
        && let Ok(row) = control::find(store, id).await
        && let Origin::Local(checkout) = &row.request.origin
    {
        // It is only wound up, so a replay's needs no allowance.
        let place = match row.request.mode {
            Some(Mode::Replay) => Place::Replay { checkout, allowance: Usd(0) },
            _ => Place::Checkout { checkout, terminal: None, verbosity: Verbosity::Silent },
        };
        Foreground { services: &services, place }.wind_up(&row).await?;
    }
    conclude(&services, id, "cancelled", sent, args.json).await
}

pub async fn retry(args: RetryArgs, services: Services) -> Result<ExitCode> {
    let (id, guidance) = (naming::find(&services.store, &args.build).await?, args.guidance.unwrap_or_default());
    let row = match control::find(&services.store, id).await {
        Ok(row) => row,
        Err(refusal) => return conclude(&services, id, "retried", Err(refusal), args.json).await,
    };
    let limit = services.settings.policy(row.request.origin.name()).budget.max_build_usd;
    if let Some(limit) = limit.filter(|limit| args.budget > Some(*limit)) {
        anyhow::bail!("--budget is above `budget.max_build_usd`, which is {limit}");
    }
    let retried = match control::why_no_retry(&row) {
        Some(refusal) => Err(refusal),
        None => control::retry(&services.store, &services.app()?, id, &guidance, args.budget).await,
    };
    conclude(&services, id, "retried", retried, args.json).await
}

async fn conclude(
    services: &Services,
    id: BuildId,
    done: &str,
    sent: Result<(), ControlError>,
    json: bool,
) -> Result<ExitCode> {
    let code = match sent {
        Err(error @ ControlError::GitHub(_)) => anyhow::bail!("build {id} was not {done}: {error}"),
        Err(ControlError::Store(error)) => return Err(error.into()),
        Err(refusal) => {
            eprintln!("Build {id} cannot be {done}: {refusal}.");
            ExitCode::FAILURE
        }
        Ok(()) => {
            if tokio::time::timeout(PATIENCE, taken(services, id)).await.unwrap_or(Ok(false))? {
                eprintln!("Build {id} is {done}.");
            } else {
                eprintln!("Build {id} will be {done} as soon as a worker has it.");
            }
            ExitCode::SUCCESS
        }
    };
    status::show_one(services, id, json).await.map(|()| code)
}

async fn taken(services: &Services, id: BuildId) -> Result<bool> {
    while services.store.leases().has_unread_input(id).await?
        && services.store.lookup().is_settled(id).await? == Some(false)
    {
        tokio::time::sleep(POLL).await;
    }
    Ok(true)
}

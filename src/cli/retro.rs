use std::process::ExitCode;

use agent_build_analysis::retro::period_start;
use agent_build_report as report;
use anyhow::{Context, Result};
use jiff::Span;

use super::print;
use crate::services::Services;

#[derive(clap::Args)]
pub struct Args {
    /// How far back to go, such as 7d or 12h
    #[arg(long, value_name = "SPAN", default_value = "7d")]
    since: Span,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let since = period_start(args.since, jiff::Timestamp::now()).context("--since is too far back")?;
    let retro = services.store.statistics().retro(since).await?;
    let text = if args.json { serde_json::to_string(&retro)? } else { report::retro(&retro) };
    print(&services.secrets.redactor.redact(&text))?;
    Ok(ExitCode::SUCCESS)
}

use std::process::ExitCode;

use agent_build_analysis::retro::period_start;
use agent_build_core::money::Spend;
use agent_build_report as report;
use anyhow::{Context, Result};
use jiff::{Span, Timestamp};
use serde::Serialize;

use super::print;
use crate::services::Services;
use crate::store::CostRow;

#[derive(clap::Args)]
pub struct Args {
    /// How far back to go, such as 7d or 12h
    #[arg(long, value_name = "SPAN", default_value = "30d")]
    since: Span,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    day: String,
    repository: String,
    stage: String,
    #[serde(flatten)]
    spend: Spend,
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let since = period_start(args.since, jiff::Timestamp::now()).context("--since is too far back")?;
    let row = |CostRow { day, repository, stage, spend }| Row {
        day: Timestamp::from_second(day).unwrap_or_default().strftime("%F").to_string(),
        repository,
        stage,
        spend,
    };
    let rows: Vec<Row> = services.store.ledger().costs(since.as_second()).await?.into_iter().map(row).collect();
    let total: Spend = rows.iter().map(|row| row.spend).sum();
    print(&if args.json {
        serde_json::json!({"rows": rows, "total": total}).to_string()
    } else {
        table(&rows, &total)
    })?;
    Ok(ExitCode::SUCCESS)
}

fn table(rows: &[Row], total: &Spend) -> String {
    let width = rows.iter().map(|row| row.repository.chars().count()).max().unwrap_or(0).max("REPOSITORY".len());
    let line = |[day, repository, stage, calls, tokens, hits, cost]: [&str; 7]| {
        format!("{day:10}  {repository:width$}  {stage:9}  {calls:>5}  {tokens:>21}  {hits:>6}  {cost}\n")
    };
    let spent = |day: &str, repository: &str, stage: &str, spend: &Spend| {
        let hits = spend.cache_hit_rate().map(|rate| format!("{rate}%")).unwrap_or_default();
        line([day, repository, stage, &spend.calls.to_string(), &report::tokens(spend), &hits, &report::cost(spend)])
    };
    let body: String = rows.iter().map(|row| spent(&row.day, &row.repository, &row.stage, &row.spend)).collect();
    line(["DAY (UTC)", "REPOSITORY", "STAGE", "CALLS", "TOKENS IN / OUT", "CACHED", "COST"])
        + &body
        + &spent("Total", "", "", total)
}

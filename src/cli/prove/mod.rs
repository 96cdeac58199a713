//! `prove`: the pipeline's checks, on a change that exists already.

mod commit;
mod pull;

use std::path::PathBuf;
use std::process::ExitCode;

use agent_build_core::{CommitId, Stop};
use agent_build_report as report;
use agent_build_report::{ShownFlag, UnprovenLine, View};
use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::print;
use crate::services::Services;
use crate::worker::janitor;

#[derive(clap::Args)]
pub struct Args {
    /// The commit that ends the change, or a pull request's number or URL
    #[arg(default_value = "HEAD")]
    rev: String,
    /// What it is measured from [default: its merge base with the default branch, or its first parent if it is on that]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// For a pull request: the whole id of the commit to prove [default: its present head]
    #[arg(long, value_name = "COMMIT", value_parser = commit_id)]
    head: Option<CommitId>,
    /// The checkout. Nothing in it is changed
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Write the unproven lines there, as the commands by which a job of GitHub Actions makes annotations
    #[arg(long, value_name = "FILE")]
    annotations: Option<PathBuf>,
}

fn commit_id(text: &str) -> Result<CommitId, &'static str> {
    let is_id = text.len() == 40 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_id.then(|| CommitId(text.to_lowercase())).ok_or("expected the 40 digits of a commit's id")
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Green,
    NoNewFailures,
    Red,
    Stopped,
}

#[derive(Serialize)]
struct Summary<'a> {
    status: Status,
    reason: Option<&'static str>,
    /// Null for a pull request that stopped before its base was found.
    base: Option<&'a CommitId>,
    commit: &'a CommitId,
    flags: Vec<ShownFlag>,
    unproven: Vec<UnprovenLine>,
    report: &'a str,
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let (view, base) = match pull::named_by(&args).await {
        Some(numbered) => Box::pin(pull::prove(&args, &services, &numbered)).await?,
        None => Box::pin(commit::prove(&args, &services)).await?,
    };
    janitor::tidy(&services).await;

    let status = status(&view)?;
    let redact = |text: &str| services.secrets.redactor.redact(text);
    let report = report::fit(redact(&report::proved(&view)));
    if let Some(file) = &args.annotations {
        let annotations = report::check_run(&view).into_iter().flat_map(|run| run.annotations);
        let commands: String = annotations.map(|annotation| annotation.workflow_command()).collect();
        std::fs::write(file, redact(&commands)).with_context(|| format!("cannot write {}", file.display()))?;
    }
    if args.json {
        let flags = view.flags().into_iter().map(|flag| ShownFlag { text: redact(&flag.text), ..flag }).collect();
        let summary = Summary {
            status,
            reason: view.build.reason(),
            base: base.as_ref(),
            commit: &view.request.change.as_ref().context("the build has no change")?.commit,
            flags,
            unproven: view.unproven(),
            report: &report,
        };
        print(&serde_json::to_string(&summary)?)?;
    } else {
        print(&report)?;
    }
    Ok(if matches!(status, Status::Green | Status::NoNewFailures) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn status(view: &View) -> Result<Status> {
    Ok(match (view.build.stop(), view.proof_records()) {
        (Some(Stop::Config { problem }), _) => bail!("{problem}"),
        (Some(stop), _) if stop.is_failed_proof() => Status::Red,
        (Some(_), _) => Status::Stopped,
        (None, Some(proof_records)) if proof_records.gate.tolerated().is_empty() => Status::Green,
        (None, Some(_)) => Status::NoNewFailures,
        (None, None) => bail!("the proof cannot go on for now; run the same command again to carry on"),
    })
}

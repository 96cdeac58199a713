//! `prove`: the pipeline's checks, on a change that exists already.

use std::path::PathBuf;
use std::process::ExitCode;

use agent_build_analysis::brief::{Checkout, GivenChange, Origin, Request, digest};
use agent_build_core::{CommitId, Options, Stop};
use agent_build_report as report;
use agent_build_report::{ShownFlag, UnprovenLine, View};
use anyhow::{Result, bail};
use serde::Serialize;

use super::run::Runner;
use super::{keep_token_out, print};
use crate::git;
use crate::git::{Remote, Revisions};
use crate::services::Services;
use crate::worker::{Verbosity, janitor};

#[derive(clap::Args)]
pub struct Args {
    /// The commit that ends the change
    #[arg(default_value = "HEAD")]
    rev: String,
    /// What it is measured from [default: its merge base with the default branch, or its first parent if it is on that]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The checkout. Nothing in it is changed
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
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
    base: &'a CommitId,
    commit: &'a CommitId,
    flags: Vec<ShownFlag>,
    unproven: Vec<UnprovenLine>,
    report: &'a str,
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let checkout = git::local::inspect(&args.repo).await?;
    keep_token_out(&services, &checkout)?;
    let revisions = Revisions(&checkout);
    let commit = revisions.commit_named(&args.rev).await?;
    let base = match &args.base {
        Some(base) => revisions.commit_named(base).await?,
        None => revisions.base_of(&commit).await?,
    };
    if commit == checkout.head && revisions.has_edits().await {
        eprintln!("Edits that are not committed are no part of what is proved.");
    }
    eprintln!("Proving {commit} against {base}");

    let title = format!("Prove: {}", revisions.subject_of(&commit).await);
    let checkout = Checkout { head: base.clone(), ..checkout };
    let origin = Origin::Local(checkout.clone());
    let (mirror, in_use) = services.mirror(&origin.key()).await?;
    let here = Remote { url: checkout.dir.to_string_lossy().into(), token: None };
    let tree = mirror.tree_of(&mirror.fetch(&here, &commit.0).await??).await?;
    let request = Request {
        change: Some(GivenChange { commit: commit.clone(), tree }),
        ..Request::new(origin, &title, "", Vec::new())
    };

    let (verbosity, options) = (Verbosity::Usual, Options::default());
    let runner = Runner { services: &services, checkout: &checkout, terminal: None, verbosity, options };
    let view = runner.drive(&request, &digest(&request)).await?.view;
    drop(in_use);
    janitor::tidy(&services).await;

    let status = status(&view)?;
    let redact = |text: &str| services.secrets.redactor.redact(text);
    let report = report::fit(redact(&report::proved(&view)));
    if args.json {
        let flags = view.flags().into_iter().map(|flag| ShownFlag { text: redact(&flag.text), ..flag }).collect();
        let summary = Summary {
            status,
            reason: view.build.reason(),
            base: &base,
            commit: &commit,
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
        (Some(Stop::GateRed(_) | Stop::RedAsOnBase(_) | Stop::JourneyRed(_)), _) => Status::Red,
        (Some(_), _) => Status::Stopped,
        (None, Some(proof_records)) if proof_records.gate.tolerated().is_empty() => Status::Green,
        (None, Some(_)) => Status::NoNewFailures,
        (None, None) => bail!("the proof cannot go on for now; run the same command again to carry on"),
    })
}

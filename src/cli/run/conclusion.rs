//! What `run` prints at the end, and its exit code.

use std::process::ExitCode;

use agent_build_core::money::{Spend, Usd};
use agent_build_core::{Status, Stop, TaskSummary};
use agent_build_report as report;
use agent_build_report::{ShownFlag, UnprovenLine};
use anyhow::{Result, bail};
use serde::Serialize;

use super::backlog::PickedItem;
use crate::cli::foreground::Driven;
use crate::cli::print;
use crate::services::Services;

#[derive(Serialize)]
struct Summary<'a> {
    status: Status,
    reason: Option<&'static str>,
    branch: Option<&'a str>,
    rounds: usize,
    /// Null when a model's price is unknown.
    cost_usd: Option<Usd>,
    report: &'a str,
    tasks: Vec<TaskSummary>,
    flags: Vec<ShownFlag>,
    unproven: Vec<UnprovenLine>,
    usage: Spend,
    #[serde(skip_serializing_if = "Option::is_none")]
    pick: Option<&'a PickedItem>,
}

pub fn conclude(driven: &Driven, pick: Option<&PickedItem>, services: &Services, json: bool) -> Result<ExitCode> {
    let (view, build) = (&driven.view, &driven.view.build);
    if driven.is_left {
        eprintln!("Nothing is lost: run the same command again, on the same commit, to carry on from here.");
        return Ok(ExitCode::FAILURE);
    }
    let (report, code) = match (build.status(), build.stop()) {
        (_, Some(Stop::Config { problem } | Stop::BadPlan { problem })) if view.request.issue().is_none() => {
            bail!("{problem}")
        }
        (Status::Picked, _) => {
            bail!("interrupted after the pick; run the same command again to build it")
        }
        (Status::Running, _) => bail!("the build cannot go on for now; run the same command again to carry on"),
        (Status::Approved, _) => (report::pull_request(view), ExitCode::SUCCESS),
        (Status::Unreviewed, None) => (report::unreviewed(view), ExitCode::SUCCESS),
        (Status::Unreviewed, Some(_)) => (report::escalation(view), ExitCode::SUCCESS),
        _ => (report::escalation(view), ExitCode::FAILURE),
    };
    let report = report::fit(services.secrets.redactor.redact(&report));
    let branch = build.branch().pushed().map(|pushed| pushed.branch.as_str());
    if json {
        let usage: Spend = view.totals.iter().map(|total| total.spend).sum();
        print(&serde_json::to_string(&Summary {
            status: build.status(),
            reason: build.reason(),
            branch,
            rounds: build.attempt().map_or(0, |attempt| attempt.rounds.len()),
            cost_usd: (usage.unpriced_tokens == 0).then_some(usage.cost_usd),
            report: &report,
            tasks: if view.request.is_pick() { Vec::new() } else { build.tasks() },
            flags: view
                .flags()
                .into_iter()
                .map(|flag| ShownFlag { text: services.secrets.redactor.redact(&flag.text), ..flag })
                .collect(),
            unproven: view.unproven(),
            usage,
            pick,
        })?)?;
    } else {
        print(&report)?;
    }
    if let Some(branch) = branch {
        eprintln!("The work is on the branch {branch}");
    }
    if let Some(pull) = build.pull() {
        eprintln!("Opened {}", report::terminal::line(&pull.opened.url));
    }
    Ok(code)
}

//! `replay`: how well the configured agents do on a checkout's merged commits, and at what cost.

mod case;
mod journal;
mod request;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use agent_build_analysis::brief::Checkout;
use agent_build_core::CommitId;
use agent_build_core::money::Usd;
use agent_build_report::replay::{Replay, Replayed, Skipped};
use agent_build_report::{self as report, terminal};
use anyhow::{Result, ensure};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use self::case::{Ending, Replayer};
use self::journal::Journal;
use self::request::Requests;
use super::{asked_to_stop, keep_token_out, print};
use crate::checks::runner::prepared::entries;
use crate::config::{Policy, SandboxKind};
use crate::git;
use crate::git::Revisions;
use crate::services::Services;
use crate::worker::janitor;

const USUAL_LAST: usize = 20;
const MAX_COMMITS: usize = 1_000;

#[derive(clap::Args)]
pub struct Args {
    /// Commits, or ranges such as v1.2..v1.3 [default: the last 20 commits of HEAD]
    #[arg(value_name = "REV")]
    revs: Vec<String>,
    /// Take this many commits, back from each REV or from HEAD
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_COMMITS as i64))]
    last: Option<u16>,
    /// The checkout. Nothing in it is changed
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// The most to spend on all of them [default: budget.build_usd for each, up to budget.day_usd]
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    budget: Option<Usd>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

fn dollars(text: &str) -> Result<Usd, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok().and_then(|amount| Usd::try_from(amount).ok());
    amount.filter(|amount| amount.0 > 0).ok_or("expected an amount of dollars, such as 20")
}

pub async fn main(args: Args, mut services: Services) -> Result<ExitCode> {
    let checkout = git::local::inspect(&args.repo).await?;
    keep_token_out(&services, &checkout.name)?;
    let policy = services.settings.policy(&checkout.name);
    ensure!(policy.sandbox.kind != SandboxKind::None, "with `sandbox.kind: none`, agents could read the answers");
    services.secrets.paths.extend(answers(&checkout.dir, &policy));

    let commits = commits(&args, &checkout).await?;
    let (each, budget) = budgets(&args, &policy, commits.len());
    let journal = Journal::open(&services, &checkout, (&args.revs, args.last), &policy)?;
    eprintln!("{}", opening(commits.len(), each, budget, &policy, journal.is_resumed));

    let (stop, interrupt) = (asked_to_stop()?, CancellationToken::new());
    let signalled = interrupt.clone();
    tokio::spawn(async move {
        stop.await;
        signalled.cancel();
    });
    let requests = Requests::new(&services, &checkout).await?;
    let replayer = Replayer { services: &services, checkout: &checkout, requests, run: &journal.run, interrupt };
    let (mut replay, mut is_whole) = (Replay::default(), true);
    for (number, commit) in (1..).zip(&commits) {
        let subject = services.redact(&Revisions(&checkout).subject_of(commit).await);
        eprintln!("[{number}/{}] {:.12} {}", commits.len(), commit.0, terminal::line(&subject));
        let left = Usd(budget.0.saturating_sub(replay.spend().cost_usd.0));
        let (reason, spend) = match Box::pin(replayer.replay(commit, &subject, left)).await? {
            Ending::Built(case) => {
                eprintln!("Result: {}, for {}", case.result().replace('*', ""), report::cost(&case.spend));
                replay.cases.push(*case);
                continue;
            }
            Ending::Ungradable(reason, spend) => (services.redact(&reason), spend),
            Ending::OverBudget(spend) => {
                is_whole = false;
                (
                    format!("the budget of {budget} is spent. The same command with a higher `--budget` carries on"),
                    spend,
                )
            }
            Ending::Left(why) => {
                eprintln!("{why} Nothing is lost: run the same command again to carry on.");
                is_whole = false;
                break;
            }
        };
        eprintln!("Not graded: {reason}");
        replay.skipped.push(Skipped { commit: commit.clone(), subject, reason, spend });
    }
    print(&if args.json { to_json(&replay) } else { replay.text() })?;
    if is_whole {
        journal.finish()?;
        janitor::tidy(&services).await;
    }
    Ok(if is_whole { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The checkout, and each folder of it that a sandbox may be given on its own, as a virtual environment on PATH is.
fn answers(checkout: &Path, policy: &Policy) -> Vec<PathBuf> {
    let on_path: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let given = [on_path, policy.sandbox.read_only.clone(), entries(checkout)].concat();
    let real: Vec<PathBuf> =
        given.iter().filter_map(|path| path.canonicalize().ok()).filter(|path| path.is_dir()).collect();
    let inside = real.iter().flat_map(|path| path.ancestors()).filter(|path| path.starts_with(checkout));
    inside.map(PathBuf::from).collect()
}

/// Oldest first within each revision, so that a set-up can start from its ancestor's.
async fn commits(args: &Args, checkout: &Checkout) -> Result<Vec<CommitId>> {
    let (revisions, last) = (Revisions(checkout), args.last.map(usize::from));
    if args.revs.is_empty() {
        return revisions.line_of("HEAD", last.unwrap_or(USUAL_LAST)).await;
    }
    let mut commits = Vec::new();
    for revision in &args.revs {
        let most = last.unwrap_or(if revision.contains("..") { MAX_COMMITS + 1 } else { 1 });
        for commit in revisions.line_of(revision, most).await? {
            if !commits.contains(&commit) {
                commits.push(commit);
            }
        }
        ensure!(commits.len() <= MAX_COMMITS, "that is more than {MAX_COMMITS} commits; take fewer with --last");
    }
    ensure!(!commits.is_empty(), "there is no commit in {}", args.revs.join(" "));
    Ok(commits)
}

/// For each build, and for all of them.
fn budgets(args: &Args, policy: &Policy, count: usize) -> (Usd, Usd) {
    let each = policy.budget.build_usd.unwrap_or_default();
    let all = Usd(each.0.saturating_mul(count as u64));
    let most = args.budget.or(policy.own_budget.day_usd).or(policy.budget.day_usd).map_or(all, |most| most.min(all));
    (each.min(most), most)
}

fn opening(count: usize, each: Usd, all: Usd, policy: &Policy, is_resumed: bool) -> String {
    let commits = if count == 1 { "1 commit".into() } else { format!("{count} commits") };
    let tokens = policy.budget.build_tokens.unwrap_or_default();
    let resumed =
        if is_resumed { " It carries on from an earlier start, whose builds are not paid for again." } else { "" };
    format!(
        "Replaying up to {commits}. This may spend {all} in all, and {each} on each. \
         A model with no known price may take {tokens} tokens for each.{resumed}"
    )
}

fn to_json(replay: &Replay) -> String {
    let spend = replay.spend();
    let object = json!({
        "total": replay.cases.len(),
        "solved": replay.count(Replayed::Solved),
        "stopped": replay.count(Replayed::Stopped),
        "approved_but_wrong": replay.count(Replayed::ApprovedButWrong),
        "cost_usd": (spend.unpriced_tokens == 0).then_some(spend.cost_usd),
        "cases": replay.cases,
        "skipped": replay.skipped,
    });
    object.to_string()
}

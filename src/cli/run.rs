use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::{asked_to_stop, input, print};
use crate::brief::{Origin, Request, digest};
use crate::build::{Cancel, Input, Outcome, Status, Stop, TaskSummary};
use crate::lock::Lock;
use crate::money::{Spend, Usd};
use crate::report::{self, Flag, View};
use crate::store::NewBuild;
use crate::worker::{LocalHost, Services, drive};
use crate::{git, spec};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("request").required(true))]
pub struct Args {
    /// A Markdown file that says what to build, or - for standard input
    #[arg(group = "request")]
    spec: Option<PathBuf>,
    /// A description, instead of a file
    #[arg(long, group = "request", allow_hyphen_values = true)]
    text: Option<String>,
    /// The checkout. Its HEAD is the base
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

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
    flags: Vec<Flag>,
    usage: Spend,
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let body = match (&args.spec, args.text) {
        (Some(file), _) if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) => {
            bail!("{} looks like a task plan, which this version cannot build; give a Markdown file", file.display())
        }
        (Some(file), _) => input::read(file)?,
        (None, text) => text.unwrap_or_default(),
    };
    let checkout = git::local::inspect(&args.repo).await?;
    let file_name = args.spec.as_ref().and_then(|file| file.file_stem()).map(|stem| stem.to_string_lossy().into());
    let title = spec::title(&body).or(file_name).unwrap_or_default();
    let request = Request::new(Origin::Local(checkout.clone()), &title, &body, Vec::new());
    ensure!(!request.body.trim().is_empty(), "the spec is empty");

    // The same spec on the same commit is the same build, so a run that was killed or parked carries on.
    let (store, subject) = (&services.store, digest(&request));
    let lock = Lock::try_acquire(&services.settings.data_dir.join("runs").join(&subject))?;
    let _lock = lock.context("this spec is being built on this commit already")?;
    store.admit(NewBuild { request: &request, subject: &subject, delivery: None }).await?;
    let active = store.active_build(&request.origin.key(), &subject).await?.context("the build was not stored")?;
    let hold = store.claim(active.wake).await?.context("the build cannot be claimed")?;
    let mut stored = store.load(hold).await?;
    stored.build.apply(Outcome::Woke);

    let stop = asked_to_stop()?;
    let cancel = async {
        stop.await;
        store.append_input(active.id, &Input::Cancel(Cancel::Interrupted)).await?;
        asked_to_stop()?.await;
        bail!("interrupted twice; run the same command again to finish cancelling")
    };
    let (host, never) = (LocalHost::new(checkout), CancellationToken::new());
    let (view, _) = tokio::select! {
        driven = drive(&services, &host, stored, &never) => driven?,
        failed = cancel => return failed,
    };
    drop(host);
    services.tidy().await;
    conclude(&view, &services, args.json)
}

fn conclude(view: &View, services: &Services, json: bool) -> Result<ExitCode> {
    let build = &view.build;
    let (report, code) = match (build.status(), build.stop()) {
        (_, Some(Stop::Config { problem })) => bail!("{problem}"),
        (Status::Running, _) => bail!("the build cannot go on for now; run the same command again to carry on"),
        (Status::Approved, _) => (report::pull_request(view), ExitCode::SUCCESS),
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
            rounds: build.attempt().map_or(0, |attempt| attempt.rounds().len()),
            cost_usd: (usage.unpriced_tokens == 0).then_some(usage.cost_usd),
            report: &report,
            tasks: build.tasks(),
            flags: view.reviewed().map(|reviewed| reviewed.flags()).unwrap_or_default(),
            usage,
        })?)?;
    } else {
        print(&report)?;
    }
    if let Some(branch) = branch {
        eprintln!("The work is on the branch {branch}");
    }
    Ok(code)
}

//! `run`: the pipeline on a local checkout.

mod backlog;
mod conclusion;
mod issue;
mod plan;
mod proposal;
mod publish;
mod runner;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use agent_build_analysis::brief::{Checkout, Origin, Request, digest};
use agent_build_analysis::spec;
use agent_build_core::{Options, Status};
use anyhow::{Result, ensure};

use self::backlog::Picking;
use self::conclusion::conclude;
use self::proposal::Proposal;
use self::runner::Runner;
use super::{input, keep_token_out};
use crate::git;
use crate::services::Services;
use crate::worker::{Terminal, Verbosity, janitor};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("request"))]
pub struct Args {
    /// A Markdown file that says what to build, - for standard input, a tasks.json or its folder, or an issue's URL
    /// or number
    /// [default: the pm agent's pick from a checklist]
    #[arg(group = "request")]
    spec: Option<PathBuf>,
    /// A description, instead of a file
    #[arg(long, group = "request", allow_hyphen_values = true)]
    text: Option<String>,
    /// The checklist to pick from [default: TODO.md, BACKLOG.md or ROADMAP.md in the checkout]
    #[arg(long, group = "request", value_name = "FILE")]
    backlog: Option<PathBuf>,
    /// A plan to follow: a Markdown checklist, a tasks.json or its folder. SPEC or --text may give the objective
    #[arg(long, value_name = "FILE", conflicts_with = "backlog")]
    plan: Option<PathBuf>,
    /// The checkout. Its HEAD is the base
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Print the result as one JSON object, and ask nothing
    #[arg(long)]
    json: bool,
    /// Print no progress
    #[arg(long, conflicts_with = "tail")]
    silent: bool,
    /// Also print every line of the agents' activity
    #[arg(long)]
    tail: bool,
    /// Leave the review and the polish out. The work ends unreviewed, and no pull request is offered
    #[arg(long)]
    no_judge: bool,
    /// Leave the polish out
    #[arg(long)]
    no_polish: bool,
    /// Build the labelled issue SPEC as the App would, with GH_TOKEN: to its comment and its pull request on GitHub
    #[arg(long, requires = "spec", conflicts_with_all = ["plan", "no_judge", "tail"])]
    publish: bool,
}

impl Args {
    fn verbosity(&self) -> Verbosity {
        match (self.silent, self.tail) {
            (true, _) => Verbosity::Silent,
            (_, true) => Verbosity::Tail,
            _ => Verbosity::Usual,
        }
    }

    fn options(&self) -> Options {
        Options { skips_review: self.no_judge, skips_polish: self.no_judge || self.no_polish, ..Options::default() }
    }

    /// The objective and the plan, whichever way the plan was given.
    fn paths(&self) -> Result<(Option<&Path>, Option<&Path>)> {
        match (self.spec.as_deref(), self.plan.as_deref()) {
            (Some(spec), other) if plan::is_one(spec) => {
                ensure!(other.is_none(), "{} is a plan already; leave it or --plan out", spec.display());
                Ok((None, Some(spec)))
            }
            paths => Ok(paths),
        }
    }
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    if args.publish {
        return Box::pin(publish::main(&args, &services)).await;
    }
    let checkout = git::local::inspect(&args.repo).await?;
    keep_token_out(&services, &checkout.name)?;
    // By the end, the person may be on another branch.
    let base = git::local::current_branch(&checkout.dir).await;
    let terminal = if args.json { None } else { Terminal::open(services.secrets.redactor.clone()) };
    let (verbosity, options) = (args.verbosity(), args.options());
    let runner = Runner { services: &services, checkout: &checkout, terminal: terminal.as_ref(), verbosity, options };

    let (mut closes, mut pick) = (None, None);
    let (spec, plan_path) = args.paths()?;
    let plan = match plan_path {
        Some(path) => Some(plan::read(&checkout, path).await?),
        None => None,
    };
    let request = match (spec, &args.text, &plan) {
        (Some(spec), ..) => match issue::named_by(spec)? {
            Some(numbered) => {
                let (request, own_number) = issue::read(&runner, &numbered, plan.is_some()).await?;
                closes = own_number;
                request
            }
            None => from_file(&checkout, spec)?,
        },
        (None, Some(text), _) => from_text(&checkout, text, None)?,
        (None, None, Some(plan)) => plan.objective(&checkout),
        (None, None, None) => match backlog::pick(&runner, args.backlog.as_deref()).await? {
            Picking::Picked(picked) => pick.insert(picked).request(&runner),
            Picking::Stopped(driven) => return conclude(&driven, None, &services, args.json),
        },
    };
    let request = Request { options, plan: plan.map(|plan| plan.plan_document).or(request.plan), ..request };

    let mut driven = runner.drive(&request, &digest(&request)).await?;
    janitor::tidy(&services).await;
    driven.view.totals.splice(..0, pick.iter().flat_map(|pick| pick.totals.clone()));
    let code = conclude(&driven, pick.as_ref(), &services, args.json)?;
    match &terminal {
        Some(terminal) if driven.view.build.status() == Status::Approved && !driven.is_interrupted => {
            Proposal { services: &services, checkout: &checkout, terminal, view: &driven.view, base, closes }
                .offer()
                .await
        }
        _ => Ok(code),
    }
}

fn from_file(checkout: &Checkout, file: &Path) -> Result<Request> {
    from_text(checkout, &input::read(file)?, file.file_stem().map(|stem| stem.to_string_lossy().into()))
}

fn from_text(checkout: &Checkout, body: &str, file_name: Option<String>) -> Result<Request> {
    let title = spec::title(body).or(file_name).unwrap_or_default();
    let request = Request::new(Origin::Local(checkout.clone()), &title, body, Vec::new());
    ensure!(!request.body.trim().is_empty(), "the spec is empty");
    Ok(request)
}

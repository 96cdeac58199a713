//! `run`: the pipeline on a local checkout.

mod backlog;
mod conclusion;
mod issue;
mod proposal;
mod runner;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use self::backlog::Picking;
use self::conclusion::conclude;
use self::proposal::Proposal;
use self::runner::Runner;
use super::{input, keep_token_out};
use crate::brief::{Checkout, Origin, Request, digest};
use crate::build::Status;
use crate::worker::{Services, Terminal};
use crate::{git, spec};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("request"))]
pub struct Args {
    /// A Markdown file that says what to build, - for standard input, or an issue's URL or number
    /// [default: the pm agent's pick from a checklist]
    #[arg(group = "request")]
    spec: Option<PathBuf>,
    /// A description, instead of a file
    #[arg(long, group = "request", allow_hyphen_values = true)]
    text: Option<String>,
    /// The checklist to pick from [default: TODO.md, BACKLOG.md or ROADMAP.md in the checkout]
    #[arg(long, group = "request", value_name = "FILE")]
    backlog: Option<PathBuf>,
    /// The checkout. Its HEAD is the base
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Print the result as one JSON object, and ask nothing
    #[arg(long)]
    json: bool,
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let checkout = git::local::inspect(&args.repo).await?;
    keep_token_out(&services, &checkout)?;
    // By the end, the person may be on another branch.
    let base = git::local::current_branch(&checkout.dir).await;
    let terminal = Terminal::open(services.secrets.redactor.clone()).filter(|_| !args.json);
    let runner = Runner { services: &services, checkout: &checkout, terminal: terminal.as_ref() };

    let (mut closes, mut pick) = (None, None);
    let request = match (&args.spec, &args.text) {
        (Some(spec), _) => match issue::named_by(spec)? {
            Some(numbered) => {
                let (request, own_number) = issue::read(&services, &checkout, &numbered).await?;
                closes = own_number;
                request
            }
            None => from_file(&checkout, spec)?,
        },
        (None, Some(text)) => from_text(&checkout, text, None)?,
        (None, None) => match backlog::pick(&runner, args.backlog.as_deref()).await? {
            Picking::Picked(picked) => pick.insert(picked).request(&checkout),
            Picking::Stopped(driven) => return conclude(&driven, None, &services, args.json),
        },
    };

    let mut driven = runner.drive(&request, &digest(&request)).await?;
    services.tidy().await;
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
    if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        bail!("{} looks like a task plan, which this version cannot build; give a Markdown file", file.display())
    }
    from_text(checkout, &input::read(file)?, file.file_stem().map(|stem| stem.to_string_lossy().into()))
}

fn from_text(checkout: &Checkout, body: &str, file_name: Option<String>) -> Result<Request> {
    let title = spec::title(body).or(file_name).unwrap_or_default();
    let request = Request::new(Origin::Local(checkout.clone()), &title, body, Vec::new());
    ensure!(!request.body.trim().is_empty(), "the spec is empty");
    Ok(request)
}

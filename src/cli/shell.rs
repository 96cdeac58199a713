use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use agent_build_analysis::brief::{Checkout, Origin};
use anyhow::Result;

use super::in_scratch;
use crate::checks::runner::copy::copy;
use crate::checks::{CheckRunner, Code};
use crate::git;
use crate::sandbox::Streams;
use crate::services::Services;
use crate::step_error::StepError;
use crate::worker::read_base;

#[derive(clap::Args)]
pub struct Args {
    /// The checkout. The sandbox holds a copy of its HEAD, which is thrown away
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// A command to run instead of a shell
    #[arg(trailing_var_arg = true)]
    command: Vec<String>,
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let checkout = git::local::inspect(&args.repo).await?;
    let argv = match args.command {
        command if !command.is_empty() => command,
        // The sandbox may not have our terminal, so `script` gives the shell one of its own.
        _ if std::io::stdin().is_terminal() => ["script", "-qec", "bash --norc", "/dev/null"].map(String::from).into(),
        _ => vec!["bash".into()],
    };
    in_scratch(&services, async |scratch| open(&services, checkout, argv, scratch).await).await
}

async fn open(
    services: &Services,
    checkout: Checkout,
    argv: Vec<String>,
    scratch: &Path,
) -> Result<ExitCode, StepError> {
    let origin = Origin::Local(checkout.clone());
    let (mirror, _in_use) = services.mirror(&origin.key()).await?;
    let base = read_base(&checkout, &mirror, &services.settings.policy(origin.name())).await?;
    let check_runner = CheckRunner::new(services, &origin, base.clone().into(), scratch.into()).await?;
    for command in base.gate.whole_setup() {
        eprintln!("set-up: {command}");
    }
    let (space, setup) = copy(&check_runner, &base.tree, None).await?;
    for run in setup.runs.iter().filter(|run| !run.passed()) {
        eprintln!("The set-up command `{}` {}:\n{}", run.command, run.exit, run.output);
    }
    for entry in &base.gate.entries {
        let place = entry.dir.as_ref().map(|dir| format!(" (in {dir})")).unwrap_or_default();
        eprintln!("gate: {}{place}", entry.run);
    }
    // The one difference from a gate: a person's pager and editor need to know the terminal.
    let terminal = if std::io::stdin().is_terminal() { std::env::var("TERM").ok() } else { None };
    let entry = check_runner.enter(&space, Code::Base, None)?.env(terminal.map(|name| ("TERM".into(), name)));
    let entry = entry.like_gate().services(&base.gate.services);
    let mut process = entry.attach(argv, Streams::Inherited)?;
    let status = process.wait().await.map_err(anyhow::Error::from)?;
    check_runner.note(&process.end().await.traffic);
    let traffic = check_runner.take_traffic();
    for host in traffic.blocked {
        eprintln!("blocked: {host}");
    }
    for host in traffic.refused_uploads.keys() {
        eprintln!("refused an upload: {host}");
    }
    Ok(ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1)))
}

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow};

use super::asked_to_stop;
use crate::brief::{Checkout, Origin};
use crate::build::Stop;
use crate::git;
use crate::sandbox::{Space, Streams, remove_tree};
use crate::worker::{Code, Fault, LocalHost, Services, Site, read_base};

/// What a shell gives for SIGINT.
const INTERRUPTED: u8 = 130;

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
    let scratch = Space::temporary(&services.settings.data_dir.join("scratch"))?;
    let stop = asked_to_stop()?;
    let opened = tokio::select! {
        opened = open(&services, checkout, argv, scratch.dir()) => opened,
        () = stop => Ok(ExitCode::from(INTERRUPTED)),
    };
    // Dropping it would only start the removal, which our exit cuts short.
    if let Err(error) = tokio::task::block_in_place(|| remove_tree(scratch.dir())) {
        tracing::warn!("cannot remove {}: {error}", scratch.dir().display());
    }
    opened.map_err(|fault| match fault {
        Fault::Stop(Stop::Environment(trouble)) => {
            anyhow!("{} {}\n{}", trouble.problem, trouble.remedy, trouble.output.unwrap_or_default())
        }
        Fault::Stop(Stop::Config { problem }) | Fault::Later { why: problem, .. } => anyhow!(problem),
        fault => anyhow!("{fault:?}"),
    })
}

async fn open(services: &Services, checkout: Checkout, argv: Vec<String>, scratch: &Path) -> Result<ExitCode, Fault> {
    let origin = Origin::Local(checkout.clone());
    let (mirror, _in_use) = services.mirror(&origin.key()).await?;
    let base = read_base(&LocalHost::new(checkout), &mirror, &services.settings.policy(origin.name())).await?;
    let site = Site::new(services, &origin, &base, scratch.into()).await?;
    for command in &base.gate.setup {
        eprintln!("set-up: {command}");
    }
    let (space, setup) = site.copy(&base.tree, None).await?;
    for run in setup.runs.iter().filter(|run| !run.passed()) {
        eprintln!("The set-up command `{}` {}:\n{}", run.command, run.exit, run.output);
    }
    for entry in &base.gate.entries {
        let place = entry.dir.as_ref().map(|dir| format!(" (in {dir})")).unwrap_or_default();
        eprintln!("gate: {}{place}", entry.run);
    }
    // The one difference from a gate: a person's pager and editor need to know the terminal.
    let terminal = std::env::var("TERM").ok().filter(|_| std::io::stdin().is_terminal());
    let entry = site.enter(&space, Code::Base, None)?.env(terminal.map(|name| ("TERM".into(), name)));
    let entry = entry.services(&base.gate.services);
    let mut process = entry.attach(argv, Streams::Inherited)?;
    let status = process.wait().await.map_err(anyhow::Error::from)?;
    site.note(&process.end().await.traffic);
    for host in site.blocked_hosts() {
        eprintln!("blocked: {host}");
    }
    Ok(ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1)))
}

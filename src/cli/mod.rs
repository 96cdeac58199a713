//! Arguments and wiring.

mod control;
mod cost;
mod input;
mod logging;
mod logs;
mod naming;
mod retro;
mod run;
mod scratch;
mod serve;
mod shell;
mod spec;
mod status;
mod verify;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser, Subcommand};
use tokio::signal::unix::{SignalKind, signal};

use self::scratch::in_scratch;
use self::serve::Duty;
use crate::brief::Checkout;
use crate::github::Personal;
use crate::worker::Services;
use crate::{config, sandbox};

const USAGE_ERROR: u8 = 2;

/// Label an issue, get a reviewed pull request.
#[derive(Parser)]
#[command(name = "agent-build", version)]
struct Cli {
    /// The operator's settings [default: agent-build/config.yml in the platform's config folder]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Take GitHub's webhooks and build labelled issues
    Serve,
    /// Only build, for more machines on one PostgreSQL database
    Worker,
    /// Build a spec on a local checkout, leaving a branch there
    Run(run::Args),
    /// Show the acceptance criteria that are read from an issue's body
    Spec(spec::Args),
    /// Run the checks of a pull request or branch again, and compare them with its receipt
    Verify(verify::Args),
    /// Open the sandbox that a gate gets
    Shell(shell::Args),
    /// Show where builds stand
    Status(status::Args),
    /// Show what a build's agents and checks did
    Logs(logs::Args),
    /// Stop a build, and keep its work
    Cancel(control::CancelArgs),
    /// Carry a stopped build on from its kept work
    Retry(control::RetryArgs),
    /// Look back: where time and money went, and why builds stopped
    Retro(retro::Args),
    /// Report model spending by day, repository and stage
    Cost(cost::Args),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    SandboxInit { control: PathBuf },
}

pub fn main() -> ExitCode {
    dispatch(Cli::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(USAGE_ERROR)
    })
}

fn dispatch(cli: Cli) -> Result<ExitCode> {
    // Unoptimised, the deepest chains of futures come close to the default of 2 MiB.
    let runtime = || tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(8 << 20).build();
    let services = async |log_level| {
        let (settings, secrets) = config::load(cli.config.as_deref())?;
        logging::start(log_level, settings.log_format, secrets.redactor.clone());
        Services::start(settings, secrets).await
    };
    match cli.command {
        Command::Serve => runtime()?.block_on(async { serve::main(services("info").await?, Duty::Everything).await }),
        Command::Worker => runtime()?.block_on(async { serve::main(services("info").await?, Duty::BuildsOnly).await }),
        Command::Run(args) => runtime()?.block_on(async { run::main(args, services("warn").await?).await }),
        Command::Verify(args) => runtime()?.block_on(async { verify::main(args, services("warn").await?).await }),
        Command::Shell(args) => runtime()?.block_on(async { shell::main(args, services("warn").await?).await }),
        Command::Status(args) => runtime()?.block_on(async { status::main(args, services("warn").await?).await }),
        Command::Logs(args) => runtime()?.block_on(async { logs::main(args, services("warn").await?).await }),
        Command::Cancel(args) => runtime()?.block_on(async { control::cancel(args, services("warn").await?).await }),
        Command::Retry(args) => runtime()?.block_on(async { control::retry(args, services("warn").await?).await }),
        Command::Retro(args) => runtime()?.block_on(async { retro::main(args, services("warn").await?).await }),
        Command::Completions { shell } => completions(shell),
        Command::Cost(args) => runtime()?.block_on(async { cost::main(args, services("warn").await?).await }),
        Command::Spec(args) => spec::main(args),
        Command::SandboxInit { control } => sandbox::inside::main(&control),
    }
}

fn completions(shell: clap_complete::Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "agent-build", &mut script);
    print(&String::from_utf8(script)?).map(|()| ExitCode::SUCCESS)
}

fn keep_token_out(services: &Services, checkout: &Checkout) -> Result<()> {
    let passed = services.settings.policy(&checkout.name).sandbox.env;
    match Personal::token_variable().filter(|name| passed.iter().any(|passed| passed == name)) {
        Some(name) => bail!(
            "`sandbox.env` must not pass {name}: it holds your own token, and repository code could read it. \
             Pass a token for the gate under another name"
        ),
        None => Ok(()),
    }
}

/// A reader that has gone away, as `head` does, is no error.
fn print(text: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Ends at the next SIGINT or SIGTERM. It listens from the call on, not from the first poll.
fn asked_to_stop() -> Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

//! Arguments and wiring.

mod backup;
mod control;
mod correct;
mod cost;
mod doctor;
mod foreground;
mod init;
mod input;
mod insights;
mod logging;
mod logs;
mod naming;
mod on_github;
mod prove;
mod replay;
mod retro;
mod run;
mod scratch;
mod serve;
mod setup;
mod shell;
mod spec;
mod status;
mod verify;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use agent_build_analysis::config::schema::repository_schema;
use anyhow::{Result, bail};
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use tokio::signal::unix::{SignalKind, signal};

use self::scratch::in_scratch;
use self::serve::Duty;
use crate::github::Personal;
use crate::services::Services;
use crate::{checks, config, environment, sandbox};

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
    /// Build labelled issues and serve the dashboard. With no GitHub App, first print a link that creates one
    Serve,
    /// Only build, for more machines on one PostgreSQL database
    Worker,
    /// Create the GitHub App and then serve, or correct what was answered when it was created
    Setup(correct::Args),
    /// Try all that a build needs, at no model cost
    Doctor(doctor::Args),
    /// Write the environment that is worked out for a checkout as its .github/agent-build.yml
    Init(init::Args),
    /// Build a spec on a local checkout, leaving a branch there
    Run(run::Args),
    /// Run the gate and the proof on a change that exists already, with no model, and print its receipt
    Prove(prove::Args),
    /// Build merged commits again with your agents, and grade the results with those commits' own tests
    Replay(replay::Args),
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
    /// List or delete what implementers have learnt about repositories
    Insights(insights::Args),
    /// Write the database and the secrets to one file. The service may be running
    Backup(backup::BackupArgs),
    /// Bring a backup back, where there is no database yet
    Restore(backup::RestoreArgs),
    /// Print the JSON Schema of a settings file
    Schema { file: SettingsFile },
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, ValueEnum)]
enum SettingsFile {
    Operator,
    Repository,
}

pub fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let ended = dispatch_in_sandbox(&args).unwrap_or_else(|| dispatch(Cli::parse()));
    ended.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(USAGE_ERROR)
    })
}

/// The commands that we run in our own sandboxes. They start often, and so are spared describing all others to clap.
fn dispatch_in_sandbox(args: &[OsString]) -> Option<Result<ExitCode>> {
    let (command, rest) = args.split_first()?;
    Some(match (command.to_str()?, rest) {
        (sandbox::inside::COMMAND, [control]) => sandbox::inside::main(control.as_ref()),
        (environment::inside::COMMAND, [job]) => block_on(environment::inside::main(job.to_str()?)),
        (checks::reading::COMMAND, []) => checks::reading::main(),
        _ => return None,
    })
}

fn dispatch(cli: Cli) -> Result<ExitCode> {
    let config = cli.config.as_deref();
    match cli.command {
        Command::Serve => block_on(serve::main(config, Duty::Everything)),
        Command::Worker => block_on(serve::main(config, Duty::BuildsOnly)),
        Command::Setup(args) => block_on(correct::main(config, args)),
        Command::Backup(args) => block_on(backup::backup(config, args)),
        Command::Restore(args) => block_on(backup::restore(config, args)),
        Command::Doctor(args) => with_services(config, args, doctor::main),
        Command::Init(args) => with_services(config, args, init::main),
        Command::Run(args) => with_services(config, args, run::main),
        Command::Prove(args) => with_services(config, args, prove::main),
        Command::Replay(args) => with_services(config, args, replay::main),
        Command::Verify(args) => with_services(config, args, verify::main),
        Command::Shell(args) => with_services(config, args, shell::main),
        Command::Status(args) => with_services(config, args, status::main),
        Command::Logs(args) => with_services(config, args, logs::main),
        Command::Cancel(args) => with_services(config, args, control::cancel),
        Command::Retry(args) => with_services(config, args, control::retry),
        Command::Retro(args) => with_services(config, args, retro::main),
        Command::Cost(args) => with_services(config, args, cost::main),
        Command::Insights(args) => with_services(config, args, insights::main),
        Command::Spec(args) => spec::main(args),
        Command::Schema { file } => schema(file),
        Command::Completions { shell } => completions(shell),
    }
}

fn block_on(work: impl Future<Output = Result<ExitCode>>) -> Result<ExitCode> {
    runtime().build()?.block_on(work)
}

fn runtime() -> tokio::runtime::Builder {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    // Unoptimised, the deepest chains of futures come close to the default of 2 MiB.
    builder.enable_all().thread_stack_size(8 << 20);
    builder
}

fn with_services<A>(
    config: Option<&Path>,
    args: A,
    main: impl AsyncFnOnce(A, Services) -> Result<ExitCode>,
) -> Result<ExitCode> {
    block_on(async {
        let services = start(config, "warn").await?;
        let store = services.store.clone();
        let ended = main(args, services).await;
        store.checkpoint().await;
        ended
    })
}

async fn start(config: Option<&Path>, log_level: &str) -> Result<Services> {
    let (settings, secrets) = config::load(config)?;
    logging::start(log_level, settings.log_format, secrets.redactor.clone());
    Services::start(settings, secrets).await
}

fn schema(file: SettingsFile) -> Result<ExitCode> {
    let schema = match file {
        SettingsFile::Operator => config::operator_schema(),
        SettingsFile::Repository => repository_schema(),
    };
    print(&format!("{schema:#}")).map(|()| ExitCode::SUCCESS)
}

fn completions(shell: clap_complete::Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "agent-build", &mut script);
    // For bash, clap_complete spells a name that has a hyphen in two ways, and then completes no flag.
    let script = String::from_utf8(script)?;
    let is_bash = shell == clap_complete::Shell::Bash;
    print(&if is_bash { script.replace("agent__subcmd__build", "agent__build") } else { script })
        .map(|()| ExitCode::SUCCESS)
}

fn keep_token_out(services: &Services, repository: &str) -> Result<()> {
    let passed = services.settings.policy(repository).sandbox.env;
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

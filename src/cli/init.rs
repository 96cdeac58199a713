//! `init`: writes down the environment that was worked out, as the repository's settings.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use agent_build_analysis::brief::{Checkout, Origin};
use agent_build_analysis::environment::document;
use agent_build_analysis::gate::rules::SETTINGS_FILES;
use anyhow::{Context, Result, bail};

use super::{in_scratch, print};
use crate::checks::{CheckRunner, settle};
use crate::git;
use crate::services::Services;
use crate::step_error::StepError;
use crate::worker::read_base;

#[derive(clap::Args)]
pub struct Args {
    /// The checkout. The gate is run once on its HEAD, to see which checks can pass
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let checkout = git::local::inspect(&args.repo).await?;
    let files = SETTINGS_FILES.map(|file| checkout.dir.join(file));
    if let Some(file) = files.iter().find(|file| file.symlink_metadata().is_ok()) {
        bail!("{} exists, and is left as it is. `agent-build doctor --repo .` shows what it gives", file.display());
    }
    let [file, ..] = files;
    eprintln!("Running the gate on HEAD, to see which checks can pass.");
    in_scratch(&services, async |scratch| {
        let text = services.redact(&settings(&services, checkout, scratch).await?);
        write_new(&file, &text).with_context(|| format!("cannot write {}", file.display()))?;
        print(&text)?;
        eprintln!("\nWrote {}. It counts once it is committed to the base.", file.display());
        Ok(ExitCode::SUCCESS)
    })
    .await
}

async fn settings(services: &Services, checkout: Checkout, scratch: &Path) -> Result<String, StepError> {
    let origin = Origin::Local(checkout.clone());
    let (mirror, _in_use) = services.mirror(&origin.key()).await?;
    let base = read_base(&checkout, &mirror, &services.settings.policy(origin.name())).await?;
    let mut runner = CheckRunner::new(services, &origin, base.into(), scratch.into()).await?;
    settle::settle(&mut runner).await?;
    Ok(document::settings(&runner.base.gate, &runner.provision.toolchain))
}

fn write_new(file: &Path, text: &str) -> std::io::Result<()> {
    file.parent().map(std::fs::create_dir_all).transpose()?;
    std::fs::File::create_new(file)?.write_all(text.as_bytes())
}

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::{input, print};

#[derive(clap::Args)]
pub struct Args {
    /// A Markdown file, or - for standard input
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let criteria = agent_build_analysis::spec::criteria(&input::read(&args.file)?);
    let line = |criterion: &agent_build_core::Criterion| {
        format!("{}  {}\n", criterion.id, criterion.text.replace(char::is_control, " "))
    };
    print(&match &criteria[..] {
        _ if args.json => serde_json::json!({"criteria": criteria}).to_string(),
        [] => "No acceptance criteria were found. In a build, the pm agent would shape them or ask.".into(),
        criteria => criteria.iter().map(line).collect(),
    })?;
    Ok(ExitCode::SUCCESS)
}

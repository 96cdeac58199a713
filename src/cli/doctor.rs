use std::path::PathBuf;
use std::process::ExitCode;

use agent_build_analysis::config::RepoConfig;
use agent_build_report::terminal;
use anyhow::{Context, Result};
use serde_json::json;

use super::{in_scratch, print};
use crate::doctor::{Doctor, Grade, Observation, Subject};
use crate::git;
use crate::services::Services;

const INDENT: &str = "                      ";
const OUTPUT_LINES: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Also check this repository, and run its gate on the base
    #[arg(value_name = "OWNER/REPO", value_parser = repository)]
    repository: Option<(String, String)>,
    /// Do that for a local checkout instead, and leave the App out
    #[arg(long, value_name = "DIR", conflicts_with = "repository")]
    repo: Option<PathBuf>,
    /// Try these settings in place of the repository's own [alone, it implies --repo .]
    #[arg(long, value_name = "FILE")]
    repo_config: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// People also paste its address.
fn repository(text: &str) -> Result<(String, String)> {
    let path = url::Url::parse(text).map_or(text.to_owned(), |url| url.path().to_owned());
    let (owner, name) = path.trim_matches('/').trim_end_matches(".git").split_once('/').unwrap_or_default();
    let is_name = |part: &str| !(part.contains('/') || ["", ".", ".."].contains(&part));
    (is_name(owner) && is_name(name))
        .then(|| (owner.into(), name.into()))
        .context("expected OWNER/REPO; a folder goes after --repo")
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let read = |file: &PathBuf| -> Result<_> {
        let (name, bytes) = (file.display().to_string(), std::fs::read(file));
        let config = RepoConfig::parse(&name, &bytes.with_context(|| format!("cannot read {name}"))?);
        Ok((name, config))
    };
    let draft = args.repo_config.as_ref().map(read).transpose()?;
    let subject = match (args.repository, args.repo.or(draft.as_ref().map(|_| ".".into()))) {
        (Some((owner, name)), _) => Subject::Repository { owner, name },
        (None, Some(dir)) => Subject::Checkout(git::local::inspect(&dir).await?),
        (None, None) => Subject::Service,
    };
    let show = |text: &str| print(&services.secrets.redactor.redact(text));
    in_scratch(&services, async |scratch| {
        let mut findings = Vec::new();
        let mut tell = |finding: Observation| {
            if !args.json {
                show(&lines(&finding)).ok();
            }
            findings.push(finding);
        };
        let is_whole = !matches!(subject, Subject::Service);
        Doctor { services: &services, scratch, subject, draft }.run(&mut tell).await;
        let failed = findings.iter().filter(|finding| finding.result == Grade::Failed).count();
        show(&match (args.json, failed) {
            (true, _) => json!({"ok": failed == 0, "checks": findings}).to_string(),
            (false, 0) if is_whole => "\nNothing failed.".into(),
            (false, 0) => {
                "\nNothing failed. `agent-build doctor OWNER/REPO` also tries a repository and its gate.".into()
            }
            (false, _) => format!("\n{failed} of {} checks failed.", findings.len()),
        })?;
        Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    })
    .await
}

fn lines(finding: &Observation) -> String {
    let result = match finding.result {
        Grade::Ok => "ok",
        Grade::Warning => "warning",
        Grade::Failed => "FAILED",
        Grade::Skipped => "skipped",
    };
    let output = finding.output.iter().flat_map(|output| output.trim().lines()).collect::<Vec<_>>();
    let output =
        output[output.len().saturating_sub(OUTPUT_LINES)..].iter().map(|line| format!("| {}", terminal::line(line)));
    let more = output.chain(finding.remedy.iter().map(|remedy| format!("-> {}", terminal::line(remedy))));
    let more: String = more.map(|line| format!("\n{INDENT}{line}")).collect();
    format!("{result:8}{:14}{}{more}", finding.check.replace('_', " "), terminal::line(&finding.text))
}

use std::path::Path;
use std::process::ExitCode;

use agent_build_analysis::brief::Origin;
use agent_build_report::terminal;
use anyhow::{Result, bail};
use serde_json::json;

use super::print;
use crate::git;
use crate::services::Services;
use crate::store::Kept;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Only those of one repository: OWNER/NAME, or a checkout that `run` has built
    #[arg(long, global = true, value_name = "REPOSITORY", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    repo: Option<String>,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show them, with how the tasks that used each ended (the default)
    List,
    /// Delete some, or all of a repository
    Delete {
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<i64>,
        /// All of the repository that --repo names
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let repository = match args.repo {
        Some(dir) if Path::new(&dir).is_dir() => Some(Origin::Local(git::local::inspect(dir.as_ref()).await?).key()),
        name => name,
    };
    let mut insights = services.store.insights().all(repository.as_deref()).await?;
    let Some(Action::Delete { ids, all }) = args.action else {
        return print(&if args.json { json!({"insights": insights}).to_string() } else { listing(&insights) })
            .map(|()| ExitCode::SUCCESS);
    };
    if all && repository.is_none() {
        bail!("--all needs --repo");
    }
    if let Some(id) = ids.iter().find(|id| insights.iter().all(|kept| kept.id != **id)) {
        bail!("there is no insight {id}{}, so nothing was deleted", if repository.is_some() { " there" } else { "" });
    }
    insights.retain(|kept| all || ids.contains(&kept.id));
    let deleted: Vec<i64> = insights.iter().map(|kept| kept.id).collect();
    for id in &deleted {
        services.store.insights().delete(*id).await?;
    }
    let words = format!("Deleted {} insight{}.", deleted.len(), if deleted.len() == 1 { "" } else { "s" });
    print(&if args.json { json!({"deleted": deleted}).to_string() } else { words }).map(|()| ExitCode::SUCCESS)
}

fn listing(insights: &[Kept]) -> String {
    let entry = |Kept { id, repository, insight, score, build }: &Kept| {
        let record = match (score.done, score.failed) {
            (0, 0) => "not used yet".into(),
            (done, failed) => format!("tasks that used it: {done} done, {failed} failed"),
        };
        let facts = [repository.clone(), format!("from build {build}"), record, insight.tags.join(", ")];
        let facts: Vec<String> =
            facts.iter().filter(|fact| !fact.is_empty()).map(|fact| terminal::line(fact)).collect();
        let advice: String = insight.content.lines().map(|line| format!("     {}\n", terminal::line(line))).collect();
        format!("{id:<4} {}\n{advice}", facts.join(" · "))
    };
    if insights.is_empty() { "There is no insight yet.".into() } else { insights.iter().map(entry).collect() }
}

use std::process::ExitCode;

use agent_build_core::{BuildId, Counts, Status};
use agent_build_report::{BuildSummary, terminal};
use anyhow::{Context, Result};
use serde::Serialize;

use super::{naming, print};
use crate::services::Services;
use crate::store::{ListFilter, Listing, UNREADABLE, UnreadableBuild, UnreadableRow};

const MOST_OPEN: u64 = 200;
const MOST_FINISHED: u64 = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A build's id, or its issue as OWNER/NAME#12 or a URL [default: all that are open, and the last 10 others]
    build: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// What is printed.
#[derive(Serialize)]
struct Overview {
    builds: Vec<Entry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unreadable: Vec<UnreadableRow>,
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    summary: BuildSummary,
    /// Why it cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    match &args.build {
        Some(name) => show_one(&services, naming::find(&services.store, name).await?, args.json).await?,
        None => show_all(&services, args.json).await?,
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn show_one(services: &Services, id: BuildId, json: bool) -> Result<()> {
    let listing = services.store.lists().listed(id).await?.with_context(|| format!("there is no build {id}"))?;
    Overview { builds: vec![Entry::of(listing)], unreadable: Vec::new() }.show(services, json)
}

pub async fn show_all(services: &Services, json: bool) -> Result<()> {
    let mut overview = Overview { builds: Vec::new(), unreadable: services.store.quarantine().rows().await? };
    for list_filter in ListFilter::ALL {
        let most = if list_filter == ListFilter::Finished { MOST_FINISHED } else { MOST_OPEN };
        overview.builds.extend(services.store.lists().page(list_filter, None, most).await?.into_iter().map(Entry::of));
    }
    overview.show(services, json)
}

impl Overview {
    fn show(&self, services: &Services, json: bool) -> Result<()> {
        let text = if json { serde_json::to_string(self)? } else { self.lines() };
        print(&services.secrets.redactor.redact(&text))
    }

    fn lines(&self) -> String {
        let mut text: String = self.builds.iter().map(Entry::lines).collect();
        if text.is_empty() {
            text += "There is no build yet.\n";
        }
        for UnreadableRow { name, problem } in &self.unreadable {
            text += &terminal::line(&format!("{name} cannot be read: {problem}."));
            text.push('\n');
        }
        text
    }
}

impl Entry {
    fn of(listing: Listing) -> Self {
        match listing {
            Listing::Readable(it) => {
                Self { summary: BuildSummary::new(it.id, &it.request, &it.build, it.spend, it.delay()), problem: None }
            }
            Listing::Unreadable(build) => Self::of_unreadable(build),
        }
    }

    fn of_unreadable(build: UnreadableBuild) -> Self {
        let UnreadableBuild { id, repository, issue, title, problem, spend, is_cancelled, .. } = build;
        let summary = BuildSummary {
            id,
            repository,
            issue,
            title,
            status: if is_cancelled { Status::Cancelled } else { Status::Escalated },
            reason: Some(UNREADABLE),
            phase: UNREADABLE,
            task: None,
            counts: Counts { total: 0, done: 0, blocked: 0, pending: 0 },
            round: None,
            branch: None,
            pull_request: None,
            cost_usd: (spend.unpriced_tokens == 0).then_some(spend.cost_usd),
            spend,
            delay: None,
        };
        Self { summary, problem: Some(problem) }
    }

    fn lines(&self) -> String {
        match &self.problem {
            Some(problem) => format!("{}     It cannot be read: {}.\n", self.summary.lines(), terminal::line(problem)),
            None => self.summary.lines(),
        }
    }
}

//! What the repository's own CI says of a commit.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::checks::NAME as OUR_CHECK;
use super::transport::escaped;
use super::{Answer, ApiError, Issue};
use crate::build::{CommitId, FailedCheck};

const MAX_ANNOTATIONS: usize = 30;
const MAX_TEXT_BYTES: usize = 2_000;
const LOG_END_BYTES: usize = 512 * 1024;
const LOG_SHOWN_BYTES: usize = 12_000;

#[derive(Default)]
pub struct Checks {
    pub red: Vec<RedCheck>,
    /// Whether a check run has yet to end. A pending status may wait for a person for ever, so it does not count.
    pub is_running: bool,
    /// The names of those statuses.
    pub pending: Vec<String>,
    pub has_results: bool,
    /// The names of those that have passed.
    green: Vec<String>,
}

pub struct RedCheck {
    pub name: String,
    summary: String,
    /// For a check run: its id, and whether it is a job of GitHub Actions.
    run: Option<(u64, bool)>,
}

#[derive(Deserialize)]
struct Runs {
    check_runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    id: u64,
    name: String,
    status: String,
    conclusion: Option<String>,
    output: Output,
    app: Option<Maker>,
}

#[derive(Deserialize)]
struct Output {
    title: Option<String>,
    summary: Option<String>,
}

#[derive(Deserialize)]
struct Maker {
    slug: Option<String>,
}

#[derive(Deserialize)]
struct Statuses {
    sha: CommitId,
    statuses: Vec<Status>,
}

#[derive(Deserialize)]
struct Status {
    context: String,
    state: String,
    description: Option<String>,
}

#[derive(Deserialize)]
struct Annotation {
    path: String,
    start_line: u32,
    message: Option<String>,
}

impl Issue {
    async fn statuses(&self, at: &str) -> Answer<Statuses> {
        self.poll(&format!("/commits/{}/status?per_page=100", escaped(at))).await?.json()
    }

    pub async fn head_of(&self, branch: &str) -> Answer<CommitId> {
        Ok(self.statuses(branch).await?.sha)
    }

    /// `at` is a commit or a branch.
    pub async fn checks(&self, at: &str) -> Answer<Checks> {
        let Statuses { sha, statuses } = self.statuses(at).await?;
        let path = format!("/commits/{sha}/check-runs?filter=latest&");
        let mut runs = self.poll_all(&path, |page: Runs| Ok(page.check_runs)).await?;
        runs.retain(|run| run.name != OUR_CHECK);
        let is_running = runs.iter().any(|run| ["queued", "in_progress"].contains(&run.status.as_str()));
        let has_results = !runs.is_empty() || statuses.iter().any(|status| status.state != "pending");
        let pending = statuses.iter().filter(|one| one.state == "pending").map(|one| one.context.clone()).collect();
        let passed = runs.iter().filter(|run| run.conclusion.as_deref() == Some("success")).map(|run| &run.name);
        let green = passed.chain(statuses.iter().filter(|one| one.state == "success").map(|one| &one.context));
        let green = green.cloned().collect();
        let has_failed = |run: &Run| matches!(run.conclusion.as_deref(), Some("failure" | "timed_out"));
        let failed_runs = runs.into_iter().filter(has_failed).map(|run| RedCheck {
            name: run.name,
            summary: [run.output.title, run.output.summary].into_iter().flatten().collect::<Vec<_>>().join("\n"),
            run: Some((run.id, run.app.is_some_and(|app| app.slug.as_deref() == Some("github-actions")))),
        });
        let failed_statuses =
            statuses.into_iter().filter(|status| ["failure", "error"].contains(&status.state.as_str()));
        let failed_statuses = failed_statuses.map(|status| RedCheck {
            name: status.context,
            summary: status.description.unwrap_or_default(),
            run: None,
        });
        let mut red: Vec<RedCheck> = failed_runs.chain(failed_statuses).collect();
        red.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(Checks { red, is_running, pending, has_results, green })
    }

    /// The checks that are red at the first of `commits`. Until one has a result there, its last result stands.
    /// Once they `are_due`, it does so only while the check may be on its way.
    pub async fn failing_checks(&self, commits: &[CommitId], are_due: bool) -> Answer<Vec<String>> {
        let mut is_red: BTreeMap<String, bool> = BTreeMap::new();
        let mut awaited: Option<Vec<String>> = None;
        for (age, commit) in commits.iter().enumerate() {
            let checks = match self.checks(&commit.0).await {
                Err(ApiError::Refused { .. }) => break,
                checks => checks?,
            };
            let stands = |check: &RedCheck| awaited.as_ref().is_none_or(|names| names.contains(&check.name));
            let red = checks.red.into_iter().filter(stands).map(|check| (check.name, true));
            for (name, verdict) in red.chain(checks.green.into_iter().map(|name| (name, false))) {
                is_red.entry(name).or_insert(verdict);
            }
            if age == 0 && are_due && !checks.is_running {
                awaited = Some(checks.pending);
            }
        }
        Ok(is_red.into_iter().filter_map(|(name, is_red)| is_red.then_some(name)).collect())
    }

    /// All that can be read about why it failed. What cannot be is named.
    pub async fn explain(&self, check: &RedCheck) -> Answer<FailedCheck> {
        let cut = |text: &str| text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_owned();
        let mut parts = vec![cut(&check.summary)];
        if let Some((id, is_job)) = check.run {
            let annotations: Vec<Annotation> =
                self.get(&format!("/check-runs/{id}/annotations?per_page={MAX_ANNOTATIONS}")).await?;
            let line =
                |one: Annotation| format!("{}:{}: {}", one.path, one.start_line, cut(&one.message.unwrap_or_default()));
            parts.extend(annotations.into_iter().map(line));
            if is_job {
                parts.push(match self.download_end(&format!("/actions/jobs/{id}/logs"), LOG_END_BYTES).await {
                    Ok(log) => format!(
                        "The job's log, up to its last error:\n{}",
                        telling_part(&String::from_utf8_lossy(&log))
                    ),
                    // Its storage is another host, which may be out of reach for good.
                    Err(error) => format!("The job's log could not be read. {error}"),
                });
            }
        }
        Ok(FailedCheck { name: check.name.clone(), detail: parts.join("\n").trim().into() })
    }
}

/// A job's log goes on after the failure, with clean-up. Each line starts with its time.
fn telling_part(log: &str) -> String {
    fn untimed(line: &str) -> &str {
        line.split_once("Z ").filter(|(time, _)| time.len() <= 32 && time.contains('T')).map_or(line, |(_, rest)| rest)
    }
    let mut lines: Vec<&str> = log.lines().map(untimed).collect();
    if let Some(last) = lines.iter().rposition(|line| line.starts_with("##[error]")) {
        lines.truncate(last + 1);
    }
    let text = lines.join("\n");
    text[text.ceil_char_boundary(text.len().saturating_sub(LOG_SHOWN_BYTES))..].into()
}

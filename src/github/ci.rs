//! What the repository's own CI says of a commit.

mod results;

use std::collections::{BTreeMap, BTreeSet};

use agent_build_core::{CommitId, FailedCheck};
use serde::Deserialize;

pub use self::results::{CheckState, Checks, CiCheck};
use self::results::{CiRun, Status, WorkflowRun};
use super::checks::NAME as OUR_CHECK;
use super::transport::escaped;
use super::{Answer, ApiError, RepoClient};

const MAX_ANNOTATIONS: usize = 30;
const MAX_TEXT_BYTES: usize = 2_000;
const LOG_END_BYTES: usize = 512 * 1024;
const LOG_SHOWN_BYTES: usize = 12_000;

#[derive(Deserialize)]
struct Runs {
    check_runs: Vec<CiRun>,
}

#[derive(Deserialize)]
struct WorkflowRuns {
    workflow_runs: Vec<WorkflowRun>,
}

#[derive(Deserialize)]
struct Statuses {
    sha: CommitId,
    statuses: Vec<Status>,
}

#[derive(Deserialize)]
struct Annotation {
    path: String,
    start_line: u32,
    message: Option<String>,
}

/// The calls about a repository's checks and workflow runs.
#[derive(Clone, Copy)]
pub struct Ci<'a> {
    pub(super) repo: &'a RepoClient,
}

impl RepoClient {
    pub fn ci(&self) -> Ci<'_> {
        Ci { repo: self }
    }
}

impl Ci<'_> {
    async fn statuses(self, at: &str) -> Answer<Statuses> {
        self.repo.poll(&format!("/commits/{}/status?per_page=100", escaped(at))).await?.json()
    }

    pub async fn head_of(self, branch: &str) -> Answer<CommitId> {
        Ok(self.statuses(branch).await?.sha)
    }

    /// `at` is a commit or a branch.
    pub async fn checks(self, at: &str) -> Answer<Checks> {
        let Statuses { sha, statuses } = self.statuses(at).await?;
        let path = format!("/commits/{sha}/check-runs?filter=latest&");
        let mut runs = self.repo.poll_all(&path, |page: Runs| Ok(page.check_runs)).await?;
        runs.retain(|run| run.name != OUR_CHECK);
        let workflows = if runs.iter().any(CiRun::is_job) { self.workflow_runs(&sha).await? } else { Vec::new() };
        Ok(Checks::new(runs, &workflows, statuses))
    }

    /// Only these tell which workflow a job belongs to. Without them, jobs go by their names alone.
    async fn workflow_runs(self, commit: &CommitId) -> Answer<Vec<WorkflowRun>> {
        let path = format!("/actions/runs?head_sha={commit}&exclude_pull_requests=true&");
        match self.repo.poll_all(&path, |page: WorkflowRuns| Ok(page.workflow_runs)).await {
            Err(refusal @ ApiError::Refused { .. }) => {
                tracing::warn!("jobs of one name cannot be told apart. {}", refusal.explained());
                Ok(Vec::new())
            }
            runs => runs,
        }
    }

    /// The checks that are red at the first of `commits`. Until one has a result there, its last result stands.
    /// Once they `are_due`, it does so only while the check may be on its way.
    pub async fn failing_checks(self, commits: &[CommitId], are_due: bool) -> Answer<Vec<String>> {
        // By id: the check's name, if it is red.
        let mut red: BTreeMap<String, Option<String>> = BTreeMap::new();
        let mut awaited: Option<Vec<String>> = None;
        for (age, commit) in commits.iter().enumerate() {
            let checks = match self.checks(&commit.0).await {
                Err(ApiError::Refused { .. }) => break,
                checks => checks?,
            };
            let stands = |check: &&CiCheck| awaited.as_ref().is_none_or(|ids| ids.contains(&check.id));
            for check in checks.failed().into_iter().filter(stands) {
                red.entry(check.id.clone()).or_insert(Some(check.name.clone()));
            }
            for check in checks.iter().filter(|check| check.state == CheckState::Passed) {
                red.entry(check.id.clone()).or_insert(None);
            }
            if age == 0 && are_due && !checks.is_running() {
                let waiting = checks.iter().filter(|check| check.state == CheckState::Waiting);
                awaited = Some(waiting.map(|check| check.id.clone()).collect());
            }
        }
        Ok(red.into_values().flatten().collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// All that can be read about why it failed. What cannot be is named.
    pub async fn explain(self, check: &CiCheck) -> Answer<FailedCheck> {
        let cut = |text: &str| text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_owned();
        let mut parts = vec![cut(&check.summary)];
        if let Some(results::RunRef { id, is_job }) = check.run {
            let annotations: Vec<Annotation> =
                self.repo.get(&format!("/check-runs/{id}/annotations?per_page={MAX_ANNOTATIONS}")).await?;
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
        Ok(FailedCheck { name: check.id.clone(), detail: parts.join("\n").trim().into() })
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

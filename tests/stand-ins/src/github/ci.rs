//! The repository's own CI: jobs of GitHub Actions, other Apps' check runs, and commit statuses.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::GitHub;
use super::checks::{Annotation, COMPLETED, CheckRun};
use super::commits::Commit;
use super::server::Shared;
use super::state::{RepoKey, State, now};
use super::webhooks::Event;

pub const ACTIONS: &str = "github-actions";
const EXIT_MESSAGE: &str = "Process completed with exit code 1.";

pub struct Status {
    pub sha: String,
    pub context: String,
    pub state: String,
    pub json: Value,
}

impl State {
    /// The last one of each context, newest first.
    pub fn latest_statuses(&self, repo: RepoKey, sha: &str) -> Vec<&Status> {
        let mut seen = BTreeSet::new();
        let statuses = self.repo(repo).statuses.iter().rev();
        statuses.filter(|status| status.sha == sha && seen.insert(status.context.to_lowercase())).collect()
    }
}

/// A named job on one commit. Starting or ending it after it has ended is a re-run, with a new id.
#[derive(Clone)]
pub struct Job {
    shared: Arc<Shared>,
    repo: RepoKey,
    sha: String,
    name: String,
    app: String,
}

impl GitHub {
    /// A job of GitHub Actions on the commit that `revision` names now.
    pub fn ci(&self, repo: &str, revision: &str, name: &str) -> Job {
        let sha = self.with_repo(repo, |repo| repo.git.resolve(revision)).expect("a commit to run on");
        let repo = self.shared.state().repo_key(repo);
        Job { shared: self.shared.clone(), repo, sha, name: name.to_owned(), app: ACTIONS.to_owned() }
    }
}

impl Job {
    /// Another App's job. It has no log to fetch, so its log is the check run's `text`.
    pub fn by(self, app: &str) -> Self {
        Self { app: app.to_owned(), ..self }
    }

    pub fn starts(&self) -> Event {
        self.changes(|run| run.status = "in_progress".to_owned())
    }

    pub fn passes(&self) -> Event {
        self.ends("success")
    }

    /// With any conclusion, such as `cancelled`, `skipped` or `timed_out`, and an empty log.
    pub fn ends(&self, conclusion: &str) -> Event {
        self.changes(|run| run.conclude(conclusion))
    }

    /// An annotation is a path, a line and a message. Actions adds its own, on the exit code.
    pub fn fails(&self, log: &str, annotations: &[(&str, u64, &str)]) -> Event {
        self.changes(|run| {
            run.conclude("failure");
            let exit = (self.app == ACTIONS).then_some((".github", 1, EXIT_MESSAGE));
            run.annotations = annotations.iter().copied().chain(exit).map(failure).collect();
            if self.app == ACTIONS {
                run.log = format!("{}\n##[error]{EXIT_MESSAGE}", log.trim_end());
            } else {
                (run.title, run.summary, run.text) = (self.name.clone(), "The job failed.".to_owned(), log.to_owned());
            }
        })
    }

    /// A commit status, not a check run, with the job's name as its context: `pending`, `success`, `failure`
    /// or `error`.
    pub fn reports(&self, outcome: &str, description: &str) -> Event {
        let mut state = self.shared.state();
        let (id, sender) = (state.next_id(), state.sign_up(&format!("{}[bot]", self.app)).login);
        let json = json!({
            "id": id,
            "context": self.name,
            "state": outcome,
            "description": description,
            "target_url": format!("https://ci.invalid/builds/{id}"),
            "created_at": now(),
            "updated_at": now(),
        });
        let repo = state.repo(self.repo);
        let (_, Commit { author, committer, message, .. }) = repo.git.log(&["-1", &self.sha]).remove(0);
        let branch = |name| json!({"name": name, "commit": {"sha": self.sha}});
        let notice = state.plain_notice("status", self.repo, &sender).with_all(json.clone()).with_all(json!({
            "sha": self.sha,
            "name": repo.full_name(),
            "commit": {"sha": self.sha, "commit": {"author": author, "committer": committer, "message": message}},
            "branches": repo.git.branches_at(&self.sha).into_iter().map(branch).collect::<Value>(),
        }));
        let status = Status { sha: self.sha.clone(), context: self.name.clone(), state: outcome.to_owned(), json };
        state.repo_mut(self.repo).statuses.push(status);
        Event { shared: self.shared.clone(), notices: vec![notice] }
    }

    fn changes(&self, change: impl FnOnce(&mut CheckRun)) -> Event {
        let mut state = self.shared.state();
        let mut runs = state.latest_check_runs(self.repo, &self.sha).into_iter();
        let running = runs.find(|run| run.app == self.app && run.name == self.name && run.status != COMPLETED).cloned();
        let mut run = running.unwrap_or_else(|| state.new_check_run(self.repo, &self.app, &self.sha, &self.name));
        if self.app == ACTIONS {
            run.details_url =
                Some(format!("{}/actions/runs/{}/job/{}", state.web_url(self.repo), run.suite_id, run.id));
        }
        change(&mut run);
        let mut notices = state.save_check_run(self.repo, &run);
        // A job that only ends was created at some earlier time.
        notices.retain(|notice| run.status != COMPLETED || notice.payload["action"] == COMPLETED);
        Event { shared: self.shared.clone(), notices }
    }
}

fn failure((path, line, message): (&str, u64, &str)) -> Annotation {
    let (path, level, message) = (path.to_owned(), "failure".to_owned(), message.to_owned());
    Annotation { path, start_line: line, end_line: line, level, title: None, message, raw_details: None }
}

/// As the runner stores it: a byte order mark, then each line behind its time.
pub fn stamped(log: &str, at: Timestamp) -> String {
    let lines = log.lines().enumerate();
    lines.fold("\u{feff}".to_owned(), |text, (number, line)| {
        text + &format!("{}.{number:07}Z {line}\n", at.strftime("%Y-%m-%dT%H:%M:%S"))
    })
}

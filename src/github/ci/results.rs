//! The present result of each check of a commit.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;

/// Between a check's workflow or App, and its own name.
const SEPARATOR: &str = " / ";
const ACTIONS: &str = "github-actions";

#[derive(Default)]
pub struct Checks(Vec<CiCheck>);

#[derive(Clone, Copy)]
pub(super) struct RunRef {
    pub id: u64,
    /// Of GitHub Actions.
    pub is_job: bool,
}

/// The newest run of a check, or a commit status. A job that two events start is two of these, with one `id`.
pub struct CiCheck {
    /// A name that lasts from commit to commit: `ci.yml / test` for a job, `APP / test` for another App's run, or a status's context.
    pub id: String,
    pub name: String,
    /// As a pull request's page shows it: `CI / test` and `CI / test (push)`.
    titles: Vec<String>,
    pub state: CheckState,
    pub(super) summary: String,
    /// `None` for a commit status.
    pub(super) run: Option<RunRef>,
    started_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CheckState {
    Passed,
    Failed,
    Running,
    /// It may wait for a person for ever, as a pending status or a job that needs an approval does.
    Waiting,
    /// It was cancelled or skipped, or asks for an action.
    NoResult,
}

#[derive(Deserialize)]
pub(super) struct CiRun {
    id: u64,
    pub name: String,
    status: String,
    conclusion: Option<String>,
    started_at: Option<Timestamp>,
    output: Output,
    app: Option<Maker>,
    check_suite: Option<Suite>,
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
struct Suite {
    id: u64,
}

#[derive(Deserialize)]
pub(super) struct WorkflowRun {
    check_suite_id: Option<u64>,
    name: Option<String>,
    path: String,
    event: String,
}

#[derive(Deserialize)]
pub(super) struct Status {
    context: String,
    state: String,
    description: Option<String>,
}

impl Checks {
    /// GitHub lists the runs of every suite, and each run of a workflow is a suite of its own.
    pub(super) fn new(mut runs: Vec<CiRun>, workflows: &[WorkflowRun], statuses: Vec<Status>) -> Self {
        // A run that skips a job says nothing about it, so an earlier result stands.
        runs.sort_by_key(|run| (!run.is_skipped(), run.id));
        let (mut newest, mut have_run) = (BTreeMap::new(), BTreeSet::new());
        for run in runs {
            let is_skipped = run.is_skipped();
            let suite = run.check_suite.as_ref().map(|suite| suite.id);
            let workflow = workflows.iter().find(|workflow| suite.is_some() && workflow.check_suite_id == suite);
            let check = run.into_check(workflow);
            if !is_skipped {
                have_run.insert(check.id.clone());
            }
            newest.insert((check.id.clone(), workflow.map(|workflow| &workflow.event)), (is_skipped, check));
        }
        // Many workflows start for both a push and its pull request, and skip their jobs for one of the two.
        newest.retain(|(id, _), (is_skipped, _)| !(*is_skipped && have_run.contains(id)));
        let runs = newest.into_values().map(|(_, check)| check);
        let mut all: Vec<CiCheck> = runs.chain(statuses.into_iter().map(Status::into_check)).collect();
        all.sort_by(|one, other| one.id.cmp(&other.id));
        Self(all)
    }

    pub fn iter(&self) -> impl Iterator<Item = &CiCheck> {
        self.0.iter()
    }

    pub fn retain(&mut self, keep: impl FnMut(&CiCheck) -> bool) {
        self.0.retain(keep);
    }

    /// Each check once, whichever events it failed for.
    pub fn failed(&self) -> Vec<&CiCheck> {
        let mut failed: Vec<_> = self.iter().filter(|check| check.state == CheckState::Failed).collect();
        failed.dedup_by_key(|check| check.id.clone());
        failed
    }

    /// One for each event that started the check. A bare name also counts as an id: a job has no other while its
    /// workflow cannot be read, and format 1 stored no other.
    pub fn states_of(&self, id: &str) -> Vec<CheckState> {
        let is_known = self.iter().any(|check| check.id == id);
        let named = self.iter().filter(|check| if is_known { check.id == id } else { check.name == id });
        named.map(|check| check.state).collect()
    }

    pub fn is_running(&self) -> bool {
        self.is_running_since(Timestamp::MIN)
    }

    /// Whether a run that began after `time` has yet to end.
    pub fn is_running_since(&self, time: Timestamp) -> bool {
        self.iter().any(|check| check.state == CheckState::Running && check.started_at.is_none_or(|at| at > time))
    }
}

impl CiCheck {
    /// All that people may call it.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.id, &self.name].into_iter().chain(&self.titles).map(String::as_str)
    }

    /// What people may call a check of which only the id is left.
    pub fn names_in(id: &str) -> impl Iterator<Item = &str> {
        [id].into_iter().chain(id.split_once(SEPARATOR).map(|(_, name)| name))
    }
}

impl CheckState {
    pub fn is_decided(self) -> bool {
        matches!(self, Self::Passed | Self::Failed)
    }
}

impl CiRun {
    pub fn is_job(&self) -> bool {
        self.slug() == Some(ACTIONS)
    }

    fn is_skipped(&self) -> bool {
        self.conclusion.as_deref() == Some("skipped")
    }

    fn slug(&self) -> Option<&str> {
        self.app.as_ref()?.slug.as_deref()
    }

    fn state(&self) -> CheckState {
        match (self.status.as_str(), self.conclusion.as_deref()) {
            ("completed", Some("success" | "neutral")) => CheckState::Passed,
            ("completed", Some("failure" | "timed_out" | "startup_failure")) => CheckState::Failed,
            ("completed", _) => CheckState::NoResult,
            ("waiting", _) => CheckState::Waiting,
            _ => CheckState::Running,
        }
    }

    fn into_check(self, workflow: Option<&WorkflowRun>) -> CiCheck {
        let source = if self.is_job() { workflow.map(WorkflowRun::file) } else { self.slug() };
        let titles = |workflow: &WorkflowRun| {
            let title = format!("{}{SEPARATOR}{}", workflow.name.as_ref()?, self.name);
            Some(vec![format!("{title} ({})", workflow.event), title])
        };
        CiCheck {
            id: source.map_or(self.name.clone(), |source| format!("{source}{SEPARATOR}{}", self.name)),
            titles: workflow.and_then(titles).unwrap_or_default(),
            state: self.state(),
            run: Some(RunRef { id: self.id, is_job: self.is_job() }),
            started_at: self.started_at,
            summary: [self.output.title, self.output.summary].into_iter().flatten().collect::<Vec<_>>().join("\n"),
            name: self.name,
        }
    }
}

impl WorkflowRun {
    /// Unlike its name, this is unique and the same for every run. A path may end in `@REF`.
    fn file(&self) -> &str {
        let path = self.path.split_once('@').map_or(self.path.as_str(), |(path, _)| path);
        path.rsplit_once('/').map_or(path, |(_, file)| file)
    }
}

impl Status {
    fn into_check(self) -> CiCheck {
        let state = match self.state.as_str() {
            "success" => CheckState::Passed,
            "failure" | "error" => CheckState::Failed,
            _ => CheckState::Waiting,
        };
        CiCheck {
            id: self.context.clone(),
            name: self.context,
            titles: Vec::new(),
            state,
            summary: self.description.unwrap_or_default(),
            run: None,
            started_at: None,
        }
    }
}

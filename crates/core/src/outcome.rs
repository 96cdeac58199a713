//! What comes of a step.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    BranchBase, CommitId, Coverage, Diagnosis, EnvironmentProposal, Feature, FindingId, Limits, Opened, Park, RecordId,
    RedBase, Stop, TreeId,
};
use crate::outline::{Outline, TaskId, TaskSpec};
use crate::{Criterion, CriterionId};

#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// With the open issues that block it.
    Screened(Vec<String>),
    Synced(Box<Synced>),
    /// Nothing was synced, since the base is failing.
    Held(RedBase),
    /// `work` is the implementer's tree, taken however its turn ended.
    Turn {
        work: Option<Snapshot>,
        result: TurnResult,
    },
    /// A turn whose tree breaks a rule, with the `rest` of that tree, which breaks none.
    Breached {
        work: Snapshot,
        rest: TreeId,
        result: TurnResult,
    },
    Checked(Evidence),
    /// The base has no gate that can run, and an agent may be asked for one.
    BaseCannotRun(Stop),
    Settled(TreeId),
    Committed(Commits),
    Pushed {
        branch: String,
    },
    /// The branch is no longer where the commits start, so nothing was pushed.
    Overtaken,
    /// The push would take a commit off the branch, and may not.
    HeadStays(Diagnosis),
    Published(Option<Opened>),
    Woke,
    /// The step cannot be done, and trying again will not help.
    Stopped(Stop),
}

#[derive(Debug, Clone, PartialEq)]
pub enum TurnResult {
    Report(Report),
    /// No valid report, and why.
    Failed(String),
    Parked(Park),
    Stopped(Stop),
    /// Cut off to take an input. Unless that ends the build, the turn is asked for again.
    Interrupted,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Synced {
    pub branch_base: BranchBase,
    /// The work, moved onto the branch base.
    pub work: TreeId,
    /// The conflicts that the work has yet to resolve.
    pub conflicts: Vec<String>,
    /// Whether it has the same patch against its base as the approved tree had.
    pub keeps_patch: bool,
    pub has_branch: bool,
    /// What others have changed on the branch since our last push.
    pub others_paths: Vec<String>,
    pub limits: Limits,
    pub feature: Feature,
    /// The finished tasks' work, moved too, if it has no conflict.
    pub finished: Option<TreeId>,
    /// The plan that people gave.
    pub outline: Option<Outline>,
    /// The criteria that came with that plan.
    pub criteria: Vec<Criterion>,
    /// The request's criteria are all as the repository's issue template has them.
    pub has_stock_criteria: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Commits {
    pub head: CommitId,
    /// The newest commit of each task, in all of the branch.
    pub of_tasks: BTreeMap<TaskId, CommitId>,
    pub files: ChangedFiles,
}

/// The paths that differ from the base.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ChangedFiles {
    pub first_few: Vec<String>,
    pub count: usize,
}

/// The result of a check that code ran on one tree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub tree: TreeId,
    pub record: RecordId,
    pub passed: bool,
    /// The parts of the check that are at fault, where those have owners, as a journey's steps do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub culprits: Vec<String>,
}

impl Evidence {
    pub fn new(tree: TreeId, record: RecordId, passed: bool) -> Self {
        Self { tree, record, passed, culprits: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Snapshot {
    pub tree: TreeId,
    pub breaches: Vec<Breach>,
}

/// A change that may never be pushed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Breach {
    pub path: String,
    pub rule: String,
    /// Whether it is a conflict that is not resolved yet.
    pub is_conflict: bool,
}

impl Breach {
    /// `rule` follows the path in a sentence.
    pub fn new(path: impl Into<String>, rule: impl Into<String>) -> Self {
        Self { path: path.into(), rule: rule.into(), is_conflict: false }
    }

    pub fn conflict(path: String) -> Self {
        Self { path, rule: "still has conflict markers".into(), is_conflict: true }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Report {
    Choice(Choice),
    Shaping(Shaping),
    Environment(EnvironmentProposal),
    Work(Box<WorkReport>),
    Verdict(Verdict),
    Ruling(Ruling),
    Consent(Consent),
    Tasks {
        proposals: Vec<Proposal>,
        /// What the sides promise each other. It may be empty.
        contract: String,
    },
}

impl Report {
    pub(crate) const IS_BESIDE_THE_POINT: &str = "the report does not answer the request";
}

/// A task that an agent adds or rewrites.
#[derive(Debug, Clone, PartialEq)]
pub struct Proposal {
    pub task: TaskSpec,
    pub cause: Option<Cause>,
}

/// Why a task failed, as the redefiner sees it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Convention,
    Environment,
    Logic,
    FragileTest,
}

/// The pm's pick from a backlog. It may find nothing ready.
#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    pub item: Option<u64>,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Shaping {
    pub criteria: Vec<String>,
    pub questions: Vec<String>,
    pub is_too_large: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct WorkReport {
    pub status: WorkStatus,
    pub summary: String,
    /// For itself, at the next task.
    pub note: String,
    pub proposed_commits: Vec<ProposedCommit>,
    pub disputes: Vec<Dispute>,
    pub coverage: Coverage,
    /// The criteria that the task's step of the journey is to prove.
    pub step_proves: Vec<CriterionId>,
    pub replies: BTreeMap<u32, String>,
    pub insights: Vec<Insight>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum WorkStatus {
    Delivered,
    Partial { remaining: String },
    Blocked,
}

/// Something that an implementer learnt about the repository.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Insight {
    /// A procedure has its steps on numbered lines.
    pub content: String,
    pub tags: Vec<String>,
}

/// One commit that the implementer proposes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProposedCommit {
    pub message: String,
    pub paths: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dispute {
    pub finding: FindingId,
    pub evidence: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    pub approve: bool,
    pub criteria: Vec<Assessment>,
    pub tasks: Vec<TaskAssessment>,
    pub findings: Vec<Claim>,
    pub exercised: Vec<String>,
    /// Whether each test would catch a wrong implementation.
    pub tests_adequate: Option<bool>,
}

/// The checker's answer to the tests, or the steward's to the plan.
#[derive(Debug, Clone, PartialEq)]
pub enum Consent {
    Agreed,
    Refused(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assessment {
    pub id: CriterionId,
    pub met: bool,
    pub evidence: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskAssessment {
    pub id: TaskId,
    pub state: TaskState,
    pub evidence: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    Pass,
    Partial,
    Fail,
}

/// A finding in the reviewer's words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub restates: Option<FindingId>,
    pub severity: Severity,
    pub path: String,
    pub line: Option<u32>,
    pub problem: String,
    pub evidence: Option<String>,
    pub repro: Option<String>,
    /// The one that owns `path`.
    pub side: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Blocking,
    Minor,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub upheld: bool,
    /// Else by the judge agent.
    pub is_by_person: bool,
    pub reason: String,
}

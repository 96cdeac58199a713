//! Why a build ends without a pull request, or rests.

use serde::{Deserialize, Serialize};

use super::{Breach, CommitId, Evidence, Objection, RecordId, Role};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    NeedsSpec {
        questions: Vec<String>,
    },
    /// The pm's criteria wait for a writer's go-ahead.
    NeedsApproval,
    /// Others' open pull requests that close the issue, by URL.
    Rivals(Vec<String>),
    /// The pm found nothing to pick from the backlog.
    NothingReady {
        reason: String,
    },
    TooManyFollowUps,
    /// The repository's settings cannot be read.
    Config {
        problem: String,
    },
    /// The plan that the request names cannot be read.
    BadPlan {
        problem: String,
    },
    /// It had nothing left to do.
    PlanDone,
    /// With what the steward holds against it.
    PlanNotAgreed(Vec<String>),
    /// Every task that is left is blocked, or waits for one that is.
    TasksBlocked,
    MaxIterations,
    /// Paths that a task modifies are not there.
    Absent(RecordId),
    NoGate,
    Environment(Diagnosis),
    Blocked {
        summary: String,
    },
    NoChanges {
        summary: String,
    },
    GateRed(RecordId),
    /// The gate is red on the work just as on the base, in a way that could hide a new failure.
    RedAsOnBase(Evidence),
    /// The gate is green, and the journey or a task's step of it is not.
    JourneyRed(RecordId),
    Breaches(Vec<Breach>),
    TestsNotAgreed(Objection),
    /// A round handed in a tree that was reviewed before.
    SameTree,
    /// A round left the very findings open that the one before did.
    SameFindings,
    MaxRounds,
    AgentFailed {
        role: Role,
        problem: String,
    },
    Budget {
        cap: Cap,
        limit: String,
    },
    /// The branch or the pull request was refused.
    Undeliverable(Diagnosis),
    Cancelled(Cancel),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    pub problem: String,
    pub remedy: String,
    pub output: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cap {
    Stage,
    Build,
    UnpricedTokens,
    Day,
    DayTokens,
    Launches,
    Provider,
}

/// What keeps a build from starting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitReason {
    /// Open ones, such as `#12` or `owner/name#12`.
    Issues(Vec<String>),
    RedBase(RedBase),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RedBase {
    pub branch: String,
    /// Its head, and then the few commits before that.
    pub commits: Vec<CommitId>,
    /// The checks of the repository's CI that fail.
    pub checks: Vec<String>,
    /// The commands of the gate that fail.
    pub commands: Vec<String>,
    /// The label that lets an issue start all the same.
    pub label: String,
    /// From then on, a check that has not begun on the head is not waited for.
    pub checks_due: i64,
    /// When to look again if nothing has happened, in seconds since the Unix epoch.
    pub until: i64,
}

/// A rest that ends by itself and costs no round.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Park {
    pub cap: Cap,
    /// Seconds since the Unix epoch.
    pub until: i64,
    /// The model provider's own words, when it is the cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub said: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cancel {
    LabelRemoved,
    IssueClosed,
    /// By a command, or at the terminal.
    Interrupted,
    PullClosed,
    PullMerged {
        is_at_our_head: bool,
    },
    /// The issue or its repository is gone, or closed to the App.
    AccessLost,
}

impl Stop {
    /// For a state that the machines should never reach, or that was damaged in the store.
    pub(crate) fn impossible(what: &str) -> Self {
        let problem = "agent-build itself failed: this build is in a state that it should never be in.";
        Self::Environment(
            Diagnosis::new(problem, "Please report this as a bug, with the line above.").with_output(what),
        )
    }

    /// The `reason` that programs see.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::NeedsSpec { .. } => "needs_spec",
            Self::NeedsApproval => "needs_approval",
            Self::Rivals(_) => "rival",
            Self::NothingReady { .. } => "nothing_ready",
            Self::TooManyFollowUps => "follow_up_limit",
            Self::Config { .. } => "config",
            Self::BadPlan { .. } => "plan",
            Self::PlanDone => "plan_done",
            Self::MaxIterations => "max_iterations",
            Self::NoGate => "no_gate",
            Self::Environment(_) => "environment",
            Self::Blocked { .. } | Self::Absent(_) | Self::TasksBlocked => "blocked",
            Self::NoChanges { .. } => "no_changes",
            Self::GateRed(_) | Self::RedAsOnBase(_) | Self::Breaches(_) => "gate_red",
            Self::JourneyRed(_) => "journey_red",
            Self::PlanNotAgreed(_) => "plan_not_agreed",
            Self::TestsNotAgreed(_) => "tests_not_agreed",
            Self::SameTree | Self::SameFindings => "no_progress",
            Self::MaxRounds => "max_rounds",
            Self::AgentFailed { .. } => "agent_failed",
            Self::Budget { .. } => "budget",
            Self::Undeliverable(_) => "undeliverable",
            Self::Cancelled(_) => "cancelled",
        }
    }

    pub fn is_a_question(&self) -> bool {
        matches!(self, Self::NeedsSpec { .. } | Self::NeedsApproval | Self::Rivals(_))
    }

    /// Whether the work itself fell short, as against the money, the machine or people's wishes.
    pub fn is_about_work(&self) -> bool {
        use Stop::{
            Blocked, Breaches, GateRed, JourneyRed, MaxRounds, NoChanges, SameFindings, SameTree, TestsNotAgreed,
        };
        matches!(
            self,
            Blocked { .. }
                | NoChanges { .. }
                | GateRed(_)
                | JourneyRed(_)
                | Breaches(_)
                | TestsNotAgreed(_)
                | SameTree
                | SameFindings
                | MaxRounds
        )
    }

    /// Whether repairs ran out on a tree that code found red.
    pub(super) fn is_red(&self) -> bool {
        matches!(self, Self::GateRed(_) | Self::JourneyRed(_))
    }

    /// For a change that was only to be proved: whether it failed, as against not being tried.
    pub fn is_failed_proof(&self) -> bool {
        self.is_red() || matches!(self, Self::RedAsOnBase(_))
    }

    /// The record that tells why.
    pub fn record(&self) -> Option<RecordId> {
        match self {
            Self::GateRed(record)
            | Self::JourneyRed(record)
            | Self::RedAsOnBase(Evidence { record, .. })
            | Self::Absent(record)
            | Self::TestsNotAgreed(Objection::RedFirstCheck(record)) => Some(*record),
            _ => None,
        }
    }
}

impl Diagnosis {
    pub fn new(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { problem: problem.into(), remedy: remedy.into(), output: None }
    }

    pub fn with_output(self, output: impl Into<String>) -> Self {
        Self { output: Some(output.into()).filter(|output| !output.trim().is_empty()), ..self }
    }
}

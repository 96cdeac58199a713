//! Why a build ends without a pull request, or rests.

use serde::{Deserialize, Serialize};

use super::{Breach, Choice, Objection, RecordId, Role};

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
    /// All that was asked for was a pick from the backlog.
    Chose(Choice),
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
    Unfinished(Shortfall),
    /// Paths that a task modifies are not there.
    Absent(RecordId),
    NoGate,
    Environment(Trouble),
    Blocked {
        summary: String,
    },
    NoChanges {
        summary: String,
    },
    GateRed(RecordId),
    Breaches(Vec<Breach>),
    TestsNotAgreed(Objection),
    NoProgress(Stall),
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
    Undeliverable(Trouble),
    Cancelled(Cancel),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trouble {
    pub problem: String,
    pub remedy: String,
    pub output: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stall {
    SameTree,
    SameFindings,
}

/// Why a plan has tasks left.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shortfall {
    Blocked,
    Iterations,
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

/// A rest that ends by itself and costs no round.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Park {
    pub cap: Cap,
    /// Seconds since the Unix epoch.
    pub until: i64,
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
    /// The `reason` that programs see.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::NeedsSpec { .. } => "needs_spec",
            Self::NeedsApproval => "needs_approval",
            Self::Rivals(_) => "rival",
            Self::Chose(Choice { item: Some(_), .. }) => "picked",
            Self::Chose(_) => "nothing_ready",
            Self::TooManyFollowUps => "follow_up_limit",
            Self::Config { .. } => "config",
            Self::BadPlan { .. } => "plan",
            Self::PlanDone => "plan_done",
            Self::Unfinished(Shortfall::Iterations) => "max_iterations",
            Self::NoGate => "no_gate",
            Self::Environment(_) => "environment",
            Self::Blocked { .. } | Self::Absent(_) | Self::Unfinished(Shortfall::Blocked) => "blocked",
            Self::NoChanges { .. } => "no_changes",
            Self::GateRed(_) | Self::Breaches(_) => "gate_red",
            Self::TestsNotAgreed(_) => "tests_not_agreed",
            Self::NoProgress(_) => "no_progress",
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

    /// The record that tells why.
    pub fn record(&self) -> Option<RecordId> {
        match self {
            Self::GateRed(record) | Self::Absent(record) | Self::TestsNotAgreed(Objection::Trial(record)) => {
                Some(*record)
            }
            _ => None,
        }
    }
}

impl Trouble {
    pub fn new(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { problem: problem.into(), remedy: remedy.into(), output: None }
    }

    pub fn with_output(self, output: impl Into<String>) -> Self {
        Self { output: Some(output.into()).filter(|output| !output.trim().is_empty()), ..self }
    }
}

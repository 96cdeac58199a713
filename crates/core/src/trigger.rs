//! What people ask of a build, and what GitHub shows of its pull request.

use serde::{Deserialize, Serialize};

use super::{Cancel, CommitId};
use crate::money::Usd;

/// An input that changes nothing may be given again, so whoever sends one need not remember it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Cancel(Cancel),
    Pause,
    Resume,
    /// An issue that it waits for may have closed.
    LookAgain,
    /// The title or text is no longer what the build was frozen to.
    Edited,
    Retry(Retry),
    /// A retry that accepts what the build waited with, whatever else it says.
    GoAhead(Retry),
    FollowUp(Trigger),
    Seen(PullStatus),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Retry {
    /// Names the comment that asks for it.
    pub key: String,
    pub guidance: Vec<Comment>,
    pub options: Options,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub tests_first: Option<bool>,
    pub budget: Option<Usd>,
    /// Whether the planner is to split the work.
    pub plans: bool,
    pub skips_review: bool,
    pub skips_polish: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub author: String,
    pub body: String,
    /// The writer who vouches for it, when its author has no write access.
    pub confirmed_by: Option<String>,
}

/// Why the build is at work.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Request,
    Feedback(Feedback),
    RedChecks {
        commit: CommitId,
        failures: Vec<FailedCheck>,
    },
    /// Bring the base in.
    Update {
        key: String,
        cause: UpdateCause,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UpdateCause {
    Command,
    Moved,
    /// With this head of the base.
    Conflict(CommitId),
}

/// A review that requests changes, or a `fix` command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Feedback {
    pub key: String,
    pub author: String,
    pub text: String,
    pub threads: Vec<Thread>,
    pub is_command: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    /// The comment that opens it, which is the one that takes replies.
    pub comment: u64,
    pub path: String,
    /// The first line, where it is on several.
    #[serde(default)]
    pub start_line: Option<u32>,
    /// The last line. `None` for a whole file.
    pub line: Option<u32>,
    /// Whether that end of the range is on the old side of the diff.
    #[serde(default)]
    pub starts_on_base: bool,
    #[serde(default)]
    pub ends_on_base: bool,
    /// Its lines have changed since it was opened.
    #[serde(default)]
    pub is_outdated: bool,
    /// The diff as it was reviewed, up to the last line.
    #[serde(default)]
    pub hunk: String,
    /// What writers have said in it.
    pub text: String,
    #[serde(default)]
    pub finding: Option<QuotedFinding>,
    /// The last that a writer made.
    #[serde(default)]
    pub suggestion: Option<Suggestion>,
}

/// The comment that opens a thread, when no writer wrote it. It is untrusted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QuotedFinding {
    pub author: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    /// What replaces the thread's lines. Empty to delete them.
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FailedCheck {
    pub name: String,
    /// Its summary, its annotations and the telling part of its log.
    pub detail: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PullStatus {
    /// Our last push at the time. A later one makes the status out of date.
    pub ours: CommitId,
    pub head: CommitId,
    /// The checks that fail on `head` and not on the base. `None` when they cannot be read.
    pub red: Option<Vec<String>>,
    pub red_on_base_too: Vec<String>,
    /// `None` while GitHub is working it out.
    pub conflicts: Option<bool>,
    /// The checks that were red, and have a result on `head` or are now ignored.
    #[serde(default)]
    pub settled: Vec<String>,
    /// Whether more results are about to come.
    #[serde(default)]
    pub is_running: bool,
    /// When the checks were read, in seconds.
    #[serde(default)]
    pub at: i64,
}

impl PullStatus {
    /// With nothing known of the checks.
    pub fn new(ours: CommitId, head: CommitId, conflicts: Option<bool>) -> Self {
        Self {
            ours,
            head,
            red: None,
            red_on_base_too: Vec::new(),
            conflicts,
            settled: Vec::new(),
            is_running: false,
            at: 0,
        }
    }
}

impl Input {
    /// Whether the step that is under way should be cut off for it.
    pub fn interrupts(&self) -> bool {
        matches!(self, Self::Cancel(_) | Self::Pause)
    }

    /// Whether it is the act for which a stopped or paused build needs a person.
    pub fn is_from_a_person(&self) -> bool {
        matches!(self, Self::Retry(_) | Self::GoAhead(_) | Self::Resume | Self::Cancel(Cancel::Interrupted))
    }
}

impl Options {
    pub fn or(self, other: Self) -> Self {
        Self {
            tests_first: self.tests_first.or(other.tests_first),
            budget: self.budget.or(other.budget),
            plans: self.plans || other.plans,
            skips_review: self.skips_review || other.skips_review,
            skips_polish: self.skips_polish || other.skips_polish,
        }
    }
}

impl Trigger {
    pub(super) fn key(&self) -> String {
        match self {
            Self::Request => String::new(),
            Self::Feedback(Feedback { key, .. }) | Self::Update { key, .. } => key.clone(),
            Self::RedChecks { commit, .. } => format!("checks-{commit}"),
        }
    }

    pub(super) fn is_a_persons(&self) -> bool {
        matches!(self, Self::Feedback(_) | Self::Update { cause: UpdateCause::Command, .. })
    }

    /// One that is no command, and so may be another bot's.
    pub(super) fn is_review(&self) -> bool {
        matches!(self, Self::Feedback(Feedback { is_command: false, .. }))
    }

    pub fn threads(&self) -> &[Thread] {
        if let Self::Feedback(feedback) = self { &feedback.threads } else { &[] }
    }
}

impl Feedback {
    /// For later turns, which should know why the work is as it is. Findings stay out, since it passes for a writer's.
    pub(super) fn to_comment(&self) -> Comment {
        let threads = self.threads.iter().map(|thread| format!("\n\nOn {}: {}", thread.path, thread.text));
        let body = threads.fold(self.text.clone(), |all, thread| all + &thread);
        Comment { author: self.author.clone(), body, confirmed_by: None }
    }
}

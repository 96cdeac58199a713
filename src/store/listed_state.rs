//! The state that people are shown for a build. The list, the search and the retro all take it from one expression.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ListedState {
    Question,
    Stopped,
    Paused,
    Queued,
    Running,
    /// For something that ends by itself.
    Waiting,
    InReview,
    Merged,
    /// Its pull request was closed unmerged, or its issue was closed after it stopped.
    Closed,
    Cancelled,
    Dismissed,
    /// It stopped, and its issue has a newer build.
    Superseded,
    /// It ended well with no pull request, as a proof, a pick and a local run do.
    Done,
}

/// The [`ListedState::name`] of a row of `builds`.
macro_rules! listed_state {
    () => {
        "CASE
             WHEN fate IN ('merged_unchanged', 'merged_changed') THEN 'merged'
             WHEN fate = 'closed' THEN 'closed'
             WHEN needs_person = 1 THEN
                 CASE WHEN reason = 'paused' THEN 'paused' WHEN status = 'waiting' THEN 'question' ELSE 'stopped' END
             WHEN place IN ('waiting', 'queued') THEN 'queued'
             WHEN fate = 'open' AND settled_at IS NOT NULL THEN 'in_review'
             WHEN status = 'cancelled' THEN 'cancelled'
             WHEN settled_at IS NULL THEN
                 CASE WHEN status = 'waiting' OR paced_epoch = epoch THEN 'waiting' ELSE 'running' END
             WHEN status NOT IN ('escalated', 'waiting') THEN 'done'
             WHEN EXISTS (SELECT 1 FROM builds AS newer WHERE newer.repository = builds.repository
                          AND newer.subject = builds.subject AND newer.id > builds.id) THEN 'superseded'
             WHEN may_go_on = 0 THEN 'stopped'
             WHEN is_issue_closed = 1 THEN 'closed'
             ELSE 'dismissed'
         END"
    };
}
pub(super) use listed_state;

impl ListedState {
    /// The states that need a person first, and the finished ones last.
    pub const ALL: [Self; 13] = [
        Self::Question,
        Self::Stopped,
        Self::Paused,
        Self::Queued,
        Self::Running,
        Self::Waiting,
        Self::InReview,
        Self::Merged,
        Self::Closed,
        Self::Cancelled,
        Self::Dismissed,
        Self::Superseded,
        Self::Done,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Question => "question",
            Self::Stopped => "stopped",
            Self::Paused => "paused",
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::InReview => "in_review",
            Self::Merged => "merged",
            Self::Closed => "closed",
            Self::Cancelled => "cancelled",
            Self::Dismissed => "dismissed",
            Self::Superseded => "superseded",
            Self::Done => "done",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|state| state.name() == name)
    }
}

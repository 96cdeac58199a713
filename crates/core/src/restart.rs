//! How an attempt starts, and what it keeps of the one before. This is the only place that tells reasons apart.

use serde::{Deserialize, Serialize};

use super::outline::Outline;
use super::{Feature, Limits, TreeId};

/// What an attempt starts from.
pub struct AttemptInput {
    pub base: TreeId,
    pub tree: TreeId,
    /// The tree that means that nothing was done.
    pub idle: TreeId,
    pub conflicts: Vec<String>,
    pub limits: Limits,
    pub feature: Feature,
    /// The part of `tree` that finished tasks made.
    pub finished: Option<TreeId>,
    pub outline: Option<Outline>,
    /// Whether `tree` is someone else's finished work, which is only to be proved.
    pub is_given: bool,
}

/// Why one attempt follows another.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RestartReason {
    Retry {
        is_guided: bool,
    },
    FollowUp,
    Update,
    /// The base or the branch moved under approved work before that was delivered.
    CatchUp,
}

/// What every machine of an attempt is told when the next attempt begins. Each keeps its work and resets its counters.
pub struct Restart<'a> {
    pub input: &'a AttemptInput,
    pub reason: RestartReason,
}

impl RestartReason {
    /// Whether a person asks for another go at what stopped.
    pub(crate) fn is_retry(self) -> bool {
        matches!(self, Self::Retry { .. })
    }

    /// Whether the request comes with words that an agent must act on.
    pub(crate) fn wants_work(self) -> bool {
        matches!(self, Self::FollowUp | Self::Retry { is_guided: true })
    }

    /// Whether it answers something new about an open pull request.
    pub(crate) fn is_new_trigger(self) -> bool {
        matches!(self, Self::FollowUp | Self::Update)
    }

    /// Whether only the base has changed, so that settings, plan and proposed commits stay as they are.
    pub(crate) fn is_catch_up(self) -> bool {
        self == Self::CatchUp
    }
}

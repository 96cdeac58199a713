//! The open pull request: what is asked of it, in turn, and what its body must warn of.

mod warnings;

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use self::warnings::{Awaited, Notices};
use super::limits::{CHECK_FIXES, QUEUED_FOLLOW_UPS, UNASKED_FOLLOW_UPS};
use super::{CommitId, Feedback, Trigger, UpdateCause};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    pub opened: Opened,
    fate: Fate,
    queue: VecDeque<Trigger>,
    /// After a cancelled trigger, or a person's that stopped: the next would throw its work away.
    waits_for_person: bool,
    heard: BTreeSet<String>,
    check_fixes: u8,
    /// Reviews taken up since a person last gave a command, and the one that was refused.
    reviews: u8,
    unasked_updates: Option<UnaskedUpdates>,
    notices: Notices,
    shown: Notices,
    /// How often the notices were shown since our last push or a person's command.
    #[serde(default)]
    notice_edits: u8,
    /// How often others have pushed in that time, each of which starts that count again.
    #[serde(default)]
    others_pushes: u8,
    #[serde(default)]
    awaited: Awaited,
}

/// The conflicts with the base that it took on unasked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct UnaskedUpdates {
    last_base: CommitId,
    count: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Opened {
    pub number: u64,
    pub url: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Open,
    MergedUnchanged,
    /// After people's own commits, or changes that they asked for.
    MergedChanged,
    Closed,
}

impl Fate {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::MergedUnchanged => "merged_unchanged",
            Self::MergedChanged => "merged_changed",
            Self::Closed => "closed",
        }
    }
}

impl Pull {
    pub(super) fn new(opened: Opened) -> Self {
        Self {
            opened,
            fate: Fate::Open,
            waits_for_person: false,
            queue: VecDeque::new(),
            heard: BTreeSet::new(),
            check_fixes: 0,
            reviews: 0,
            unasked_updates: None,
            notices: Notices::default(),
            shown: Notices::default(),
            notice_edits: 0,
            others_pushes: 0,
            awaited: Awaited::new(),
        }
    }

    pub(super) fn close(&mut self, fate: Fate) {
        self.fate = fate;
        self.queue.clear();
    }

    pub(super) fn wait_for_person(&mut self) {
        self.waits_for_person = true;
    }

    pub(super) fn ask(&mut self, trigger: Trigger) {
        if !self.is_open() || self.queue.len() >= QUEUED_FOLLOW_UPS || self.has_heard(&trigger.key()) {
            return;
        }
        match &trigger {
            _ if trigger.is_review() && !self.takes_reviews() => return,
            Trigger::Update { .. } if self.waits_for_person && !trigger.is_a_persons() => return,
            Trigger::RedChecks { .. } if self.check_fixes >= CHECK_FIXES => return self.notices.has_given_up = true,
            Trigger::Update { cause: UpdateCause::Conflict(base), .. } => {
                self.unasked_updates =
                    Some(UnaskedUpdates { last_base: base.clone(), count: self.unasked_updates() + 1 });
            }
            _ => {}
        }
        self.waits_for_person &= !trigger.is_a_persons();
        self.heard.insert(trigger.key());
        self.queue.push_back(trigger);
    }

    /// The next trigger that still makes sense with the branch at `ours`, and whether it may be run.
    pub(super) fn take_trigger(&mut self, ours: &CommitId) -> Option<(Trigger, bool)> {
        if self.waits_for_person {
            return None;
        }
        let is_wanted = |trigger: &Trigger| match trigger {
            Trigger::RedChecks { commit, .. } => commit == ours && self.notices.foreign_head.is_none(),
            _ => true,
        };
        let trigger = std::iter::from_fn(|| self.queue.pop_front()).find(is_wanted)?;
        match &trigger {
            Trigger::RedChecks { .. } => self.check_fixes += 1,
            Trigger::Feedback(Feedback { is_command: true, .. }) => self.hear_from_person(),
            Trigger::Feedback(_) => self.reviews += 1,
            Trigger::Update { cause: UpdateCause::Command, .. } => self.allow_edits(),
            Trigger::Request | Trigger::Update { .. } => {}
        }
        let is_refused = trigger.is_review() && !self.takes_reviews();
        if is_refused {
            // A refusal of each would itself keep another bot going. They are heard again after a command.
            for review in self.queue.iter().filter(|trigger| trigger.is_review()) {
                self.heard.remove(&review.key());
            }
            self.queue.retain(|trigger| !trigger.is_review());
        }
        Some((trigger, !is_refused))
    }

    pub fn takes_reviews(&self) -> bool {
        self.reviews <= UNASKED_FOLLOW_UPS
    }

    /// A command shows that it is not two bots that keep each other going.
    pub(super) fn hear_from_person(&mut self) {
        (self.reviews, self.check_fixes, self.notices.has_given_up) = (0, 0, false);
        self.waits_for_person = false;
        self.allow_edits();
    }

    pub fn waits_for_person(&self) -> bool {
        self.waits_for_person
    }

    pub fn is_open(&self) -> bool {
        self.fate == Fate::Open
    }

    pub fn fate(&self) -> Fate {
        self.fate
    }

    pub fn has_heard(&self, key: &str) -> bool {
        self.heard.contains(key)
    }

    pub fn queue(&self) -> impl Iterator<Item = &Trigger> {
        self.queue.iter()
    }

    pub fn notices(&self) -> &Notices {
        &self.notices
    }

    pub fn unasked_updates(&self) -> u32 {
        self.unasked_updates.as_ref().map_or(0, |updates| updates.count)
    }

    pub fn was_updated_for(&self, base: &CommitId) -> bool {
        self.unasked_updates.as_ref().is_some_and(|updates| updates.last_base == *base)
    }
}

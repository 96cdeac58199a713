//! What the body warns of. Each edit of the body may start checks, whose results may call for another edit.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Pull;
use crate::limits::{CHECK_PATIENCE_SECONDS, NOTICE_EDITS, NOTICE_RESTARTS};
use crate::{CommitId, PullStatus};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Notices {
    /// The checks that have failed, and not passed since.
    pub red: Vec<String>,
    /// The red checks that have long had no result.
    #[serde(default)]
    pub overdue: Vec<String>,
    pub red_on_base_too: Vec<String>,
    /// No more fixes of red checks will be tried unasked.
    pub has_given_up: bool,
    /// Someone else's push, which the receipt does not cover.
    pub foreign_head: Option<CommitId>,
    pub conflicts: bool,
    /// The body has been edited so often that it stays as it is, until our next push or a person's command.
    #[serde(default)]
    pub is_last_edit: bool,
}

/// Since when each red check has had no result, in seconds.
pub(super) type Awaited = BTreeMap<String, i64>;

impl Pull {
    pub(crate) fn see(&mut self, pull_status: PullStatus) {
        let foreign_head = (pull_status.head != pull_status.ours).then(|| pull_status.head.clone());
        if foreign_head != self.notices.foreign_head {
            self.awaited.clear();
            // Not without end, since a bot may push at each edit.
            if self.others_pushes < NOTICE_RESTARTS {
                self.others_pushes += 1;
                (self.notice_edits, self.notices.is_last_edit) = (0, false);
            }
        }
        self.notices.foreign_head = foreign_head;
        self.notices.conflicts = pull_status.conflicts.unwrap_or(self.notices.conflicts);
        self.see_checks(pull_status);
        // The last edit is one that warns, so that it never hides what comes after it.
        if self.notice_edits >= NOTICE_EDITS - 1 && self.notices != self.shown && self.notices != Notices::default() {
            self.notices.is_last_edit = true;
        }
    }

    fn see_checks(&mut self, PullStatus { red, red_on_base_too, settled, is_running, at, .. }: PullStatus) {
        let (Some(failing), notices) = (red, &mut self.notices) else { return };
        let awaited = notices.red.iter().filter(|id| !failing.contains(id) && !settled.contains(id));
        self.awaited = awaited.map(|id| (id.clone(), self.awaited.get(id).copied().unwrap_or(at))).collect();
        let overdue = self.awaited.iter().filter(|(_, since)| at.saturating_sub(**since) >= CHECK_PATIENCE_SECONDS);
        notices.overdue = overdue.map(|(id, _)| id.clone()).collect();
        // The first failure is told at once, and the rest together.
        if is_running && !notices.red.is_empty() {
            return;
        }
        notices.red = failing.into_iter().chain(self.awaited.keys().cloned()).collect();
        notices.red.sort();
        notices.red_on_base_too = red_on_base_too;
        notices.has_given_up &= !notices.red.is_empty();
    }

    /// Red checks stay noted until they are seen to pass.
    pub(crate) fn pushed(&mut self, has_merged_base: bool) {
        self.notices.foreign_head = None;
        self.notices.conflicts &= !has_merged_base;
        self.notices.overdue.clear();
        self.awaited.clear();
        self.allow_edits();
    }

    pub(super) fn allow_edits(&mut self) {
        (self.notice_edits, self.others_pushes, self.notices.is_last_edit) = (0, 0, false);
    }

    pub(crate) fn has_news(&self) -> bool {
        self.is_open() && self.notices != self.shown && !(self.notices.is_last_edit && self.shown.is_last_edit)
    }

    pub(crate) fn mark_shown(&mut self) {
        self.shown = self.notices.clone();
        self.notice_edits = self.notice_edits.saturating_add(1);
    }
}

#[cfg(test)]
mod tests;

//! The agreed tests that a task must leave whole: its own, and those of earlier tasks.

use serde::{Deserialize, Serialize};

use crate::agreement::Agreement;
use crate::{Coverage, Need, Objection, Progress, TreeId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Guards {
    /// Only with tests first.
    pub own: Option<Agreement>,
    pub earlier: Option<Agreement>,
}

impl Guards {
    pub fn is_empty(&self) -> bool {
        self.own.is_none() && self.earlier.is_none()
    }

    pub fn each_mut(&mut self) -> impl Iterator<Item = &mut Agreement> {
        self.own.iter_mut().chain(&mut self.earlier)
    }

    /// Done with the first objection, once both are at rest.
    pub fn next(&self) -> Progress<Need, Option<Objection>> {
        let mut first = None;
        for guard in self.own.iter().chain(&self.earlier) {
            match guard.next() {
                Progress::Done(objection) => first = first.or(objection),
                unsettled => return unsettled,
            }
        }
        Progress::Done(first)
    }

    /// The one whose step is under way.
    pub fn active(&mut self) -> Option<&mut Agreement> {
        self.each_mut().find(|guard| matches!(guard.next(), Progress::Next(_)))
    }

    /// Holds `tree` against the agreed tests. The task's own agreement takes over what the implementer has `claimed`.
    pub fn compare(&mut self, tree: &TreeId, claimed: &mut Coverage) {
        if let Some(own) = &mut self.own {
            own.compare(tree.clone(), std::mem::take(claimed));
        }
        if let Some(earlier) = &mut self.earlier {
            earlier.compare(tree.clone(), Coverage::default());
        }
    }
}

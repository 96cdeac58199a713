//! One way in which a change makes a check weaker.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use serde::{Deserialize, Serialize};

use crate::gate::results::{CaseIndex, CaseResult};
use crate::proof::OldTest;
use crate::proof::sources::code::excerpt;

static TOLD_BY_RUNNER: Pattern =
    pattern!(r"^(?:[\w@#\[.]*(?i:skip|runIf|ignore|cfg|disabled|enabled|assume)|pytestmark.*skip)");

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Weakening {
    pub kind: Kind,
    pub path: String,
    /// In the new text; None for what is no longer there.
    pub line: Option<u32>,
    /// The test, script, target or key. May be empty.
    pub subject: String,
    /// The telling source text, short. May be empty.
    pub detail: String,
    /// To judge by its text, it needs no flag if the old test passes on the change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_minor: bool,
    /// It is about what tests rest on and not what they expect, or about a checker's settings and not what runs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_indirect: bool,
    /// The test that is skipped or focused has no forerunner.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_of_new_test: bool,
    /// For an edited or removed test. `None` when no run has shown it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_test: Option<OldTest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    DeletedTest,
    SkippedTest,
    FocusedTest,
    ChangedExpectation,
    AssertsNothing,
    GateDefinition,
    Suppression,
    FittedToTests,
}

impl Weakening {
    pub fn place(&self) -> String {
        self.line.map_or_else(|| self.path.clone(), |line| format!("{}:{line}", self.path))
    }

    /// Whether both its text and a run show that nothing was lost.
    pub fn is_harmless(&self) -> bool {
        self.is_minor && self.old_test == Some(OldTest::Passes)
    }

    /// Whether it calls a test skipped that was seen to pass. A runner does not tell of one that merely returns early.
    /// Some variants of a test may be skipped, if it is new.
    pub fn is_refuted_by(&self, ran: &CaseIndex) -> bool {
        if self.kind != Kind::SkippedTest || !TOLD_BY_RUNNER.is_match(&self.detail) {
            return false;
        }
        let verdicts = ran.verdicts(&self.path, &self.subject);
        let passes = verdicts.iter().filter(|verdict| ***verdict == CaseResult::Passed).count();
        passes > 0 && (self.is_of_new_test || passes == verdicts.len())
    }
}

impl Kind {
    pub(super) fn at(self, path: &str, line: Option<u32>, subject: &str, detail: String) -> Weakening {
        let (path, subject) = (path.to_owned(), excerpt(subject));
        Weakening {
            kind: self,
            path,
            line,
            subject,
            detail,
            is_minor: false,
            is_indirect: false,
            is_of_new_test: false,
            old_test: None,
        }
    }
}

/// What was there, and what took its place.
pub fn replaced(old: &str, new: Option<&str>) -> String {
    let Some(new) = new else { return format!("removed: {}", excerpt(old)) };
    // A long common start would push the difference out of sight.
    const LEAD_CHARS: usize = 40;
    let [old, new] = [old, new].map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    let common = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
    let skipped = if common > 2 * LEAD_CHARS { common - LEAD_CHARS } else { 0 };
    let [old, new] = [old, new].map(|text| excerpt(&text.chars().skip(skipped).collect::<String>()));
    let lead = if skipped > 0 { "…" } else { "" };
    format!("{lead}{old} → {lead}{new}")
}

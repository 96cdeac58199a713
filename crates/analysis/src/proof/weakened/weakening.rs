//! One way in which a change makes a check weaker.

use std::collections::HashMap;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use serde::{Deserialize, Serialize};

use crate::gate::results::{CaseIndex, CaseResult};
use crate::proof::sources::Bag;
use crate::proof::sources::code::excerpt;

/// One finding names no more places.
const MAX_REPEATS: usize = 9;

static PIECE: Pattern = pattern!(r"\w+|[^\w\s,]");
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
    /// The other places, as `path:line`, where the same words are exchanged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repeats: Vec<String>,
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

    /// The words and signs that an edit to an expectation takes out, and those that it puts in. `None` unless
    /// `detail` shows all of them.
    fn exchange(&self) -> Option<[Vec<String>; 2]> {
        let is_whole = self.kind == Kind::ChangedExpectation && self.line.is_some() && !self.detail.contains('…');
        let (old, new) = self.detail.split_once(" → ").filter(|(_, new)| is_whole && !new.contains(" → "))?;
        let exchange = [(old, new), (new, old)].map(|(own, other)| {
            let mut others: Bag<&str> = PIECE.find_iter(other).map(|piece| piece.as_str()).collect();
            let left = PIECE.find_iter(own).map(|piece| piece.as_str()).filter(|piece| !others.take(piece));
            left.map(String::from).collect::<Vec<_>>()
        });
        exchange.iter().any(|side| !side.is_empty()).then_some(exchange)
    }

    /// Whether it calls a test skipped that was seen to pass. A runner does not tell of one that merely returns early.
    pub fn is_refuted_by(&self, ran: &CaseIndex) -> bool {
        if self.kind != Kind::SkippedTest || !TOLD_BY_RUNNER.is_match(&self.detail) {
            return false;
        }
        let verdicts = ran.verdicts(&self.path, &self.subject);
        !verdicts.is_empty() && verdicts.iter().all(|verdict| **verdict == CaseResult::Passed)
    }
}

impl Kind {
    pub(super) fn at(self, path: &str, line: Option<u32>, subject: &str, detail: String) -> Weakening {
        Weakening { kind: self, path: path.to_owned(), line, subject: excerpt(subject), detail, repeats: Vec::new() }
    }
}

/// One edit to many expectations is one fact.
pub fn with_repeats_joined(all: Vec<Weakening>) -> Vec<Weakening> {
    let (mut kept, mut firsts) = (Vec::<Weakening>::new(), HashMap::<_, usize>::new());
    for one in all {
        let exchange = one.exchange();
        match exchange.as_ref().and_then(|exchange| firsts.get(exchange)) {
            Some(&first) if kept[first].repeats.len() < MAX_REPEATS => kept[first].repeats.push(one.place()),
            _ => {
                firsts.extend(exchange.map(|exchange| (exchange, kept.len())));
                kept.push(one);
            }
        }
    }
    kept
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

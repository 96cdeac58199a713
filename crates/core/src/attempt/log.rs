//! What an attempt keeps only to tell people and agents. No step depends on it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::restart::Restart;
use crate::{Check, Evidence, Extent, WorkReport, WorkStatus};

/// The checks of the work as a whole, oldest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CheckLog {
    pub baseline: Option<Evidence>,
    pub gates: Vec<RoundEvidence>,
    pub journey_runs: Vec<RoundEvidence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RoundEvidence {
    /// 0 for the gate on a tree to which an approval was carried.
    pub round: u8,
    pub evidence: Evidence,
}

/// What the implementer has said, over all attempts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Statements {
    pub summaries: Vec<String>,
    /// The summaries from this one on belong to the present trigger.
    news_from: usize,
    /// Its answer to each review thread, by the thread's number.
    pub replies: BTreeMap<u32, String>,
}

impl CheckLog {
    pub fn add(&mut self, check: &Check, evidence: &Evidence, round: u8) {
        let evidence = evidence.clone();
        match check {
            Check::Baseline => self.baseline = Some(evidence),
            Check::Gate { extent: Extent::Whole, .. } => self.gates.push(RoundEvidence { round, evidence }),
            Check::Journey { is_whole: true, .. } => self.journey_runs.push(RoundEvidence { round, evidence }),
            _ => {}
        }
    }
}

impl Statements {
    pub fn news(&self) -> &[String] {
        self.summaries.get(self.news_from..).unwrap_or_default()
    }

    /// A task of a plan keeps its own summary, so only that of the whole is taken.
    pub fn add(&mut self, report: &mut WorkReport, is_of_whole: bool) {
        // Why it was blocked is told with the stop, and is out of date after a retry.
        let is_about_work = !report.summary.is_empty() && report.status != WorkStatus::Blocked;
        if is_of_whole && is_about_work && !self.news().contains(&report.summary) {
            self.summaries.push(report.summary.clone());
        }
        self.replies.append(&mut report.replies);
    }

    pub fn restart(&mut self, restart: &Restart) {
        if restart.reason.is_new_trigger() {
            self.news_from = self.summaries.len();
            self.replies.clear();
        }
    }
}

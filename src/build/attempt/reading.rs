//! What others may know of an attempt.

use super::Attempt;
use crate::build::{Concern, Evidence, Finding, Proof, RecordId, Round, Spec, TaskSummary};

impl Attempt {
    pub fn spec(&self) -> &Spec {
        self.shaper.spec()
    }

    pub fn baseline(&self) -> Option<&Evidence> {
        self.baseline.as_ref()
    }

    pub fn gates(&self) -> &[(u8, Evidence)] {
        &self.gates
    }

    /// The records that reports show.
    pub fn records(&self) -> Vec<RecordId> {
        let repros = self.findings().iter().flat_map(|finding| &finding.reproductions).map(|run| &run.evidence);
        let single = self.gates.last().map(|(_, gate)| gate).into_iter().chain(&self.baseline).chain(repros);
        let proof = self.proof().into_iter().flat_map(Proof::records);
        single.map(|evidence| evidence.record).chain(proof).collect()
    }

    /// About the tree of the last review, or the one to which its approval was carried.
    pub fn proof(&self) -> Option<&Proof> {
        self.carried.as_ref().or(self.rounds().last().map(|round| &round.proof))
    }

    pub fn is_carried(&self) -> bool {
        self.carried.is_some()
    }

    pub fn rounds(&self) -> &[Round] {
        self.review.rounds()
    }

    pub fn round(&self) -> u8 {
        self.review.round()
    }

    pub fn max_rounds(&self) -> u8 {
        self.review.max_rounds()
    }

    pub fn findings(&self) -> &[Finding] {
        self.review.findings()
    }

    /// What the implementer said that it did, turn by turn.
    pub fn summaries(&self) -> &[String] {
        &self.summaries
    }

    /// The part of that which belongs to the present errand.
    pub fn news(&self) -> &[String] {
        self.summaries.get(self.news_from..).unwrap_or_default()
    }

    /// `thread` counts from 1.
    pub fn reply(&self, thread: u32) -> Option<&String> {
        self.replies.get(&thread)
    }

    pub fn concerns(&self) -> &[Concern] {
        &self.concerns
    }

    pub fn tasks(&self) -> Vec<TaskSummary> {
        self.plan.summaries()
    }
}

//! What others may know of an attempt.

use super::Attempt;
use crate::outline::{TaskId, TaskStatus};
use crate::{Evidence, Finding, Plan, Polish, Proof, RecordId, Round, Spec, TaskSummary};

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

    /// Every run of the whole journey, with its round and the steps that were at fault.
    pub fn journey_runs(&self) -> &[(u8, Evidence, Vec<String>)] {
        &self.journey_runs
    }

    /// The records that reports show.
    pub fn records(&self) -> Vec<RecordId> {
        let repros = self.findings().iter().flat_map(|finding| &finding.reproductions).map(|run| &run.evidence);
        let single = self.gates.last().map(|(_, gate)| gate).into_iter().chain(&self.baseline).chain(repros);
        let single = single.chain(self.journey_runs.last().map(|(_, journey_run, _)| journey_run));
        // A gate that passed is called green only once its record is seen to hold no failure.
        let single =
            single.chain(self.gates.iter().map(|(_, gate)| gate).chain(self.plan.ground()).filter(|gate| gate.passed));
        let proof = self.proof().into_iter().flat_map(Proof::records);
        let blocked = self.plan.error_records(|item| item.spec.status == TaskStatus::Blocked);
        single.map(|evidence| evidence.record).chain(proof).chain(blocked).collect()
    }

    /// About the tree of the last review, or the one to which its approval was carried, or the one that goes unreviewed.
    pub fn proof(&self) -> Option<&Proof> {
        if !self.limits.reviews {
            return self.proving.proof();
        }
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

    /// The part of that which belongs to the present trigger.
    pub fn news(&self) -> &[String] {
        self.summaries.get(self.news_from..).unwrap_or_default()
    }

    /// `thread` counts from 1.
    pub fn reply(&self, thread: u32) -> Option<&String> {
        self.replies.get(&thread)
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn polish(&self) -> &Polish {
        &self.polish
    }

    /// The records from which agents learn what went wrong earlier.
    pub fn error_records(&self) -> Vec<RecordId> {
        let runs = self
            .gates
            .iter()
            .map(|(_, gate)| gate)
            .chain(self.journey_runs.last().map(|(_, journey_run, _)| journey_run));
        let reds = runs.filter(|run| !run.passed).map(|run| run.record);
        reds.chain(self.plan.error_records(|_| true)).collect()
    }

    pub fn is_polishing(&self) -> bool {
        self.before_polish.is_some()
    }

    /// How each run of a task ended, after its round.
    pub fn task_log(&self) -> &[(u8, TaskId, TaskStatus)] {
        &self.task_log
    }

    pub fn tasks(&self) -> Vec<TaskSummary> {
        self.plan.summaries(&self.spec().title)
    }
}

//! The read model: all that reports, intake and the worker know of the work. The machines themselves are private.

use std::collections::BTreeMap;

use super::{Attempt, RoundEvidence};
use crate::outline::TaskStatus;
use crate::{Evidence, Finding, PlanView, PolishView, Progress, Proof, RecordId, Round, Spec, TaskSummary, TreeId};

#[derive(Clone, Copy)]
pub struct AttemptView<'a> {
    pub spec: &'a Spec,
    pub plan: PlanView<'a>,
    pub polish: PolishView<'a>,
    pub is_polishing: bool,
    pub baseline: Option<&'a Evidence>,
    /// The records of the environments that the `setup` agent has proposed.
    pub proposals: &'a [RecordId],
    /// Every gate on the work as a whole, oldest first.
    pub gates: &'a [RoundEvidence],
    /// Every run of the whole journey, oldest first.
    pub journey_runs: &'a [RoundEvidence],
    /// About the tree of the last review, or the one to which its approval was carried, or the one that goes unreviewed.
    pub proof: Option<&'a Proof>,
    /// Whether the approval is an earlier attempt's.
    pub is_carried: bool,
    /// The round that is under way, from 1.
    pub round: u8,
    pub max_rounds: u8,
    /// The rounds that have had their review.
    pub rounds: &'a [Round],
    pub findings: &'a [Finding],
    /// What the implementer said that it did, turn by turn.
    pub summaries: &'a [String],
    /// The summaries that belong to the present trigger.
    pub news: &'a [String],
    /// The implementer's answer to each review thread, by the thread's number from 1.
    pub replies: &'a BTreeMap<u32, String>,
}

/// An approved tree, and the base that its patch is measured from.
#[derive(Debug, Clone, PartialEq)]
pub struct Approval {
    pub base: TreeId,
    pub tree: TreeId,
}

impl Attempt {
    pub fn view(&self) -> AttemptView<'_> {
        let reviewed = self.carried.as_ref().or(self.review.rounds().last().map(|round| &round.proof));
        AttemptView {
            spec: self.shaper.spec(),
            plan: self.plan.view(),
            polish: self.polish.view(),
            is_polishing: self.before_polish.is_some(),
            baseline: self.checks.baseline.as_ref(),
            proposals: self.setup_search.trials(),
            gates: &self.checks.gates,
            journey_runs: &self.checks.journey_runs,
            proof: if self.limits.reviews { reviewed } else { self.proving.proof() },
            is_carried: self.carried.is_some(),
            round: self.review.round(),
            max_rounds: self.review.max_rounds(),
            rounds: self.review.rounds(),
            findings: self.review.findings(),
            summaries: &self.statements.summaries,
            news: self.statements.news(),
            replies: &self.statements.replies,
        }
    }

    pub fn approval(&self) -> Option<Approval> {
        if let Progress::Done(tree) = self.need() { Some(Approval { base: self.base.clone(), tree }) } else { None }
    }

    pub fn has_caught_up(&self) -> bool {
        self.has_caught_up
    }
}

impl<'a> AttemptView<'a> {
    pub fn last_gate(&self) -> Option<&'a Evidence> {
        self.gates.last().map(|gate| &gate.evidence)
    }

    pub fn last_journey_run(&self) -> Option<&'a Evidence> {
        self.journey_runs.last().map(|run| &run.evidence)
    }

    pub fn tasks(&self) -> Vec<TaskSummary> {
        self.plan.summaries(&self.spec.title)
    }

    /// The records that reports show.
    pub fn records(&self) -> Vec<RecordId> {
        let repros = self.findings.iter().flat_map(|finding| &finding.reproductions).map(|run| &run.evidence);
        let latest = self.last_gate().into_iter().chain(self.baseline).chain(repros).chain(self.last_journey_run());
        // A gate that passed is called green only once its record is seen to hold no failure.
        let gates = self.gates.iter().map(|gate| &gate.evidence).chain(self.plan.interim_gate);
        let shown = latest.chain(gates.filter(|gate| gate.passed)).map(|evidence| evidence.record);
        let blocked = self.plan.error_records(|item| item.spec.status == TaskStatus::Blocked);
        shown
            .chain(self.proof.into_iter().flat_map(Proof::records))
            .chain(blocked)
            .chain(self.proposals.last().copied())
            .collect()
    }

    /// The records from which agents learn what went wrong earlier.
    pub fn error_records(&self) -> Vec<RecordId> {
        let runs = self.gates.iter().map(|gate| &gate.evidence).chain(self.last_journey_run());
        runs.filter(|run| !run.passed).map(|run| run.record).chain(self.plan.error_records(|_| true)).collect()
    }
}

//! What each kind of check leaves in the store.

use std::collections::BTreeMap;

use agent_build_core::{EnvironmentProposal, RecordId};
use serde::{Deserialize, Serialize};

use super::mutation::MutationRecord;
use super::{BaseDefinition, JourneyRun, RedFirstCheck, TestAudit};
use crate::gate::{GateRecord, Phase, Run};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Gate(Box<GateRecord>),
    Journey(JourneyRun),
    RedFirstCheck(RedFirstCheck),
    /// The files whose agreed tests were changed.
    Lock(Vec<String>),
    /// The paths that a task modifies, and that are not there.
    Absent(Vec<String>),
    Mutation(MutationRecord),
    TestAudit(TestAudit),
    /// The command's run, or else that of the set-up or service that kept it from running.
    Repro(Run),
    Proposal(ProposalTrial),
}

/// What came of an environment that the `setup` agent proposed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProposalTrial {
    pub proposal: EnvironmentProposal,
    /// Why it is not accepted.
    pub refusal: Option<String>,
    pub unrun_tests: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Records(pub BTreeMap<RecordId, Record>);

impl Record {
    pub fn passed(&self) -> bool {
        match self {
            Self::Gate(gate) => gate.passed,
            Self::Journey(journey_run) => journey_run.passed(),
            Self::RedFirstCheck(red_first_check) => red_first_check.objections.is_empty(),
            Self::Lock(paths) | Self::Absent(paths) => paths.is_empty(),
            Self::Mutation(mutation) => mutation.survivors().next().is_none(),
            Self::TestAudit(_) => true,
            Self::Repro(run) => run.passed(),
            Self::Proposal(trial) => trial.refusal.is_none(),
        }
    }

    /// The parts of the check that are at fault, where those have owners.
    pub fn culprits(&self) -> Vec<String> {
        if let Self::Journey(journey_run) = self { journey_run.culprits() } else { Vec::new() }
    }

    /// Whether it passed, and rests on no failure that was excused. Such a failure may be the machine's.
    pub fn is_clean_pass(&self) -> bool {
        match self {
            // Every build of that base would otherwise run it, only to leave the same checks out.
            Self::Gate(gate) if !gate.left_out.is_empty() => true,
            Self::Gate(gate) => {
                gate.passed && gate.all_runs().chain(&gate.journey).all(|run| run.passed() && run.excuse.is_none())
            }
            Self::Journey(journey_run) => {
                journey_run.passed() && !journey_run.is_flaky && journey_run.run.excuse.is_none()
            }
            Self::TestAudit(test_audit) => !matches!(test_audit.base_definition, Some(BaseDefinition::Fails(_))),
            _ => self.passed(),
        }
    }
}

impl Records {
    pub fn gate(&self, id: RecordId) -> Option<&GateRecord> {
        if let Record::Gate(record) = self.0.get(&id)? { Some(record) } else { None }
    }

    pub fn journey_run(&self, id: RecordId) -> Option<&JourneyRun> {
        if let Record::Journey(journey_run) = self.0.get(&id)? { Some(journey_run) } else { None }
    }

    pub fn red_first_check(&self, id: RecordId) -> Option<&RedFirstCheck> {
        if let Record::RedFirstCheck(record) = self.0.get(&id)? { Some(record) } else { None }
    }

    pub fn proposal(&self, id: RecordId) -> Option<&ProposalTrial> {
        if let Record::Proposal(trial) = self.0.get(&id)? { Some(trial) } else { None }
    }

    pub fn absent(&self, id: RecordId) -> &[String] {
        if let Some(Record::Absent(paths)) = self.0.get(&id) { paths } else { &[] }
    }

    pub fn mutation(&self, id: RecordId) -> Option<&MutationRecord> {
        if let Record::Mutation(record) = self.0.get(&id)? { Some(record) } else { None }
    }

    pub fn test_audit(&self, id: RecordId) -> Option<&TestAudit> {
        if let Record::TestAudit(record) = self.0.get(&id)? { Some(record) } else { None }
    }

    /// Whether a finding's command failed. `None` when it could not be run.
    pub fn reproduces(&self, id: RecordId) -> Option<bool> {
        let Record::Repro(run) = self.0.get(&id)? else { return None };
        (run.phase == Phase::Gate && !run.could_not_start() && !run.ran_no_test()).then(|| !run.passed())
    }
}

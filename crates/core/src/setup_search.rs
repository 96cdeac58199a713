//! The search for an environment, when rules give none that runs on the base. An agent proposes, and code tries.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Check, Evidence, Job, Need, Progress, RecordId, Stop};

const MAX_PROPOSALS: usize = 3;

/// All that the `setup` agent may say.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EnvironmentProposal {
    /// Each with its version, which may be empty.
    pub tools: BTreeMap<String, String>,
    pub setup: Vec<String>,
    pub services: Vec<String>,
    pub gate: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SetupSearch {
    /// Why the base cannot run. The build stops for this if no proposal holds.
    cause: Option<Stop>,
    untried: Option<EnvironmentProposal>,
    /// The records of the proposals that were tried.
    trials: Vec<RecordId>,
}

impl SetupSearch {
    pub fn is_unused(&self) -> bool {
        *self == Self::default()
    }

    /// Done when the base is to be run.
    pub(super) fn next(&self) -> Progress<Need, ()> {
        match (&self.cause, &self.untried) {
            (None, _) => Progress::Done(()),
            (_, Some(proposal)) => Progress::Next(Need::Check(Check::Proposal(proposal.clone()))),
            (Some(cause), None) if self.trials.len() >= MAX_PROPOSALS => Progress::Stop(cause.clone()),
            (Some(cause), None) => {
                Progress::Next(Need::Agent(Job::SetUp { cause: Box::new(cause.clone()), trials: self.trials.clone() }))
            }
        }
    }

    pub fn base_cannot_run(&mut self, cause: Stop) {
        self.cause = Some(cause);
    }

    pub fn proposed(&mut self, proposal: EnvironmentProposal) {
        self.untried = Some(proposal);
    }

    pub fn tried(&mut self, evidence: &Evidence) {
        self.untried = None;
        self.trials.push(evidence.record);
        if evidence.passed {
            self.cause = None;
        }
    }

    pub fn trials(&self) -> &[RecordId] {
        &self.trials
    }
}

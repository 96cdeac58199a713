//! What code finds out about a green tree before anyone reviews it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Check, Coverage, Evidence, Progress, RecordId, TreeId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proving {
    state: State,
    mutates: bool,
    /// The last round whose survivors went back.
    sent_back_in: u8,
    mutated: BTreeSet<TreeId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Idle,
    Mutating(Green),
    SendingBack(RecordId),
    Auditing { green: Green, mutation: Option<Evidence> },
    Proved(Proof),
}

/// A tree on which the gate and the criteria's tests pass.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Green {
    pub gate: Evidence,
    /// Its run, which passed. `None` where there is no journey.
    pub journey: Option<Evidence>,
    pub coverage: Coverage,
    /// Whether a checker agreed to the tests before the code was written.
    pub is_agreed: bool,
    /// Whether it agreed to a change of them afterwards.
    pub is_amended: bool,
    /// The checks of a plan's finished tasks. They are run again for the reviewer, and do not block.
    pub checks: Vec<String>,
}

/// All the evidence about one tree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    pub green: Green,
    /// `None` when mutation is switched off.
    pub mutation: Option<Evidence>,
    pub test_audit: Evidence,
}

pub enum Proved {
    Survivors(RecordId),
    Ready(Box<Proof>),
}

impl Proving {
    pub fn new(mutates: bool) -> Self {
        Self { state: State::Idle, mutates, sent_back_in: 0, mutated: BTreeSet::new() }
    }

    /// The survivors on `tree` are not to go back.
    pub fn spare(&mut self, tree: TreeId) {
        self.mutated.insert(tree);
    }

    pub fn submit(&mut self, green: Green) {
        self.state = if self.mutates { State::Mutating(green) } else { State::Auditing { green, mutation: None } };
    }

    pub fn proof(&self) -> Option<&Proof> {
        if let State::Proved(proof) = &self.state { Some(proof) } else { None }
    }

    /// `None` until something is submitted.
    pub fn next(&self) -> Option<Progress<Check, Proved>> {
        Some(match self.state.clone() {
            State::Idle => return None,
            State::Mutating(green) => Progress::Next(Check::Mutation(green.gate)),
            State::Auditing { green, .. } => Progress::Next(Check::TestAudit(green)),
            State::SendingBack(record) => Progress::Done(Proved::Survivors(record)),
            State::Proved(proof) => Progress::Done(Proved::Ready(Box::new(proof))),
        })
    }

    pub fn checked(&mut self, evidence: Evidence, round: u8) {
        self.state = match self.state.clone() {
            State::Mutating(green) if green.gate.tree == evidence.tree => {
                let is_news = self.mutated.insert(evidence.tree.clone());
                if !evidence.passed && is_news && self.sent_back_in < round {
                    self.sent_back_in = round;
                    State::SendingBack(evidence.record)
                } else {
                    State::Auditing { green, mutation: Some(evidence) }
                }
            }
            State::Auditing { green, mutation } if green.gate.tree == evidence.tree => {
                State::Proved(Proof { green, mutation, test_audit: evidence })
            }
            unchanged => unchanged,
        };
    }
}

impl Proof {
    pub fn tree(&self) -> &TreeId {
        &self.green.gate.tree
    }

    pub fn records(&self) -> impl Iterator<Item = RecordId> {
        [&self.green.gate, &self.test_audit]
            .into_iter()
            .chain(&self.mutation)
            .chain(&self.green.journey)
            .map(|evidence| evidence.record)
    }
}

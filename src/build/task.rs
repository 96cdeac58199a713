//! One task: implement and gate, until the tree is green or the repairs run out.

use serde::{Deserialize, Serialize};

use super::limits::FREE_REPAIRS;
use super::{Delivery, DeliveryStatus, Dispute, Evidence, Finding, Job, Progress, Setback, Snapshot, Stop, TreeId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    state: State,
    start: TreeId,
    tree: TreeId,
    findings: Vec<Finding>,
    disputes: Vec<Dispute>,
    repairs: u8,
    sent_back_partial: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Implementing(Option<Setback>),
    Gating,
    Green(Evidence),
    Stopped(Stop),
}

pub enum Need {
    Agent(Job),
    Gate(TreeId),
}

/// A green tree, with what the implementer holds against the last review.
pub struct Submission {
    pub gate: Evidence,
    pub disputes: Vec<Dispute>,
}

impl Task {
    pub fn new(start: TreeId) -> Self {
        Self {
            state: State::Implementing(None),
            tree: start.clone(),
            start,
            findings: Vec::new(),
            disputes: Vec::new(),
            repairs: 0,
            sent_back_partial: false,
        }
    }

    pub fn next(&self) -> Progress<Need, Submission> {
        match &self.state {
            State::Implementing(setback) => Progress::Next(Need::Agent(Job::Implement {
                tree: self.tree.clone(),
                findings: self.findings.clone(),
                setback: setback.clone(),
            })),
            State::Gating => Progress::Next(Need::Gate(self.tree.clone())),
            State::Green(gate) => Progress::Done(Submission { gate: gate.clone(), disputes: self.disputes.clone() }),
            State::Stopped(stop) => Progress::Stop(stop.clone()),
        }
    }

    /// Starts another round from the present tree, with fresh counters.
    pub fn reopen(&mut self, findings: Vec<Finding>) {
        *self = Self { tree: self.tree.clone(), findings, ..Self::new(self.start.clone()) };
    }

    /// Keeps the tree of a turn that ended without a report.
    pub fn worked(&mut self, work: &Snapshot) {
        if matches!(self.state, State::Implementing(_)) {
            self.tree = work.tree.clone();
        }
    }

    pub fn delivered(&mut self, work: Snapshot, delivery: Delivery) {
        if !matches!(self.state, State::Implementing(_)) {
            return;
        }
        self.tree = work.tree;
        self.disputes.extend(delivery.disputes);
        self.state = match delivery.status {
            DeliveryStatus::Blocked => State::Stopped(Stop::Blocked { summary: delivery.summary }),
            DeliveryStatus::Partial { remaining } if !self.sent_back_partial => {
                self.sent_back_partial = true;
                State::Implementing(Some(Setback::Remaining(remaining)))
            }
            _ if self.tree == self.start => State::Stopped(Stop::NoChanges { summary: delivery.summary }),
            _ if work.breaches.is_empty() => State::Gating,
            _ => self.send_back(Setback::Breaches(work.breaches.clone()), Stop::Breaches(work.breaches)),
        };
    }

    pub fn gated(&mut self, gate: Evidence) {
        if self.state != State::Gating || gate.tree != self.tree {
            return;
        }
        self.state = if gate.passed {
            State::Green(gate)
        } else {
            self.send_back(Setback::RedGate(gate.record), Stop::GateRed(gate.record))
        };
    }

    fn send_back(&mut self, setback: Setback, otherwise: Stop) -> State {
        if self.repairs == FREE_REPAIRS {
            return State::Stopped(otherwise);
        }
        self.repairs += 1;
        State::Implementing(Some(setback))
    }
}

//! What a task makes of the result of its step.

use super::{State, Task};
use crate::{
    Consent, Coverage, Criterion, Evidence, Owner, Progress, RepairReason, Snapshot, Stop, WorkReport, WorkStatus,
};

impl Task {
    /// Keeps the tree of a turn, however that ended.
    pub fn worked(&mut self, work: &Snapshot) {
        if matches!(self.state, State::Agreeing | State::Implementing(_)) {
            self.tree = work.tree.clone();
            if let Some(own) = &mut self.guards.own {
                own.worked(work);
            }
        }
    }

    /// `criteria` are the spec's, and then the one of a plan's task.
    pub fn delivered(&mut self, work: Snapshot, report: WorkReport, criteria: &[Criterion]) {
        // A green tree is not given up over mutants that cannot be killed.
        let may_block = !matches!(self.state, State::Implementing(Some(RepairReason::Survivors(_))));
        self.worked(&work);
        match &self.state {
            State::Agreeing | State::Implementing(_) if report.status == WorkStatus::Blocked && may_block => {
                self.state = State::Stopped(Stop::Blocked { summary: report.summary });
            }
            State::Agreeing => self.tests_written(work, report, criteria),
            State::Implementing(_) => self.state = self.after_implementing(work, report, criteria),
            _ => {}
        }
    }

    fn tests_written(&mut self, work: Snapshot, report: WorkReport, criteria: &[Criterion]) {
        let mut coverage = report.coverage;
        if let Some(step) = self.terms.step() {
            coverage = coverage.with_step(step.clone(), &report.step_proves);
        }
        let coverage = coverage.within(criteria);
        // A plan's task has one criterion of its own, the last. Its step, or any of its tests, stands for that.
        let to_cover = match criteria {
            _ if self.terms.is_whole => criteria,
            [.., own] if coverage == Coverage::default() => std::slice::from_ref(own),
            _ => &[],
        };
        if let Some(own) = &mut self.guards.own {
            own.written(work, coverage, to_cover);
        }
    }

    fn after_implementing(&mut self, work: Snapshot, report: WorkReport, criteria: &[Criterion]) -> State {
        let WorkReport { status, summary, disputes, coverage, .. } = report;
        self.claims.disputes.extend(disputes);
        self.claims.coverage = std::mem::take(&mut self.claims.coverage).amended(coverage.within(criteria));
        if self.claims.summary.is_empty() {
            self.claims.summary = summary.clone();
        }
        self.claims.remaining = None;
        match status {
            WorkStatus::Partial { remaining } if self.may_split() => self.claims.remaining = Some(remaining),
            WorkStatus::Partial { remaining } if !self.sent_back_partial => {
                self.sent_back_partial = true;
                return State::Implementing(Some(RepairReason::Remaining(remaining)));
            }
            _ => {}
        }
        if !work.breaches.is_empty() {
            self.send_back(RepairReason::Breaches(work.breaches.clone()), Stop::Breaches(work.breaches))
        } else if let Some(turn) = self.sides.advance() {
            State::Implementing(turn.repair_reason)
        } else if [&self.start, &self.idle].contains(&&self.tree) && self.own_check().is_none() {
            // An earlier task may have done this one's work, but only a check can show that.
            State::Stopped(Stop::NoChanges { summary })
        } else {
            self.start_checks()
        }
    }

    pub fn checked(&mut self, evidence: Evidence) {
        self.state = match self.state.clone() {
            State::Agreeing | State::Guarding => {
                if let Some(guard) = self.guards.active() {
                    guard.checked(evidence);
                }
                return self.follow_guards();
            }
            _ if evidence.tree != self.tree => return,
            State::Gating if evidence.passed => self.after_gate(evidence),
            State::Gating if self.terms.red_start.is_some() => State::ComparingFailures(evidence),
            State::ComparingFailures(gate) if evidence.passed => self.after_gate(gate),
            State::Gating | State::ComparingFailures(_) => {
                self.send_back(RepairReason::RedGate(evidence.record), Stop::GateRed(evidence.record))
            }
            State::RunningJourney(gate) if evidence.passed => {
                self.journey_run = Some(evidence);
                State::Green(gate)
            }
            State::RunningJourney(_) => self.after_red_journey(&evidence),
            State::Implementing(_) | State::Green(_) | State::Stopped(_) => return,
        };
    }

    fn after_gate(&mut self, gate: Evidence) -> State {
        self.journey_run = None;
        if self.terms.journey.is_some() { State::RunningJourney(gate) } else { State::Green(gate) }
    }

    fn after_red_journey(&mut self, &Evidence { record, ref culprits, .. }: &Evidence) -> State {
        let state = self.send_back(RepairReason::RedJourney { record, steps: Vec::new() }, Stop::JourneyRed(record));
        if matches!(state, State::Stopped(_)) {
            return state;
        }
        let failing: Vec<&Owner> = self.terms.owners().iter().filter(|owner| culprits.contains(&owner.step)).collect();
        self.sides.queue_steps(record, &failing);
        self.sides.advance().map_or(state, |turn| State::Implementing(turn.repair_reason))
    }

    pub fn answered(&mut self, consent: Consent) {
        if let Some(guard) = self.guards.active() {
            guard.answered(consent);
        }
        self.follow_guards();
    }

    fn follow_guards(&mut self) {
        let Progress::Done(objection) = self.guards.next() else { return };
        self.state = match (&self.state, objection) {
            (State::Agreeing, _) => {
                // The checker has seen what the new tests did to the earlier ones.
                if let Some(earlier) = &mut self.guards.earlier {
                    earlier.adopt(&self.terms.base, &self.tree);
                }
                State::Implementing(None)
            }
            (State::Guarding, None) => State::Gating,
            (State::Guarding, Some(objection)) => {
                self.send_back(RepairReason::Locked(objection.clone()), Stop::TestsNotAgreed(objection))
            }
            _ => return,
        };
    }

    fn send_back(&mut self, repair_reason: RepairReason, otherwise: Stop) -> State {
        if self.errors.len() >= self.terms.repairs.into() {
            return State::Stopped(otherwise);
        }
        self.errors.push(otherwise);
        State::Implementing(Some(repair_reason))
    }
}

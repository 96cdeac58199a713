//! Passes the work from machine to machine: on to be proved and reviewed, and back to the plan.

use super::{Attempt, State};
use crate::proving::Proved;
use crate::review::Answer;
use crate::{Progress, Proposal, Shortfall, Stop};

impl Attempt {
    pub(super) fn hand_over(&mut self) {
        let round = self.review.round();
        self.task_log.extend(self.plan.take_news().into_iter().map(|(id, status)| (round, id, status)));
        while let Some(state) = self.next_state() {
            self.state = state;
        }
        match self.next() {
            _ if self.is_polishing() && self.plan.has_failed_to_polish() => {
                self.drop_polish(&Stop::Unfinished(Shortfall::Blocked));
            }
            Progress::Stop(stop) => _ = self.drop_polish(&stop),
            Progress::Done(_) => self.before_polish = None,
            Progress::Next(_) => {}
        }
    }

    fn next_state(&mut self) -> Option<State> {
        Some(match (&self.state, self.plan.next(), self.proving.next(), self.review.next()) {
            (State::Building, Progress::Done(submission), ..) if !self.limits.reviews && !self.plan.is_given() => {
                self.proving.audit_tests(submission.green);
                State::Proving
            }
            (State::Building, Progress::Done(submission), ..) => {
                self.proving.submit(submission.green);
                State::Proving
            }
            (State::Building, Progress::Stop(red), ..) if red.is_red() && self.plan.may_start_over() => {
                self.plan.start_over(self.review.open_findings(), red);
                State::Building
            }
            (State::Proving, _, Some(Progress::Done(Proved::Survivors(record))), _) => {
                self.plan.strengthen(record);
                State::Building
            }
            (State::Proving, _, Some(Progress::Done(Proved::Ready(proof))), _) if !self.limits.reviews => {
                State::Unreviewed(proof.tree().clone())
            }
            (State::Proving, Progress::Done(submission), Some(Progress::Done(Proved::Ready(proof))), _) => {
                match self.carry.take().filter(|carry| carry.tree == *proof.tree()) {
                    Some(carry) => {
                        self.gates = carry.gates.into_iter().chain([(0, proof.green.gate.clone())]).collect();
                        (self.review, self.carried) = (carry.review, Some(*proof));
                    }
                    None => self.review.submit(*proof, submission.disputes),
                }
                State::Reviewing
            }
            (State::Reviewing, .., Progress::Done(Answer::Rework(findings))) => {
                self.plan.rework(findings);
                State::Building
            }
            (State::Reviewing, Progress::Done(submission), _, Progress::Stop(stop)) if self.plan.may_redefine() => {
                self.plan.redefine(submission.green.gate, self.review.open_findings(), stop);
                State::Building
            }
            (State::Reviewing, .., Progress::Done(Answer::Approved(_))) if self.wants_polish() => {
                self.before_polish = Some(Box::new(self.clone()));
                self.polish.begin();
                State::Polishing
            }
            (State::Polishing, Progress::Done(submission), ..) if self.polish.next().is_none() => {
                if self.polish.found_nothing() {
                    return Some(State::Reviewing);
                }
                self.plan.polish(submission.green.gate, self.polish.proposed().to_vec());
                self.review.grant_one_more();
                State::Building
            }
            _ => return None,
        })
    }

    fn wants_polish(&self) -> bool {
        self.limits.polishes && self.polish.is_untried() && self.carried.is_none() && self.plan.may_polish()
    }

    pub(super) fn planned(&mut self, proposals: Vec<Proposal>, contract: &str) -> Result<(), String> {
        if self.state == State::Polishing {
            return self.polish.answered(proposals, self.plan.room());
        }
        if self.plan.planned(proposals, contract)? && matches!(self.review.next(), Progress::Stop(_)) {
            self.review.grant_one_more();
        }
        Ok(())
    }

    /// Goes back to the tree that was approved before the polish. False when no polish is under way.
    pub(crate) fn drop_polish(&mut self, stop: &Stop) -> bool {
        let Some(approved) = self.before_polish.take() else { return false };
        let polish = std::mem::take(&mut self.polish).dropped(stop.clone(), self.review.open_findings());
        *self = Self { polish, turns: self.turns, ..*approved };
        true
    }
}

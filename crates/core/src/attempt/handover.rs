//! Passes the work from machine to machine: on to be proved and reviewed, and back to the plan.

use super::{Attempt, RoundEvidence, State};
use crate::plan::{Recovery, Rework};
use crate::proving::Proved;
use crate::review::Answer;
use crate::turns::Turns;
use crate::{Progress, Proof, Stop};

impl Attempt {
    pub(super) fn hand_over(&mut self) {
        while let Some(state) = self.next_state() {
            self.state = state;
        }
        if self.before_polish.is_none() {
            return;
        }
        match self.need() {
            _ if self.plan.view().has_failed_to_polish() => self.drop_polish(Stop::TasksBlocked),
            Progress::Stop(stop) => self.drop_polish(stop),
            Progress::Done(_) => self.before_polish = None,
            Progress::Next(_) => {}
        }
    }

    /// `None` while the machine that has the work is busy with it, or when the attempt is over.
    fn next_state(&mut self) -> Option<State> {
        match self.state {
            State::Building => self.after_building(),
            State::Proving => self.after_proving(),
            State::Reviewing => self.after_reviewing(),
            State::Polishing if self.polish.next().is_none() => Some(self.after_polishing()),
            State::Baseline | State::Polishing | State::Unreviewed(_) | State::Stopped(_) => None,
        }
    }

    fn after_building(&mut self) -> Option<State> {
        match self.plan.next() {
            Progress::Done(submission) => {
                self.proving.submit(submission.green);
                Some(State::Proving)
            }
            Progress::Stop(stop) if stop.is_red() => {
                self.recover(Recovery::Red(self.review.open_findings()), stop).then_some(State::Building)
            }
            Progress::Stop(_) | Progress::Next(_) => None,
        }
    }

    fn after_proving(&mut self) -> Option<State> {
        let Progress::Done(proved) = self.proving.next()? else { return None };
        match proved {
            Proved::Survivors(record) => {
                self.plan.rework(Rework::Survivors(record));
                Some(State::Building)
            }
            Proved::Ready(proof) if self.limits.reviews => self.submit_for_review(*proof),
            Proved::Ready(proof) => Some(State::Unreviewed(proof.tree().clone())),
        }
    }

    fn submit_for_review(&mut self, proof: Proof) -> Option<State> {
        let Progress::Done(submission) = self.plan.next() else { return None };
        match self.carry.take().filter(|carry| carry.tree == *proof.tree()) {
            Some(carry) => {
                self.checks.gates = carry.gates;
                self.checks.gates.push(RoundEvidence { round: 0, evidence: proof.green.gate.clone() });
                self.review = carry.review;
                self.carried = Some(proof);
            }
            None => self.review.submit(proof, submission.disputes),
        }
        Some(State::Reviewing)
    }

    fn after_reviewing(&mut self) -> Option<State> {
        match self.review.next() {
            Progress::Done(Answer::Rework(findings)) => {
                self.plan.rework(Rework::Findings(findings));
                Some(State::Building)
            }
            Progress::Stop(stop) => {
                self.recover(Recovery::Unapproved(self.review.open_findings()), stop).then_some(State::Building)
            }
            Progress::Done(Answer::Approved(_)) if self.wants_polish() => {
                self.before_polish = Some(Box::new(self.clone()));
                self.polish.begin();
                Some(State::Polishing)
            }
            Progress::Done(Answer::Approved(_)) | Progress::Next(_) => None,
        }
    }

    fn wants_polish(&self) -> bool {
        let is_due = self.limits.polishes && self.polish.is_untried() && self.carried.is_none();
        is_due && self.plan.view().takes_more_tasks()
    }

    fn after_polishing(&mut self) -> State {
        if self.polish.view().has_found_nothing {
            return State::Reviewing;
        }
        self.plan.rework(Rework::Polish(self.polish.view().proposed.to_vec()));
        self.review.grant_one_more();
        State::Building
    }

    /// Goes back to the tree that was approved before the polish, if that is under way.
    pub fn drop_polish(&mut self, stop: Stop) {
        let Some(approved) = self.before_polish.take() else { return };
        let polish = std::mem::take(&mut self.polish).dropped(stop, self.review.open_findings());
        let turns = Turns { ended: self.turns.ended, last_problem: None };
        *self = Self { polish, turns, ..*approved };
    }
}

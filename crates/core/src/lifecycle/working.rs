//! The work between a sync and an ending: an attempt, or a pick from a backlog.

use super::{Build, Ending, Goal, State};
use crate::attempt::Attempt;
use crate::restart::{AttemptInput, Restart, RestartReason};
use crate::{Diagnosis, Limits, Options, Outcome, Progress, Snapshot, Step, Stop, Synced, Trigger, TurnResult};

impl Build {
    pub(super) fn progress(&self) -> Progress<Step, Ending> {
        match (&self.goal, &self.attempt) {
            (Goal::Pick(picker), _) => picker.next(self.options.budget).map(Step::Agent, Ending::Picked),
            (_, Some(attempt)) => attempt.next().map(|step| step, Ending::Approved),
            (_, None) => Progress::Stop(Stop::impossible("The build is at work, and has no attempt.")),
        }
    }

    pub(super) fn start_work(&mut self, reason: RestartReason, synced: &Synced) {
        if self.pull.is_some() && !synced.has_branch {
            let diagnosis = Diagnosis::new("The pull request's branch is gone.", "Restore it, or start over.");
            return self.close(Ending::Stopped(Stop::Undeliverable(diagnosis)));
        }
        match &mut self.goal {
            Goal::Pick(picker) => picker.restart(),
            Goal::PullRequest | Goal::Proof(_) => self.start_attempt(reason, synced),
        }
        self.branch.synced(synced);
        self.state = State::Working;
        self.follow_work();
    }

    fn start_attempt(&mut self, reason: RestartReason, synced: &Synced) {
        let input = self.attempt_input(synced);
        let approved = self.last_approved(reason).cloned();
        let delivered = self.last_approved(RestartReason::FollowUp).cloned();
        self.attempt = Some(match &self.attempt {
            Some(last) if !input.is_given => {
                // A new trigger goes on from what was delivered, and not from what failed since.
                let mut next = if reason.is_new_trigger() { approved.as_ref().unwrap_or(last) } else { last }.clone();
                let carried = if synced.keeps_patch { approved.as_ref() } else { None };
                next.restart(&Restart { input: &input, reason }, carried, last);
                next
            }
            _ => {
                Attempt::new(self.admitted.clone().unless_stock(synced.has_stock_criteria).or(&synced.criteria), &input)
            }
        });
        self.approved = if self.pull.is_some() { delivered.or(approved) } else { approved }.map(Box::new);
    }

    fn attempt_input(&self, synced: &Synced) -> AttemptInput {
        let Synced { branch_base, work, conflicts, limits, feature, finished, outline, .. } = synced.clone();
        let Options { tests_first, budget, plans, skips_review, skips_polish } = self.options;
        let given = if let Goal::Proof(tree) = &self.goal { Some(tree.clone()) } else { None };
        let answers_people = matches!(self.trigger, Trigger::Feedback(_) | Trigger::RedChecks { .. });
        let idle = if answers_people && branch_base.merges.is_none() { &branch_base.tree } else { &branch_base.base };
        AttemptInput {
            idle: idle.clone(),
            base: branch_base.base,
            limits: Limits {
                tests_first: tests_first.unwrap_or(limits.tests_first),
                tasks_test_first: tests_first.unwrap_or(limits.tasks_test_first),
                plans,
                reviews: !skips_review,
                polishes: limits.polishes && !skips_polish,
                // Whoever skips the review is in a hurry, but whoever asks only for proof wants all of it.
                mutates: limits.mutates && (!skips_review || given.is_some()),
                budget,
                ..limits
            },
            is_given: given.is_some(),
            tree: given.unwrap_or(work),
            conflicts,
            feature,
            finished,
            outline,
        }
    }

    pub(super) fn work(&mut self, outcome: Outcome) {
        match (outcome, &mut self.attempt) {
            (Outcome::Checked(evidence), Some(attempt)) => attempt.checked(evidence),
            (Outcome::BaseCannotRun(cause), Some(attempt)) => attempt.base_cannot_run(cause),
            (Outcome::Settled(tree), Some(attempt)) => {
                self.branch.rewind(&tree);
                attempt.settled(tree);
            }
            (Outcome::Turn { work, result }, _) => self.turn_ended(work, result),
            (Outcome::Breached { work, rest, result }, _) => {
                self.branch.keep(&rest);
                self.turn_ended(Some(work), result);
            }
            _ => {}
        }
        self.follow_work();
    }

    fn turn_ended(&mut self, work: Option<Snapshot>, result: TurnResult) {
        if let (Some(work), Some(attempt)) = (&work, &mut self.attempt) {
            self.branch.worked(work);
            attempt.worked(work.clone());
        }
        match (result, &mut self.goal, &mut self.attempt) {
            (TurnResult::Parked(park), ..) => self.state = State::Parked(park),
            (TurnResult::Stopped(stop), ..) => self.stop_for(stop),
            (TurnResult::Report(report), Goal::Pick(picker), _) => picker.reported(report),
            (TurnResult::Failed(problem), Goal::Pick(picker), _) => picker.turn_failed(problem),
            (TurnResult::Report(report), _, Some(attempt)) => attempt.reported(work, report),
            (TurnResult::Failed(problem), _, Some(attempt)) => attempt.turn_failed(problem),
            (TurnResult::Interrupted, ..) | (.., None) => {}
        }
    }

    fn follow_work(&mut self) {
        if self.state != State::Working {
            return;
        }
        match (self.progress(), &self.attempt) {
            (Progress::Done(Ending::Approved(tree)), Some(attempt)) => {
                if attempt.view().polish.dropped.is_some() {
                    self.branch.rewind(&tree);
                }
                // Once is enough: on a busy repository the base never stands still.
                if self.goal == Goal::PullRequest && self.pull.is_none() && !attempt.has_caught_up() {
                    self.state = State::CatchingUp(tree);
                } else {
                    self.close(Ending::Approved(tree));
                }
            }
            (Progress::Done(ending), _) => self.close(ending),
            (Progress::Stop(stop), _) => self.close(Ending::Stopped(stop)),
            (Progress::Next(_), _) => {}
        }
    }

    /// What stops the polish leaves the work that was approved before it.
    pub(super) fn stop_for(&mut self, stop: Stop) {
        let is_working = self.state == State::Working && !matches!(stop, Stop::Cancelled(_));
        match &mut self.attempt {
            Some(attempt) if is_working && attempt.view().is_polishing => {
                attempt.drop_polish(stop);
                self.follow_work();
            }
            _ => self.close(Ending::Stopped(stop)),
        }
    }
}

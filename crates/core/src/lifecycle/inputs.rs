//! What people's words and GitHub's news do to a build.

use super::{Build, Closing, Ending, Past, State};
use crate::limits::DISCUSSION_BYTES;
use crate::restart::RestartReason;
use crate::{Cancel, Comment, Fate, Feedback, Input, Pull, Retry, Stop, Trigger};

impl Build {
    pub fn take(&mut self, input: Input) {
        let ours = self.branch.pushed().map(|pushed| pushed.head.clone());
        match (input, self.state.clone(), &mut self.pull) {
            (Input::Cancel(cancel), ..) => self.cancel(cancel),
            (Input::Pause, State::Closing { .. } | State::Ended(_), _) => {}
            (Input::Pause, ..) => self.is_paused = true,
            (Input::Resume, ..) => self.is_paused = false,
            (Input::LookAgain, State::Blocked { reason, .. }, _) => self.state = State::Screening(reason),
            (Input::Edited, ..) => self.is_edited = true,
            (Input::Retry(retry), State::Ended(Ending::Stopped(_)), _) => self.retry(!retry.guidance.is_empty(), retry),
            (Input::GoAhead(retry), State::Ended(Ending::Stopped(_)), _) => self.retry(false, retry),
            (Input::FollowUp(trigger), _, Some(pull)) => pull.ask(trigger),
            (Input::Seen(pull_status), _, Some(pull)) if Some(&pull_status.ours) == ours.as_ref() => {
                pull.see(pull_status)
            }
            _ => {}
        }
        self.take_trigger();
    }

    /// Whether `input` would change anything.
    pub fn heeds(&self, input: &Input) -> bool {
        let mut after = self.clone();
        after.take(input.clone());
        after != *self
    }

    fn cancel(&mut self, cancel: Cancel) {
        let fate = self.fate_after(cancel);
        if let Some(pull) = self.pull.as_mut().filter(|pull| pull.is_open()) {
            if fate == Fate::Open { pull.wait_for_person() } else { pull.close(fate) }
        }
        let cancelled = Ending::Stopped(Stop::Cancelled(cancel));
        match self.state.clone() {
            State::Closing { ending: Ending::Approved(_), step: Closing::Commit(_) | Closing::Push(_) }
                if self.pull.is_some() =>
            {
                self.close(cancelled);
            }
            // The commits are made again, since those of a stop must start no CI.
            State::Closing { ending: Ending::Approved(tree), step: Closing::Commit(_) | Closing::Push(_) } => {
                self.state = State::Closing { ending: cancelled, step: Closing::Commit(tree) };
            }
            State::Ended(Ending::Stopped(stop)) if stop.is_a_question() && cancel == Cancel::Interrupted => {
                self.state = State::Ended(cancelled);
            }
            // Once the pull request is asked for it may exist, so it is too late.
            State::Closing { .. } | State::Ended(_) => {}
            _ => {
                if let Some(attempt) = self.attempt.as_mut().filter(|attempt| attempt.view().is_polishing) {
                    attempt.drop_polish(Stop::Cancelled(cancel));
                    if let Some(approval) = attempt.approval() {
                        self.branch.rewind(&approval.tree);
                    }
                }
                self.close(cancelled);
            }
        }
    }

    fn fate_after(&self, cancel: Cancel) -> Fate {
        let triggers = self.earlier.iter().map(|past| (&past.trigger, Some(&past.ending)));
        let mut triggers = triggers.chain([(&self.trigger, self.ending())]);
        let was_amended = triggers.any(|past| matches!(past, (Trigger::Feedback(_), Some(Ending::Approved(_)))));
        let is_ours = !was_amended && self.branch.others_paths().is_empty();
        match cancel {
            Cancel::PullMerged { is_at_our_head: true } if is_ours => Fate::MergedUnchanged,
            Cancel::PullMerged { .. } => Fate::MergedChanged,
            Cancel::PullClosed => Fate::Closed,
            _ => Fate::Open,
        }
    }

    fn retry(&mut self, is_guided: bool, Retry { key, guidance, options }: Retry) {
        if self.pull.as_ref().is_some_and(|pull| !pull.is_open()) || !self.retries.insert(key) {
            return;
        }
        // A trigger that was never begun has no work to go on from.
        let reason = match self.stop() {
            Some(Stop::TooManyFollowUps) => RestartReason::FollowUp,
            _ if self.pull.is_some() && self.branch.latest().is_none() => restart_reason_for(&self.trigger),
            _ => RestartReason::Retry { is_guided },
        };
        self.remember_ending();
        self.discuss(guidance);
        self.options = options.or(self.options);
        self.pull.iter_mut().for_each(Pull::hear_from_person);
        self.state = if self.pull.is_some() { State::Syncing(reason) } else { State::Screening(reason) };
    }

    /// Starts on the next follow-up, once the last has ended.
    pub(super) fn take_trigger(&mut self) {
        let (State::Ended(_), Some(pull), Some(pushed)) = (&self.state, &mut self.pull, self.branch.pushed()) else {
            return;
        };
        let Some((trigger, is_allowed)) = pull.take_trigger(&pushed.head) else { return };
        self.remember_ending();
        if let (Trigger::Feedback(done), State::Ended(Ending::Approved(_))) = (&self.trigger, &self.state) {
            self.discuss(vec![done.to_comment()]);
        }
        self.branch.drop_work();
        self.state = State::Syncing(restart_reason_for(&trigger));
        self.trigger = trigger;
        if !is_allowed {
            self.close(Ending::Stopped(Stop::TooManyFollowUps));
        }
    }

    fn remember_ending(&mut self) {
        let State::Ended(ending) = self.state.clone() else { return };
        let trigger = match self.trigger.clone() {
            Trigger::Feedback(feedback) => {
                Trigger::Feedback(Feedback { text: String::new(), threads: Vec::new(), ..feedback })
            }
            Trigger::RedChecks { commit, .. } => Trigger::RedChecks { commit, failures: Vec::new() },
            other => other,
        };
        self.earlier.push(Past { trigger, ending, rounds: self.rounds_of_trigger() });
    }

    /// The oldest comments give way.
    fn discuss(&mut self, comments: Vec<Comment>) {
        self.discussion.extend(comments);
        while self.discussion.len() > 1
            && self.discussion.iter().map(|one| one.body.len()).sum::<usize>() > DISCUSSION_BYTES
        {
            self.discussion.remove(0);
        }
    }
}

fn restart_reason_for(trigger: &Trigger) -> RestartReason {
    if matches!(trigger, Trigger::Update { .. }) { RestartReason::Update } else { RestartReason::FollowUp }
}

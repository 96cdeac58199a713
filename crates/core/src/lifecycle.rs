//! A build from admission to its pull request's end. Only this machine knows about waiting, budgets and cancelling.

mod inputs;
mod reading;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use self::reading::Status;
use super::attempt::{AttemptInput, RestartReason};
use super::{
    Attempt, Branch, Comment, CommitId, GitStep, Limits, Milestone, Obstacle, Options, Outcome, Park, Progress,
    Publish, Pull, RedBase, Snapshot, Spec, Step, Stop, Sync, Synced, TreeId, Trigger, Trouble, TurnResult,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Build {
    state: State,
    is_paused: bool,
    /// The spec as it was admitted. An attempt may shape its own.
    admitted: Spec,
    options: Options,
    #[serde(rename = "errand")]
    trigger: Trigger,
    /// What each earlier trigger or retry came to.
    earlier: Vec<Past>,
    attempt: Option<Attempt>,
    /// The newest attempt that was approved, once another has followed it.
    approved: Option<Box<Attempt>>,
    branch: Branch,
    pull: Option<Pull>,
    /// What writers have added since admission.
    discussion: Vec<Comment>,
    retries: BTreeSet<String>,
    is_edited: bool,
    last_red_base: Option<RedBase>,
    /// A change that exists already. It is only proved: no agent works on it, and nothing is committed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    given: Option<TreeId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    /// Whether anything stands in the way of starting. `RestartReason` is how the attempt will then begin.
    Screening(RestartReason),
    Blocked(RestartReason, Obstacle),
    Syncing(RestartReason),
    /// The work is approved, and the base is looked at once more before the pull request opens.
    CatchingUp(TreeId),
    Working,
    Parked(Park),
    Closing(Ending, Closing),
    Ended(Ending),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Closing {
    Commit(TreeId),
    Push(CommitId),
    Announce,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Approved(TreeId),
    Stopped(Stop),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Past {
    /// Without its texts.
    #[serde(rename = "errand")]
    pub trigger: Trigger,
    pub ending: Ending,
    pub rounds: usize,
}

impl Build {
    pub fn new(spec: Spec, options: Options) -> Self {
        Self {
            state: State::Screening(RestartReason::Retry { is_guided: false }),
            is_paused: false,
            admitted: spec,
            options,
            trigger: Trigger::Request,
            earlier: Vec::new(),
            attempt: None,
            approved: None,
            branch: Branch::default(),
            pull: None,
            discussion: Vec::new(),
            retries: BTreeSet::new(),
            is_edited: false,
            last_red_base: None,
            given: None,
        }
    }

    pub fn to_prove(spec: Spec, tree: TreeId) -> Self {
        Self { given: Some(tree), ..Self::new(spec, Options { skips_review: true, ..Options::default() }) }
    }

    /// `None` while there is nothing to do. An input may bring more.
    pub fn next(&self) -> Option<Step> {
        Some(match &self.state {
            _ if self.pull.as_ref().is_some_and(Pull::has_news) => Step::Publish(Publish::Notices),
            State::Ended(_) => return None,
            State::Closing(ending, closing) => self.closing_step(ending, closing)?,
            _ if self.is_paused => Step::Wait(None),
            State::Screening(_) => Step::Screen { minds_rivals: self.minds_rivals() },
            State::Blocked(_, Obstacle::RedBase(base)) => Step::Wait(Some(base.until)),
            State::Blocked(..) => Step::Wait(None),
            State::Syncing(restart_reason) => Step::Git(GitStep::Sync(self.sync(*restart_reason))),
            State::CatchingUp(_) => Step::Git(GitStep::Sync(self.sync(RestartReason::CatchUp))),
            State::Working => match self.attempt.as_ref()?.next() {
                Progress::Next(step) => step,
                Progress::Done(_) | Progress::Stop(_) => return None,
            },
            State::Parked(park) => Step::Wait(Some(park.until)),
        })
    }

    /// People are asked once, and only while nothing is built.
    fn minds_rivals(&self) -> bool {
        let has_asked = self.earlier.iter().any(|past| matches!(past.ending, Ending::Stopped(Stop::Rivals(_))));
        !has_asked && self.branch.pushed().is_none()
    }

    fn closing_step(&self, ending: &Ending, closing: &Closing) -> Option<Step> {
        Some(match (ending, closing) {
            (_, Closing::Commit(tree)) => Step::Git(GitStep::Commit {
                branch_base: self.branch.branch_base_of(tree)?.clone(),
                tree: tree.clone(),
                milestones: self.milestones().iter().skip(self.branch.pushed_milestones()).cloned().collect(),
                proposed_commits: self
                    .attempt
                    .iter()
                    .flat_map(|attempt| attempt.plan().proposed_commits())
                    .cloned()
                    .collect(),
            }),
            (_, Closing::Push(commit)) => {
                Step::Publish(Publish::Branch { commit: commit.clone(), onto: self.branch.onto() })
            }
            (Ending::Approved(_), Closing::Announce) => Step::Publish(Publish::PullRequest),
            (Ending::Stopped(_), Closing::Announce) => Step::Publish(Publish::Stop),
        })
    }

    fn milestones(&self) -> &[Milestone] {
        self.attempt.as_ref().map_or(&[], |attempt| attempt.plan().milestones())
    }

    fn finished_work(&self) -> Option<TreeId> {
        self.attempt.as_ref()?.plan().finished_work().cloned()
    }

    fn sync(&self, restart_reason: RestartReason) -> Sync {
        let is_merging =
            self.branch.latest().is_some() && self.branch.branch_base().is_some_and(|on| on.merges.is_some());
        Sync {
            branch: self.branch.pushed().cloned(),
            work: self.branch.branch_base().cloned().zip(self.branch.latest().cloned()),
            finished: self.finished_work(),
            unresolved: self.attempt.iter().flat_map(|attempt| attempt.plan().open_conflicts()).cloned().collect(),
            takes_base: self.pull.is_none() || is_merging || matches!(self.trigger, Trigger::Update { .. }),
            keeps_settings: restart_reason == RestartReason::CatchUp,
            minds_red_base: self.pull.is_none() && matches!(restart_reason, RestartReason::Retry { .. }),
            approved: self.last_approved(restart_reason).and_then(Attempt::approval),
        }
    }

    /// A new trigger knows only what reached the branch.
    fn last_approved(&self, restart_reason: RestartReason) -> Option<&Attempt> {
        let goes_on = matches!(restart_reason, RestartReason::Retry { .. } | RestartReason::CatchUp);
        let counts =
            |(_, tree): (TreeId, TreeId)| goes_on || self.branch.pushed().is_some_and(|pushed| pushed.tree == tree);
        self.attempt.as_ref().filter(|attempt| attempt.approval().is_some_and(counts)).or(self.approved.as_deref())
    }

    pub fn apply(&mut self, outcome: Outcome) {
        if let Some(pull) = self.pull.as_mut().filter(|pull| pull.has_news()) {
            // A warning that GitHub refuses is no reason to stop the work.
            return pull.mark_shown();
        }
        match (self.state.clone(), outcome) {
            (State::Closing(ending, closing), outcome) => self.state = self.wind_up(ending, closing, outcome),
            (State::Ended(_), _) => {}
            (_, Outcome::Stopped(stop)) => self.stop_for(stop),
            (State::Screening(restart_reason), Outcome::Screened(blockers)) if blockers.is_empty() => {
                self.state = State::Syncing(restart_reason)
            }
            (State::Screening(restart_reason), Outcome::Screened(blockers)) => {
                self.state = State::Blocked(restart_reason, Obstacle::Issues(blockers));
            }
            (State::Syncing(restart_reason), Outcome::Held(base)) => {
                self.last_red_base = Some(base.clone());
                self.state = State::Blocked(restart_reason, Obstacle::RedBase(base));
            }
            (State::CatchingUp(tree), Outcome::Synced(synced))
                if self.branch.branch_base() == Some(&synced.branch_base) =>
            {
                self.close(Ending::Approved(tree));
            }
            (State::CatchingUp(_), Outcome::Synced(synced)) => self.start_attempt(RestartReason::CatchUp, &synced),
            (State::Syncing(restart_reason), Outcome::Synced(synced)) => self.start_attempt(restart_reason, &synced),
            (State::Blocked(restart_reason, _), Outcome::Woke) => self.state = State::Screening(restart_reason),
            (State::Parked(_), Outcome::Woke) => self.state = State::Working,
            (State::Working, outcome) => self.work(outcome),
            _ => {}
        }
        self.take_trigger();
    }

    fn start_attempt(&mut self, restart_reason: RestartReason, synced: &Synced) {
        let Synced { branch_base, work, conflicts, limits, feature, finished, outline, .. } = synced.clone();
        if self.pull.is_some() && !synced.has_branch {
            let trouble = Trouble::new("The pull request's branch is gone.", "Restore it, or start over.");
            return self.close(Ending::Stopped(Stop::Undeliverable(trouble)));
        }
        let Options { tests_first, budget, plans, skips_review, skips_polish } = self.options;
        let answers_people = matches!(self.trigger, Trigger::Feedback(_) | Trigger::RedChecks { .. });
        let attempt_input = AttemptInput {
            idle: if answers_people && branch_base.merges.is_none() {
                branch_base.tree
            } else {
                branch_base.base.clone()
            },
            base: branch_base.base,
            tree: self.given.clone().unwrap_or(work),
            conflicts,
            limits: Limits {
                tests_first: tests_first.unwrap_or(limits.tests_first),
                tasks_test_first: tests_first.unwrap_or(limits.tasks_test_first),
                plans,
                reviews: !skips_review,
                polishes: limits.polishes && !skips_polish,
                budget,
                ..limits
            },
            feature,
            finished,
            outline,
        };
        let (approved, delivered) =
            (self.last_approved(restart_reason).cloned(), self.last_approved(RestartReason::FollowUp).cloned());
        let carried = if synced.keeps_patch { approved.as_ref() } else { None };
        self.attempt = Some(match (&self.attempt, &approved, restart_reason) {
            _ if self.given.is_some() => Attempt::to_prove(self.admitted.clone(), &attempt_input),
            (None, ..) => {
                let spec = self.admitted.clone().unless_stock(synced.has_stock_criteria);
                Attempt::new(spec.or(&synced.criteria), &attempt_input)
            }
            // A new trigger goes on from what was delivered, and only takes the count of turns from what failed since.
            (Some(last), Some(approved), RestartReason::FollowUp | RestartReason::Update) => {
                approved.restarted(&attempt_input, restart_reason, carried).after(last)
            }
            (Some(last), ..) => last.restarted(&attempt_input, restart_reason, carried),
        });
        self.approved = if self.pull.is_some() { delivered.or(approved) } else { approved }.map(Box::new);
        self.branch.synced(synced);
        self.state = State::Working;
        self.follow_attempt();
    }

    fn work(&mut self, outcome: Outcome) {
        match (outcome, &mut self.attempt) {
            (Outcome::Checked(evidence), Some(attempt)) => attempt.checked(evidence),
            (Outcome::JourneyRan(evidence, culprits), Some(attempt)) => attempt.journey_ran(evidence, culprits),
            (Outcome::Settled(tree), Some(attempt)) => {
                self.branch.rewind(&tree);
                attempt.settled(tree);
            }
            (Outcome::Turn { work, result }, Some(_)) => self.turn_ended(work, result),
            (Outcome::Breached { work, rest, result }, Some(_)) => {
                self.branch.keep(&rest);
                self.turn_ended(Some(work), result);
            }
            _ => {}
        }
        self.follow_attempt();
    }

    fn follow_attempt(&mut self) {
        let (State::Working, Some(attempt)) = (&self.state, &self.attempt) else { return };
        let next = attempt.next();
        if let (Progress::Done(tree), Some(_)) = (&next, attempt.polish().failure()) {
            self.branch.rewind(tree);
        }
        match next {
            // Once is enough: on a busy repository the base never stands still.
            Progress::Done(tree) if self.pull.is_none() && self.given.is_none() && !attempt.has_caught_up() => {
                self.state = State::CatchingUp(tree);
            }
            Progress::Done(tree) => self.close(Ending::Approved(tree)),
            Progress::Stop(stop) => self.close(Ending::Stopped(stop)),
            Progress::Next(_) => {}
        }
    }

    fn turn_ended(&mut self, work: Option<Snapshot>, result: TurnResult) {
        let Some(attempt) = &mut self.attempt else { return };
        if let Some(work) = &work {
            attempt.worked(work);
            self.branch.worked(work);
        }
        match result {
            TurnResult::Report(report) => attempt.reported(work, report),
            TurnResult::Failed(problem) => attempt.turn_failed(problem),
            TurnResult::Parked(park) => self.state = State::Parked(park),
            TurnResult::Stopped(stop) => self.stop_for(stop),
            TurnResult::Interrupted => {}
        }
    }

    /// What stops the polish leaves the work that was approved before it.
    fn stop_for(&mut self, stop: Stop) {
        let is_working = self.state == State::Working && !matches!(stop, Stop::Cancelled(_));
        if is_working && self.attempt.as_mut().is_some_and(|attempt| attempt.drop_polish(&stop)) {
            self.follow_attempt();
        } else {
            self.close(Ending::Stopped(stop));
        }
    }

    /// A pull request's branch takes only what is approved. Before there is one, unfinished work is pushed too,
    /// though of a plan only the finished tasks.
    fn close(&mut self, ending: Ending) {
        if let (Some(tree), true) = (self.finished_work(), matches!(self.state, State::Working | State::Parked(_))) {
            self.branch.keep_only(&tree);
        }
        let tree = match &ending {
            _ if self.given.is_some() => None,
            Ending::Approved(tree) => Some(tree.clone()),
            Ending::Stopped(_) if self.pull.is_some() => None,
            Ending::Stopped(_) => self.branch.kept().cloned(),
        };
        self.is_paused = false;
        self.state = State::Closing(ending, tree.map_or(Closing::Announce, Closing::Commit));
    }

    fn end(&mut self, ending: Ending) -> State {
        let is_unfinished = !matches!(ending, Ending::Approved(_) | Ending::Stopped(Stop::NoChanges { .. }));
        if let Some(pull) = self.pull.as_mut()
            && is_unfinished
            && self.trigger.is_a_persons()
        {
            pull.wait_for_person();
        }
        State::Ended(ending)
    }

    fn wind_up(&mut self, ending: Ending, closing: Closing, outcome: Outcome) -> State {
        match (ending, closing, outcome) {
            (ending, Closing::Commit(tree), Outcome::Committed(commits)) => {
                self.branch.committed(commits.clone(), tree);
                State::Closing(ending, Closing::Push(commits.head))
            }
            // The push was refused for want of signatures, and this is the same work with them.
            (ending, Closing::Push(_), Outcome::Committed(commits)) => {
                self.branch.recommitted(commits.clone());
                State::Closing(ending, Closing::Push(commits.head))
            }
            (ending, Closing::Push(_), Outcome::Pushed { branch }) => {
                let has_merged = self.branch.branch_base().is_some_and(|branch_base| branch_base.merges.is_some());
                self.pull.iter_mut().for_each(|pull| pull.pushed(has_merged));
                self.branch.pushed_to(branch, self.milestones().len(), matches!(ending, Ending::Stopped(_)));
                State::Closing(ending, Closing::Announce)
            }
            (ending, closing @ Closing::Push(_), Outcome::Stopped(Stop::Undeliverable(trouble)))
                if trouble.problem == Branch::CANNOT_REPLACE && self.pull.is_none() && self.branch.onto().is_some() =>
            {
                self.branch.step_aside();
                State::Closing(ending, closing)
            }
            (Ending::Approved(_), Closing::Push(_), Outcome::Overtaken) => State::Syncing(RestartReason::CatchUp),
            (ending, Closing::Push(_), Outcome::Overtaken) => {
                self.branch
                    .refused(Trouble::new("Someone has pushed to the branch meanwhile.", "A retry joins the two."));
                State::Closing(ending, Closing::Announce)
            }
            (ending, Closing::Announce, Outcome::Published(opened)) => {
                if self.pull.is_none() && matches!(ending, Ending::Approved(_)) {
                    self.pull = opened.map(Pull::new);
                }
                self.end(ending)
            }
            (Ending::Approved(_), _, Outcome::Stopped(stop)) => {
                State::Closing(Ending::Stopped(stop), Closing::Announce)
            }
            (ending, Closing::Announce, Outcome::Stopped(_)) => self.end(ending),
            // The first reason stays the reason; a push that fails on top of it is told beside it.
            (ending, _, Outcome::Stopped(stop)) => {
                if let Stop::Undeliverable(trouble) | Stop::Environment(trouble) = stop {
                    self.branch.refused(trouble);
                }
                State::Closing(ending, Closing::Announce)
            }
            (ending, closing, _) => State::Closing(ending, closing),
        }
    }
}

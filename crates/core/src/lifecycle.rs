//! A build from admission to its pull request's end. Only this machine knows about waiting, budgets and cancelling.

mod closing;
mod inputs;
mod view;
mod working;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use self::view::Status;
use super::attempt::Attempt;
use super::pick::Picker;
use super::restart::RestartReason;
use super::{
    Branch, Comment, CommitId, GitStep, Options, Outcome, Park, Pick, Progress, Publish, Pull, RedBase, Spec,
    SpecOrigin, Step, Stop, Sync, TreeId, Trigger, WaitReason,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Build {
    state: State,
    is_paused: bool,
    /// The spec as it was admitted. An attempt may shape its own.
    admitted: Spec,
    options: Options,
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
    goal: Goal,
}

/// What the request asks for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Goal {
    PullRequest,
    /// The proof of a change that exists already. No agent works on it, and nothing is committed.
    Proof(TreeId),
    /// A pick from a backlog, which makes no attempt.
    Pick(Picker),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    /// Whether anything stands in the way of starting. `RestartReason` is how the attempt will then begin.
    Screening(RestartReason),
    Blocked {
        reason: RestartReason,
        obstacle: WaitReason,
    },
    Syncing(RestartReason),
    /// The work is approved, and the base is looked at once more before the pull request opens.
    CatchingUp(TreeId),
    Working,
    Parked(Park),
    Closing {
        ending: Ending,
        step: Closing,
    },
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
    Picked(Pick),
    Stopped(Stop),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Past {
    /// Without its texts.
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
            goal: Goal::PullRequest,
        }
    }

    pub fn to_prove(spec: Spec, tree: TreeId) -> Self {
        Self { goal: Goal::Proof(tree), ..Self::new(spec, Options { skips_review: true, ..Options::default() }) }
    }

    /// `items` are the numbers of those on offer.
    pub fn to_pick(title: String, items: Vec<u64>, options: Options) -> Self {
        let spec = Spec { title, criteria: Vec::new(), origin: SpecOrigin::Body };
        Self { goal: Goal::Pick(Picker::new(items)), ..Self::new(spec, options) }
    }

    /// `None` while there is nothing to do. An input may bring more.
    pub fn next(&self) -> Option<Step> {
        Some(match &self.state {
            _ if self.pull.as_ref().is_some_and(Pull::has_news) => Step::Publish(Publish::Notices),
            State::Ended(_) => return None,
            State::Closing { ending, step: closing } => self.closing_step(ending, closing),
            _ if self.is_paused => Step::Wait(None),
            State::Screening(_) => Step::Screen { minds_rivals: self.minds_rivals() },
            State::Blocked { obstacle: WaitReason::RedBase(base), .. } => Step::Wait(Some(base.until)),
            State::Blocked { .. } => Step::Wait(None),
            State::Syncing(reason) => Step::Git(GitStep::Sync(self.sync(*reason))),
            State::CatchingUp(_) => Step::Git(GitStep::Sync(self.sync(RestartReason::CatchUp))),
            State::Working => match self.progress() {
                Progress::Next(step) => step,
                Progress::Stop(stop) => Step::Abort(stop),
                Progress::Done(_) => Step::Abort(Stop::impossible("Work that has come to its end was not closed.")),
            },
            State::Parked(park) => Step::Wait(Some(park.until)),
        })
    }

    /// People are asked once, and only while nothing is built.
    fn minds_rivals(&self) -> bool {
        let has_asked = self.earlier.iter().any(|past| matches!(past.ending, Ending::Stopped(Stop::Rivals(_))));
        !has_asked && self.branch.pushed().is_none()
    }

    fn sync(&self, reason: RestartReason) -> Sync {
        let (work, plan) = (self.branch.work(), self.newest_plan());
        let is_merging = work.as_ref().is_some_and(|work| work.branch_base.merges.is_some());
        Sync {
            branch: self.branch.pushed().cloned(),
            work,
            finished: plan.and_then(|plan| plan.finished_work()).cloned(),
            unresolved: plan.map(|plan| plan.open_conflicts().to_vec()).unwrap_or_default(),
            takes_base: self.pull.is_none() || is_merging || matches!(self.trigger, Trigger::Update { .. }),
            keeps_settings: reason.is_catch_up(),
            minds_red_base: self.pull.is_none() && reason.is_retry(),
            approved: self.last_approved(reason).and_then(Attempt::approval),
        }
    }

    /// A new trigger knows only what reached the branch.
    fn last_approved(&self, reason: RestartReason) -> Option<&Attempt> {
        let is_pushed = |tree: &TreeId| self.branch.pushed().is_some_and(|pushed| pushed.tree == *tree);
        let counts = |attempt: &&Attempt| {
            attempt.approval().is_some_and(|approval| !reason.is_new_trigger() || is_pushed(&approval.tree))
        };
        self.attempt.as_ref().filter(counts).or(self.approved.as_deref())
    }

    pub fn apply(&mut self, outcome: Outcome) {
        if let Some(pull) = self.pull.as_mut().filter(|pull| pull.has_news()) {
            // A warning that GitHub refuses is no reason to stop the work.
            return pull.mark_shown();
        }
        match (self.state.clone(), outcome) {
            (State::Closing { ending, step: closing }, outcome) => self.state = self.wind_up(ending, closing, outcome),
            (State::Ended(_), _) => {}
            (_, Outcome::Stopped(stop)) => self.stop_for(stop),
            (State::Screening(reason), Outcome::Screened(blockers)) if blockers.is_empty() => {
                self.state = State::Syncing(reason)
            }
            (State::Screening(reason), Outcome::Screened(blockers)) => {
                self.state = State::Blocked { reason, obstacle: WaitReason::Issues(blockers) };
            }
            (State::Syncing(reason), Outcome::Held(base)) => {
                self.last_red_base = Some(base.clone());
                self.state = State::Blocked { reason, obstacle: WaitReason::RedBase(base) };
            }
            (State::CatchingUp(tree), Outcome::Synced(synced))
                if self.branch.branch_base() == Some(&synced.branch_base) =>
            {
                self.close(Ending::Approved(tree));
            }
            (State::CatchingUp(_), Outcome::Synced(synced)) => self.start_work(RestartReason::CatchUp, &synced),
            (State::Syncing(reason), Outcome::Synced(synced)) => self.start_work(reason, &synced),
            (State::Blocked { reason, .. }, Outcome::Woke) => self.state = State::Screening(reason),
            (State::Parked(_), Outcome::Woke) => self.state = State::Working,
            (State::Working, outcome) => self.work(outcome),
            _ => {}
        }
        self.take_trigger();
    }
}

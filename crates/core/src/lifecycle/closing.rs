//! How a trigger ends: commit, push, and then the pull request or the stop.

use super::{Build, Closing, Ending, Goal, State};
use crate::restart::RestartReason;
use crate::{Diagnosis, GitStep, Milestone, Outcome, Publish, Pull, Step, Stop};

impl Build {
    pub(super) fn closing_step(&self, ending: &Ending, closing: &Closing) -> Step {
        match (ending, closing) {
            (_, Closing::Commit(tree)) => match self.branch.branch_base_of(tree) {
                Some(branch_base) => Step::Git(GitStep::Commit {
                    branch_base: branch_base.clone(),
                    tree: tree.clone(),
                    milestones: self.milestones().iter().skip(self.branch.pushed_milestones()).cloned().collect(),
                    proposed_commits: self.newest_plan().map(|plan| plan.proposed_commits.to_vec()).unwrap_or_default(),
                }),
                None => Step::Abort(Stop::impossible("The work is to be committed, and stands on no commit.")),
            },
            (_, Closing::Push(commit)) => {
                Step::Publish(Publish::Branch { commit: commit.clone(), onto: self.branch.onto() })
            }
            (Ending::Approved(_), Closing::Announce) => Step::Publish(Publish::PullRequest),
            (Ending::Picked(_), Closing::Announce) => Step::Publish(Publish::Pick),
            (Ending::Stopped(_), Closing::Announce) => Step::Publish(Publish::Stop),
        }
    }

    fn milestones(&self) -> &[Milestone] {
        self.newest_plan().map_or(&[], |plan| plan.milestones)
    }

    /// A pull request's branch takes only what is approved. Before there is one, unfinished work is pushed too,
    /// though of a plan only the finished tasks.
    pub(super) fn close(&mut self, ending: Ending) {
        if matches!(self.state, State::Working | State::Parked(_))
            && let Some(tree) = self.newest_plan().and_then(|plan| plan.finished_work()).cloned()
        {
            self.branch.keep_only(&tree);
        }
        let tree = match &ending {
            _ if self.goal != Goal::PullRequest => None,
            Ending::Picked(_) => None,
            Ending::Approved(tree) => Some(tree.clone()),
            Ending::Stopped(_) if self.pull.is_some() => None,
            Ending::Stopped(_) => self.branch.kept().cloned(),
        };
        self.is_paused = false;
        self.state = State::Closing { ending, step: tree.map_or(Closing::Announce, Closing::Commit) };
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

    pub(super) fn wind_up(&mut self, ending: Ending, closing: Closing, outcome: Outcome) -> State {
        match (ending, closing, outcome) {
            (ending, Closing::Commit(tree), Outcome::Committed(commits)) => {
                self.branch.committed(commits.clone(), tree);
                State::Closing { ending, step: Closing::Push(commits.head) }
            }
            // The push was refused for want of signatures, and this is the same work with them.
            (ending, Closing::Push(_), Outcome::Committed(commits)) => {
                self.branch.recommitted(commits.clone());
                State::Closing { ending, step: Closing::Push(commits.head) }
            }
            (ending, Closing::Push(_), Outcome::Pushed { branch }) => {
                let has_merged = self.branch.branch_base().is_some_and(|branch_base| branch_base.merges.is_some());
                self.pull.iter_mut().for_each(|pull| pull.pushed(has_merged));
                self.branch.pushed_to(branch, self.milestones().len(), matches!(ending, Ending::Stopped(_)));
                State::Closing { ending, step: Closing::Announce }
            }
            (ending, closing @ Closing::Push(_), Outcome::HeadStays(_))
                if self.pull.is_none() && self.branch.onto().is_some() =>
            {
                self.branch.step_aside();
                State::Closing { ending, step: closing }
            }
            (ending, closing, Outcome::HeadStays(diagnosis)) => {
                self.wind_up(ending, closing, Outcome::Stopped(Stop::Undeliverable(diagnosis)))
            }
            (Ending::Approved(_), Closing::Push(_), Outcome::Overtaken) => State::Syncing(RestartReason::CatchUp),
            (ending, Closing::Push(_), Outcome::Overtaken) => {
                self.branch
                    .refused(Diagnosis::new("Someone has pushed to the branch meanwhile.", "A retry joins the two."));
                State::Closing { ending, step: Closing::Announce }
            }
            (ending, Closing::Announce, Outcome::Published(opened)) => {
                if self.pull.is_none() && matches!(ending, Ending::Approved(_)) {
                    self.pull = opened.map(Pull::new);
                }
                self.end(ending)
            }
            (Ending::Approved(_), _, Outcome::Stopped(stop)) => {
                State::Closing { ending: Ending::Stopped(stop), step: Closing::Announce }
            }
            (ending, Closing::Announce, Outcome::Stopped(_)) => self.end(ending),
            // The first reason stays the reason; a push that fails on top of it is told beside it.
            (ending, _, Outcome::Stopped(stop)) => {
                if let Stop::Undeliverable(diagnosis) | Stop::Environment(diagnosis) = stop {
                    self.branch.refused(diagnosis);
                }
                State::Closing { ending, step: Closing::Announce }
            }
            (ending, closing, _) => State::Closing { ending, step: closing },
        }
    }
}

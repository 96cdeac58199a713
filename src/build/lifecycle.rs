//! A build from admission to its last word. Only this machine knows about waiting, budgets and cancelling.

use serde::{Deserialize, Serialize};

use super::plan::TaskStatus;
use super::{
    Attempt, Breach, CommitId, GitStep, Input, Outcome, Park, Progress, Publish, RecordId, Snapshot, Spec, Step, Stop,
    TaskSummary, TreeId, Trouble, TurnResult,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Build {
    state: State,
    /// The spec as it was admitted. An attempt may shape its own.
    admitted: Spec,
    base: Option<TreeId>,
    attempt: Option<Attempt>,
    /// The newest work that may be pushed when the build stops.
    kept: Option<TreeId>,
    /// Why the work that is newer than `kept` may not be pushed.
    withheld: Vec<Breach>,
    head: Option<CommitId>,
    branch: Option<String>,
    push_trouble: Option<Trouble>,
    pull_request: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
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

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    Approved,
    Escalated,
    Waiting,
    Cancelled,
}

impl Build {
    pub fn new(spec: Spec) -> Self {
        Self {
            state: State::Working,
            admitted: spec,
            base: None,
            attempt: None,
            kept: None,
            withheld: Vec::new(),
            head: None,
            branch: None,
            push_trouble: None,
            pull_request: None,
        }
    }

    /// `None` once the build has ended.
    pub fn next(&self) -> Option<Step> {
        match (&self.state, &self.attempt) {
            (State::Working, None) => Some(Step::Git(GitStep::ReadBase)),
            (State::Working, Some(attempt)) => match attempt.next() {
                Progress::Next(step) => Some(step),
                Progress::Done(_) | Progress::Stop(_) => None,
            },
            (State::Parked(park), _) => Some(Step::Wait(*park)),
            (State::Closing(_, Closing::Commit(tree)), attempt) => Some(Step::Git(GitStep::Commit {
                tree: tree.clone(),
                concerns: attempt.iter().flat_map(Attempt::concerns).cloned().collect(),
            })),
            (State::Closing(_, Closing::Push(commit)), _) => Some(Step::Publish(Publish::Branch(commit.clone()))),
            (State::Closing(Ending::Approved(_), Closing::Announce), _) => Some(Step::Publish(Publish::PullRequest)),
            (State::Closing(Ending::Stopped(_), Closing::Announce), _) => Some(Step::Publish(Publish::Stop)),
            (State::Ended(_), _) => None,
        }
    }

    pub fn apply(&mut self, outcome: Outcome) {
        match (self.state.clone(), outcome) {
            (State::Working | State::Parked(_), Outcome::Stopped(stop)) => self.close(Ending::Stopped(stop)),
            (State::Working, outcome) => self.work(outcome),
            (State::Parked(_), Outcome::Woke) => self.state = State::Working,
            (State::Closing(ending, closing), outcome) => self.state = self.wind_up(ending, closing, outcome),
            _ => {}
        }
    }

    pub fn take(&mut self, input: Input) {
        let Input::Cancel(cancel) = input;
        let cancelled = Ending::Stopped(Stop::Cancelled(cancel));
        match self.state.clone() {
            State::Working | State::Parked(_) => self.close(cancelled),
            // Once the pull request is asked for it may exist, so it is too late.
            State::Closing(Ending::Approved(_), closing @ (Closing::Commit(_) | Closing::Push(_))) => {
                self.state = State::Closing(cancelled, closing);
            }
            State::Closing(..) | State::Ended(_) => {}
        }
    }

    fn work(&mut self, outcome: Outcome) {
        match (outcome, &mut self.attempt) {
            (Outcome::Base { tree, limits }, None) => {
                self.attempt = Some(Attempt::new(self.admitted.clone(), tree.clone(), limits));
                self.base = Some(tree);
            }
            (Outcome::Checked(evidence), Some(attempt)) => attempt.checked(evidence),
            (Outcome::Turn { work, result }, Some(_)) => self.turn_ended(work, result),
            _ => {}
        }
        match (&self.state, self.attempt.as_ref().map(Attempt::next)) {
            (State::Working, Some(Progress::Done(tree))) => self.close(Ending::Approved(tree)),
            (State::Working, Some(Progress::Stop(stop))) => self.close(Ending::Stopped(stop)),
            _ => {}
        }
    }

    fn turn_ended(&mut self, work: Option<Snapshot>, result: TurnResult) {
        let Some(attempt) = &mut self.attempt else { return };
        if let Some(work) = &work {
            attempt.worked(work);
            self.withheld.clone_from(&work.breaches);
            if self.withheld.is_empty() && Some(&work.tree) != self.base.as_ref() {
                self.kept = Some(work.tree.clone());
            }
        }
        match result {
            TurnResult::Report(report) => attempt.reported(work, report),
            TurnResult::Failed(problem) => attempt.fumbled(problem),
            TurnResult::Parked(park) => self.state = State::Parked(park),
            TurnResult::Stopped(stop) => self.close(Ending::Stopped(stop)),
            TurnResult::Interrupted => {}
        }
    }

    fn close(&mut self, ending: Ending) {
        let tree = match &ending {
            Ending::Approved(tree) => Some(tree.clone()),
            Ending::Stopped(_) => self.kept.clone(),
        };
        self.state = State::Closing(ending, tree.map_or(Closing::Announce, Closing::Commit));
    }

    fn wind_up(&mut self, ending: Ending, closing: Closing, outcome: Outcome) -> State {
        match (ending, closing, outcome) {
            (ending, Closing::Commit(_), Outcome::Committed(commit)) => {
                self.head = Some(commit.clone());
                State::Closing(ending, Closing::Push(commit))
            }
            (ending, Closing::Push(_), Outcome::Pushed { branch }) => {
                self.branch = Some(branch);
                State::Closing(ending, Closing::Announce)
            }
            (ending, Closing::Announce, Outcome::Published { url }) => {
                self.pull_request = url.filter(|_| matches!(ending, Ending::Approved(_)));
                State::Ended(ending)
            }
            (Ending::Approved(_), _, Outcome::Stopped(stop)) => {
                State::Closing(Ending::Stopped(stop), Closing::Announce)
            }
            (ending, Closing::Announce, Outcome::Stopped(_)) => State::Ended(ending),
            // The first reason stays the reason; a push that fails on top of it is told beside it.
            (ending, _, Outcome::Stopped(stop)) => {
                if let Stop::Undeliverable(trouble) | Stop::Environment(trouble) = stop {
                    self.push_trouble = Some(trouble);
                }
                State::Closing(ending, Closing::Announce)
            }
            (ending, closing, _) => State::Closing(ending, closing),
        }
    }

    /// How the build ends, from the moment that it is decided.
    pub fn ending(&self) -> Option<&Ending> {
        match &self.state {
            State::Working | State::Parked(_) => None,
            State::Closing(ending, _) | State::Ended(ending) => Some(ending),
        }
    }

    pub fn stop(&self) -> Option<&Stop> {
        match self.ending()? {
            Ending::Approved(_) => None,
            Ending::Stopped(stop) => Some(stop),
        }
    }

    pub fn status(&self) -> Status {
        match (&self.state, self.stop()) {
            (State::Parked(_), _) | (_, Some(Stop::NeedsSpec { .. })) => Status::Waiting,
            (_, Some(Stop::Cancelled(_))) => Status::Cancelled,
            (_, Some(_)) => Status::Escalated,
            (State::Ended(_), None) => Status::Approved,
            (State::Working | State::Closing(..), None) => Status::Running,
        }
    }

    /// Why it stopped or rests, for programs.
    pub fn reason(&self) -> Option<&'static str> {
        self.stop().map(Stop::reason).or(self.park().map(|_| "quota"))
    }

    pub fn park(&self) -> Option<Park> {
        if let State::Parked(park) = self.state { Some(park) } else { None }
    }

    pub fn attempt(&self) -> Option<&Attempt> {
        self.attempt.as_ref()
    }

    /// The records that reports show.
    pub fn records(&self) -> Vec<RecordId> {
        self.attempt.iter().flat_map(Attempt::records).chain(self.stop().and_then(Stop::record)).collect()
    }

    pub fn spec(&self) -> &Spec {
        self.attempt.as_ref().map_or(&self.admitted, Attempt::spec)
    }

    pub fn tasks(&self) -> Vec<TaskSummary> {
        let unplanned =
            || TaskSummary { id: "1".into(), title: self.admitted.title.clone(), status: TaskStatus::Pending };
        self.attempt.as_ref().map_or_else(|| vec![unplanned()], Attempt::tasks)
    }

    /// The tree that the branch holds, or will.
    pub fn tree(&self) -> Option<&TreeId> {
        match self.ending() {
            Some(Ending::Approved(tree)) => Some(tree),
            _ => self.kept.as_ref(),
        }
    }

    pub fn withheld(&self) -> &[Breach] {
        &self.withheld
    }

    /// The branch and its head, once they are pushed.
    pub fn pushed(&self) -> Option<(&str, &CommitId)> {
        self.branch.as_deref().zip(self.head.as_ref())
    }

    /// The last commit of the work, pushed or not.
    pub fn head(&self) -> Option<&CommitId> {
        self.head.as_ref()
    }

    pub fn push_trouble(&self) -> Option<&Trouble> {
        self.push_trouble.as_ref()
    }

    pub fn pull_request(&self) -> Option<&str> {
        self.pull_request.as_deref()
    }
}

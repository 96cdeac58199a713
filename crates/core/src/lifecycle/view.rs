//! The root of the read model: a build's status, and the way to the [`AttemptView`] of its work.

use serde::Serialize;

use super::{Build, Ending, Goal, Past, State};
use crate::attempt::Attempt;
use crate::outline::TaskStatus;
use crate::{
    AttemptView, Branch, Comment, Counts, Evidence, Job, Options, Park, Pick, PlanView, Progress, Pull, RecordId,
    RedBase, Role, Spec, Step, Stop, TaskSummary, TreeId, Trigger, Turn, WaitReason,
};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    Approved,
    /// Green with no review, as was asked for; or a plan that had nothing left to do.
    Unreviewed,
    Escalated,
    Waiting,
    Cancelled,
    /// All that was asked for was a pick from the backlog, and it was made.
    Picked,
    /// All that was asked for was the proof of a change, whatever that came to.
    Proved,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Approved => "approved",
            Self::Unreviewed => "unreviewed",
            Self::Escalated => "escalated",
            Self::Waiting => "waiting",
            Self::Cancelled => "cancelled",
            Self::Picked => "picked",
            Self::Proved => "proved",
        }
    }
}

impl Build {
    /// How the present trigger ends, from the moment that it is decided.
    pub fn ending(&self) -> Option<&Ending> {
        if let State::Closing { ending, .. } | State::Ended(ending) = &self.state { Some(ending) } else { None }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended(_))
    }

    /// Whether a retry or a follow-up could still come.
    pub fn may_go_on(&self) -> bool {
        match (&self.pull, &self.state) {
            (Some(pull), _) => pull.is_open(),
            (None, State::Ended(Ending::Stopped(stop))) => {
                !self.is_only_proof() && !matches!(stop, Stop::NothingReady { .. })
            }
            (None, state) => !matches!(state, State::Ended(_)),
        }
    }

    fn is_only_proof(&self) -> bool {
        matches!(self.goal, Goal::Proof(_))
    }

    pub fn pick(&self) -> Option<&Pick> {
        if let Ending::Picked(pick) = self.ending()? { Some(pick) } else { None }
    }

    pub fn stop(&self) -> Option<&Stop> {
        if let Ending::Stopped(stop) = self.ending()? { Some(stop) } else { None }
    }

    pub fn status(&self) -> Status {
        match (&self.state, self.stop()) {
            (_, Some(stop)) if stop.is_a_question() => Status::Waiting,
            (_, Some(Stop::Cancelled(_))) => Status::Cancelled,
            (State::Ended(_), _) | (_, Some(_)) if self.is_only_proof() => Status::Proved,
            (_, Some(Stop::PlanDone)) => Status::Unreviewed,
            _ if self.pick().is_some() => Status::Picked,
            (_, Some(_)) => Status::Escalated,
            (State::Ended(_), None) if self.options.skips_review => Status::Unreviewed,
            (State::Ended(_), None) => Status::Approved,
            _ if self.reason().is_some() => Status::Waiting,
            _ => Status::Running,
        }
    }

    /// Why it stopped or rests, for programs.
    pub fn reason(&self) -> Option<&'static str> {
        match &self.state {
            _ if self.is_paused => Some("paused"),
            _ if self.pick().is_some() => Some("picked"),
            State::Parked(_) => Some("quota"),
            State::Blocked { obstacle: WaitReason::Issues(_), .. } => Some("blockers"),
            State::Blocked { obstacle: WaitReason::RedBase(_), .. } => Some("red_base"),
            _ => self.stop().map(Stop::reason),
        }
    }

    /// Whether nothing more happens until someone acts, and something could.
    pub fn needs_person(&self) -> bool {
        let is_asked_for = |stop: &Stop| matches!(stop, Stop::Cancelled(_) | Stop::PlanDone);
        self.is_paused || (self.may_go_on() && self.stop().is_some_and(|stop| !is_asked_for(stop)))
    }

    pub fn park(&self) -> Option<&Park> {
        if let State::Parked(park) = &self.state { Some(park) } else { None }
    }

    pub fn obstacle(&self) -> Option<&WaitReason> {
        if let State::Blocked { obstacle, .. } = &self.state { Some(obstacle) } else { None }
    }

    pub fn has_retried(&self, key: &str) -> bool {
        self.retries.contains(key)
    }

    pub fn options(&self) -> Options {
        self.options
    }

    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    pub fn last_red_base(&self) -> Option<&RedBase> {
        self.last_red_base.as_ref()
    }

    pub fn is_edited(&self) -> bool {
        self.is_edited
    }

    /// `None` until the present trigger has one of its own.
    pub fn attempt(&self) -> Option<AttemptView<'_>> {
        let is_begun = self.branch.latest().is_some()
            && !matches!(self.state, State::Screening(_) | State::Blocked { .. } | State::Syncing(_));
        if is_begun { self.attempt.as_ref().map(Attempt::view) } else { None }
    }

    /// Also while the next attempt is being prepared.
    pub fn newest_plan(&self) -> Option<PlanView<'_>> {
        self.attempt.as_ref().map(|attempt| attempt.view().plan)
    }

    /// The newest, also where the base has moved under approved work since.
    pub fn gate_on(&self, tree: &TreeId) -> Option<&Evidence> {
        let gates = self
            .approved
            .as_deref()
            .map(Attempt::view)
            .into_iter()
            .chain(self.attempt())
            .flat_map(|attempt| attempt.gates);
        gates.map(|gate| &gate.evidence).chain(self.last_gate()).rfind(|gate| gate.tree == *tree)
    }

    /// The newest gate on the work as a whole.
    pub fn last_gate(&self) -> Option<&Evidence> {
        match self.stop() {
            Some(Stop::RedAsOnBase(gate)) => Some(gate),
            _ => self.attempt()?.last_gate(),
        }
    }

    /// The reviews that the present trigger has had.
    pub fn rounds_of_trigger(&self) -> usize {
        let is_update = matches!(self.trigger, Trigger::Update { .. });
        let own = self.attempt().filter(|attempt| !(is_update && attempt.is_carried));
        own.map_or(0, |attempt| attempt.rounds.len())
    }

    /// With those of the attempts that stopped before it.
    pub fn rounds_to_approval(&self) -> usize {
        self.earlier.iter().map(|past| past.rounds).sum::<usize>() + self.rounds_of_trigger()
    }

    /// The records that reports show.
    pub fn records(&self) -> Vec<RecordId> {
        self.attempt()
            .into_iter()
            .flat_map(|attempt| attempt.records())
            .chain(self.stop().and_then(Stop::record))
            .collect()
    }

    pub fn spec(&self) -> &Spec {
        self.attempt.as_ref().map_or(&self.admitted, |attempt| attempt.view().spec)
    }

    pub fn tasks(&self) -> Vec<TaskSummary> {
        let unplanned = || vec![TaskSummary::whole(&self.admitted.title, TaskStatus::Pending)];
        self.attempt.as_ref().map_or_else(unplanned, |attempt| attempt.view().tasks())
    }

    pub fn counts(&self) -> Counts {
        Counts::of(&self.tasks())
    }

    /// The plan's task that is under way.
    pub fn current_task(&self) -> Option<TaskSummary> {
        if self.ending().is_some() {
            return None;
        }
        self.attempt()?.plan.current.map(TaskSummary::of)
    }

    /// Where in the pipeline it is, for programs.
    pub fn phase(&self) -> &'static str {
        let step = match (&self.state, self.attempt()) {
            (State::Ended(_), _) => return "ended",
            (State::Closing { .. } | State::CatchingUp(_), _) => return "delivery",
            (_, Some(attempt)) if attempt.is_polishing => return "polish",
            (_, Some(attempt)) if attempt.baseline.is_some() && attempt.plan.is_among_tasks => return "tasks",
            (State::Working | State::Parked(_), _) => self.progress(),
            _ => return "start",
        };
        match step {
            Progress::Next(Step::Agent(Turn { job: Job::Plan { role: Role::Redefiner, .. }, .. })) => "redefinition",
            Progress::Next(Step::Agent(turn)) => turn.job.stage().name(),
            Progress::Next(Step::Check(check)) => check.stage().name(),
            _ => "delivery",
        }
    }

    pub fn trigger(&self) -> &Trigger {
        &self.trigger
    }

    pub fn earlier(&self) -> &[Past] {
        &self.earlier
    }

    pub fn discussion(&self) -> &[Comment] {
        &self.discussion
    }

    pub fn branch(&self) -> &Branch {
        &self.branch
    }

    pub fn pull(&self) -> Option<&Pull> {
        self.pull.as_ref()
    }

    /// Whether it is bringing the base in, or is about to.
    pub fn is_updating(&self) -> bool {
        let mut triggers = [&self.trigger].into_iter().chain(self.pull.iter().flat_map(Pull::queue));
        !self.has_ended()
            && self.reason().is_none()
            && triggers.any(|trigger| matches!(trigger, Trigger::Update { .. }))
    }
}

//! The pure core: `next` says what to do, `apply` takes what came of it. No I/O and no clock.
//!
//! The machines nest: [`Build`] > attempt > plan > task > agreement, with proving, review and polish beside the plan,
//! and its approval within it. Each owns its state and its counters. Only [`Build`] is public; others read the rest
//! through an [`AttemptView`].

mod agreement;
mod attempt;
mod branch;
mod coverage;
mod criterion;
mod feature;
mod findings;
mod ids;
mod lifecycle;
mod limits;
pub mod money;
mod outcome;
pub mod outline;
mod pick;
mod plan;
mod plan_approval;
mod polish;
mod proving;
mod pull;
mod restart;
mod review;
mod setup_search;
mod shaping;
mod step;
mod stop;
mod task;
pub mod text;
mod trigger;
mod turns;

pub use attempt::{Approval, AttemptView, RoundEvidence};
pub use branch::{Branch, BranchBase, Pushed, Work};
pub use coverage::{Coverage, CriterionTest, Exemption};
pub use criterion::{Criterion, CriterionId, numbered};
pub use feature::{Feature, Owner};
pub use findings::{Finding, FindingState, Reproduction};
pub use ids::{BuildId, CommitId, FindingId, RecordId, TreeId};
pub use lifecycle::{Build, Ending, Past, Status};
pub use limits::{CHECK_FIXES, CHECK_PATIENCE_SECONDS, Limits, MAX_ITERATIONS, MAX_ROUNDS, UNASKED_FOLLOW_UPS};
pub use outcome::{
    Assessment, Breach, Cause, ChangedFiles, Choice, Claim, Commits, Consent, Dispute, Evidence, Insight, Outcome,
    Proposal, ProposedCommit, Report, Ruling, Severity, Shaping, Snapshot, Synced, TaskAssessment, TaskState,
    TurnResult, Verdict, WorkReport, WorkStatus,
};
pub use pick::Pick;
pub use plan::{Counts, Item, Milestone, MilestoneTask, PlanView, TaskRun, TaskSummary};
pub use polish::{DroppedPolish, PolishView};
pub use proving::{Green, Proof};
pub use pull::{Fate, Opened, Pull};
pub use review::Round;
pub use setup_search::EnvironmentProposal;
pub use shaping::{Spec, SpecOrigin};
pub use step::{
    Assignment, Check, Extent, GitStep, Job, Objection, Publish, RepairReason, Role, Stage, Step, Sync, Turn,
};
pub use stop::{Cancel, Cap, Diagnosis, Park, RedBase, Stop, WaitReason};
pub use trigger::{
    Comment, FailedCheck, Feedback, Input, Options, PullStatus, QuotedFinding, Retry, Suggestion, Thread, Trigger,
    UpdateCause,
};

/// What an inner machine wants done.
#[derive(Debug)]
enum Need {
    Agent(Job),
    Check(Check),
    Settle(TreeId),
}

/// How a machine answers its parent.
#[derive(Debug)]
enum Progress<Next, Done> {
    Next(Next),
    Done(Done),
    Stop(Stop),
}

impl<Next, Done> Progress<Next, Done> {
    fn map<N, D>(self, next: impl FnOnce(Next) -> N, done: impl FnOnce(Done) -> D) -> Progress<N, D> {
        match self {
            Self::Next(step) => Progress::Next(next(step)),
            Self::Done(result) => Progress::Done(done(result)),
            Self::Stop(stop) => Progress::Stop(stop),
        }
    }
}

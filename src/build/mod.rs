//! The pure core: `next` says what to do, `apply` takes what came of it. No I/O and no clock.
//!
//! The machines nest: [`Build`] > attempt > plan > task, and review. Each owns its state and its counters.

mod attempt;
mod findings;
mod ids;
mod lifecycle;
mod limits;
mod outcome;
mod plan;
#[cfg(test)]
mod properties;
mod review;
mod step;
mod stop;
mod task;

pub use attempt::{Attempt, Spec, SpecOrigin};
pub use findings::{Finding, Standing};
pub use ids::{BuildId, CommitId, FindingId, RecordId, TreeId};
pub use lifecycle::{Build, Status};
pub use limits::{Limits, MAX_ROUNDS};
pub use outcome::{
    Assessment, Breach, Claim, Concern, Delivery, DeliveryStatus, Dispute, Evidence, Input, Outcome, Report, Ruling,
    Severity, Shaping, Snapshot, TurnResult, Verdict,
};
pub use plan::TaskSummary;
pub use review::Round;
pub use step::{Check, GitStep, Job, Publish, Role, Setback, Stage, Step, Turn};
pub use stop::{Cancel, Cap, Park, Stall, Stop, Trouble};

/// How a machine answers its parent.
#[derive(Debug)]
enum Progress<Next, Done> {
    Next(Next),
    Done(Done),
    Stop(Stop),
}

//! The pure core: `next` says what to do, `apply` takes what came of it. No I/O and no clock.
//!
//! The machines nest: [`Build`] > attempt > plan > task > agreement, with proving and review beside the plan.
//! Each owns its state and its counters.

mod agreement;
mod attempt;
mod coverage;
mod findings;
mod ids;
mod lifecycle;
mod limits;
mod outcome;
mod plan;
#[cfg(test)]
mod properties;
mod proving;
mod review;
mod step;
mod stop;
mod task;

pub use attempt::{Attempt, Spec, SpecOrigin};
pub use coverage::{Coverage, CriterionTest, Exemption};
pub use findings::{Finding, Standing};
pub use ids::{BuildId, CommitId, FindingId, RecordId, TreeId};
pub use lifecycle::{Build, Status};
pub use limits::{Limits, MAX_ROUNDS};
pub use outcome::{
    Assessment, Breach, Claim, Concern, Consent, Delivery, DeliveryStatus, Dispute, Evidence, Input, Outcome, Report,
    Ruling, Severity, Shaping, Snapshot, TurnResult, Verdict,
};
pub use plan::TaskSummary;
pub use proving::{Green, Proof};
pub use review::Round;
pub use step::{Check, GitStep, Job, Objection, Publish, Role, Setback, Stage, Step, Turn};
pub use stop::{Cancel, Cap, Park, Stall, Stop, Trouble};

/// What an inner machine wants done.
#[derive(Debug)]
enum Need {
    Agent(Job),
    Check(Check),
}

/// How a machine answers its parent.
#[derive(Debug)]
enum Progress<Next, Done> {
    Next(Next),
    Done(Done),
    Stop(Stop),
}

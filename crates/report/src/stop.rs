//! A stop in a few words.

use agent_build_core::{Breach, Cancel, Diagnosis, Stop};

use super::document;
use super::text::{fenced, inline};

pub fn title(stop: &Stop) -> String {
    let why = match stop {
        Stop::NeedsSpec { .. } => return "Waiting for answers".into(),
        Stop::NeedsApproval => return "Waiting for a go-ahead on the acceptance criteria".into(),
        Stop::Rivals(_) => return "Waiting: another pull request closes this issue".into(),
        Stop::NothingReady { .. } => return "Nothing in the backlog is ready".into(),
        Stop::Cancelled(Cancel::PullClosed) => return "Cancelled: the pull request was closed".into(),
        Stop::Cancelled(Cancel::PullMerged { .. }) => return "Cancelled: the pull request was merged".into(),
        Stop::Cancelled(Cancel::LabelRemoved) => return "Cancelled: the label was removed".into(),
        Stop::Cancelled(Cancel::IssueClosed) => return "Cancelled: the issue was closed".into(),
        Stop::Cancelled(Cancel::AccessLost) => return "Cancelled: the App lost access to this issue".into(),
        Stop::Cancelled(Cancel::Interrupted) => return "Cancelled".into(),
        Stop::PlanDone => return "Nothing to do: every task of the plan is done".into(),
        stop => why(stop),
    };
    format!("Stopped: {why}")
}

pub fn why(stop: &Stop) -> String {
    let why = match stop {
        Stop::AgentFailed { role, .. } => return format!("the {role} gave no usable report"),
        Stop::TooManyFollowUps => "too many reviews in a row",
        Stop::BadPlan { .. } => "the plan cannot be read",
        Stop::TasksBlocked => "tasks are blocked",
        Stop::MaxIterations => "the plan has used its iterations",
        Stop::Absent(_) => "the task's files are not there",
        Stop::Config { .. } => "the repository's settings cannot be read",
        Stop::NoGate => "there is no test gate",
        Stop::Environment(_) => "the environment is not ready",
        Stop::Blocked { .. } => "the implementer is blocked",
        Stop::NoChanges { .. } => "nothing was changed",
        Stop::GateRed(_) => "the gate stays red",
        Stop::RedAsOnBase(_) => "the gate is red, on the base too",
        Stop::JourneyRed(_) => "the journey stays red",
        Stop::PlanNotAgreed(_) => "the steward did not agree to the plan",
        Stop::Breaches(breaches) if are_conflicts(breaches) => "conflicts are left unresolved",
        Stop::Breaches(_) => "the change breaks the repository's rules",
        Stop::TestsNotAgreed(_) => "the tests were not agreed",
        Stop::SameTree | Stop::SameFindings => "the last round made no progress",
        Stop::MaxRounds => "not approved in the rounds allowed",
        Stop::Budget { .. } => "the budget is spent",
        Stop::Undeliverable(_) => "the work could not be delivered",
        other => other.reason(),
    };
    why.into()
}

pub fn problem(diagnosis: &Diagnosis) -> String {
    document([
        inline(&diagnosis.problem, 1_500),
        diagnosis.output.as_deref().map(|output| fenced(output, 8_000)).unwrap_or_default(),
    ])
}

pub fn are_conflicts(breaches: &[Breach]) -> bool {
    breaches.iter().all(|breach| breach.is_conflict)
}

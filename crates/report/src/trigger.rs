//! What a build is at work for, in words.

use agent_build_analysis::brief::Request;
use agent_build_core::{Build, CommitId, Feedback, Trigger, UpdateCause};

use super::text::code;

pub fn cause(trigger: &Trigger) -> String {
    match trigger {
        Trigger::Request => "the request".into(),
        Trigger::Feedback(Feedback { author, is_command: true, .. }) => {
            format!("the fix that {} asked for", code(author))
        }
        Trigger::Feedback(Feedback { author, .. }) => format!("the review by {}", code(author)),
        Trigger::RedChecks { commit: head, .. } => format!("the red checks on {}", commit(head)),
        Trigger::Update { cause: UpdateCause::Command, .. } => "`/agent-build update`".into(),
        Trigger::Update { cause: UpdateCause::Moved, .. } => "the new commits on the base".into(),
        Trigger::Update { cause: UpdateCause::Conflict(_), .. } => "the conflict with the base".into(),
    }
}

/// Which follow-up an escalation is about. Empty before there is a pull request.
pub fn nothing_pushed(build: &Build) -> String {
    build.pull().map(|_| format!("**Nothing was pushed** for {}.", cause(build.trigger()))).unwrap_or_default()
}

/// For the commit that takes what the implementer put in no other.
pub fn trigger_subject(build: &Build, request: &Request) -> String {
    match build.trigger() {
        Trigger::Request if build.attempt().is_some_and(|attempt| attempt.plan.is_planned()) => {
            "Bring the tasks together".into()
        }
        Trigger::Request => request.title.clone(),
        Trigger::Feedback(Feedback { is_command: true, .. }) => "Address the request".into(),
        Trigger::Feedback(_) => "Address the review".into(),
        Trigger::RedChecks { .. } => "Fix the failing checks".into(),
        Trigger::Update { .. } => "Adapt to the base".into(),
    }
}

/// Bare, so that GitHub links it.
pub fn commit(id: &CommitId) -> String {
    id.0.chars().take(10).collect()
}

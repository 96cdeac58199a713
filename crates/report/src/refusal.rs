use super::text::{code, inline};

const MAX_CAUSE_CHARS: usize = 1_000;

/// Why a label or a command starts nothing.
#[derive(Debug)]
pub enum Refusal {
    NotAllowed,
    NotAWriter(Option<String>),
    Closed,
    /// A writer's `cancel` came after the label.
    CalledOff,
    /// Why the sub-issues are no plan.
    NoPlan(String),
    SubIssueEdited(u64),
    SubIssueUnread(u64),
}

pub fn refusal(refusal: &Refusal, label: &str) -> String {
    let label = code(label);
    let again = format!("add the {label} label");
    let why = match refusal {
        Refusal::NotAllowed => {
            "this repository is not on the allow-list of this agent-build service. Its operator can add it under `allow`.".into()
        }
        Refusal::NotAWriter(login) => format!(
            "{} added the {label} label without write access to this repository. Someone with write access can add it again.",
            login.as_deref().map_or("an unknown account".into(), code),
        ),
        Refusal::Closed => format!("this issue is closed. Reopen it, then add the {label} label again."),
        Refusal::CalledOff => format!("`/agent-build cancel` came after the label. To build it after all, {again}."),
        Refusal::NoPlan(cause) => format!(
            "this issue's sub-issues cannot be built as a plan. {} Once that is dealt with, {again}.",
            inline(cause, MAX_CAUSE_CHARS),
        ),
        Refusal::SubIssueEdited(number) => format!(
            "the sub-issue #{number} was opened or edited after the build was asked for, so it may not be what was meant. Read it, then {again}."
        ),
        Refusal::SubIssueUnread(number) => format!(
            "`/agent-build next` picked this issue, but its sub-issue #{number} was opened by someone without write access. Read it, then {again}."
        ),
    };
    format!("**No build was started:** {why}\n")
}

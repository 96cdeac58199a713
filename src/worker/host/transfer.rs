//! Why a fetch or a push failed.

use std::time::Duration;

use agent_build_core::{Diagnosis, Stop};

use crate::git::GitError;
use crate::step_error::StepError;

/// GitHub's words for a push with a workflow file that the App may not write.
pub const WORKFLOW_REFUSAL: &str = "or update workflow";

/// Git gives every failure the same exit code, so only its words tell a refusal from an outage. They include the
/// names of the repository and the branch, so each phrase has something that no name can hold.
pub fn transfer_error(error: GitError, problem: &str) -> StepError {
    let said = |phrases: &[&str]| error.says(phrases);
    let remedy = if said(&["due to timeout"]) {
        "GitHub ran out of time while it checked the push for workflow files. That usually passes, so retry later."
    } else if said(&[WORKFLOW_REFUSAL, "`workflows` permission"]) {
        "The change touches `.github/workflows/`, which this App may not write. Make that part by hand."
    } else if said(&["added to a merge queue", "queued for merging"]) {
        "The pull request is in the merge queue, where its branch takes no push. Take it out of the queue, or let it \
         merge without this change."
    } else if said(&["GH006:", "GH013:", "protected branch", "rule violations"]) {
        "Let the App create branches under `agent/`: change the rule that GitHub names, or add the App to its bypass list."
    } else if said(&["exists; cannot create", "directory file conflict"]) {
        "Git cannot have both a branch and branches beneath its name. Rename the one that is in the way."
    } else if said(&["error: 403", "' not found"]) && !said(&["rate limit"]) {
        "Check that the App has the permission `contents: write` on this repository, and that it is not archived."
    } else if said(&["[remote rejected]"])
        && !said(&["already exists", "Internal Server Error", "error in commit_refs"])
    {
        "Deal with the cause that GitHub gives."
    } else {
        let retry_after = said(&["error: 429", "rate limit"]).then_some(Duration::from_secs(60));
        return StepError::Later { why: error.to_string(), retry_after };
    };
    StepError::Stop(Stop::Undeliverable(Diagnosis::new(problem, remedy).with_output(error.output)))
}

//! Job logs and commit statuses.

use serde_json::json;

use super::{Input, Outcome};
use crate::github::caller::Caller;
use crate::github::checks::COMPLETED;
use crate::github::ci::{ACTIONS, stamped};
use crate::github::reply::Reply;
use crate::github::state::State;

/// A job's id is that of its check run. Even a public repository's logs need a token.
pub fn job_logs(state: &mut State, input: &Input) -> Outcome {
    if matches!(input.caller, Caller::Anonymous) {
        return Err(Reply::error(403, "Must have admin rights to Repository."));
    }
    let id = input.number("job_id")?;
    let mut runs = state.repo(input.repo()).check_runs.iter();
    let run = runs.find(|run| run.id == id && run.app == ACTIONS && run.status == COMPLETED);
    let log = run.map(|run| stamped(&run.log, run.started_at)).ok_or_else(Reply::not_found)?;
    Ok(Reply::found(&state.sign_log(log)))
}

/// With no statuses at all, it is `pending`.
pub fn combined_status(state: &mut State, input: &Input) -> Outcome {
    let repo = input.repo();
    let sha = state.repo(repo).git.resolve(input.text("ref")).ok_or_else(Reply::not_found)?;
    let statuses = state.latest_statuses(repo, &sha);
    let any = |wanted| statuses.iter().any(|status| status.state == wanted);
    let combined = if any("failure") || any("error") {
        "failure"
    } else if any("pending") || statuses.is_empty() {
        "pending"
    } else {
        "success"
    };
    let whole =
        json!({"state": combined, "sha": sha, "total_count": statuses.len(), "repository": state.repo_json(repo)});
    Ok(input.page(state, &statuses, |status| status.json.clone()).inside(whole, "statuses"))
}

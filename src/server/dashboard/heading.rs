//! What stands at the top of each of a build's pages.

use agent_build_core::{BuildId, Cap, Stop};
use http::StatusCode;
use serde_json::{Value, json};

use super::list;
use crate::intake::control;
use crate::server::Server;
use crate::server::page::PageError;
use crate::store::{BuildRow, Listing};

/// The build, and the values for `one_build.html`.
pub async fn heading(server: &Server, id: BuildId) -> Result<(BuildRow, Value), PageError> {
    let (store, site) = (&server.services.store, server.services.settings.github.git_url.trim_end_matches('/'));
    let missing = || PageError(StatusCode::NOT_FOUND, format!("There is no build {id}."));
    let Listing::Readable(listed) = store.lists().listed(id).await?.ok_or_else(missing)? else {
        return Err(PageError(StatusCode::CONFLICT, format!("Build {id} cannot be read.")));
    };
    let row = store.lookup().build(id).await?.ok_or_else(missing)?;
    let (issue, successor) = (row.request.issue(), store.lookup().successor(id).await?);
    let is_stopped = control::why_no_retry(&row).is_none();
    let values = json!({
        "build": list::summary(server, &listed),
        "issue_url": issue.map(|issue| format!("{site}/{}/issues/{}", issue.repository, issue.number)),
        "successor": successor,
        "is_held_by_closed_issue": is_stopped && listed.is_issue_closed,
        "is_live": !listed.is_settled,
        "attempt": row.build.earlier().len(),
        "may_cancel": control::may_cancel(&row) && successor.is_none(),
        "may_retry": is_stopped && successor.is_none() && !listed.is_issue_closed,
        "may_go_on": row.build.may_go_on() && issue.is_some(),
        "most_budget": matches!(row.build.stop(), Some(Stop::Budget { cap: Cap::Build, .. }))
            .then(|| server.services.settings.policy(row.request.origin.name()).budget.max_build_usd),
        "may_dismiss": listed.needs_person && listed.is_settled,
    });
    Ok((row, values))
}

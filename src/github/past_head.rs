//! Where a pull request's branch was at an earlier time. A commit's own dates are whatever its author wrote.

use agent_build_core::CommitId;
use http::Method;
use jiff::Timestamp;
use serde::Deserialize;

use super::issue::unless_absent;
use super::pulls::Pulls;
use super::transport::{PAGE_SIZE, escaped};
use super::{Answer, ApiError, PullRequest};

#[derive(Deserialize)]
struct Push {
    before: CommitId,
    timestamp: Timestamp,
}

impl Pulls<'_> {
    /// `None` when it may have moved since `time`, and GitHub does not tell from where, as for a private fork.
    pub async fn head_at(self, pull: &PullRequest, time: Timestamp) -> Answer<Option<CommitId>> {
        let present = Some(pull.head.sha.clone());
        let Some(home) = pull.head.repo.as_ref().filter(|home| home.pushed_at.is_none_or(|pushed| pushed > time))
        else {
            return Ok(present);
        };
        let branch = escaped(&format!("refs/heads/{}", pull.head.name));
        let request = |_: &str| (format!("/repos/{}/activity?ref={branch}&per_page={PAGE_SIZE}", home.full_name), None);
        let (app, repository) = (&self.repo.app, &self.repo.repository);
        let newest_first: Vec<Push> = match unless_absent(repository.call(app, &app.0.rest, Method::GET, request).await)
        {
            Ok(Some(reply)) => reply.json()?,
            Ok(None) | Err(ApiError::Refused { .. }) => return Ok(None),
            Err(error) => return Err(error),
        };
        let later: Vec<Push> = newest_first.into_iter().filter(|push| push.timestamp > time).collect();
        Ok(match later.last() {
            None => present,
            Some(first) if later.len() == PAGE_SIZE || first.before.0.bytes().all(|digit| digit == b'0') => None,
            Some(first) => Some(first.before.clone()),
        })
    }
}

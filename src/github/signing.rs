//! Commits that GitHub signs for the App, and the rule that asks for them.

use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::transport::escaped;
use super::{Answer, ApiError, Issue};
use crate::build::{CommitId, TreeId};

#[derive(Deserialize)]
pub struct MadeCommit {
    pub sha: CommitId,
    pub verification: Verification,
}

#[derive(Deserialize)]
pub struct Verification {
    pub verified: bool,
    pub reason: String,
}

impl Issue {
    /// By a ruleset. The App cannot read classic branch protection.
    pub async fn requires_signatures(&self, branch: &str) -> Answer<bool> {
        #[derive(Deserialize)]
        struct Rule {
            r#type: String,
        }
        let rules: Answer<Vec<Rule>> = self.poll_all(&format!("/rules/branches/{}?", escaped(branch)), Ok).await;
        match rules {
            // Some plans, and older servers, have no rulesets.
            Err(ApiError::Refused { .. }) => Ok(false),
            rules => Ok(rules?.iter().any(|rule| rule.r#type == "required_signatures")),
        }
    }

    /// GitHub signs it only because it names no author and no committer.
    pub async fn make_commit(&self, message: &str, tree: &TreeId, parents: &[CommitId]) -> Answer<MadeCommit> {
        let commit = json!({"message": message, "tree": tree, "parents": parents});
        self.call(Method::POST, "/git/commits", Some(commit)).await?.json()
    }
}

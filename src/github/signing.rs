//! Commits that GitHub signs for the App.

use agent_build_core::{CommitId, TreeId};
use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::{Answer, RepoClient};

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

impl RepoClient {
    /// GitHub signs it only because it names no author and no committer.
    pub async fn make_commit(&self, message: &str, tree: &TreeId, parents: &[CommitId]) -> Answer<MadeCommit> {
        let commit = json!({"message": message, "tree": tree, "parents": parents});
        self.call(Method::POST, "/git/commits", Some(commit)).await?.json()
    }
}

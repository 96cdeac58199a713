//! Where a base comes from.

use agent_build_analysis::brief::plan_document::PlanDocument;
use agent_build_analysis::config::RepoConfig;
use agent_build_core::CommitId;

/// A commit to build on, and where it is from.
pub struct Source {
    pub commit: CommitId,
    pub branch: Option<String>,
    pub is_default: bool,
    /// The default branch, where the host has one.
    pub default: Option<Tip>,
    /// The default branch's settings, for another base that has none.
    pub inherited: RepoConfig,
    pub plan: Option<PlanDocument>,
}

pub struct Tip {
    pub name: String,
    pub commit: CommitId,
}

impl Source {
    pub fn new(commit: CommitId, branch: Option<String>) -> Self {
        let default = branch.clone().map(|name| Tip { name, commit: commit.clone() });
        Self { commit, branch, is_default: true, default, inherited: RepoConfig::default(), plan: None }
    }
}

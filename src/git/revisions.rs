//! Which change a person means by a revision of their checkout.

use agent_build_analysis::brief::Checkout;
use agent_build_core::CommitId;
use anyhow::{Context, Result, bail};

use super::command::Git;
use super::local::find_commit;

const USUAL_DEFAULTS: [&str; 3] = ["main", "master", "trunk"];

pub struct Revisions<'a>(pub &'a Checkout);

impl Revisions<'_> {
    async fn git(&self, args: &[&str]) -> Option<String> {
        Git::in_checkout(&self.0.dir, args).text().await.ok()
    }

    pub async fn commit_named(&self, revision: &str) -> Result<CommitId> {
        let found = find_commit(&self.0.dir, revision).await;
        found.with_context(|| format!("{revision} names no commit in {}", self.0.dir.display()))
    }

    /// Where `commit` left the default branch, or its first parent if it is on that.
    pub async fn base_of(&self, commit: &CommitId) -> Result<CommitId> {
        let tips = self.default_tips().await;
        if tips.is_empty() {
            bail!("the checkout has no default branch to measure from; name a base with --base");
        }
        let args: Vec<&str> =
            ["merge-base", &commit.0].into_iter().chain(tips.iter().map(|tip| tip.0.as_str())).collect();
        let unrelated =
            "the change shares no history with the default branch here; fetch more of it, or name a base with --base";
        let fork = CommitId(self.git(&args).await.context(unrelated)?);
        if fork != *commit {
            return Ok(fork);
        }
        let parent = find_commit(&self.0.dir, &format!("{commit}^")).await;
        parent.with_context(|| format!("{commit} has no parent here; fetch more history, or name a base with --base"))
    }

    /// The default branch, here and on `origin`. Either may be ahead of the other.
    async fn default_tips(&self) -> Vec<CommitId> {
        let of_origin = self.git(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]).await;
        let of_origin = of_origin.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/"));
        let configured = self.git(&["config", "init.defaultBranch"]).await;
        for name in of_origin.into_iter().chain(USUAL_DEFAULTS).chain(configured.as_deref()) {
            let mut tips = Vec::new();
            for place in ["refs/heads", "refs/remotes/origin"] {
                tips.extend(find_commit(&self.0.dir, &format!("{place}/{name}")).await);
            }
            if !tips.is_empty() {
                return tips;
            }
        }
        Vec::new()
    }

    pub async fn subject_of(&self, commit: &CommitId) -> String {
        self.git(&["log", "--no-show-signature", "--max-count=1", "--format=%s", &commit.0, "--"])
            .await
            .unwrap_or_default()
    }

    pub async fn message_of(&self, commit: &CommitId) -> String {
        self.git(&["log", "--no-show-signature", "--max-count=1", "--format=%B", &commit.0, "--"])
            .await
            .unwrap_or_default()
    }

    /// The newest `most` commits of a revision's own line, or of a range such as `v1..v2`. Oldest first.
    pub async fn line_of(&self, revision: &str, most: usize) -> Result<Vec<CommitId>> {
        let most = format!("--max-count={most}");
        let listed =
            self.git(&["rev-list", "--first-parent", "--reverse", &most, "--end-of-options", revision, "--"]).await;
        let listed = listed.with_context(|| format!("{revision} names no commit in {}", self.0.dir.display()))?;
        Ok(listed.lines().map(|id| CommitId(id.into())).collect())
    }

    /// Whether a tracked file differs from HEAD.
    pub async fn has_edits(&self) -> bool {
        let status = self.git(&["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"]).await;
        status.is_some_and(|status| !status.is_empty())
    }
}

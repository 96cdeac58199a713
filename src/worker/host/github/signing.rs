//! Has GitHub make our commits again, signed.

use agent_build_core::{CommitId, Diagnosis, Stop};

use super::GitHubHost;
use crate::git::history::commits_between;
use crate::git::{Logged, Mirror, history, rewrite};
use crate::step_error::StepError;
use crate::worker::host::transfer::transfer_error;

impl GitHubHost<'_> {
    pub(super) async fn signed(&self, mirror: &Mirror, tip: &CommitId, head: &CommitId) -> Result<CommitId, StepError> {
        let commits = commits_between(mirror, tip, head).await?;
        if commits.is_empty() {
            return Ok(head.clone());
        }
        // GitHub makes a commit only of a tree that it has.
        let remote = self.held().await?.repo.remote().await?;
        let sent = history::set_aside(mirror, &remote, &self.key, Some(head)).await;
        sent.map_err(|error| transfer_error(error, "GitHub refused the commits that it was to sign."))?;
        let remade = async {
            let signed = self.remake(mirror, commits).await?;
            let fetched = mirror.fetch(&remote, &signed.0).await?;
            fetched.map_err(|error| transfer_error(error, "The signed commits cannot be fetched."))
        };
        let signed = remade.await;
        if let Err(error) = history::set_aside(mirror, &remote, &self.key, None).await {
            tracing::warn!("refs/agent-build/{} is left on GitHub: {error}", self.key);
        }
        let signed = signed?;
        if mirror.tree_of(&signed).await? != mirror.tree_of(head).await? {
            return Err(unsigned("the commit that GitHub signed has another tree than the one that was checked"));
        }
        Ok(signed)
    }

    /// Each stands on the one before, and a merge keeps its other parent.
    async fn remake(&self, mirror: &Mirror, commits: Vec<Logged>) -> Result<CommitId, StepError> {
        // Not the branch's tip, where that is a stop's marker.
        let start = commits.first().and_then(|first| first.parents.first());
        let mut head = start.cloned().ok_or_else(|| anyhow::anyhow!("the commits to sign stand on none"))?;
        let us = self.issue.repo.author().await?;
        for Logged { id, tree, parents, mut message } in commits {
            // GitHub signs only what the App is the author of, and this may be the copy of a person's commit.
            let author = rewrite::author_of(mirror, &id).await?;
            if !author.ends_with(&format!("<{}>", us.email)) {
                message = format!("{}\n\nCo-authored-by: {author}\n", message.trim_end());
            }
            let parents: Vec<CommitId> = [head].into_iter().chain(parents.into_iter().skip(1)).collect();
            let made = self.paced().await?.repo.make_commit(&message, &tree, &parents).await?;
            if !made.verification.verified {
                return Err(unsigned(&format!(
                    "GitHub did not sign those that the App made (it says `{}`)",
                    made.verification.reason
                )));
            }
            head = made.sha;
        }
        Ok(head)
    }
}

fn unsigned(why: &str) -> StepError {
    let remedy = "On GitHub Enterprise Server, an administrator can turn on web commit signing. Otherwise, exempt the App from the rule.";
    StepError::Stop(Stop::Undeliverable(Diagnosis::new(format!("Commits must be signed here, and {why}."), remedy)))
}

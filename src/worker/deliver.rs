//! The commits that go on the branch.

use super::Fault;
use super::workshop::Workshop;
use crate::build::{CommitId, Concern, TreeId};
use crate::git::Planned;
use crate::report;

impl Workshop<'_> {
    pub async fn commit(&self, tree: &TreeId, concerns: &[Concern]) -> Result<CommitId, Fault> {
        let message = |text: &str| self.services.redact(&report::commit_message(text, &self.request));
        let planned = |concern: &Concern| Planned { message: message(&concern.message), paths: concern.paths.clone() };
        let plan: Vec<Planned> = concerns.iter().map(planned).collect();
        let (mirror, author) = (self.mirror().await?, self.host.author().await?);
        let head =
            mirror.commit_by_concern(&self.base()?.commit, tree, &plan, &message(&self.request.title), &author).await?;
        if mirror.tree_of(&head).await? != *tree {
            return Err(anyhow::anyhow!("the commits do not add up to the tree {tree}").into());
        }
        Ok(head)
    }
}

//! The commits that go on the branch.

use super::Fault;
use super::workshop::Workshop;
use crate::build::{Build, CommitId, Concern, Footing, TreeId};
use crate::git::Planned;
use crate::report;

impl Workshop<'_> {
    pub async fn commit(
        &self,
        build: &Build,
        footing: &Footing,
        tree: &TreeId,
        concerns: &[Concern],
    ) -> Result<CommitId, Fault> {
        let (mirror, author, base) = (self.mirror().await?, self.host.author().await?, self.base()?);
        let message = |text: &str| self.services.redact(&report::commit_message(text, &self.request));
        let planned = |concern: &Concern| Planned { message: message(&concern.message), paths: concern.paths.clone() };
        let plan: Vec<Planned> = concerns.iter().map(planned).collect();
        let mut parent = footing.tip.clone();
        if let Some(merged) = &footing.merges {
            // The merge holds the conflicts' resolutions, and nothing else of ours.
            let mut resolved = mirror.changes(&footing.tree, tree).await?;
            resolved.retain(|change| footing.conflicts.contains(&change.path));
            let tree = mirror.tree_with(&footing.tree, &resolved).await?;
            let words = message(&format!("Merge branch '{}'", base.branch.as_deref().unwrap_or_default()));
            parent = mirror.commit(&tree, &[&parent, merged], &words, &author).await?;
        }
        let rest = message(&report::errand_subject(build.errand(), &self.request));
        let head = mirror.commit_by_concern(&parent, tree, &plan, &rest, &author).await?;
        if mirror.tree_of(&head).await? != *tree {
            return Err(anyhow::anyhow!("the commits do not add up to the tree {tree}").into());
        }
        self.keep_objects(mirror, &base, &head.0).await?;
        Ok(head)
    }
}

//! Takes the implementer's tree, and holds it against the rules.

use std::collections::HashSet;

use anyhow::Result;

use super::Site;
use crate::build::{Breach, Snapshot, TreeId};
use crate::gate::rules::{self, Sized};
use crate::git::{Change, Mirror};
use crate::sandbox::Space;

/// Blobs are read in groups, so that memory does not grow with the change.
const FILES_AT_ONCE: usize = 32;

/// Those of `paths` that have some in `tree`.
pub async fn conflict_markers(mirror: &Mirror, tree: &TreeId, paths: &[String]) -> Result<Vec<Breach>> {
    let paths: Vec<&str> = paths.iter().map(String::as_str).filter(|path| !path.contains('\n')).collect();
    let mut breaches = Vec::new();
    for group in paths.chunks(FILES_AT_ONCE) {
        let files = mirror.files(tree, group).await?.into_iter();
        breaches.extend(files.filter_map(|(path, content)| rules::conflict_markers(path, &content)));
    }
    Ok(breaches)
}

impl Site<'_> {
    /// `named` are the paths that the implementer put in commits. With what `before` added, they are never litter.
    pub async fn snapshot(&self, space: &Space, before: &TreeId, mut named: Vec<String>) -> Result<TreeId> {
        let base = self.own_from();
        let mut litter = self.baseline.as_ref().map(|baseline| baseline.litter.clone()).unwrap_or_default();
        for (path, blob) in self.baseline.iter().flat_map(|baseline| baseline.journey_edited.clone()) {
            litter.edited.entry(path).or_insert(blob);
        }
        if before != base {
            named.extend(
                self.mirror
                    .changes(base, before)
                    .await?
                    .into_iter()
                    .filter(Change::is_addition)
                    .map(|change| change.path),
            );
        }
        self.work_tree(space).snapshot(base, &litter, &named).await
    }

    /// What people have put on the branch is theirs, and is held against no rule.
    fn own_from(&self) -> &TreeId {
        self.footing.as_ref().map_or(&self.base.tree, |footing| &footing.tree)
    }

    pub async fn vet(&self, tree: TreeId) -> Result<Snapshot> {
        let mut changes = self.mirror.changes(self.own_from(), &tree).await?;
        changes.retain(|change| !self.base.is_plan_file(&change.path));
        let mut breaches = self.breaches(&changes).await?;
        breaches.extend(self.unresolved(&tree).await?);
        Ok(Snapshot { tree, breaches })
    }

    /// What a task of `side` has changed on other sides since its `start`. The journey belongs to all.
    pub async fn trespasses(&self, side: &str, start: &TreeId, tree: &TreeId) -> Result<Vec<Breach>> {
        let Some(sides) = &self.base.config.sides else { return Ok(Vec::new()) };
        let breach = |Change { path, .. }: Change| {
            let is_open = self.base.is_plan_file(&path) || self.base.gate.is_journeys(&path);
            let owner = sides.rival(side, &path).filter(|_| !is_open)?;
            Some(Breach { rule: format!("belongs to the side `{owner}`"), path })
        };
        Ok(self.mirror.changes(start, tree).await?.into_iter().filter_map(breach).collect())
    }

    async fn unresolved(&self, tree: &TreeId) -> Result<Vec<Breach>> {
        conflict_markers(&self.mirror, tree, self.footing.as_ref().map_or(&[], |footing| &footing.conflicts)).await
    }

    async fn breaches(&self, changes: &[Change]) -> Result<Vec<Breach>> {
        let blobs: Vec<String> =
            changes.iter().flat_map(|change| [change.before.blob.clone(), change.after.blob.clone()]).collect();
        let sizes = self.mirror.sizes(&blobs).await?;
        let sized = changes.iter().zip(sizes.chunks_exact(2));
        let sized: Vec<Sized> =
            sized.map(|(change, sizes)| Sized { path: &change.path, before: sizes[0], after: sizes[1] }).collect();
        let mut breaches = self.rules.check_paths(&sized);
        let written: Vec<&str> = sized.iter().filter(|change| change.after > 0).map(|change| change.path).collect();
        let in_lfs = self.mirror.in_lfs(&self.base.tree, &written).await?.into_iter();
        breaches.extend(
            in_lfs.map(|path| Breach { path, rule: "belongs in Git LFS, which agent-build cannot write".into() }),
        );
        if breaches.is_empty() {
            // A file that only moved adds nothing.
            let old: HashSet<&String> = changes.iter().map(|change| &change.before.blob).collect();
            let new: Vec<Change> = changes.iter().filter(|change| !old.contains(&change.after.blob)).cloned().collect();
            breaches.extend(changes.iter().filter_map(|change| self.secret_name(change)));
            for group in new.chunks(FILES_AT_ONCE) {
                breaches.extend(self.added_secrets(group).await?);
            }
        }
        Ok(breaches)
    }

    fn secret_name(&self, change: &Change) -> Option<Breach> {
        let redactor = &self.services.secrets.redactor;
        let (_, _, kind) = rules::secret_lines(&change.path, redactor).pop().filter(|_| change.is_addition())?;
        Some(Breach { path: redactor.redact(&change.path), rule: format!("has {kind} in its name") })
    }

    async fn added_secrets(&self, changes: &[Change]) -> Result<Vec<Breach>> {
        let blobs: Vec<String> = changes.iter().map(|change| change.after.blob.clone()).collect();
        let mut breaches = Vec::new();
        for (change, content) in changes.iter().zip(self.mirror.blobs(&blobs).await?) {
            let text = String::from_utf8_lossy(content.as_deref().unwrap_or_default());
            let found = rules::secret_lines(&text, &self.services.secrets.redactor);
            if !found.is_empty() {
                let before = self.mirror.blobs(std::slice::from_ref(&change.before.blob)).await?.pop().flatten();
                breaches.extend(rules::added_secret(
                    &change.path,
                    &found,
                    &String::from_utf8_lossy(&before.unwrap_or_default()),
                ));
            }
        }
        Ok(breaches)
    }
}

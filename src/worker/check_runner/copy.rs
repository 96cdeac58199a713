//! Clean copies. Each is what a fresh clone of its tree is after set-up, and has only caches from the base.
//!
//! Code cannot tell what a set-up reads: `npm ci` runs the project's scripts, and pip compiles its extensions. So set-up
//! runs on every tree.

use agent_build_analysis::brief::PinnedPath;
use agent_build_analysis::gate::Exit;
use agent_build_core::{CommitId, TreeId};
use anyhow::Result;

use super::{CheckRunner, Code, Ran};
use crate::git::{Author, Leftovers, WorkTree};
use crate::sandbox::{OnFailure, Space};

impl CheckRunner<'_> {
    /// The base alone, without set-up.
    pub async fn bare_copy(&self) -> Result<Space> {
        let space = Space::temporary(&self.sandbox.scratch)?;
        self.work_tree(&space).check_out(&self.base.commit).await?;
        Ok(space)
    }

    /// A clean copy of `tree` that is thrown away, or that is made in `kept`. Its set-up may have failed.
    pub async fn copy(&self, tree: &TreeId, kept: Option<Space>) -> Result<(Space, Ran)> {
        if !self.sandbox.has_fixed_path() {
            return self.copy_from_nothing(tree, kept).await;
        }
        let (prepared, base_setup) = self.prepared_base().await?;
        let is_base = *tree == self.base.tree;
        // A base whose set-up failed is made again by whoever comes next, so nothing may stand on it.
        match (base_setup.passed(), is_base) {
            (true, true) => Ok((self.copy_of(&prepared, kept).await?, base_setup)),
            (true, false) if self.other_submodules(tree).await?.is_some() => self.copy_from_nothing(tree, kept).await,
            (true, false) => self.copy_with_change(&prepared, tree, kept).await,
            (false, true) => Ok((self.clone_at(tree, kept).await?, base_setup)),
            (false, false) => self.copy_from_nothing(tree, kept).await,
        }
    }

    async fn copy_from_nothing(&self, tree: &TreeId, kept: Option<Space>) -> Result<(Space, Ran)> {
        let space = self.clone_at(tree, kept).await?;
        let setup = self.set_up(&space, if *tree == self.base.tree { Code::Base } else { Code::Agents }).await?;
        Ok((space, setup))
    }

    async fn clone_at(&self, tree: &TreeId, kept: Option<Space>) -> Result<Space> {
        let space = kept.map_or_else(|| Space::temporary(&self.sandbox.scratch), Ok)?;
        let mut submodules_and_lfs = self.base.submodules_and_lfs.clone();
        if let Some(submodules) = self.other_submodules(tree).await? {
            submodules_and_lfs.submodules = submodules;
        }
        WorkTree { submodules_and_lfs: &submodules_and_lfs, ..self.work_tree(&space) }
            .check_out(&self.commit_of(tree).await?)
            .await?;
        Ok(space)
    }

    /// The submodules of `tree`, if they are not the base's. No agent can move one, but a person's commit can.
    async fn other_submodules(&self, tree: &TreeId) -> Result<Option<Vec<PinnedPath>>> {
        let Some(checkout) = &self.checkout else { return Ok(None) };
        if *tree == self.base.tree || !self.mirror.has(&format!("{tree}:.gitmodules")).await {
            return Ok(None);
        }
        let submodules = self.mirror.attach(checkout, tree).await?.submodules;
        Ok((submodules != self.base.submodules_and_lfs.submodules).then_some(submodules))
    }

    async fn copy_of(&self, prepared: &Space, kept: Option<Space>) -> Result<Space> {
        let space = match kept {
            // For other machines, its tree is stored while the agent works, and an overlay cannot be mounted twice.
            Some(space) if self.services.store.is_shared() => space.fill_from(prepared).await.map(|()| space)?,
            Some(space) => self.sandbox.copy_into(space, prepared).await?,
            None => self.sandbox.throwaway(prepared).await?,
        };
        if space.beneath().is_none() {
            self.refresh_index(&space).await?;
        }
        Ok(space)
    }

    async fn copy_with_change(&self, prepared: &Space, tree: &TreeId, kept: Option<Space>) -> Result<(Space, Ran)> {
        if self.base.gate.setup.is_empty() {
            let space = self.copy_of(prepared, kept).await?;
            self.work_tree(&space).switch(&self.commit_of(tree).await?).await?;
            return Ok((space, Ran::default()));
        }
        if kept.is_some() {
            return self.set_up_change(prepared, tree, kept).await;
        }
        let place = self.saved_at(prepared, tree)?;
        match self.restore(&place).await {
            Ok(Some(copy)) => return Ok(copy),
            Ok(None) => {}
            Err(error) => tracing::debug!("a saved set-up is of no use: {error:#}"),
        }
        let (space, setup) = self.set_up_change(prepared, tree, None).await?;
        if setup.passed()
            && let Err(error) = self.save(&place, &space, &setup).await
        {
            tracing::debug!("the set-up is not saved: {error:#}");
        }
        Ok((space, setup))
    }

    async fn set_up_change(&self, prepared: &Space, tree: &TreeId, kept: Option<Space>) -> Result<(Space, Ran)> {
        let is_throwaway = kept.is_none();
        let (space, commit) = (self.copy_of(prepared, kept).await?, self.commit_of(tree).await?);
        let leftovers = self.work_tree(&space).reset(prepared, &self.base.commit, &commit).await?;
        let setup = self.set_up(&space, Code::Agents).await?;
        // A cache can itself fail a set-up, as its folder does a `mkdir`. Only a failure without any is the tree's.
        let has_failed = setup.runs.iter().any(|run| matches!(run.exit, Exit::Code(1..)));
        if has_failed && is_throwaway && leftovers == Leftovers::Caches {
            return self.copy_from_nothing(tree, None).await;
        }
        Ok((space, setup))
    }

    async fn commit_of(&self, tree: &TreeId) -> Result<CommitId> {
        if *tree == self.base.tree {
            return Ok(self.base.commit.clone());
        }
        if let Some(commit) = self.given_commit(tree) {
            return Ok(commit.clone());
        }
        self.mirror.commit(tree, &[&self.base.commit], "The change\n", &Author::local()).await
    }

    /// Copied files have new inodes, for which git's plumbing would call them changed.
    pub(super) async fn refresh_index(&self, space: &Space) -> Result<()> {
        let refresh = self.setup_command("git update-index -q --refresh");
        self.sandbox.enter(space)?.script(vec![refresh], OnFailure::Stop).await.map(drop)
    }
}

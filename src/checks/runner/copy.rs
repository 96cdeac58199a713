//! Clean copies. Each is what a fresh clone of its tree is after set-up, and has only caches from the base.
//!
//! Code cannot tell what a set-up reads: `npm ci` runs the project's scripts, and pip compiles its extensions. So set-up
//! runs on every tree.

use agent_build_analysis::brief::PinnedPath;
use agent_build_analysis::gate::Exit;
use agent_build_core::{CommitId, TreeId};
use anyhow::Result;

use super::prepared::prepared_base;
use super::saved::saved_at;
use super::{Ran, saved};
use crate::checks::{CheckRunner, Code};
use crate::git::{Author, Leftovers, WorkTree, commits, submodules_and_lfs};
use crate::sandbox::Space;

/// The base alone, without set-up.
pub async fn bare_copy(runner: &CheckRunner<'_>) -> Result<Space> {
    let space = Space::temporary(&runner.sandbox.scratch)?;
    runner.work_tree(&space).check_out(&runner.base.commit).await?;
    Ok(space)
}

/// A clean copy of `tree` that is thrown away, or that is made in `kept`. Its set-up may have failed.
pub async fn copy(runner: &CheckRunner<'_>, tree: &TreeId, kept: Option<Space>) -> Result<(Space, Ran)> {
    if !runner.sandbox.has_fixed_path() {
        return copy_from_nothing(runner, tree, kept).await;
    }
    let (prepared, base_setup) = prepared_base(runner).await?;
    let is_base = *tree == runner.base.tree;
    // A base whose set-up failed is made again by whoever comes next, so nothing may stand on it.
    match (base_setup.passed(), is_base) {
        (true, true) => Ok((copy_of(runner, &prepared, kept).await?, base_setup)),
        (true, false) if other_submodules(runner, tree).await?.is_some() => copy_from_nothing(runner, tree, kept).await,
        (true, false) => copy_with_change(runner, &prepared, tree, kept).await,
        (false, true) => Ok((clone_at(runner, tree, kept).await?, base_setup)),
        (false, false) => copy_from_nothing(runner, tree, kept).await,
    }
}

async fn copy_from_nothing(runner: &CheckRunner<'_>, tree: &TreeId, kept: Option<Space>) -> Result<(Space, Ran)> {
    let space = clone_at(runner, tree, kept).await?;
    let code = if *tree == runner.base.tree { Code::Base } else { Code::Agents };
    let setup = runner.set_up(&space, &runner.setup_of(tree).await?, code).await?;
    Ok((space, setup))
}

async fn clone_at(runner: &CheckRunner<'_>, tree: &TreeId, kept: Option<Space>) -> Result<Space> {
    let space = kept.map_or_else(|| Space::temporary(&runner.sandbox.scratch), Ok)?;
    let mut submodules_and_lfs = runner.base.submodules_and_lfs.clone();
    if let Some(submodules) = other_submodules(runner, tree).await? {
        submodules_and_lfs.submodules = submodules;
    }
    WorkTree { submodules_and_lfs: &submodules_and_lfs, ..runner.work_tree(&space) }
        .check_out(&commit_of(runner, tree).await?)
        .await?;
    Ok(space)
}

/// The submodules of `tree`, if they are not the base's. No agent can move one, but a person's commit can.
async fn other_submodules(runner: &CheckRunner<'_>, tree: &TreeId) -> Result<Option<Vec<PinnedPath>>> {
    let Some(remote) = &runner.submodules_from else { return Ok(None) };
    if *tree == runner.base.tree || !submodules_and_lfs::has_submodules(&runner.mirror, tree).await {
        return Ok(None);
    }
    let submodules = submodules_and_lfs::attach(&runner.mirror, remote, tree).await?.submodules;
    Ok((submodules != runner.base.submodules_and_lfs.submodules).then_some(submodules))
}

async fn copy_of(runner: &CheckRunner<'_>, prepared: &Space, kept: Option<Space>) -> Result<Space> {
    let space = match kept {
        // For other machines, its tree is stored while the agent works, and an overlay cannot be mounted twice.
        Some(space) if runner.services.store.is_shared() => space.fill_from(prepared).await.map(|()| space)?,
        Some(space) => runner.sandbox.copy_into(space, prepared).await?,
        None => runner.sandbox.throwaway(prepared).await?,
    };
    if space.beneath().is_none() {
        runner.refresh_index(&space).await?;
    }
    Ok(space)
}

async fn copy_with_change(
    runner: &CheckRunner<'_>,
    prepared: &Space,
    tree: &TreeId,
    kept: Option<Space>,
) -> Result<(Space, Ran)> {
    let commands = runner.setup_of(tree).await?;
    if runner.keeps_base_setup() || (commands.is_empty() && runner.base.gate.whole_setup().is_empty()) {
        let space = copy_of(runner, prepared, kept).await?;
        runner.work_tree(&space).switch(&commit_of(runner, tree).await?).await?;
        return Ok((space, Ran::default()));
    }
    if kept.is_some() {
        return set_up_change(runner, prepared, (tree, &commands), kept).await;
    }
    let place = saved_at(runner, prepared, tree)?;
    match saved::restore(runner, &place).await {
        Ok(Some(copy)) => return Ok(copy),
        Ok(None) => {}
        Err(error) => tracing::debug!("a saved set-up is of no use: {error:#}"),
    }
    let (space, setup) = set_up_change(runner, prepared, (tree, &commands), None).await?;
    if setup.passed()
        && let Err(error) = saved::save(runner, &place, &space, &setup).await
    {
        tracing::debug!("the set-up is not saved: {error:#}");
    }
    Ok((space, setup))
}

async fn set_up_change(
    runner: &CheckRunner<'_>,
    prepared: &Space,
    (tree, commands): (&TreeId, &[String]),
    kept: Option<Space>,
) -> Result<(Space, Ran)> {
    let is_throwaway = kept.is_none();
    let (space, commit) = (copy_of(runner, prepared, kept).await?, commit_of(runner, tree).await?);
    let leftovers = runner.work_tree(&space).reset(prepared, &runner.base.commit, &commit).await?;
    let setup = runner.set_up(&space, commands, Code::Agents).await?;
    // A cache can itself fail a set-up, as its folder does a `mkdir`. Only a failure without any is the tree's.
    let has_failed = setup.runs.iter().any(|run| matches!(run.exit, Exit::Code(1..)));
    if has_failed && is_throwaway && leftovers == Leftovers::Caches {
        return copy_from_nothing(runner, tree, None).await;
    }
    Ok((space, setup))
}

async fn commit_of(runner: &CheckRunner<'_>, tree: &TreeId) -> Result<CommitId> {
    if *tree == runner.base.tree {
        return Ok(runner.base.commit.clone());
    }
    if let Some(commit) = runner.given_commit(tree) {
        return Ok(commit.clone());
    }
    commits::commit(&runner.mirror, tree, &[&runner.base.commit], "The change\n", &Author::local()).await
}

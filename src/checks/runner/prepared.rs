//! The base after its set-up, on which all copies of a build stand. Only the base's own code ever writes there.
//!
//! A new one is made from one of an earlier commit where there is one, for its files and its caches. Set-up always runs
//! again, in a tree and a HOME that have nothing else of the old.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use agent_build_analysis::brief::{SubmodulesAndLfs, digest};
use agent_build_core::CommitId;
use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Ran;
use crate::checks::{CheckRunner, Code};
use crate::git::{Index, merges};
use crate::lock::{Lock, use_marker};
use crate::sandbox::{LOWER, READY, Space, first_undamaged, remove_tree};
use crate::store::now;

/// Where the implementer's copy is, in the build's directory.
pub const COPIES: &str = "implementer";

/// In a build's directory, a link to its prepared base.
pub const PIN: &str = "base";

/// After this, caches start from nothing, so that they do not grow or keep a bad entry for ever.
const CACHE_LIFE_SECONDS: i64 = 7 * 24 * 3600;

#[derive(Serialize, Deserialize)]
struct Ready {
    commit: CommitId,
    /// All but the commit and its history that decides what set-up leaves.
    recipe: String,
    /// When the caches were empty, and when they were last written.
    since: i64,
    filled: i64,
    /// Its hosts include those that filled the caches, which a warm run has no need to reach.
    setup: Ran,
}

impl Ready {
    fn read(dir: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(dir.join(READY)).ok()?).ok()
    }

    async fn write(mut self, runner: &CheckRunner<'_>, dir: &Path) -> Result<Ran> {
        runner.sandbox.take_inventory(dir).await?;
        self.filled = now();
        std::fs::write(dir.join(READY), serde_json::to_vec(&self)?)?;
        Ok(self.setup)
    }
}

/// Whether an implementer's copy stands on it. Unlike a lock, that holds through a crash.
pub fn is_under_a_copy(data_dir: &Path, base: &Path) -> bool {
    let mut copies = entries(&data_dir.join("builds")).into_iter().flat_map(|build| entries(&build.join(COPIES)));
    copies.any(|copy| leads_to(&copy.join(LOWER), base))
}

fn is_pinned(data_dir: &Path, base: &Path) -> bool {
    entries(&data_dir.join("builds")).iter().any(|build| leads_to(&build.join(PIN), base))
        || is_under_a_copy(data_dir, base)
}

/// Frees the name at once, and removes the files in the background. What a crash leaves, the janitor finds.
pub fn discard(dir: &Path) -> std::io::Result<()> {
    if dir.exists() {
        let aside = dir.with_file_name(uuid::Uuid::new_v4().simple().to_string());
        std::fs::remove_file(dir.join(READY)).ok();
        std::fs::rename(dir, &aside)?;
        tokio::task::spawn_blocking(move || remove_tree(&aside));
    }
    Ok(())
}

fn leads_to(link: &Path, base: &Path) -> bool {
    link.read_link().is_ok_and(|target| target == base)
}

fn recipe(runner: &CheckRunner<'_>) -> String {
    let CheckRunner { base, sandbox, .. } = runner;
    // The caches that an agent's commands fill serve no other gate.
    let proposed = base.gate.environment.is_proposed().then(|| base.gate.substance());
    digest(&(
        base.gate.whole_setup(),
        &base.gate.env,
        proposed,
        &base.submodules_and_lfs,
        &base.confinement,
        &sandbox.settings,
        runner.tools(),
    ))
}

fn prepared_dir(runner: &CheckRunner<'_>) -> PathBuf {
    let bases = runner.services.settings.data_dir.join("bases").join(&runner.repository);
    first_undamaged(&bases.join(digest(&(&runner.history, recipe(runner)))))
}

pub async fn prepared_base(runner: &CheckRunner<'_>) -> Result<(Space, Ran)> {
    loop {
        let dir = prepared_dir(runner);
        runner.hold_base(&dir, Lock::share(&use_marker(&dir)).await?);
        if let Some(pin) = runner.pin.as_ref().filter(|pin| !leads_to(pin, &dir)) {
            pin.parent().map(std::fs::create_dir_all).transpose()?;
            std::fs::remove_file(pin).ok();
            std::os::unix::fs::symlink(&dir, pin)?;
        }
        let _lock = Lock::acquire(&dir.with_extension("lock")).await?;
        let setup = match Ready::read(&dir) {
            None => prepare(runner, &dir).await?,
            Some(ready) if runner.sandbox.is_intact(&dir).await? => ready.setup,
            // It is marked as damaged now, so the next name is another.
            Some(_) => continue,
        };
        return Ok((Space::at(dir)?, setup));
    }
}

async fn prepare(runner: &CheckRunner<'_>, dir: &Path) -> Result<Ran> {
    discard(dir)?;
    match prepare_from_older(runner, dir).await {
        Ok(Some(setup)) if setup.passed() => return Ok(setup),
        Ok(_) => {}
        Err(error) => tracing::debug!("an older base is of no use: {error:#}"),
    }
    discard(dir)?;
    let space = Space::at(dir.into())?;
    let index = runner.work_tree(&space).check_out(&runner.base.commit).await?;
    finish(runner, &space, index, now(), BTreeSet::new()).await
}

async fn prepare_from_older(runner: &CheckRunner<'_>, dir: &Path) -> Result<Option<Ran>> {
    let Some(older) = take_older(runner, dir).await? else { return Ok(None) };
    let space = Space::at(dir.into())?;
    let index = runner.work_tree(&space).renew(&older.commit, &runner.base.commit, older.filled).await?;
    finish(runner, &space, index, older.since, older.setup.reached).await.map(Some)
}

/// `index` is the checkout's.
async fn finish(
    runner: &CheckRunner<'_>,
    space: &Space,
    index: Index,
    since: i64,
    reached: BTreeSet<String>,
) -> Result<Ran> {
    let mut setup = runner.set_up(space, &runner.base.gate.whole_setup(), Code::Base).await?;
    if !setup.passed() {
        return Ok(setup);
    }
    if setup.runs.is_empty() { index } else { runner.work_tree(space).index(&runner.base.tree).await? }
        .keep_with(space)?;
    setup.reached.extend(reached);
    Ready { commit: runner.base.commit.clone(), recipe: recipe(runner), since, filled: since, setup }
        .write(runner, space.dir())
        .await
}

/// Moves the newest fit one to `dir`, or copies it if it is in use. Only an ancestor is fit, so no code that is
/// outside the base's own history has written its caches.
async fn take_older(runner: &CheckRunner<'_>, dir: &Path) -> Result<Option<Ready>> {
    let is_fit = |ready: &Ready| ready.recipe == recipe(runner) && now() - ready.since < CACHE_LIFE_SECONDS;
    if runner.base.submodules_and_lfs != SubmodulesAndLfs::default() {
        return Ok(None);
    }
    let others = dir.parent().map(entries);
    let read = |other: PathBuf| Some((Ready::read(&other).filter(is_fit)?, other));
    let mut others: Vec<(Ready, PathBuf)> = others.into_iter().flatten().filter_map(read).collect();
    others.sort_by_key(|(ready, _)| -ready.filled);
    for (Ready { commit, .. }, other) in others {
        if merges::fork_point(&runner.mirror, &runner.base.commit, &commit).await.ok().flatten() != Some(commit) {
            continue;
        }
        let mut unused = Lock::try_acquire(&use_marker(&other))?;
        if is_pinned(&runner.services.settings.data_dir, &other) {
            unused = None;
        }
        let _in_use = if unused.is_some() { None } else { Some(Lock::share(&use_marker(&other)).await?) };
        let Some(ready) = Ready::read(&other) else { continue };
        if !runner.sandbox.is_intact(&other).await? {
            continue;
        }
        if unused.is_some() {
            std::fs::remove_file(other.join(READY))?;
            std::fs::rename(&other, dir)?;
        } else {
            let (source, space) = (Space::at(other)?, Space::at(dir.into())?);
            space.fill_from(&source).await?;
            Index::copy(&source, &space)?;
        }
        return Ok(Some(ready));
    }
    Ok(None)
}

/// Lets later copies start from the caches that the base's gate has filled in `copy`.
/// Nothing may stand on the base meanwhile, so where something does, it stays as it is.
pub async fn keep_caches(runner: &CheckRunner<'_>, copy: &Space, reached: &BTreeSet<String>) -> Result<()> {
    let dir = prepared_dir(runner);
    if !(runner.sandbox.has_fixed_path() && copy.has_writes() && leads_to(&copy.dir().join(LOWER), &dir)) {
        return Ok(());
    }
    runner.release_bases();
    let Some(_alone) = Lock::try_acquire(&use_marker(&dir))? else { return Ok(()) };
    let ready = if is_under_a_copy(&runner.services.settings.data_dir, &dir) { None } else { Ready::read(&dir) };
    let Some(mut ready) = ready else { return Ok(()) };
    std::fs::remove_file(dir.join(READY))?;
    runner.work_tree(&Space::at(dir.clone())?).absorb(copy).await?;
    ready.setup.reached.extend(reached.iter().cloned());
    ready.write(runner, &dir).await.map(drop)
}

pub fn entries(dir: &Path) -> Vec<PathBuf> {
    dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

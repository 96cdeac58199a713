//! Takes the implementer's tree, and holds it against the rules.

pub mod set_up;

use std::collections::HashSet;
use std::time::SystemTime;

use agent_build_analysis::gate::rules::{SETTINGS_FILES, Sized};
use agent_build_analysis::gate::{Litter, rules};
use agent_build_core::{Breach, Snapshot, TreeId};
use anyhow::Result;

use self::set_up::{Untangled, set_up_at};
use crate::checks::CheckRunner;
use crate::git::submodules_and_lfs::large_files;
use crate::git::{Change, Mirror, TooLarge, trees};
use crate::sandbox::Space;

/// Blobs are read in groups, so that memory does not grow with the change.
const FILES_AT_ONCE: usize = 32;
const MAX_STRAYS_NAMED: usize = 100;

const IGNORED: &str =
    "is ignored by git or lies among set-up's output: name the file itself in `commits` to deliver it, or remove it";
const NESTED: &str = "is a git repository of its own: remove its `.git` to deliver its files, or remove it";
const IN_SUBMODULE: &str = "changes a submodule, which agent-build cannot write";
const TANGLED: &str =
    "is edited by set-up too, on the same lines: restore it with git, and make only your own edit again";

/// The `paths` that have conflict markers in `tree`.
pub async fn conflict_markers(mirror: &Mirror, tree: &TreeId, paths: &[String]) -> Result<Vec<Breach>> {
    let paths: Vec<&str> = paths.iter().map(String::as_str).filter(|path| !path.contains('\n')).collect();
    let mut breaches = Vec::new();
    for group in paths.chunks(FILES_AT_ONCE) {
        let files = mirror.files(tree, group).await?.into_iter();
        breaches.extend(files.filter_map(|(path, content)| rules::conflict_markers(path, &content)));
    }
    Ok(breaches)
}

/// `named` are the paths that the implementer reported. With what `before` added, they are never litter.
/// The breaches are what the tree could not take.
pub async fn snapshot(
    runner: &CheckRunner<'_>,
    space: &Space,
    before: &TreeId,
    mut named: Vec<String>,
) -> Result<Snapshot> {
    let base = own_from(runner);
    if before != base {
        let added = runner.mirror.changes(base, before).await?.into_iter().filter(Change::is_addition);
        named.extend(added.map(|change| change.path));
    }
    let since = set_up_at(space);
    let (litter, work_tree) = (litter(runner), runner.work_tree(space));
    let mut taken =
        match work_tree.snapshot(base, (&litter, &runner.rules), &named, since.unwrap_or_else(SystemTime::now)).await {
            Err(error) if error.is::<TooLarge>() => {
                return Ok(Snapshot { tree: before.clone(), breaches: vec![rules::too_large()] });
            }
            taken => taken?,
        };
    // Set-up may fill a file that the repository tracks.
    let filled =
        if since.is_some() { set_up::oversized_by_set_up(space) } else { litter.edited.keys().cloned().collect() };
    taken.oversized.retain(|path| !filled.contains(path) || named.contains(path));
    if since.is_none() {
        // What set-up did there cannot be told from what the implementer did.
        taken.in_submodules.clear();
    }
    let Untangled { tree, tangled } = set_up::without_set_up(runner, space, (before, taken.tree), &named).await?;
    let strays = [
        (tangled, TANGLED),
        (taken.oversized, &runner.rules.size_rule()),
        (taken.nested_repositories, NESTED),
        (taken.in_submodules, IN_SUBMODULE),
        (taken.ignored, IGNORED),
    ];
    let mut breaches = Vec::new();
    for (paths, rule) in strays {
        let paths = paths.iter().take(MAX_STRAYS_NAMED);
        breaches.extend(paths.map(|path| Breach::new(runner.services.redact(path), rule)));
    }
    Ok(Snapshot { tree, breaches })
}

pub fn litter(runner: &CheckRunner<'_>) -> Litter {
    let Some(baseline) = &runner.baseline else { return Litter::default() };
    let mut litter = baseline.litter.clone();
    for (path, blob) in baseline.journey_edited.clone() {
        litter.edited.entry(path).or_insert(blob);
    }
    litter
}

/// What people have put on the branch is theirs, and is held against no rule.
pub fn own_from<'a>(runner: &'a CheckRunner<'_>) -> &'a TreeId {
    runner.branch_base.as_ref().map_or(&runner.base.tree, |branch_base| &branch_base.tree)
}

pub async fn vet(runner: &CheckRunner<'_>, tree: TreeId) -> Result<Snapshot> {
    let mut changes = runner.mirror.changes(own_from(runner), &tree).await?;
    changes.retain(|change| !runner.base.is_plan_file(&change.path));
    let mut breaches = breaches(runner, &changes).await?;
    breaches.extend(unresolved(runner, &tree).await?);
    breaches.extend(linked_settings(runner, &tree, &changes).await?);
    Ok(Snapshot { tree, breaches })
}

/// The settings are read through links, so a change to another path may change them.
async fn linked_settings(runner: &CheckRunner<'_>, tree: &TreeId, changes: &[Change]) -> Result<Vec<Breach>> {
    let mut files = SETTINGS_FILES.to_vec();
    files.retain(|file| runner.rules.protects(file) && changes.iter().all(|change| change.path != *file));
    let (before, after) =
        (runner.mirror.files(own_from(runner), &files).await?, runner.mirror.files(tree, &files).await?);
    files.retain(|file| before.get(*file) != after.get(*file));
    let breach = |file: &str| Breach::new(file, "is protected, and changes through a link");
    Ok(files.into_iter().map(breach).collect())
}

/// `work` with each path that breaks a rule as it is in `sound`, if that leaves a tree that may be pushed.
pub async fn rest_of(runner: &CheckRunner<'_>, work: &Snapshot, sound: &TreeId) -> Result<Option<TreeId>> {
    // The work from before the conflict is the more whole.
    if work.breaches.iter().any(|breach| breach.is_conflict) {
        return Ok(None);
    }
    let refused: HashSet<&str> = work.breaches.iter().map(|breach| breach.path.as_str()).collect();
    let is_refused = |path: &str| refused.contains(path) || refused.contains(runner.services.redact(path).as_str());
    let rest = vet(runner, trees::tree_without(&runner.mirror, &work.tree, sound, is_refused).await?).await?;
    Ok(rest.breaches.is_empty().then_some(rest.tree))
}

/// What a task of `side` has changed on other sides since its `start`. The journey belongs to all.
pub async fn trespasses(runner: &CheckRunner<'_>, side: &str, start: &TreeId, tree: &TreeId) -> Result<Vec<Breach>> {
    let Some(sides) = &runner.base.config.sides else { return Ok(Vec::new()) };
    let breach = |Change { path, .. }: Change| {
        let is_open = runner.base.is_plan_file(&path) || runner.base.gate.is_journeys(&path);
        if is_open {
            return None;
        }
        let owner = sides.rival(side, &path)?;
        Some(Breach::new(&path, format!("belongs to the side `{owner}`")))
    };
    Ok(runner.mirror.changes(start, tree).await?.into_iter().filter_map(breach).collect())
}

async fn unresolved(runner: &CheckRunner<'_>, tree: &TreeId) -> Result<Vec<Breach>> {
    conflict_markers(
        &runner.mirror,
        tree,
        runner.branch_base.as_ref().map_or(&[], |branch_base| &branch_base.conflicts),
    )
    .await
}

async fn breaches(runner: &CheckRunner<'_>, changes: &[Change]) -> Result<Vec<Breach>> {
    let blobs: Vec<String> = changes.iter().flat_map(Change::contents).collect();
    let sizes = runner.mirror.sizes(&blobs).await?;
    let sized = changes.iter().zip(sizes.chunks_exact(2));
    let sized: Vec<Sized> =
        sized.map(|(change, sizes)| Sized { path: &change.path, before: sizes[0], after: sizes[1] }).collect();
    let mut breaches = runner.rules.check_paths(&sized);
    let written: Vec<&str> = sized.iter().filter(|change| change.after > 0).map(|change| change.path).collect();
    let in_lfs = large_files::in_lfs(&runner.mirror, &runner.base.tree, &written).await?.into_iter();
    breaches.extend(in_lfs.map(|path| Breach::new(path, "belongs in Git LFS, which agent-build cannot write")));
    // What is refused already may be too large to read.
    let refused: HashSet<String> = breaches.iter().map(|breach| breach.path.clone()).collect();
    if refused.contains(".") {
        return Ok(breaches);
    }
    let others = changes.iter().filter(|change| !refused.contains(&change.path));
    breaches.extend(others.clone().filter_map(|change| secret_name(runner, change)));
    // A file that only moved adds nothing.
    let old: HashSet<&String> = changes.iter().map(|change| &change.before.blob).collect();
    let new: Vec<Change> = others.filter(|change| !old.contains(&change.after.blob)).cloned().collect();
    for group in new.chunks(FILES_AT_ONCE) {
        breaches.extend(added_secrets(runner, group).await?);
    }
    Ok(breaches)
}

fn secret_name(runner: &CheckRunner<'_>, change: &Change) -> Option<Breach> {
    if !change.is_addition() {
        return None;
    }
    let kind = rules::secret_in_name(&change.path, &runner.services.secrets.redactor)?;
    Some(Breach::new(runner.services.redact(&change.path), format!("has {kind} in its name")))
}

async fn added_secrets(runner: &CheckRunner<'_>, changes: &[Change]) -> Result<Vec<Breach>> {
    let blobs: Vec<String> = changes.iter().map(|change| change.after.content()).collect();
    let mut breaches = Vec::new();
    for (change, content) in changes.iter().zip(runner.mirror.blobs(&blobs).await?) {
        let text = String::from_utf8_lossy(content.as_deref().unwrap_or_default());
        let found = runner.rules.secret_lines(&change.path, &text, &runner.services.secrets.redactor);
        if !found.is_empty() {
            let before = runner.mirror.blobs(&[change.before.content()]).await?.pop().flatten();
            breaches.extend(rules::added_secret(
                &change.path,
                &found,
                &String::from_utf8_lossy(&before.unwrap_or_default()),
            ));
        }
    }
    Ok(breaches)
}

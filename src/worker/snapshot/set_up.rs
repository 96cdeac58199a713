//! What set-up did to the implementer's copy, which is kept out of its work.

use std::collections::{HashMap, HashSet};
use std::time::SystemTime;

use agent_build_core::TreeId;
use anyhow::Result;

use crate::checks::CheckRunner;
use crate::git;
use crate::git::untangle::untangle;
use crate::git::{Change, packs, trees};
use crate::sandbox::Space;
use crate::worker::snapshot;

/// Beside the copy, out of the sandbox's reach. It is written when set-up has ended, and holds the tree that the copy
/// was made of and the one that set-up left.
const NOTE: &str = "set-up";
/// Beside it, the files that set-up has grown past the size limit.
const OVERSIZED: &str = "set-up-oversized";

const LOCKFILES: [&str; 6] = [".lock", ".lockb", "-lock.json", "-lock.yaml", "npm-shrinkwrap.json", "go.sum"];

/// A tree without set-up's edits.
pub struct Untangled {
    pub tree: TreeId,
    /// The files in which they cannot be told from the implementer's. These are as before the turn.
    pub tangled: Vec<String>,
}

/// `None` for the copy of a build that was in flight in format 1.
pub fn set_up_at(space: &Space) -> Option<SystemTime> {
    space.dir().join(NOTE).metadata().and_then(|note| note.modified()).ok()
}

/// To be called before any agent works in `space`, a new copy of `tree`.
pub async fn note_set_up(runner: &CheckRunner<'_>, space: &Space, tree: &TreeId) -> Result<()> {
    let litter = snapshot::litter(runner);
    let left = if litter.edited.is_empty() {
        tree.clone()
    } else {
        let taken = runner.work_tree(space).snapshot(tree, (&litter, &runner.rules), &[], SystemTime::now()).await?;
        std::fs::write(space.dir().join(OVERSIZED), taken.oversized.join("\0"))?;
        taken.tree
    };
    Ok(std::fs::write(space.dir().join(NOTE), format!("{tree} {left}"))?)
}

pub fn oversized_by_set_up(space: &Space) -> HashSet<String> {
    let listing = std::fs::read_to_string(space.dir().join(OVERSIZED)).unwrap_or_default();
    listing.split_terminator('\0').map(String::from).collect()
}

/// Only of the files that set-up edits on the base too. Any other is out of date, and the implementer's to mend.
async fn set_ups_edits(runner: &CheckRunner<'_>, space: &Space) -> Result<HashMap<String, Change>> {
    let note = std::fs::read_to_string(space.dir().join(NOTE)).unwrap_or_default();
    let Some((from, to)) = note.split_once(' ').filter(|(from, to)| from != to) else { return Ok(HashMap::new()) };
    if !(packs::has(&runner.mirror, from).await && packs::has(&runner.mirror, to).await) {
        return Ok(HashMap::new());
    }
    let (changes, litter) =
        (runner.mirror.changes(&TreeId(from.into()), &TreeId(to.into())).await?, snapshot::litter(runner));
    let edits = changes.into_iter().filter(|change| litter.edited.contains_key(&change.path));
    Ok(edits.map(|change| (change.path.clone(), change)).collect())
}

/// Whether the change writes a path in the sandbox into its file.
async fn names_sandbox(runner: &CheckRunner<'_>, change: &Change) -> Result<bool> {
    let texts = runner.mirror.blobs(&change.contents()).await?;
    let names: Vec<bool> = texts.iter().map(|text| text.as_deref().is_some_and(git::names_sandbox)).collect();
    Ok(names == [false, true])
}

/// `tree` is the work tree as it is, and `before` the work as the turn found it.
pub async fn without_set_up(
    runner: &CheckRunner<'_>,
    space: &Space,
    (before, tree): (&TreeId, TreeId),
    named: &[String],
) -> Result<Untangled> {
    let litter = snapshot::litter(runner);
    if litter.edited.is_empty() {
        return Ok(Untangled { tree, tangled: Vec::new() });
    }
    let edits = set_ups_edits(runner, space).await?;
    let worked_on: HashSet<String> = runner
        .mirror
        .changes(snapshot::own_from(runner), before)
        .await?
        .into_iter()
        .map(|change| change.path)
        .collect();
    let (mut mended, mut tangled) = (Vec::new(), Vec::new());
    for mut change in runner.mirror.changes(before, &tree).await? {
        let edit = edits.get(&change.path);
        let is_set_ups = edit.is_some_and(|edit| edit.after.blob == change.after.blob);
        let is_as_on_base = litter.edited.get(&change.path) == Some(&change.after.blob);
        // Bringing a generated file up to date may be the very request.
        if (is_set_ups || is_as_on_base)
            && named.contains(&change.path)
            && !worked_on.contains(&change.path)
            && !names_sandbox(runner, &change).await?
        {
            continue;
        }
        match edit {
            Some(edit) if is_set_ups => change.after = edit.before.clone(),
            _ if is_as_on_base => change = change.undone(),
            // Its tool writes it whole, so part of it would be no lockfile.
            _ if LOCKFILES.iter().any(|ending| change.path.ends_with(ending)) => continue,
            Some(edit) if !edit.is_removal() && !edit.is_addition() && !change.is_removal() => {
                let [original, set_up] = edit.contents();
                match untangle(&runner.mirror, &original, &set_up, &change.after.content()).await? {
                    Some(blob) => {
                        // Then it was the mode that set-up changed.
                        if edit.before.blob == edit.after.blob {
                            change.after = edit.before.clone();
                        }
                        change.after.blob = blob;
                    }
                    None => {
                        tangled.push(change.path.clone());
                        change = change.undone();
                    }
                }
            }
            _ => continue,
        }
        mended.push(change);
    }
    Ok(Untangled { tree: trees::tree_with(&runner.mirror, &tree, &mended).await?, tangled })
}

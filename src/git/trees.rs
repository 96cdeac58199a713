//! Makes trees from trees.

use std::collections::{BTreeMap, HashSet};

use agent_build_core::TreeId;
use anyhow::Result;

use super::Mirror;
use super::changes::{Change, Version};
use super::command::fields;

/// `change`, but ending in `text`.
pub async fn rewritten(mirror: &Mirror, change: &Change, text: String) -> Result<Change> {
    let blob = mirror.git(&["hash-object", "-w", "--stdin"]).input(text).text().await?;
    let mode = if change.is_removal() { &change.before.mode } else { &change.after.mode }.clone();
    Ok(Change { after: Version { mode, blob }, ..change.clone() })
}

/// `tree` with a plain file of `text` at `path`.
pub async fn tree_with_file(mirror: &Mirror, tree: &TreeId, path: &str, text: String) -> Result<TreeId> {
    let plain = Version { mode: "100644".into(), blob: String::new() };
    let file = Change { path: path.into(), raw_path: path.into(), before: plain.clone(), after: plain };
    tree_with(mirror, tree, &[rewritten(mirror, &file, text).await?]).await
}

/// `tree` with other texts in these of its files. Links stay as they are.
pub async fn tree_with_texts(mirror: &Mirror, tree: &TreeId, texts: BTreeMap<&str, String>) -> Result<TreeId> {
    let (scratch, mut files, mut changes) = (tempfile::tempdir()?, String::new(), Vec::new());
    let listing = mirror.git(&["ls-tree", "-r", "-z", &tree.0]).bytes().await?;
    for entry in fields(&listing).filter_map(|entry| str::from_utf8(entry).ok()) {
        if let Some((header, path)) = entry.split_once('\t')
            && let Some((mode @ ("100644" | "100755"), _)) = header.split_once(' ')
            && let Some(text) = texts.get(path)
        {
            let file = scratch.path().join(changes.len().to_string());
            std::fs::write(&file, text)?;
            files += &format!("{}\n", file.display());
            let version = Version { mode: mode.into(), blob: String::new() };
            changes.push(Change { path: path.into(), raw_path: path.into(), before: version.clone(), after: version });
        }
    }
    let blobs = mirror.git(&["hash-object", "-w", "--no-filters", "--stdin-paths"]).input(files).text().await?;
    for (change, blob) in changes.iter_mut().zip(blobs.lines()) {
        change.after.blob = blob.into();
    }
    tree_with(mirror, tree, &changes).await
}

/// `tree` with `path` as it is in `source`.
pub async fn tree_with_file_of(mirror: &Mirror, tree: &TreeId, path: &str, source: &TreeId) -> Result<TreeId> {
    let mut changes = mirror.changes(tree, source).await?;
    changes.retain(|change| change.path == path);
    if changes.is_empty() { Ok(tree.clone()) } else { tree_with(mirror, tree, &changes).await }
}

pub async fn tree_with(mirror: &Mirror, tree: &TreeId, changes: &[Change]) -> Result<TreeId> {
    let scratch = tempfile::tempdir()?;
    let git = |args: &[&str]| mirror.git(args).env("GIT_INDEX_FILE", scratch.path().join("index"));
    let mut entries = Vec::new();
    for change in changes {
        entries.extend(format!("{} {}\t", change.after.mode, change.after.blob).bytes());
        entries.extend(change.raw_path.iter().chain(&[0]));
    }
    git(&["read-tree", &tree.0]).bytes().await?;
    git(&["update-index", "-z", "--add", "--replace", "--index-info"]).input(entries).bytes().await?;
    Ok(TreeId(git(&["write-tree"]).text().await?))
}

/// `tree` with the paths that are `unwanted` as `source` has them. A move is undone as a whole.
pub async fn tree_without(
    mirror: &Mirror,
    tree: &TreeId,
    source: &TreeId,
    unwanted: impl Fn(&str) -> bool,
) -> Result<TreeId> {
    let moves = mirror.renames(source, tree).await?.into_iter().filter(|(old, new)| unwanted(old) || unwanted(new));
    let moved: HashSet<String> = moves.flat_map(|(old, new)| [old, new]).collect();
    let mut undo = mirror.changes(tree, source).await?;
    undo.retain(|change| unwanted(&change.path) || moved.contains(&change.path));
    tree_with(mirror, tree, &undo).await
}

/// Whether any text file of `tree` has it.
pub async fn has_word(mirror: &Mirror, tree: &TreeId, word: &str) -> Result<bool> {
    let grep =
        mirror.git(&["grep", "-I", "--files-with-matches", "--word-regexp", "--fixed-strings", "-e", word, &tree.0]);
    Ok(!grep.allowing_no().bytes().await?.is_empty())
}

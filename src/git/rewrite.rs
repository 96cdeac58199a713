//! Copies commits without a stopped build's marker, and tells what a push would take off a branch.

use std::collections::HashMap;

use agent_build_core::CommitId;
use anyhow::{Context, Result};

use super::Mirror;

/// Headers that no longer hold for a copy. Their further lines begin with a space.
const SIGNATURES: [&[u8]; 3] = [b"gpgsig", b"mergetag ", b" "];

/// The commits of `from` that `to` lacks.
pub async fn commits_lost(mirror: &Mirror, from: &CommitId, to: &CommitId) -> Result<Vec<CommitId>> {
    let listed = mirror.git(&["rev-list", &from.0, &format!("^{to}"), "--"]).text().await?;
    Ok(listed.lines().map(|id| CommitId(id.into())).collect())
}

/// As in `Name <address>`.
pub async fn author_of(mirror: &Mirror, commit: &CommitId) -> Result<String> {
    Ok(mirror.git(&["log", "-1", "--format=%an <%ae>", &commit.0, "--"]).text().await?)
}

/// `head`, with no commit since `base` that has `words` in its message. One that changes nothing is left out, and
/// any other says `instead`. Those that follow are copied with their trees, authors and dates.
pub async fn history_without(
    mirror: &Mirror,
    base: &CommitId,
    head: &CommitId,
    words: &str,
    instead: &str,
) -> Result<CommitId> {
    let range = ["rev-list", "--topo-order", "--reverse", "--parents", &head.0, &format!("^{base}"), "--"];
    let listed = mirror.git(&range).text().await?;
    let found = mirror.git(&["rev-list", "--fixed-strings", "--grep", words, &head.0, &format!("^{base}"), "--"]);
    let marked = found.text().await?;
    let mut copies: HashMap<&str, String> = HashMap::new();
    for line in listed.lines() {
        let mut ids = line.split(' ');
        let id = ids.next().context("git rev-list gave no commit")?;
        let old_parents: Vec<&str> = ids.collect();
        let is_marked = marked.contains(id);
        if !is_marked && !old_parents.iter().any(|parent| copies.contains_key(parent)) {
            continue;
        }
        let mut parents: Vec<String> =
            old_parents.iter().map(|old| copies.get(old).cloned().unwrap_or_else(|| (*old).into())).collect();
        parents.dedup();
        let copy = match &parents[..] {
            [parent] if is_marked && has_same_tree(mirror, id, parent).await? => parent.clone(),
            _ => copy_commit(mirror, id, &parents, (words, instead)).await?,
        };
        copies.insert(id, copy);
    }
    Ok(copies.remove(head.0.as_str()).map_or_else(|| head.clone(), CommitId))
}

async fn has_same_tree(mirror: &Mirror, one: &str, other: &str) -> Result<bool> {
    Ok(mirror.tree_of(&CommitId(one.into())).await? == mirror.tree_of(&CommitId(other.into())).await?)
}

async fn copy_commit(mirror: &Mirror, id: &str, parents: &[String], (words, instead): (&str, &str)) -> Result<String> {
    let object = mirror.git(&["cat-file", "commit", id]).bytes().await?;
    let mut lines = object.split_inclusive(|byte| *byte == b'\n');
    let mut copy = lines.next().context("the commit has no tree")?.to_vec();
    copy.extend(parents.iter().flat_map(|parent| format!("parent {parent}\n").into_bytes()));
    for header in lines.by_ref().take_while(|line| *line != b"\n") {
        if !header.starts_with(b"parent ") && !SIGNATURES.iter().any(|start| header.starts_with(start)) {
            copy.extend_from_slice(header);
        }
    }
    copy.push(b'\n');
    for line in lines {
        match str::from_utf8(line) {
            Ok(text) => copy.extend(text.replace(words, instead).bytes()),
            Err(_) => copy.extend_from_slice(line),
        }
    }
    Ok(mirror.git(&["hash-object", "-w", "-t", "commit", "--stdin"]).input(copy).text().await?)
}

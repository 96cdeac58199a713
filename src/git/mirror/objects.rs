//! Reads objects by their id, or as `TREE:PATH`. An id of zeros is absent. Any other id that is missing, a `TREE` too, is
//! an error, so that a damaged mirror never makes a changed file look empty. Git calls a path to a lost object absent.

use std::collections::{BTreeMap, BTreeSet};

use agent_build_core::TreeId;
use anyhow::{Context, Result};

use super::Mirror;
use crate::git::GitError;

impl Mirror {
    /// The files among `paths` that exist, with links inside the tree followed.
    pub async fn files(&self, tree: &TreeId, paths: &[&str]) -> Result<BTreeMap<String, Vec<u8>>> {
        let names: Vec<String> = paths.iter().map(|path| format!("{tree}:{path}")).collect();
        let found = paths.iter().zip(self.blobs(&names).await?);
        Ok(found.filter_map(|(path, blob)| Some(((*path).into(), blob?))).collect())
    }

    /// The content of each object, if it is a blob.
    pub async fn blobs(&self, names: &[String]) -> Result<Vec<Option<Vec<u8>>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let output =
            self.ask_and_keep_if(&["cat-file", "--batch", "--follow-symlinks"], &request(names), has_all).await?;
        let mut rest = output.as_slice();
        let mut blobs = Vec::new();
        while let Some(end) = rest.iter().position(|byte| *byte == b'\n') {
            let header = String::from_utf8_lossy(&rest[..end]);
            rest = &rest[end + 1..];
            let Some(size) = size_in(&header)?.and_then(|size| usize::try_from(size).ok()) else {
                blobs.push(None);
                continue;
            };
            let (content, after) = rest.split_at_checked(size + 1).context("git cat-file ended early")?;
            blobs.push(header.contains(" blob ").then(|| content[..size].to_vec()));
            rest = after;
        }
        blobs.truncate(names.len());
        Ok(blobs)
    }

    /// 0 for what is absent.
    pub async fn sizes(&self, names: &[String]) -> Result<Vec<u64>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let output = self.ask_and_keep_if(&["cat-file", "--batch-check"], &request(names), has_all).await?;
        let sizes = String::from_utf8_lossy(&output).lines().map(size_in).collect::<Result<Vec<_>, _>>()?;
        Ok(sizes.into_iter().take(names.len()).map(Option::unwrap_or_default).collect())
    }
}

/// The names, and after them the trees that their paths start from, since git calls a path in a lost tree absent.
fn request(names: &[String]) -> String {
    let trees: BTreeSet<&str> = names.iter().filter_map(|name| Some(name.split_once(':')?.0)).collect();
    names.iter().map(String::as_str).chain(trees).map(|name| format!("{name}\n")).collect()
}

/// An object may yet arrive, and git calls a path or a link to a lost one absent too.
fn has_all(answer: &[u8]) -> bool {
    let text = String::from_utf8_lossy(answer);
    !text.contains(" missing\n") && !text.contains("dangling ")
}

fn size_in(header: &str) -> Result<Option<u64>, GitError> {
    let is_id = |name: &str| name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    match header.rsplit_once(' ') {
        Some((name, "missing")) if is_id(name) && name.bytes().any(|byte| byte != b'0') => Err(GitError::lost(name)),
        parts => Ok(parts.and_then(|(_, size)| size.parse().ok())),
    }
}

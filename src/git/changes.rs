//! How two trees differ, and trees made from parts of that.

use std::collections::BTreeMap;

use agent_build_core::TreeId;
use anyhow::Result;

use super::Mirror;
use super::command::fields;

/// One path that differs. A rename is a removal and an addition.
#[derive(Debug, Clone)]
pub struct Change {
    /// For people and patterns. Git is given `raw_path`, which need not be UTF-8.
    pub path: String,
    pub(super) raw_path: Vec<u8>,
    pub before: Version,
    pub after: Version,
}

/// Mode and id are all zeros where the path does not exist.
#[derive(Debug, Clone)]
pub struct Version {
    pub(super) mode: String,
    pub blob: String,
}

impl Version {
    /// The id of its content. A submodule has none in this repository, so it gets zeros too.
    pub fn content(&self) -> String {
        if self.mode == "160000" { "0".repeat(self.blob.len()) } else { self.blob.clone() }
    }
}

impl Change {
    /// The ids of its content before and after.
    pub fn contents(&self) -> [String; 2] {
        [self.before.content(), self.after.content()]
    }

    pub fn is_addition(&self) -> bool {
        self.before.mode == "000000"
    }

    pub fn is_removal(&self) -> bool {
        self.after.mode == "000000"
    }

    pub fn is_submodule(&self) -> bool {
        self.after.mode == "160000"
    }

    pub fn undone(self) -> Self {
        Self { before: self.after, after: self.before, ..self }
    }
}

/// Reads git's raw diff format.
pub(super) fn parse(raw: &[u8]) -> Vec<Change> {
    let fields: Vec<&[u8]> = fields(raw).collect();
    let change = |pair: &[&[u8]]| {
        let [header, path] = pair else { return None };
        let words: Vec<&str> = str::from_utf8(header).ok()?.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old_blob, new_blob, _] = words[..] else { return None };
        Some(Change {
            path: String::from_utf8_lossy(path).into(),
            raw_path: path.to_vec(),
            before: Version { mode: old_mode.into(), blob: old_blob.into() },
            after: Version { mode: new_mode.into(), blob: new_blob.into() },
        })
    };
    fields.chunks(2).filter_map(change).collect()
}

impl Mirror {
    pub async fn changes(&self, from: &TreeId, to: &TreeId) -> Result<Vec<Change>> {
        Ok(parse(&self.ask(&["diff-tree", "-r", "-z", "--no-renames", &from.0, &to.0]).await?))
    }

    /// Pairs of an old and a new path.
    pub(super) async fn renames(&self, from: &TreeId, to: &TreeId) -> Result<Vec<(String, String)>> {
        let args = ["diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", &from.0, &to.0];
        let listing = self.git(&args).bytes().await?;
        let names: Vec<String> = fields(&listing).map(|name| String::from_utf8_lossy(name).into()).collect();
        Ok(names.chunks_exact(3).map(|rename| (rename[1].clone(), rename[2].clone())).collect())
    }

    /// The patch, and whether it was cut at `limit` bytes. A mirror reads no attributes that could hide a file.
    pub async fn diff(&self, from: &TreeId, to: &TreeId, limit: u64) -> Result<(String, bool)> {
        let (patch, cut) = self.git(&["diff-tree", "-r", "-p", "-M", "--stat=160", &from.0, &to.0]).head(limit).await?;
        Ok((String::from_utf8_lossy(&patch).into(), cut))
    }

    /// The lines added to and removed from each file that is not binary.
    pub async fn changed_lines(&self, from: &TreeId, to: &TreeId) -> Result<BTreeMap<String, (u64, u64)>> {
        let listing = self.git(&["diff-tree", "-r", "-z", "--no-renames", "--numstat", &from.0, &to.0]).bytes().await?;
        let counts = |entry: &[u8]| {
            let entry = String::from_utf8_lossy(entry);
            let (added, rest) = entry.split_once('\t')?;
            let (removed, path) = rest.split_once('\t')?;
            Some((path.to_owned(), (added.parse().ok()?, removed.parse().ok()?)))
        };
        Ok(fields(&listing).filter_map(counts).collect())
    }

    /// Whether the `.gitattributes` files of `tree` turn the attribute `name` on or off, for the paths that they cover.
    pub async fn attribute(&self, tree: &TreeId, name: &str, paths: &[&str]) -> Result<BTreeMap<String, bool>> {
        let scratch = tempfile::tempdir()?;
        let git = |args: &[&str]| self.git(args).env("GIT_INDEX_FILE", scratch.path().join("index"));
        git(&["read-tree", &tree.0]).bytes().await?;
        let input = paths.iter().flat_map(|path| [*path, "\0"]).collect::<String>();
        let listing = git(&["check-attr", "--cached", "-z", "--stdin", name]).input(input).bytes().await?;
        // A value may be empty, so empty fields count.
        let listing: Vec<&[u8]> = listing.split(|byte| *byte == 0).collect();
        let setting = |entry: &[&[u8]]| {
            let is_on = ![b"unset", b"false"].iter().any(|off| entry[2] == *off);
            (entry[2] != b"unspecified").then(|| (String::from_utf8_lossy(entry[0]).into_owned(), is_on))
        };
        Ok(listing.chunks_exact(3).filter_map(setting).collect())
    }
}

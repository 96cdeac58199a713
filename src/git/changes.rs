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
    raw_path: Vec<u8>,
    pub before: Version,
    pub after: Version,
}

/// Mode and id are all zeros where the path does not exist.
#[derive(Debug, Clone)]
pub struct Version {
    mode: String,
    pub blob: String,
}

impl Change {
    pub fn is_addition(&self) -> bool {
        self.before.mode == "000000"
    }

    pub fn is_removal(&self) -> bool {
        self.after.mode == "000000"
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
        Ok(parse(&self.git(&["diff-tree", "-r", "-z", "--no-renames", &from.0, &to.0]).bytes().await?))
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

    /// `change`, but ending in `text`.
    pub async fn rewritten(&self, change: &Change, text: String) -> Result<Change> {
        let blob = self.git(&["hash-object", "-w", "--stdin"]).input(text).text().await?;
        let mode = if change.is_removal() { &change.before.mode } else { &change.after.mode }.clone();
        Ok(Change { after: Version { mode, blob }, ..change.clone() })
    }

    /// `tree` with a plain file of `text` at `path`.
    pub async fn tree_with_file(&self, tree: &TreeId, path: &str, text: String) -> Result<TreeId> {
        let plain = Version { mode: "100644".into(), blob: String::new() };
        let file = Change { path: path.into(), raw_path: path.into(), before: plain.clone(), after: plain };
        self.tree_with(tree, &[self.rewritten(&file, text).await?]).await
    }

    /// `tree` with other texts in these of its files. Links stay as they are.
    pub async fn tree_with_texts(&self, tree: &TreeId, texts: BTreeMap<&str, String>) -> Result<TreeId> {
        let (scratch, mut files, mut changes) = (tempfile::tempdir()?, String::new(), Vec::new());
        let listing = self.git(&["ls-tree", "-r", "-z", &tree.0]).bytes().await?;
        for entry in fields(&listing).filter_map(|entry| str::from_utf8(entry).ok()) {
            if let Some((header, path)) = entry.split_once('\t')
                && let Some((mode @ ("100644" | "100755"), _)) = header.split_once(' ')
                && let Some(text) = texts.get(path)
            {
                let file = scratch.path().join(changes.len().to_string());
                std::fs::write(&file, text)?;
                files += &format!("{}\n", file.display());
                let version = Version { mode: mode.into(), blob: String::new() };
                changes.push(Change {
                    path: path.into(),
                    raw_path: path.into(),
                    before: version.clone(),
                    after: version,
                });
            }
        }
        let blobs = self.git(&["hash-object", "-w", "--no-filters", "--stdin-paths"]).input(files).text().await?;
        for (change, blob) in changes.iter_mut().zip(blobs.lines()) {
            change.after.blob = blob.into();
        }
        self.tree_with(tree, &changes).await
    }

    /// `tree` with `path` as it is in `source`.
    pub async fn tree_with_file_of(&self, tree: &TreeId, path: &str, source: &TreeId) -> Result<TreeId> {
        let mut changes = self.changes(tree, source).await?;
        changes.retain(|change| change.path == path);
        if changes.is_empty() { Ok(tree.clone()) } else { self.tree_with(tree, &changes).await }
    }

    pub async fn tree_with(&self, tree: &TreeId, changes: &[Change]) -> Result<TreeId> {
        let scratch = tempfile::tempdir()?;
        let git = |args: &[&str]| self.git(args).env("GIT_INDEX_FILE", scratch.path().join("index"));
        let mut entries = Vec::new();
        for change in changes {
            entries.extend(format!("{} {}\t", change.after.mode, change.after.blob).bytes());
            entries.extend(change.raw_path.iter().chain(&[0]));
        }
        git(&["read-tree", &tree.0]).bytes().await?;
        git(&["update-index", "-z", "--add", "--replace", "--index-info"]).input(entries).bytes().await?;
        Ok(TreeId(git(&["write-tree"]).text().await?))
    }
}

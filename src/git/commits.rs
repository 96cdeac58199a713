//! Turns one tree into a row of commits.

use std::collections::HashMap;
use std::path::Path;

use agent_build_core::{CommitId, TreeId};
use anyhow::Result;

use super::command::Git;
use super::{Mirror, trees};

pub struct Author {
    pub name: String,
    pub email: String,
}

pub struct Planned {
    pub message: String,
    /// Files or directories.
    pub paths: Vec<String>,
}

impl Author {
    pub fn local() -> Self {
        Self { name: "agent-build".into(), email: "agent-build@localhost".into() }
    }
}

impl Git {
    pub fn by(self, author: &Author) -> Self {
        ["AUTHOR", "COMMITTER"].iter().fold(self, |git, who| {
            git.env(&format!("GIT_{who}_NAME"), &author.name).env(&format!("GIT_{who}_EMAIL"), &author.email)
        })
    }
}

pub async fn commit(
    mirror: &Mirror,
    tree: &TreeId,
    parents: &[&CommitId],
    message: &str,
    author: &Author,
) -> Result<CommitId> {
    let mut args = vec!["commit-tree", "--no-gpg-sign", &tree.0];
    args.extend(parents.iter().flat_map(|parent| ["-p", &parent.0]));
    Ok(CommitId(mirror.git(&args).by(author).input(message).text().await?))
}

/// Each change goes into the first commit that names it, and what none names into one with the message `rest`.
/// The last commit is made of `tree` itself, so no plan can change what is delivered.
pub async fn commit_by_concern(
    mirror: &Mirror,
    base: &CommitId,
    tree: &TreeId,
    plan: &[Planned],
    rest: &str,
    author: &Author,
) -> Result<CommitId> {
    let start = mirror.tree_of(base).await?;
    let mut owners: HashMap<&Path, usize> = HashMap::new();
    for (index, planned) in plan.iter().enumerate() {
        for path in &planned.paths {
            let path = if path == "." { "" } else { path.trim_start_matches("./") };
            owners.entry(Path::new(path)).or_insert(index);
        }
    }
    let owner = |path: &str| Path::new(path).ancestors().find_map(|part| owners.get(part).copied());
    // Both halves of a rename belong in one commit, whichever of them was named.
    let mut moved = HashMap::new();
    for (old, new) in mirror.renames(&start, tree).await? {
        let index = owner(&new).or(owner(&old));
        moved.extend([(old, index), (new, index)]);
    }
    let mut groups = vec![Vec::new(); plan.len() + 1];
    for change in mirror.changes(&start, tree).await? {
        let index = moved.get(&change.path).copied().unwrap_or_else(|| owner(&change.path));
        groups[index.unwrap_or(plan.len())].push(change);
    }
    let messages = plan.iter().map(|planned| planned.message.as_str()).chain([rest]);
    let commits: Vec<_> = messages.zip(groups).filter(|(_, changes)| !changes.is_empty()).collect();
    let mut commits = commits.into_iter().peekable();
    let (mut head, mut so_far) = (base.clone(), start);
    while let Some((message, changes)) = commits.next() {
        so_far =
            if commits.peek().is_some() { trees::tree_with(mirror, &so_far, &changes).await? } else { tree.clone() };
        head = commit(mirror, &so_far, &[&head], message, author).await?;
    }
    Ok(head)
}

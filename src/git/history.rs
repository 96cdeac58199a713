//! Reads commits back, and shows a remote commits that are on no branch.

use agent_build_core::{CommitId, TreeId};
use anyhow::{Context, Result};

use super::command::fields;
use super::{GitError, Mirror, Remote};

const MAX_HISTORY_BYTES: u64 = 1024 * 1024;

pub struct Logged {
    pub id: CommitId,
    pub tree: TreeId,
    pub parents: Vec<CommitId>,
    pub message: String,
}

/// Newest first, without merges. Bots keep to their own style, so theirs are left out too.
pub async fn recent_messages(mirror: &Mirror, commit: &CommitId) -> Result<Vec<String>> {
    let git = mirror.git(&["log", "-z", "--no-merges", "--max-count=100", "--format=%an%n%B", &commit.0, "--"]);
    let (log, _) = git.head(MAX_HISTORY_BYTES).await?;
    let by_person = |record| {
        let record = String::from_utf8_lossy(record);
        let (author, message) = record.split_once('\n')?;
        (!author.ends_with("[bot]")).then(|| message.to_owned())
    };
    Ok(fields(&log).filter_map(by_person).collect())
}

/// The commits that lead from `tip` to `head`, oldest first, without those that a merge brings in.
pub async fn commits_between(mirror: &Mirror, tip: &CommitId, head: &CommitId) -> Result<Vec<Logged>> {
    let range = format!("{tip}..{head}");
    let log = ["log", "-z", "--first-parent", "--reverse", "--format=%H %T %P%n%B", &range, "--"];
    let parse = |record| {
        let record = String::from_utf8_lossy(record);
        let (ids, message) = record.split_once('\n')?;
        let mut ids = ids.split_whitespace().map(String::from);
        let (id, tree) = (CommitId(ids.next()?), TreeId(ids.next()?));
        Some(Logged { id, tree, parents: ids.map(CommitId).collect(), message: message.into() })
    };
    fields(&mirror.git(&log).bytes().await?).map(parse).collect::<Option<_>>().context("git log gave no commit")
}

/// `commit`, and those before it on its branch.
pub async fn lineage(mirror: &Mirror, commit: &CommitId, most: usize) -> Result<Vec<CommitId>> {
    let listed = mirror.git(&["rev-list", "--first-parent", &format!("--max-count={most}"), &commit.0, "--"]);
    Ok(listed.text().await?.lines().map(|id| CommitId(id.into())).collect())
}

/// Whether it carries a signature, valid or not.
pub async fn is_signed(mirror: &Mirror, commit: &CommitId) -> Result<bool> {
    let object = mirror.git(&["cat-file", "commit", &commit.0]).text().await?;
    Ok(object.lines().take_while(|line| !line.is_empty()).any(|line| line.starts_with("gpgsig")))
}

/// Points the remote's `refs/agent-build/NAME` at `commit`, or removes it. No rule or workflow looks there.
pub async fn set_aside(
    mirror: &Mirror,
    remote: &Remote,
    name: &str,
    commit: Option<&CommitId>,
) -> Result<(), GitError> {
    let refspec = format!("+{}:refs/agent-build/{name}", commit.map_or("", |commit| &commit.0));
    mirror.push(remote, &refspec, None).await
}

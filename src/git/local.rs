//! A person's checkout. It gains a branch and a note; its work tree, index and HEAD are never touched.

use std::path::Path;

use anyhow::{Context, Result};

use super::command::Git;
use super::mirror::{Branch, free_branch};
use super::{Author, GitError, Mirror};
use crate::brief::Checkout;
use crate::build::CommitId;

const NOTES: &str = "agent-build";

pub async fn inspect(dir: &Path) -> Result<Checkout> {
    let top = Git::in_checkout(dir, &["rev-parse", "--show-toplevel"]).text().await;
    let dir = top.with_context(|| format!("{} is not a git checkout; name one with --repo", dir.display()))?;
    let git = |args: &[&str]| Git::in_checkout(Path::new(&dir), args).text();
    let head = git(&["rev-parse", "--verify", "HEAD^{commit}"]).await.ok();
    let head = CommitId(head.with_context(|| format!("{dir} has no commit to start from"))?);
    let origin = git(&["config", "remote.origin.url"]).await.ok().filter(|url| url.contains(':'));
    let name = origin.and_then(|url| {
        let mut parts = url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
        let (name, owner) = (parts.next()?, parts.next()?);
        Some(format!("{owner}/{name}"))
    });
    Ok(Checkout { name: name.unwrap_or_else(|| dir.clone()), dir: dir.into(), head })
}

/// `None` for a detached HEAD.
pub async fn current_branch(dir: &Path) -> Option<String> {
    let name = Git::in_checkout(dir, &["symbolic-ref", "--quiet", "HEAD"]).text().await.ok()?;
    name.strip_prefix("refs/heads/").map(String::from)
}

/// As it is written, and as `insteadOf` rewrites it. Either may hold a password.
pub async fn origin_urls(dir: &Path) -> Vec<String> {
    let written = Git::in_checkout(dir, &["config", "remote.origin.url"]).text().await;
    let rewritten = Git::in_checkout(dir, &["remote", "get-url", "origin"]).text().await;
    written.into_iter().chain(rewritten).collect()
}

/// How many commits of `head` are not in `base`.
pub async fn commits_beyond(mirror: &Mirror, base: &CommitId, head: &CommitId) -> Result<usize> {
    Ok(mirror.git(&["rev-list", "--count", &format!("{base}..{head}")]).text().await?.parse()?)
}

pub async fn find_branch(dir: &Path, name: &str) -> Option<CommitId> {
    let args = ["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")];
    Git::in_checkout(dir, &args).text().await.ok().map(CommitId)
}

/// `path` is from the checkout's root.
pub async fn has_path(checkout: &Checkout, path: &str) -> bool {
    Git::in_checkout(&checkout.dir, &["cat-file", "-e", &format!("{}:{path}", checkout.head)]).bytes().await.is_ok()
}

/// Our notes on `head` and the commits just before it, newest first.
pub async fn notes(dir: &Path, head: &CommitId) -> Result<String, GitError> {
    let args =
        ["log", "--no-show-signature", "--no-notes", &format!("--notes={NOTES}"), "--format=%N", "-200", &head.0];
    Git::in_checkout(dir, &args).text().await
}

pub async fn add_note(dir: &Path, commit: &CommitId, text: &str) -> Result<(), GitError> {
    let add = Git::in_checkout(dir, &["notes", "--ref", NOTES, "add", "--force", "--file=-", &commit.0]);
    add.by(&Author::local()).input(text).bytes().await.map(drop)
}

/// As [`Mirror::publish`], but the checkout fetches, so that none of its hooks run.
pub async fn add_branch(dir: &Path, mirror: &Mirror, commit: &CommitId, wanted: &str) -> Result<String, GitError> {
    let listing = Git::in_checkout(dir, &["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads/agent"]);
    let branch = match free_branch(&listing.text().await?, commit, wanted) {
        Branch::Ours(branch) => return Ok(branch),
        Branch::Free(branch) => branch,
    };
    let source = mirror.dir().to_string_lossy();
    let fetch =
        ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", &source, &commit.0];
    Git::in_checkout(dir, &fetch).bytes().await?;
    Git::in_checkout(dir, &["branch", &branch, &commit.0]).bytes().await?;
    Ok(branch)
}

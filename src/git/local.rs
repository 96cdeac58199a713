//! A person's checkout. It gains a branch and a note; its work tree, index and HEAD are never touched.

use std::fs::File;
use std::path::Path;

use agent_build_analysis::brief::Checkout;
use agent_build_analysis::brief::upstream::Upstream;
use agent_build_core::CommitId;
use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, getpid, test_kill_process};

use super::command::Git;
use super::mirror::{BranchName, free_branch};
use super::{Author, GitError, Mirror};

const NOTES: &str = "agent-build";
/// How the reflog of a branch of ours begins, before the id of the process.
const MADE_BY: &str = "agent-build: created by process ";
const SHA1_DIGITS: usize = 40;

pub async fn inspect(dir: &Path) -> Result<Checkout> {
    let top = Git::in_checkout(dir, &["rev-parse", "--show-toplevel"]).text().await;
    let dir = top.with_context(|| format!("{} is not a git checkout; name one with --repo", dir.display()))?;
    let git = |args: &[&str]| Git::in_checkout(Path::new(&dir), args).text();
    let head = git(&["rev-parse", "--verify", "HEAD^{commit}"]).await.ok();
    let head = CommitId(head.with_context(|| format!("{dir} has no commit to start from"))?);
    ensure!(
        head.0.len() == SHA1_DIGITS,
        "{dir} names its objects by SHA-256, and agent-build builds only repositories that use SHA-1"
    );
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

/// The checkout's `origin` and branches, as a build on `base` is to see them.
pub async fn upstream(dir: &Path, base: &CommitId) -> Upstream {
    let git = |args: &[&str]| Git::in_checkout(dir, args).text();
    let listing = ["for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes/origin"];
    let listing = git(&listing).await.unwrap_or_default();
    // A ref's commit, and the ref that it stands for, if any.
    let look_up =
        |name: &str| listing.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.split_once(' '));
    let tips = |branch: &str| -> Vec<&str> {
        let names = [format!("refs/heads/{branch}"), format!("refs/remotes/origin/{branch}")];
        names.iter().filter_map(|name| Some(look_up(name)?.0)).collect()
    };
    let current = current_branch(dir).await;
    let named = look_up("refs/remotes/origin/HEAD").and_then(|(_, target)| target.strip_prefix("refs/remotes/origin/"));
    let usual = ["main", "master", "trunk"].into_iter().find(|branch| !tips(branch).is_empty());
    let default_branch = named.or(usual).or(current.as_deref()).unwrap_or("main");

    let fork = git(&[&["merge-base", &base.0][..], &tips(default_branch)].concat()).await.map(CommitId);
    let url = git(&["remote", "get-url", "origin"]).await.unwrap_or_default();
    let mut upstream = Upstream::new(&url, default_branch, fork.unwrap_or_else(|_| base.clone()));
    if let Some(branch) = current.filter(|branch| tips(branch).first() == Some(&base.0.as_str())) {
        upstream.branches.insert(branch, base.clone());
    }
    upstream
}

/// Builds that end together take turns, or one would find its branch's name taken, or overwrite another's note.
/// The lock is on git's folder itself, and so leaves no file. Some file systems have no such lock.
async fn take_turn(dir: &Path) -> Option<File> {
    let common = Git::in_checkout(dir, &["rev-parse", "--git-common-dir"]).text().await.ok()?;
    let folder = File::open(dir.join(common)).ok()?;
    tokio::task::spawn_blocking(move || folder.lock().ok().map(|()| folder)).await.ok()?
}

/// How many commits of `head` are not in `base`.
pub async fn commits_beyond(mirror: &Mirror, base: &CommitId, head: &CommitId) -> Result<usize> {
    Ok(mirror.git(&["rev-list", "--count", &format!("{base}..{head}")]).text().await?.parse()?)
}

pub async fn find_commit(dir: &Path, name: &str) -> Option<CommitId> {
    let args = ["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")];
    Git::in_checkout(dir, &args).text().await.ok().map(CommitId)
}

/// Whether `name` is a branch's or a tag's.
pub async fn has_ref(dir: &Path, name: &str) -> bool {
    let (branch, tag) = (format!("refs/heads/{name}"), format!("refs/tags/{name}"));
    let listing = Git::in_checkout(dir, &["for-each-ref", "--format=%(refname)", &branch, &tag]).text().await;
    listing.unwrap_or_default().lines().any(|found| found == branch || found == tag)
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
    let _turn = take_turn(dir).await;
    let add = Git::in_checkout(dir, &["notes", "--ref", NOTES, "add", "--force", "--file=-", &commit.0]);
    add.by(&Author::local()).input(text).bytes().await.map(drop)
}

/// As [`Mirror::publish`], but the checkout fetches, so that none of its hooks run.
pub async fn add_branch(dir: &Path, mirror: &Mirror, commit: &CommitId, wanted: &str) -> Result<String, GitError> {
    let _turn = take_turn(dir).await;
    let listing = Git::in_checkout(dir, &["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads/agent"]);
    let mut listing = listing.text().await?;
    let branch = loop {
        match free_branch(&listing, commit, wanted) {
            BranchName::Free(branch) => break branch,
            BranchName::Ours(branch) if is_anothers(dir, &branch, commit).await => {
                listing =
                    listing.replacen(&format!("{commit} refs/heads/{branch}"), &format!("refs/heads/{branch}"), 1);
            }
            BranchName::Ours(branch) => return Ok(branch),
        }
    };
    let source = mirror.dir().to_string_lossy();
    let fetch =
        ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", &source, &commit.0];
    Git::in_checkout(dir, &fetch).bytes().await?;
    let (name, maker) = (format!("refs/heads/{branch}"), format!("{MADE_BY}{}", std::process::id()));
    let create = Git::in_checkout(dir, &["update-ref", "--create-reflog", "-m", &maker, &name, &commit.0, ""]);
    create.by(&Author::local()).bytes().await?;
    Ok(branch)
}

/// Two builds can make the very same commit in one second. A branch at `commit` is the other's if the process that
/// made it still runs, or has left its note. Otherwise it is our own, from before a crash.
async fn is_anothers(dir: &Path, branch: &str, commit: &CommitId) -> bool {
    let name = format!("refs/heads/{branch}");
    let log =
        Git::in_checkout(dir, &["log", "--no-show-signature", "--walk-reflogs", "-1", "--format=%gs", &name, "--"]);
    let log = log.text().await.unwrap_or_default();
    let maker = log.strip_prefix(MADE_BY).and_then(|id| Pid::from_raw(id.parse::<u32>().ok()?.try_into().ok()?));
    maker.is_some_and(|maker| maker != getpid() && test_kill_process(maker).is_ok())
        || Git::in_checkout(dir, &["notes", "--ref", NOTES, "list", &commit.0]).bytes().await.is_ok()
}

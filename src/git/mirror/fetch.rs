//! Brings a remote's commits and tags into a mirror.

use std::path::Path;

use agent_build_core::CommitId;
use anyhow::Result;

use super::Mirror;
use crate::git::{GitError, Remote};

const ALL_TAGS: &str = "+refs/tags/*:refs/tags/*";

/// The inner error is the remote's.
type Fetched = Result<Result<CommitId, GitError>>;

#[derive(Clone, Copy, PartialEq)]
enum Tags {
    /// New ones that lead up to the commit.
    Following,
    /// Exactly the remote's, so also none that it has moved or deleted.
    All,
}

impl Mirror {
    /// Fetches a ref or a commit, with the tags that lead up to it.
    pub async fn fetch(&self, remote: &Remote, source: &str) -> Fetched {
        self.fetch_with(remote, source, Tags::Following).await
    }

    /// Fetches a ref or a commit, and leaves the mirror with the tags that a clone of the remote would have.
    pub async fn fetch_as_clone(&self, remote: &Remote, source: &str) -> Fetched {
        self.fetch_with(remote, source, Tags::All).await
    }

    async fn fetch_with(&self, remote: &Remote, source: &str, tags: Tags) -> Fetched {
        let _lock = self.lock().await?;
        // Whoever held the lock before may have been killed with a ref of its own half written.
        for stale in ["refs/base.lock", "shallow.lock", "packed-refs.lock"] {
            std::fs::remove_file(self.dir.join(stale)).ok();
        }
        remove_locks(&self.dir.join("refs/tags"));
        let refspec = format!("+{source}:refs/base");
        let fetch = |extent: &str, tags: Tags| {
            let mut args = vec!["fetch", "--quiet", extent, "--no-recurse-submodules"];
            match tags {
                Tags::Following => args.extend(["--", &remote.url, &refspec]),
                Tags::All => args.extend(["--prune", "--", &remote.url, &refspec, ALL_TAGS]),
            }
            self.git(&args).signed_in(remote).bytes()
        };
        // The remote may have more of the history than it had the last time.
        let extent = if self.dir.join("shallow").exists() { "--unshallow" } else { "--update-shallow" };
        let mut fetched = fetch(extent, tags).await;
        // A partial clone lacks the files of its history, but has those that it checked out.
        if fetched.as_ref().is_err_and(|error| error.output.contains("promisor remote")) {
            if tags == Tags::All {
                self.forget_tags().await?;
            }
            fetched = fetch("--depth=1", Tags::Following).await;
        }
        if let Err(error) = fetched {
            return Ok(Err(error));
        }
        // A fetch passes over what it brought before, and a file that is lost since would be read as absent.
        self.git(&["rev-list", "--objects", "--quiet", "refs/base^{tree}"]).bytes().await?;
        Ok(Ok(CommitId(self.git(&["rev-parse", "refs/base^{commit}"]).text().await?)))
    }

    async fn forget_tags(&self) -> Result<(), GitError> {
        let deletions = self.git(&["for-each-ref", "--format=delete %(refname)", "refs/tags"]).bytes().await?;
        self.git(&["update-ref", "--stdin"]).input(deletions).bytes().await.map(drop)
    }
}

fn remove_locks(dir: &Path) {
    for entry in dir.read_dir().into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            remove_locks(&entry.path());
        } else if entry.file_name().as_encoded_bytes().ends_with(b".lock") {
            std::fs::remove_file(entry.path()).ok();
        }
    }
}

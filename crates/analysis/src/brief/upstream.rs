//! The repository that a build's copies are clones of.

use std::collections::BTreeMap;

use agent_build_core::CommitId;
use serde::{Deserialize, Serialize};
use url::Url;

use super::Base;

/// For a repository that is on no host. No name under `invalid` ever resolves.
const NOWHERE: &str = "https://origin.invalid/local/repository.git";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Upstream {
    /// Without credentials.
    pub url: String,
    pub default_branch: String,
    /// The base's branch and the default one, each at the newest of its commits that the base holds.
    /// So `main...HEAD` is what it would be in a clone, and later pushes change nothing.
    pub branches: BTreeMap<String, CommitId>,
}

/// What a copy's `.git` holds besides its commit.
#[derive(Serialize)]
pub struct Refs {
    pub url: String,
    /// The one that is checked out. Like a pull request's, it is none of the upstream's.
    pub branch: String,
    pub default_branch: String,
    /// The content of git's files `packed-refs` and `shallow`.
    pub packed: Vec<u8>,
    pub shallow: Vec<u8>,
}

impl Upstream {
    /// `address` is a remote's, in any of git's forms.
    pub fn new(address: &str, default_branch: &str, commit: CommitId) -> Self {
        let url = public_url(address).unwrap_or_else(|| NOWHERE.into());
        Self { url, default_branch: default_branch.into(), branches: [(default_branch.into(), commit)].into() }
    }

    pub fn of(base: &Base) -> Self {
        let guess = || Self::new("", base.branch.as_deref().unwrap_or("main"), base.commit.clone());
        base.upstream.clone().unwrap_or_else(guess)
    }

    /// `tags` are lines of `packed-refs`.
    pub fn refs(&self, tags: Vec<u8>, shallow: Vec<u8>) -> Refs {
        let mut packed = tags;
        for (name, commit) in &self.branches {
            packed.extend(format!("{commit} refs/heads/{name}\n{commit} refs/remotes/origin/{name}\n").bytes());
        }
        let mut branch = String::from("agent");
        // Git cannot have both `a` and `a/b`.
        while self.branches.keys().any(|name| name.split('/').next() == Some(&branch)) {
            branch += "-work";
        }
        Refs { url: self.url.clone(), branch, default_branch: self.default_branch.clone(), packed, shallow }
    }
}

/// The address over HTTP, which is all that leaves a sandbox, with only its host and its path.
fn public_url(address: &str) -> Option<String> {
    let url = match address.split_once(':')? {
        (_, rest) if rest.starts_with("//") => Url::parse(address).ok()?,
        (host, path) if !host.contains('/') && !path.starts_with(':') => {
            Url::parse(&format!("ssh://{host}/{}", path.trim_start_matches('/'))).ok()?
        }
        _ => return None,
    };
    match url.scheme() {
        "http" | "https" => Some(format!("{}{}", url.origin().ascii_serialization(), url.path())),
        _ => Some(format!("https://{}{}", url.host_str()?, url.path())),
    }
}

//! What a build is frozen to: the request as it was made, and the base as it was then.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::build::{Build, CommitId, Spec, SpecOrigin, TreeId};
use crate::config::RepoConfig;
use crate::gate::Gate;
use crate::spec;

const MAX_SLUG: usize = 40;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub origin: Origin,
    pub title: String,
    pub body: String,
    /// By people with write access only.
    pub comments: Vec<Comment>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Issue(IssueRef),
    Local(Checkout),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct IssueRef {
    pub installation: u64,
    pub repository_id: u64,
    /// `owner/name` when the event was sent.
    pub repository: String,
    pub number: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkout {
    pub dir: PathBuf,
    pub head: CommitId,
    /// `owner/name` of its `origin`, or else its folder.
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub author: String,
    pub body: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Base {
    pub branch: Option<String>,
    pub commit: CommitId,
    pub tree: TreeId,
    pub config: RepoConfig,
    pub gate: Gate,
    pub guidelines: Vec<Guideline>,
    pub attachments: Attachments,
}

/// What the base's tree only points to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Attachments {
    /// Outer ones first.
    pub submodules: Vec<Attached>,
    pub large_files: Vec<Attached>,
    /// The paths that could not be fetched.
    pub missing: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attached {
    pub path: String,
    /// A commit, or the SHA-256 of a file in Git LFS.
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Guideline {
    pub file: String,
    pub text: String,
}

impl Request {
    /// Keeps only what the person who asked could see.
    pub fn new(origin: Origin, title: &str, body: &str, comments: Vec<Comment>) -> Self {
        let comments = comments
            .into_iter()
            .map(|comment| Comment { body: spec::visible(&comment.body), ..comment })
            .filter(|comment| !comment.body.trim().is_empty())
            .collect();
        Self { origin, title: spec::without_invisible(title).trim().into(), body: spec::visible(body), comments }
    }

    pub fn build(&self) -> Build {
        let origin = if self.comments.is_empty() { SpecOrigin::Body } else { SpecOrigin::Discussed };
        Build::new(Spec { title: self.title.clone(), criteria: spec::criteria(&self.body), origin })
    }

    pub fn issue(&self) -> Option<&IssueRef> {
        match &self.origin {
            Origin::Issue(issue) => Some(issue),
            Origin::Local(_) => None,
        }
    }

    /// The branch's name, unless that is taken.
    pub fn branch(&self) -> String {
        let slug = slug::slugify(&self.title);
        let mut parts: Vec<String> = self.issue().iter().map(|issue| issue.number.to_string()).collect();
        let mut length = 0;
        for word in slug.split('-').filter(|word| !word.is_empty()) {
            if length > 0 && length + word.len() > MAX_SLUG {
                break;
            }
            length += word.len() + 1;
            parts.push(word.chars().take(MAX_SLUG).collect());
        }
        if length == 0 {
            parts.push("build".into());
        }
        format!("agent/{}", parts.join("-"))
    }
}

impl Origin {
    /// Names the repository in the store and on disk, through renames.
    pub fn key(&self) -> String {
        match self {
            Self::Issue(issue) => issue.repository_key(),
            Self::Local(checkout) => format!("local-{}", digest(&checkout.dir.to_string_lossy())),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Issue(issue) => &issue.repository,
            Self::Local(checkout) => &checkout.name,
        }
    }
}

impl Checkout {
    /// `owner/name`, if it has an `origin`.
    pub fn on_github(&self) -> Option<&str> {
        Some(self.name.as_str()).filter(|name| !name.starts_with('/'))
    }
}

impl IssueRef {
    pub fn repository_key(&self) -> String {
        format!("github-{}", self.repository_id)
    }
}

/// A name for whatever `value` holds.
pub fn digest(value: &impl Serialize) -> String {
    use sha2::Digest;
    let json = serde_json::to_vec(value).unwrap_or_default();
    hex::encode(&sha2::Sha256::digest(json)[..16])
}

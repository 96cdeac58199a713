//! What a build is frozen to: the request as it was made, and the base as it was then.

pub mod conventions;
pub mod guidelines;
pub mod issue_templates;
pub mod plan_document;
pub mod uploads;
pub mod upstream;

use std::collections::BTreeSet;
use std::path::PathBuf;

use agent_build_core::{Build, Comment, CommitId, Options, Spec, SpecOrigin, TreeId};
use serde::{Deserialize, Serialize};

use self::conventions::Conventions;
use self::plan_document::{PlanDocument, PlanFile};
use self::uploads::Uploads;
use self::upstream::Upstream;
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
    pub options: Options,
    /// Whether the label asked for it, as against a command.
    pub is_labelled: bool,
    /// That label's name then. Format 1 did not store it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// When there is one, all that is asked for is a pick from it.
    pub backlog: Vec<BacklogItem>,
    /// One that came with the request. One that the body names is read from the base.
    pub plan: Option<PlanDocument>,
    /// When there is one, all that is asked for is its proof.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<GivenChange>,
    /// Someone's pull request. `change` is its head; without that, the work is to be done on its branch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pull: Option<GivenPull>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GivenPull {
    pub branch: String,
    /// The branch that it is to be merged into, from which the settings come.
    pub target: String,
    pub is_fork: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// An issue that `run --publish` builds. No service hears what is said there afterwards.
    OneOff,
    /// A merged commit is built again, to be compared with the real one.
    Replay,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GivenChange {
    pub commit: CommitId,
    pub tree: TreeId,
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

#[derive(Debug, Clone, PartialEq)]
pub struct RepoRef {
    pub installation: u64,
    pub id: u64,
    /// `owner/name` when it was last seen.
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkout {
    pub dir: PathBuf,
    pub head: CommitId,
    /// `owner/name` of its `origin`, or else its folder.
    pub name: String,
}

/// One of a backlog.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BacklogItem {
    pub number: u64,
    pub title: String,
    pub body: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Base {
    pub branch: Option<String>,
    /// Whether that is the default branch, the only one toward which `Closes` works.
    pub is_default: bool,
    pub commit: CommitId,
    pub tree: TreeId,
    pub config: RepoConfig,
    pub gate: Gate,
    pub guidelines: Vec<Guideline>,
    pub submodules_and_lfs: SubmodulesAndLfs,
    pub conventions: Conventions,
    pub plan: Option<PlanDocument>,
    /// Not of the base, but read and frozen with it.
    pub uploads: Uploads,
    /// A base that was stored in format 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upstream: Option<Upstream>,
    #[serde(default)]
    pub confinement: Confinement,
}

/// What a build's sandboxes do without, of all that the operator gives them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confinement {
    #[default]
    Usual,
    /// The change is a fork's. It gets no passed variable or file and no private host, and shares no result.
    Fork,
    /// The base is an unmerged branch, so it reaches only these public hosts, which are its target's.
    Branch(BTreeSet<String>),
    /// The registries hold the answer, so nothing but the base's own code reaches any host.
    Replay,
}

/// What the base's tree only points to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SubmodulesAndLfs {
    /// Outer ones first.
    pub submodules: Vec<PinnedPath>,
    pub large_files: Vec<PinnedPath>,
    /// The paths that could not be fetched.
    pub missing: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PinnedPath {
    pub path: String,
    /// A commit, or the SHA-256 of a file in Git LFS.
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Guideline {
    pub file: String,
    /// Empty when a prompt has room only for the file's name.
    pub text: String,
    /// The paths that it is for, unless that is all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
}

impl Base {
    /// The plan's file, where it is in the repository.
    pub fn plan_file(&self) -> Option<&PlanFile> {
        self.plan.as_ref()?.file().filter(|file| file.is_in_repository)
    }

    pub fn is_plan_file(&self, path: &str) -> bool {
        self.plan_file().is_some_and(|file| file.path == path)
    }
}

impl Request {
    /// Keeps only what the person who asked could see.
    pub fn new(origin: Origin, title: &str, body: &str, comments: Vec<Comment>) -> Self {
        let comments = comments
            .into_iter()
            .map(|comment| Comment { body: spec::visible(&comment.body), ..comment })
            .filter(|comment| !comment.body.trim().is_empty())
            .collect();
        let (title, body) = (spec::without_invisible(title).trim().into(), spec::visible(body));
        Self {
            origin,
            title,
            body,
            comments,
            options: Options::default(),
            is_labelled: false,
            label: None,
            backlog: Vec::new(),
            plan: None,
            change: None,
            pull: None,
            mode: None,
        }
    }

    /// `wish` is what the person said about the pick.
    pub fn to_choose(origin: Origin, wish: &str, backlog: Vec<BacklogItem>) -> Self {
        Self { backlog, ..Self::new(origin, "Pick what to build next", wish, Vec::new()) }
    }

    pub fn to_prove(origin: Origin, subject: &str, change: GivenChange) -> Self {
        Self { change: Some(change), ..Self::new(origin, &format!("Prove: {subject}"), "", Vec::new()) }
    }

    /// `wish` is a writer's. The pull request's own text may be anyone's, so agents are shown only its code.
    pub fn to_fix(origin: Origin, pull: GivenPull, wish: &str) -> Self {
        let body = format!(
            "{wish}\n\nThis is asked of an open pull request, whose branch you have. `git log` shows its commits.\n"
        );
        let title = spec::title(wish).unwrap_or_default();
        Self { pull: Some(pull), ..Self::new(origin, &title, &body, Vec::new()) }
    }

    /// Whether an issue with this text still asks for it. What is asked of a pull request was never in its text.
    pub fn has_text(&self, title: &str, body: &str) -> bool {
        let now = Self::new(self.origin.clone(), title, body, Vec::new());
        self.pull.is_some() || (now.title, now.body.trim()) == (self.title.clone(), self.body.trim())
    }

    /// Whether a service hears what people say on its issue.
    pub fn takes_commands(&self) -> bool {
        self.issue().is_some() && self.mode.is_none()
    }

    /// Whether the label's removal cancels what `build` is doing. It comes off by itself at the first ending.
    pub fn is_held_by_label(&self, build: &Build) -> bool {
        self.is_labelled && build.earlier().is_empty()
    }

    /// The label that asked for it. `configured` is the trigger now, which the operator may have changed since.
    pub fn label<'a>(&'a self, configured: &'a str) -> &'a str {
        self.label.as_deref().unwrap_or(configured)
    }

    pub fn build(&self) -> Build {
        if self.is_pick() {
            let items = self.backlog.iter().map(|item| item.number).collect();
            return Build::to_pick(self.title.clone(), items, self.options);
        }
        let origin = if self.comments.is_empty() { SpecOrigin::Body } else { SpecOrigin::Discussed };
        let spec = Spec { title: self.title.clone(), criteria: spec::criteria(&self.body), origin };
        match &self.change {
            Some(change) => Build::to_prove(spec, change.tree.clone()),
            None => Build::new(spec, self.options),
        }
    }

    /// Whether all that is asked for is a pick from a backlog.
    pub fn is_pick(&self) -> bool {
        !self.backlog.is_empty()
    }

    /// Whether it is to be built from the base, as against a pick, or a proof or a fix of a pull request.
    pub fn is_whole_issue(&self) -> bool {
        !self.is_pick() && self.pull.is_none()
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
    pub fn repo(&self) -> RepoRef {
        RepoRef { installation: self.installation, id: self.repository_id, name: self.repository.clone() }
    }

    pub fn repository_key(&self) -> String {
        self.repo().key()
    }
}

impl RepoRef {
    pub fn issue(&self, number: u64) -> IssueRef {
        IssueRef { installation: self.installation, repository_id: self.id, repository: self.name.clone(), number }
    }

    /// What the store and the caches call it, whatever it is renamed to.
    pub fn key(&self) -> String {
        format!("github-{}", self.id)
    }
}

/// A name for whatever `value` holds.
pub fn digest(value: &impl Serialize) -> String {
    use sha2::Digest;
    let json = serde_json::to_vec(value).unwrap_or_default();
    hex::encode(&sha2::Sha256::digest(json)[..16])
}

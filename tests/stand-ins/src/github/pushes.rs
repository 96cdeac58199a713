//! Refs that move, and everything that follows from it.

use std::path::Path;

use serde_json::{Value, json};

use super::commits::{Commit, Identity};
use super::git::{self, Ignored};
use super::people::Person;
use super::state::{Repo, RepoKey, State};
use super::webhooks::{Creation, Event, Notice};

pub const HEADS: &str = "refs/heads/";
pub const NO_COMMIT: &str = "0000000000000000000000000000000000000000";

/// Which branches a rule covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branches {
    All,
    Default,
}

impl Repo {
    pub fn needs_signatures(&self, branch: &str) -> bool {
        self.signature_rule.is_some_and(|rule| rule == Branches::All || branch == self.default_branch)
    }

    /// A new branch starts from the default one.
    pub fn start_of(&self, branch: &str) -> Option<String> {
        self.git.tip(branch).or_else(|| self.git.tip(&self.default_branch))
    }
}

/// A ref that is made or deleted has [`NO_COMMIT`] on one side.
#[derive(Clone)]
pub struct Update {
    pub name: String,
    pub before: String,
    pub after: String,
}

impl Update {
    pub fn is_branch_or_tag(&self) -> bool {
        self.name.starts_with(HEADS) || self.name.starts_with("refs/tags/")
    }

    pub fn is_forced(&self, repo: &Repo) -> bool {
        self.before != NO_COMMIT && self.after != NO_COMMIT && !repo.git.is_ancestor(&self.before, &self.after)
    }

    /// Whether the branch loses nothing but one commit by `login` that changes no file and skips CI.
    pub fn drops_only_a_marker_of(&self, login: &str, repo: &Repo) -> bool {
        let [(_, lost)] = &repo.git.log(&[&self.before, "--not", &self.after])[..] else { return false };
        let [parent] = &lost.parents[..] else { return false };
        let is_empty = repo.git.log(&["-1", parent])[0].1.tree == lost.tree;
        is_empty && lost.author.name == login && lost.message.contains("[skip ci]")
    }
}

impl State {
    pub fn move_branch(&mut self, repo: RepoKey, branch: &str, after: &str, sender: &str) -> Vec<Notice> {
        let git = &self.repo(repo).git;
        let before = git.tip(branch).unwrap_or(NO_COMMIT.to_owned());
        let update = Update { name: format!("{HEADS}{branch}"), before, after: after.to_owned() };
        git.run(&["update-ref", &update.name, after]).expect("a branch moves");
        self.after_update(repo, &update, sender)
    }

    /// The `push` event comes first.
    pub fn after_update(&mut self, key: RepoKey, update: &Update, sender: &str) -> Vec<Notice> {
        if !update.is_branch_or_tag() {
            return Vec::new();
        }
        self.repo_mut(key).pushes.push((super::state::now(), update.clone()));
        let (repo, branch) = (self.repo(key), update.name.strip_prefix(HEADS));
        let commits = match (update.before.as_str(), update.after.as_str(), branch) {
            (_, NO_COMMIT, _) | (.., None) => Vec::new(),
            (NO_COMMIT, after, Some(branch)) => {
                repo.git.log(&[after, "--not", &format!("--exclude={branch}"), "--branches"])
            }
            (before, after, _) => repo.git.log(&[after, "--not", before]),
        };
        let is_default = branch == Some(&repo.default_branch);
        let mut notices = vec![self.push_notice(key, update, &commits, sender)];
        notices.extend(self.follow_branches(key, |name| branch == Some(name), sender));
        notices.extend(self.follow_fork(key, branch.unwrap_or_default(), sender));
        for (_, commit) in commits.iter().filter(|_| is_default) {
            notices.extend(self.close_named_issues(key, &commit.message, sender));
        }
        if branch.is_some() && !commits.is_empty() {
            notices.push(self.request_suite(key, &update.after, sender));
        }
        notices
    }

    fn push_notice(&self, key: RepoKey, update: &Update, commits: &[(String, Commit)], sender: &str) -> Notice {
        let (repo, web) = (self.repo(key), self.web_url(key));
        let commit_json = |(id, commit): &(String, Commit)| {
            json!({
                "id": id,
                "tree_id": commit.tree,
                "distinct": true,
                "message": commit.message,
                "timestamp": commit.committer.date,
                "author": {"name": commit.author.name, "email": commit.author.email},
                "committer": {"name": commit.committer.name, "email": commit.committer.email},
                "url": format!("{web}/commit/{id}"),
            })
        };
        let is_deleted = update.after == NO_COMMIT;
        let head = if is_deleted { Vec::new() } else { repo.git.log(&["-1", &update.after]) };
        self.plain_notice("push", key, sender).with_all(json!({
            "ref": update.name,
            "before": update.before,
            "after": update.after,
            "created": update.before == NO_COMMIT,
            "deleted": is_deleted,
            "forced": update.is_forced(repo),
            "compare": format!("{web}/compare/{}...{}", update.before, update.after),
            "commits": commits.iter().map(commit_json).collect::<Value>(),
            "head_commit": head.first().map(commit_json),
            "pusher": {"name": sender},
        }))
    }
}

/// People sign their commits where a rule asks for it. No other rule binds these actions.
impl Person {
    /// One commit that adds or replaces files. A new branch starts from the default one. Gives the commit's id.
    pub fn pushes(&self, repo: &str, branch: &str, files: &[(&str, &str)], message: &str) -> Creation<String> {
        self.commits(repo, branch, git::folder_of(files).path(), message, false)
    }

    /// Amends the branch's last commit, so that the old one is no longer on it.
    pub fn force_pushes(&self, repo: &str, branch: &str, files: &[(&str, &str)], message: &str) -> Creation<String> {
        self.commits(repo, branch, git::folder_of(files).path(), message, true)
    }

    /// An open pull request from or to it closes.
    pub fn deletes_branch(&self, repo: &str, branch: &str) -> Event {
        let mut state = self.shared.state();
        let key = state.repo_key(repo);
        assert!(state.repo(key).git.tip(branch).is_some(), "{repo} has no branch {branch}");
        self.event(state.move_branch(key, branch, NO_COMMIT, &self.login))
    }

    fn commits(&self, repo: &str, branch: &str, source: &Path, message: &str, amends: bool) -> Creation<String> {
        let mut state = self.shared.state();
        let key = state.repo_key(repo);
        let repo = state.repo(key);
        let start = repo.start_of(branch);
        let tree = repo.git.tree_with(start.as_deref(), source, Ignored::Take).expect("a tree");
        let parents = if amends { repo.git.log(&["-1", branch]).remove(0).1.parents } else { Vec::from_iter(start) };
        let commit = Commit::by(Identity::of(state.account(&self.login)), tree, parents, message);
        let id = repo.git.write_commit(&commit, repo.signature_rule.is_some()).expect("a commit");
        Creation { event: self.event(state.move_branch(key, branch, &id, &self.login)), created: id }
    }
}

//! What a test can read back.

use std::collections::BTreeMap;

use super::app::{BOT, Level};
use super::comments::Reaction;
use super::people::Issue;
use super::reply::Reply;
use super::server::{Request, Shared};
use super::state::{CommentId, GHOST, State, ThreadKey};
use super::{GitHub, faults};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub id: CommentId,
    /// `None` for a deleted account.
    pub author: Option<String>,
    pub body: String,
    /// What it said before each edit, oldest first.
    pub earlier_bodies: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullRequest {
    pub number: u64,
    /// The same thing as an issue, to label, comment on or close.
    pub issue: Issue,
    pub url: String,
    pub title: String,
    pub body: String,
    pub head: String,
    pub head_sha: String,
    pub base: String,
    /// `open` or `closed`.
    pub state: &'static str,
    pub draft: bool,
    pub merged: bool,
    pub author: String,
    /// The logins and team slugs whose review is awaited.
    pub reviewers: Vec<String>,
    pub team_reviewers: Vec<String>,
}

impl State {
    pub fn pull_request(&self, key: ThreadKey) -> PullRequest {
        let (thread, pull) = (self.thread(key), self.pull(key));
        PullRequest {
            number: key.number,
            issue: Issue { repo: self.repo(key.repo).full_name(), number: key.number },
            url: self.thread_url(key),
            title: thread.title.clone(),
            body: thread.body.clone(),
            head: pull.head.clone(),
            head_sha: pull.head_sha.clone(),
            base: pull.base.clone(),
            state: thread.state(),
            draft: pull.draft,
            merged: pull.merge.is_some(),
            author: thread.author.login.clone(),
            reviewers: pull.reviewers.clone(),
            team_reviewers: pull.teams.iter().map(|team| team.slug.clone()).collect(),
        }
    }
}

/// A request that was answered, on the API or the git host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub method: String,
    /// The route's template, or the path when there is no such route.
    pub route: String,
    /// The path and query as sent.
    pub target: String,
    pub status: u16,
}

impl Shared {
    pub fn log(&self, request: &Request, route: &str, reply: Reply) -> Reply {
        let (method, target) = (request.method.to_string(), request.uri.to_string());
        self.state().calls.push(Call { method, route: route.to_owned(), target, status: reply.status });
        reply
    }
}

impl GitHub {
    /// In the order that they were added.
    pub fn labels(&self, issue: &Issue) -> Vec<String> {
        let state = self.shared.state();
        state.thread(state.thread_key(issue)).labels.iter().map(|label| label.name.clone()).collect()
    }

    /// Oldest first.
    pub fn comments(&self, issue: &Issue) -> Vec<Comment> {
        let state = self.shared.state();
        let comments = state.thread(state.thread_key(issue)).comments.iter().cloned().map(|comment| Comment {
            id: comment.id,
            author: Some(comment.author.login).filter(|login| login != GHOST),
            body: comment.body,
            earlier_bodies: comment.earlier_bodies,
        });
        comments.collect()
    }

    /// The App's comments, oldest first.
    pub fn bot_comments(&self, issue: &Issue) -> Vec<Comment> {
        self.comments(issue).into_iter().filter(|comment| comment.author.as_deref() == Some(BOT)).collect()
    }

    /// Open and closed ones, oldest first.
    pub fn pull_requests(&self, repo: &str) -> Vec<PullRequest> {
        let state = self.shared.state();
        state.pulls(state.repo_key(repo)).map(|(key, ..)| state.pull_request(key)).collect()
    }

    /// Oldest first.
    pub fn reactions(&self, issue: &Issue, comment: CommentId) -> Vec<Reaction> {
        let state = self.shared.state();
        let key = state.thread_key(issue);
        state.thread(key).comments[state.comment_place(key, comment)].reactions.clone()
    }

    pub fn is_open(&self, issue: &Issue) -> bool {
        let state = self.shared.state();
        state.thread(state.thread_key(issue)).closed_at.is_none()
    }

    /// In the order that they were answered.
    pub fn calls(&self) -> Vec<Call> {
        self.shared.state().calls.clone()
    }

    /// The statuses that one route has answered, named as for [`GitHub::intercept`].
    pub fn statuses(&self, method: &str, route: &str) -> Vec<u16> {
        let (method, route) = faults::known_route(method, route);
        self.calls()
            .iter()
            .filter(|call| call.method == method && call.route == route)
            .map(|call| call.status)
            .collect()
    }

    /// The highest level of each permission that API calls and git have needed so far.
    pub fn needed_permissions(&self) -> BTreeMap<String, Level> {
        self.shared.state().needed.clone()
    }

    /// The manifest's `default_permissions`.
    pub fn granted_permissions(&self) -> BTreeMap<String, Level> {
        super::app::manifest().default_permissions.clone()
    }
}

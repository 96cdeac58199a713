//! The issues and pull requests around an issue: what blocks it, what already closes it, and what else is open.

use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::issue::unless_absent;
use super::{Answer, ApiError, Issue, IssueComment, User};
use crate::spec::Blocker;

const CLOSERS: &str = "query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) \
                       { issue(number: $number) { closedByPullRequestsReferences(first: 20, includeClosedPrs: false) \
                       { nodes { url state author { login } } } } } }";

#[derive(Deserialize)]
pub struct Listed {
    pub number: u64,
    pub title: String,
    pub body: Option<String>,
    pub user: Option<User>,
    state: String,
    repository_url: String,
    assignees: Option<Vec<IgnoredAny>>,
    pull_request: Option<IgnoredAny>,
    issue_dependencies_summary: Option<Dependencies>,
}

#[derive(Deserialize)]
struct Dependencies {
    /// Only those that are open.
    blocked_by: u64,
}

#[derive(Deserialize)]
struct Closer {
    url: String,
    state: String,
    author: Option<User>,
}

#[derive(Deserialize)]
struct Happened {
    event: String,
    created_at: Timestamp,
}

impl Listed {
    /// An issue that nobody has taken, and that GitHub knows no blocker of.
    pub fn is_free(&self) -> bool {
        self.pull_request.is_none()
            && self.assignees.as_ref().is_none_or(Vec::is_empty)
            && self.issue_dependencies_summary.as_ref().is_none_or(|summary| summary.blocked_by == 0)
    }
}

impl Issue {
    /// The open ones among GitHub's dependencies and `named`, as `#12` or `owner/name#12`.
    pub async fn open_blockers(&self, named: &[Blocker]) -> Answer<Vec<String>> {
        // Older servers have no dependencies.
        let linked = self.poll_all(&format!("/issues/{}/dependencies/blocked_by?", self.number), Ok).await;
        let mut blockers: Vec<Listed> = unless_absent(linked)?.unwrap_or_default();
        let own = self.present_name().await?;
        for number in named.iter().filter_map(|named| named.number_in(&own)).filter(|number| *number != self.number) {
            blockers.extend(
                unless_absent(self.poll(&format!("/issues/{number}")).await)?.map(|reply| reply.json()).transpose()?,
            );
        }
        let name = |blocker: Listed| {
            let repository =
                blocker.repository_url.rsplit_once("/repos/").map(|(_, name)| name).filter(|name| *name != own);
            format!("{}#{}", repository.unwrap_or_default(), blocker.number)
        };
        let mut open: Vec<String> = blockers.into_iter().filter(|blocker| blocker.state == "open").map(name).collect();
        open.sort();
        open.dedup();
        Ok(open)
    }

    /// The URLs of others' open pull requests that close the issue. None where the server cannot tell.
    pub async fn rivals(&self) -> Answer<Vec<String>> {
        let mut reply = self.graphql(CLOSERS, |name| self.variables(name)).await?;
        let nodes =
            reply.pointer_mut("/data/repository/issue/closedByPullRequestsReferences/nodes").map(|nodes| nodes.take());
        let closers: Vec<Option<Closer>> =
            nodes.map_or(Ok(Vec::new()), serde_json::from_value).map_err(ApiError::passing)?;
        let us = self.app.slug().await?;
        // GraphQL gives an App's login without `[bot]`.
        let is_ours =
            |closer: &Closer| closer.author.as_ref().is_some_and(|user| user.login.trim_end_matches("[bot]") == us);
        Ok(closers
            .into_iter()
            .flatten()
            .filter(|closer| closer.state == "OPEN" && !is_ours(closer))
            .map(|closer| closer.url)
            .collect())
    }

    /// Whether its title or its text has changed since `time`, or in that same second.
    pub async fn is_edited_since(&self, time: Timestamp) -> Answer<bool> {
        let history: Vec<Happened> = self.poll_all(&format!("/issues/{}/events?", self.number), Ok).await?;
        Ok(history.iter().any(|entry| entry.event == "renamed" && entry.created_at >= time)
            || self.last_edit().await?.is_some_and(|edit| edit >= time))
    }

    /// With the pull requests among them, oldest first.
    pub async fn open_issues(&self) -> Answer<Vec<Listed>> {
        self.poll_all("/issues?state=open&direction=asc&", Ok).await
    }

    /// On all issues and pull requests of the repository.
    pub async fn comments_since(&self, time: Timestamp) -> Answer<Vec<IssueComment>> {
        self.poll_all(&format!("/issues/comments?since={time}&"), Ok).await
    }

    /// A second one of the same kind changes nothing.
    pub async fn react(&self, comment: u64, content: &str) -> Answer<()> {
        let path = format!("/issues/comments/{comment}/reactions");
        self.call(Method::POST, &path, Some(json!({"content": content}))).await.map(drop)
    }
}

//! The issues and pull requests around an issue: what blocks it, what already closes it, and what else is open.

use agent_build_analysis::brief::Request;
use agent_build_analysis::brief::plan_document::PlanSource;
use agent_build_analysis::spec;
use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::issue::unless_absent;
use super::{Answer, ApiError, Issue, IssueLinks, User};

const CLOSERS: &str = "query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) \
                       { issue(number: $number) { closedByPullRequestsReferences(first: 20, includeClosedPrs: false) \
                       { nodes { url state author { login } } } } } }";

#[derive(Deserialize)]
pub struct Listed {
    #[serde(flatten)]
    pub links: IssueLinks,
    pub title: String,
    pub body: Option<String>,
    pub user: Option<User>,
    state: String,
    assignees: Option<Vec<IgnoredAny>>,
    pull_request: Option<IgnoredAny>,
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
        self.pull_request.is_none() && self.assignees.as_ref().is_none_or(Vec::is_empty) && !self.links.is_blocked()
    }
}

impl Issue {
    /// The open ones among GitHub's dependencies and those that `request` names, as `#12` or `owner/name#12`.
    /// A sub-issue that the request is to build does not count.
    pub async fn open_blockers(&self, request: &Request) -> Answer<Vec<String>> {
        let named = spec::blockers(&request.body);
        // Older servers have no dependencies.
        let linked = self.repo.poll_all(&format!("/issues/{}/dependencies/blocked_by?", self.number), Ok).await;
        let mut blockers: Vec<Listed> = unless_absent(linked)?.unwrap_or_default();
        let own = self.repo.present_name().await?;
        for number in named.iter().filter_map(|named| named.number_in(&own)).filter(|number| *number != self.number) {
            blockers.extend(
                unless_absent(self.repo.poll(&format!("/issues/{number}")).await)?
                    .map(|reply| reply.json())
                    .transpose()?,
            );
        }
        let name = |Listed { links, .. }| {
            format!("{}#{}", if links.repository() == own { "" } else { links.repository() }, links.number)
        };
        let mut open: Vec<String> = blockers.into_iter().filter(|blocker| blocker.state == "open").map(name).collect();
        if let Some(plan) = request.plan.as_ref().filter(|plan| plan.source == PlanSource::SubIssues) {
            open.retain(|name| plan.outline.tasks.iter().all(|task| task.id.0 != *name));
        }
        open.sort();
        open.dedup();
        Ok(open)
    }

    /// The URLs of others' open pull requests that close the issue. None where the server cannot tell.
    pub async fn rivals(&self) -> Answer<Vec<String>> {
        let mut reply = self.repo.graphql(CLOSERS, |name| self.variables(name)).await?;
        let nodes =
            reply.pointer_mut("/data/repository/issue/closedByPullRequestsReferences/nodes").map(|nodes| nodes.take());
        let closers: Vec<Option<Closer>> =
            nodes.map_or(Ok(Vec::new()), serde_json::from_value).map_err(ApiError::passing)?;
        let us = self.repo.app.slug().await?;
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
        let history: Vec<Happened> = self.repo.poll_all(&format!("/issues/{}/events?", self.number), Ok).await?;
        Ok(history.iter().any(|entry| entry.event == "renamed" && entry.created_at >= time)
            || self.last_edit().await?.is_some_and(|edit| edit >= time))
    }

    /// With the pull requests among them, oldest first.
    pub async fn open_issues(&self) -> Answer<Vec<Listed>> {
        self.repo.poll_all("/issues?state=open&direction=asc&", Ok).await
    }

    /// A second one of the same kind changes nothing.
    pub async fn react(&self, comment: u64, content: &str) -> Answer<()> {
        let path = format!("/issues/comments/{comment}/reactions");
        self.repo.call(Method::POST, &path, Some(json!({"content": content}))).await.map(drop)
    }
}

//! An issue's sub-issues, and theirs.

use agent_build_core::outline::MAX_TASKS;
use jiff::Timestamp;
use serde::Deserialize;

use super::issue::unless_absent;
use super::{Answer, Issue, User};

/// As deep as GitHub lets them nest.
const MAX_DEPTH: usize = 8;
/// With those that only group others.
const MAX_SUB_ISSUES: usize = 2 * MAX_TASKS;

/// What any issue's description says of its place among others. Older servers give no summaries.
#[derive(Clone, Deserialize)]
pub struct IssueLinks {
    pub number: u64,
    repository_url: String,
    sub_issues_summary: Option<Children>,
    issue_dependencies_summary: Option<Dependencies>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Children {
    total: usize,
    completed: usize,
}

#[derive(Clone, Deserialize)]
struct Dependencies {
    /// Only those that are open.
    blocked_by: u64,
}

#[derive(Deserialize)]
pub struct SubIssue {
    #[serde(flatten)]
    pub links: IssueLinks,
    pub title: String,
    pub body: Option<String>,
    pub user: Option<User>,
    state: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// The sub-issues that it is part of, outermost first.
    #[serde(skip)]
    pub within: Vec<u64>,
    /// GitHub's dependencies in the same repository.
    #[serde(skip)]
    pub blocked_by: Vec<u64>,
}

/// Why an issue's sub-issues are no plan.
#[derive(Debug, thiserror::Error)]
pub enum FamilyError {
    #[error("The open sub-issue {0} is in another repository, and a build changes only one.")]
    Elsewhere(String),
    #[error("#{0} has an open sub-issue in a repository that cannot be read from here.")]
    Hidden(u64),
    #[error(
        "This GitHub server has sub-issues, but its API does not list them. Build each one by itself, or name a plan \
         in this issue's text with `Plan: path`."
    )]
    Unlisted,
    #[error("There are more than {MAX_SUB_ISSUES} sub-issues, and a plan has {MAX_TASKS} tasks at most.")]
    TooMany,
    #[error("They are nested more than {MAX_DEPTH} deep.")]
    TooDeep,
}

/// Each one comes before its own sub-issues, in GitHub's order.
pub type Family = Result<Vec<SubIssue>, FamilyError>;

impl IssueLinks {
    /// `owner/name`
    pub fn repository(&self) -> &str {
        self.repository_url.rsplit_once("/repos/").map_or("", |(_, name)| name)
    }

    pub fn is_blocked(&self) -> bool {
        self.issue_dependencies_summary.as_ref().is_some_and(|summary| summary.blocked_by > 0)
    }
}

impl SubIssue {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }
}

impl Issue {
    /// It makes no call for an issue that has none.
    pub async fn family(&self, own: &IssueLinks) -> Answer<Family> {
        descend(own, |path| async move { self.repo.poll_all(&path, Ok).await }).await
    }
}

/// `list` gives all pages of a path in the repository, which ends where a parameter can follow.
pub(super) async fn descend<F>(root: &IssueLinks, list: impl Fn(String) -> F) -> Answer<Family>
where
    F: Future<Output = Answer<Vec<SubIssue>>>,
{
    let is_here = |issue: &SubIssue| issue.links.repository_url == root.repository_url;
    let (mut family, mut waiting) = (Vec::new(), Vec::new());
    let mut parent = Some((root.clone(), Vec::new()));
    loop {
        if let Some((
            IssueLinks { number, sub_issues_summary: Some(summary @ Children { total: 1.., .. }), .. },
            within,
        )) = parent.take()
        {
            let children = match unless_absent(list(format!("/issues/{number}/sub_issues?")).await)? {
                None if summary.completed < summary.total => return Ok(Err(FamilyError::Unlisted)),
                children => children.unwrap_or_default(),
            };
            let open = || children.iter().filter(|child| child.is_open());
            if let Some(SubIssue { links, .. }) = open().find(|child| !is_here(child)) {
                return Ok(Err(FamilyError::Elsewhere(format!("{}#{}", links.repository(), links.number))));
            }
            if children.len() < summary.total && open().count() < summary.total.saturating_sub(summary.completed) {
                return Ok(Err(FamilyError::Hidden(number)));
            }
            if within.len() >= MAX_DEPTH {
                return Ok(Err(FamilyError::TooDeep));
            }
            let placed = |child| SubIssue { within: within.clone(), ..child };
            waiting.extend(children.into_iter().filter(is_here).map(placed).rev());
        }
        if family.len() + waiting.len() > MAX_SUB_ISSUES {
            return Ok(Err(FamilyError::TooMany));
        }
        let Some(mut next) = waiting.pop() else { return Ok(Ok(family)) };
        if next.is_open() {
            if next.links.is_blocked() {
                let path = format!("/issues/{}/dependencies/blocked_by?", next.links.number);
                let blockers = unless_absent(list(path).await)?.unwrap_or_default();
                next.blocked_by = blockers.into_iter().filter(is_here).map(|blocker| blocker.links.number).collect();
            }
            parent = Some((next.links.clone(), [&next.within[..], &[next.links.number]].concat()));
        }
        family.push(next);
    }
}

//! Pull requests and their reviews. Nothing here can merge or approve one.

use agent_build_analysis::brief::{GivenChange, GivenPull};
use agent_build_core::{CommitId, Opened, TreeId};
use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::app::owner;
use super::transport::escaped;
use super::{Answer, ApiError, RepoClient, User};

const TO_DRAFT: &str =
    "mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { pullRequest { isDraft } } }";
const TO_READY: &str =
    "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } } }";

#[derive(Deserialize)]
pub struct PullRequest {
    number: u64,
    html_url: String,
    node_id: String,
    state: String,
    pub title: String,
    pub body: Option<String>,
    pub user: Option<User>,
    pub head: Tip,
    pub base: Tip,
    #[serde(default)]
    pub draft: bool,
    #[serde(default)]
    pub merged: bool,
    /// `None` while GitHub is working it out.
    pub mergeable: Option<bool>,
}

#[derive(Deserialize)]
pub struct Tip {
    pub sha: CommitId,
    #[serde(rename = "ref")]
    pub name: String,
    /// `None` for a fork that was deleted.
    pub(super) repo: Option<TipRepository>,
}

#[derive(Deserialize)]
pub(super) struct TipRepository {
    id: u64,
    pub full_name: String,
    /// To any of its branches.
    pub pushed_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub(super) struct GitCommit {
    tree: GitTree,
}

#[derive(Deserialize)]
struct GitTree {
    sha: TreeId,
}

impl GitCommit {
    pub fn into_change(self, commit: &CommitId) -> GivenChange {
        GivenChange { commit: commit.clone(), tree: self.tree.sha }
    }
}

#[derive(Deserialize)]
pub struct PullReview {
    pub id: u64,
    pub user: Option<User>,
    pub body: Option<String>,
    /// `CHANGES_REQUESTED`, `APPROVED`, `COMMENTED`, `DISMISSED` or `PENDING`.
    pub state: String,
    pub submitted_at: Option<Timestamp>,
}

impl PullRequest {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn given(&self) -> GivenPull {
        let is_own =
            self.head.repo.as_ref().zip(self.base.repo.as_ref()).is_some_and(|(head, base)| head.id == base.id);
        GivenPull { branch: self.head.name.clone(), target: self.base.name.clone(), is_fork: !is_own }
    }

    pub fn opened(self) -> Opened {
        Opened { number: self.number, url: self.html_url }
    }
}

/// The calls about a repository's pull requests.
#[derive(Clone, Copy)]
pub struct Pulls<'a> {
    pub(super) repo: &'a RepoClient,
}

impl RepoClient {
    pub fn pulls(&self) -> Pulls<'_> {
        Pulls { repo: self }
    }
}

impl Pulls<'_> {
    /// A pull request from `branch`: an open one, or one at `commit` that was closed since.
    pub async fn find_pull_request(self, branch: &str, commit: &str) -> Answer<Option<Opened>> {
        let head = format!("{}:{branch}", owner(&self.repo.present_name().await?));
        let found: Vec<PullRequest> =
            self.repo.get(&format!("/pulls?state=all&per_page=100&head={}", escaped(&head))).await?;
        Ok(found.into_iter().find(|pull| pull.is_open() || pull.head.sha.0 == commit).map(PullRequest::opened))
    }

    pub async fn open_pull_request(
        self,
        branch: &str,
        base: &str,
        title: &str,
        body: &str,
        is_draft: bool,
    ) -> Answer<Opened> {
        let request = json!({"head": branch, "base": base, "title": title, "body": body, "draft": is_draft});
        Ok(self.repo.call(Method::POST, "/pulls", Some(request)).await?.json::<PullRequest>()?.opened())
    }

    pub async fn pull_request(self, number: u64) -> Answer<PullRequest> {
        self.repo.poll(&format!("/pulls/{number}")).await?.json()
    }

    /// A pull request learns of a push seconds after its branch does. Until then, `mergeable` is of the old head too.
    pub async fn with_present_head(self, pull: PullRequest) -> Answer<PullRequest> {
        match self.repo.ci().head_of(&pull.head.name).await {
            Ok(sha) if sha != pull.head.sha => {
                Ok(PullRequest { head: Tip { sha, ..pull.head }, mergeable: None, ..pull })
            }
            Ok(_) | Err(ApiError::Refused { .. }) => Ok(pull),
            Err(error) => Err(error),
        }
    }

    pub async fn change(self, commit: &CommitId) -> Answer<GivenChange> {
        Ok(self.repo.get::<GitCommit>(&format!("/git/commits/{commit}")).await?.into_change(commit))
    }

    pub async fn edit_pull_request(self, number: u64, body: &str) -> Answer<()> {
        self.repo.call(Method::PATCH, &format!("/pulls/{number}"), Some(json!({"body": body}))).await.map(drop)
    }

    /// False when GitHub will not do it, as where the repository's plan has no drafts.
    pub async fn set_draft(self, pull: &PullRequest, is_draft: bool) -> Answer<bool> {
        let reply =
            self.repo.graphql(if is_draft { TO_DRAFT } else { TO_READY }, |_| json!({"id": pull.node_id})).await?;
        Ok(reply.get("errors").is_none_or(Value::is_null))
    }

    /// Oldest first.
    pub async fn reviews(self, number: u64) -> Answer<Vec<PullReview>> {
        self.repo.poll_all(&format!("/pulls/{number}/reviews?"), Ok).await
    }
}

//! What people do on GitHub, and what they see there.

use stand_ins::github::{Issue, Person, PullRequest};

use super::{REPO, SPEC, TITLE, World, eventually};

impl World {
    pub fn maintainer(&self) -> Person {
        self.github.user("maintainer")
    }

    /// Starts `serve` if need be.
    pub async fn open_issue(&self, title: &str, body: &str) -> Issue {
        self.serve().await;
        self.github.user("reporter").opens_issue(REPO, title, body).await
    }

    pub async fn label(&self, issue: &Issue) {
        assert_eq!(self.maintainer().labels(issue, "agent-build").await, Some(202));
    }

    /// Opens the usual issue, labels it, and waits for its build to end.
    pub async fn build_issue(&self) -> Issue {
        self.build(TITLE, SPEC).await
    }

    pub async fn build(&self, title: &str, body: &str) -> Issue {
        let issue = self.open_issue(title, body).await;
        self.label(&issue).await;
        self.settled(&issue).await;
        issue
    }

    /// Waits until both of our labels are gone.
    pub async fn settled(&self, issue: &Issue) {
        let ours = |label: &String| ["agent-build", "in-progress"].contains(&label.to_lowercase().as_str());
        eventually("our labels to come off", || (!self.github.labels(issue).iter().any(ours)).then_some(())).await;
    }

    /// Our comments of one kind: `history`, `stop` or `refusal`.
    pub fn comments(&self, issue: &Issue, kind: &str) -> Vec<String> {
        let bodies = self.github.bot_comments(issue).into_iter().map(|comment| comment.body);
        bodies.filter(|body| body.starts_with(&format!("<!-- agent-build:{kind} "))).collect()
    }

    #[track_caller]
    pub fn history(&self, issue: &Issue) -> String {
        only(self.comments(issue, "history"))
    }

    #[track_caller]
    pub fn escalation(&self, issue: &Issue) -> String {
        only(self.comments(issue, "stop"))
    }

    #[track_caller]
    pub fn pull_request(&self) -> PullRequest {
        only(self.github.pull_requests(REPO))
    }
}

#[track_caller]
pub fn only<T: std::fmt::Debug>(mut items: Vec<T>) -> T {
    assert_eq!(items.len(), 1, "expected exactly one of {items:#?}");
    items.remove(0)
}

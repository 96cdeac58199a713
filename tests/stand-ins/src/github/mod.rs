//! A stateful GitHub on loopback: the REST API, git over HTTP, and signed webhooks.
//!
//! ```no_run
//! # use stand_ins::github::{GitHub, Role};
//! # async fn story() {
//! let github = GitHub::start().await;
//! github.create_repo("acme/shop", "main", &[("README.md", "# Shop\n")]);
//! github.set_permission("acme/shop", "maintainer", Role::Write);
//! github.deliver_to("http://127.0.0.1:3000/webhook");
//!
//! let maintainer = github.user("maintainer");
//! let issue = maintainer.opens_issue("acme/shop", "Add slugify", "- [ ] Lower-cases").await;
//! assert_eq!(maintainer.labels(&issue, "agent-build").await, Some(202));
//! # }
//! ```
//!
//! What GitHub refuses is refused the same way. What the App should never try is also recorded as a violation,
//! which fails the test. Methods that a test calls panic on a mistake in the test, such as an unknown repository.

mod app;
mod auth;
mod caller;
mod changes;
mod checks;
mod ci;
mod closing;
mod comments;
mod commits;
mod downloads;
mod faults;
mod forks;
mod git;
mod graphql;
mod inspect;
mod lfs;
mod openapi;
mod people;
mod pulls;
mod pushes;
mod registration;
mod render;
mod reply;
mod repos;
mod rest;
mod reviews;
mod routes;
mod schema;
mod server;
mod state;
#[cfg(test)]
mod tests;
mod transport;
mod webhooks;

use std::sync::Arc;

pub use app::Level;
pub use checks::{Annotation, CheckRun};
pub use ci::Job;
pub use comments::Reaction;
pub use downloads::{ATTACHMENT, DOWNLOAD};
pub use faults::{Fault, Hold};
pub use graphql::GRAPHQL;
pub use inspect::{Call, Comment, PullRequest};
pub use people::{Issue, Person};
pub use pushes::Branches;
pub use registration::Registration;
pub use reviews::{Lines, Review, ReviewComment, ReviewState};
use server::{Server, Shared};
pub use state::{CommentId, Role};
pub use transport::{GIT_FETCH, GIT_PUSH, GIT_REFS};
pub use webhooks::{Attempt, Creation, Delivery, Event};

/// One GitHub, for one test. Dropping it stops the server and runs [`GitHub::assert_clean`].
pub struct GitHub {
    shared: Arc<Shared>,
    _server: Server,
}

impl GitHub {
    /// The server has a thread of its own, so a test may block while it waits for `git` or the product.
    pub async fn start() -> Self {
        // Done once per process, and before the first request, whose caller may have a time limit.
        let warm_up = tokio::task::spawn_blocking(|| (app::key(), app::manifest(), openapi::rest()));
        warm_up.await.expect("the key, the manifest and the API description load");
        let (shared, server) = Server::start().expect("the GitHub stand-in starts");
        Self { shared, _server: server }
    }

    /// Without a trailing slash. The API also answers under `/api/v3`, as on Enterprise Server.
    pub fn api_url(&self) -> String {
        self.shared.state().urls.api.clone()
    }

    /// Repositories are at `{git_url}/{owner}/{name}.git`, on another port than the API.
    pub fn git_url(&self) -> String {
        self.shared.state().urls.web.clone()
    }

    pub fn app_id(&self) -> u64 {
        app::ID
    }

    /// PKCS#1, as GitHub gives it out.
    pub fn private_key_pem(&self) -> &'static str {
        &app::key().private_pem
    }

    pub fn webhook_secret(&self) -> &str {
        &self.shared.webhook_secret
    }

    /// The App is installed once on each account that owns a repository.
    pub fn installation_id(&self, owner: &str) -> u64 {
        self.shared.state().account(owner).installation_id()
    }

    /// The user id of `agent-build[bot]`, which is not the App's id.
    pub fn bot_id(&self) -> u64 {
        self.shared.state().account(app::BOT).id
    }

    /// Returns the violations so far and forgets them, for a test that expects some.
    pub fn take_violations(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.state().violations)
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        let violations = self.take_violations();
        assert!(violations.is_empty(), "GitHub saw what it should not have:\n- {}", violations.join("\n- "));
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        if std::thread::panicking() {
            // They may be why the test failed.
            self.take_violations().iter().for_each(|violation| eprintln!("GitHub violation: {violation}"));
        } else {
            self.assert_clean();
        }
    }
}

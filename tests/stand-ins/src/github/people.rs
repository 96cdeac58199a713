//! What people do on GitHub. Each action changes the state at once; awaiting it sends the webhook.
//!
//! Roles limit nothing here, since an issue form can add a label for anyone.

use std::sync::Arc;

use serde_json::json;

use super::GitHub;
use super::changes::Gone;
use super::server::Shared;
use super::state::{CommentId, GHOST, State, Thread, ThreadKey};
use super::webhooks::{Creation, Event, Notice};

/// Names an issue or a pull request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    pub repo: String,
    pub number: u64,
}

impl State {
    pub fn thread_key(&self, issue: &Issue) -> ThreadKey {
        self.find_thread(self.repo_key(&issue.repo), issue.number).unwrap_or_else(|| panic!("there is no {issue:?}"))
    }

    pub fn comment_place(&self, key: ThreadKey, id: CommentId) -> usize {
        let place = self.thread(key).comments.iter().position(|comment| comment.id == id);
        place.unwrap_or_else(|| panic!("#{} has no {id:?}", key.number))
    }
}

#[derive(Clone)]
pub struct Person {
    pub(super) shared: Arc<Shared>,
    pub(super) login: String,
}

impl GitHub {
    /// The account is made at its first use. A login that ends in `[bot]` is a bot's.
    pub fn user(&self, login: &str) -> Person {
        Person { shared: self.shared.clone(), login: self.shared.state().sign_up(login).login }
    }

    /// A deleted account: the `user` of its issues and comments is null.
    pub fn ghost(&self) -> Person {
        self.user(GHOST)
    }
}

impl Person {
    /// A personal token for the API and git, with the rights of this person's role in each repository.
    pub fn token(&self) -> String {
        let mut state = self.shared.state();
        let (token, account) =
            (format!("ghp_{}0000", uuid::Uuid::new_v4().simple()), state.account(&self.login).clone());
        state.personal_tokens.insert(token.clone(), account);
        token
    }

    /// An empty body is null, as on GitHub.
    pub fn opens_issue(&self, repo: &str, title: &str, body: &str) -> Creation<Issue> {
        let mut state = self.shared.state();
        let repo_key = state.repo_key(repo);
        let key = state.open_thread(repo_key, &self.login, title, body);
        let event = self.event(Some(state.thread_notice(key, "opened", &self.login)));
        Creation { created: Issue { repo: repo.to_owned(), number: key.number }, event }
    }

    pub fn edits_title(&self, issue: &Issue, title: &str) -> Event {
        self.acts(issue, |state, key| state.edit_thread(key, &self.login, Some(title), None))
    }

    pub fn edits_body(&self, issue: &Issue, body: &str) -> Event {
        self.acts(issue, |state, key| state.edit_thread(key, &self.login, None, Some(body)))
    }

    pub fn labels(&self, issue: &Issue, label: &str) -> Event {
        self.acts(issue, |state, key| state.add_label(key, &self.login, label))
    }

    pub fn unlabels(&self, issue: &Issue, label: &str) -> Event {
        self.acts(issue, |state, key| state.remove_label(key, &self.login, label))
    }

    /// For a pull request, pass its `issue`.
    pub fn closes(&self, issue: &Issue) -> Event {
        self.acts(issue, |state, key| state.set_closed(key, &self.login, true))
    }

    pub fn reopens(&self, issue: &Issue) -> Event {
        self.acts(issue, |state, key| state.set_closed(key, &self.login, false))
    }

    pub fn comments(&self, issue: &Issue, body: &str) -> Creation<CommentId> {
        let mut state = self.shared.state();
        let key = state.thread_key(issue);
        let (comment, notice) = state.add_comment(key, &self.login, body);
        Creation { created: comment.id, event: self.event(Some(notice)) }
    }

    pub fn edits_comment(&self, issue: &Issue, id: CommentId, body: &str) -> Event {
        self.acts(issue, |state, key| Some(state.edit_comment(key, state.comment_place(key, id), &self.login, body).1))
    }

    pub fn deletes_comment(&self, issue: &Issue, id: CommentId) -> Event {
        self.acts(issue, |state, key| {
            let place = state.comment_place(key, id);
            let comment = state.thread_mut(key).comments.remove(place);
            Some(state.comment_notice(key, "deleted", &self.login, &comment))
        })
    }

    /// GitHub has no webhook for it.
    pub fn reacts(&self, issue: &Issue, id: CommentId, content: &str) {
        let mut state = self.shared.state();
        let key = state.thread_key(issue);
        let place = state.comment_place(key, id);
        state.react(key, place, &self.login, content);
    }

    pub fn assigns(&self, issue: &Issue, login: &str) -> Event {
        self.acts(issue, |state, key| {
            let account = state.sign_up(login);
            state.thread_mut(key).assignees.push(account.clone());
            Some(state.thread_notice(key, "assigned", &self.login).with("assignee", state.user_json(&account)))
        })
    }

    pub fn marks_blocked(&self, issue: &Issue, by: &Issue) -> Event {
        self.acts(issue, |state, key| {
            let blocker = state.thread_key(by);
            state.thread_mut(key).blocked_by.push(blocker);
            Some(state.dependency_notice(key, "blocked_by_added", &self.login, blocker))
        })
    }

    pub fn unmarks_blocked(&self, issue: &Issue, by: &Issue) -> Event {
        self.acts(issue, |state, key| {
            let blocker = state.thread_key(by);
            state.thread_mut(key).blocked_by.retain(|other| *other != blocker);
            Some(state.dependency_notice(key, "blocked_by_removed", &self.login, blocker))
        })
    }

    /// It goes last among them. The App does not subscribe to the event.
    pub fn adds_sub_issue(&self, parent: &Issue, child: &Issue) {
        let mut state = self.shared.state();
        let (parent, child) = (state.thread_key(parent), state.thread_key(child));
        state.thread_mut(parent).sub_issues.push(child);
    }

    pub fn deletes_issue(&self, issue: &Issue) -> Event {
        self.acts(issue, |state, key| {
            let notice = state.thread_notice(key, "deleted", &self.login);
            state.take_away(key, Gone::Deleted);
            Some(notice)
        })
    }

    /// Only the title and the text go with it.
    pub fn transfers_issue(&self, issue: &Issue, repo: &str) -> Event {
        self.acts(issue, |state, key| {
            let (Thread { author, title, body, .. }, to) = (state.thread(key), state.repo_key(repo));
            let (author, title, body) = (author.login.clone(), title.clone(), body.clone());
            let moved = state.open_thread(to, &author, &title, &body);
            let changes = json!({"new_issue": state.issue_json(moved), "new_repository": state.repo_json(to)});
            let notice = state.thread_notice(key, "transferred", &self.login).with("changes", changes);
            state.take_away(key, Gone::Transferred(moved));
            Some(notice)
        })
    }

    pub(super) fn acts<N: IntoIterator<Item = Notice>>(
        &self,
        issue: &Issue,
        change: impl FnOnce(&mut State, ThreadKey) -> N,
    ) -> Event {
        let mut state = self.shared.state();
        let key = state.thread_key(issue);
        self.event(change(&mut state, key))
    }

    pub(super) fn event(&self, notices: impl IntoIterator<Item = Notice>) -> Event {
        Event { shared: self.shared.clone(), notices: notices.into_iter().collect() }
    }
}

//! Everything that GitHub remembers, and the changes that both people and the App can make.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::app::{self, Permissions};
use super::auth::Token;
use super::changes::{Gone, Standing};
use super::checks::CheckRun;
use super::ci::Status;
use super::comments::StoredComment;
use super::downloads::{Download, File};
use super::faults::Intercept;
use super::faults::lag::Lagging;
use super::git::BareRepo;
use super::inspect::Call;
use super::pulls::{Pull, Team};
use super::pushes::Branches;
use super::registration::Registration;
use super::webhooks::{Attempt, Notice};

/// The login that GitHub shows for a deleted account.
pub const GHOST: &str = "ghost";

#[derive(Default)]
pub struct State {
    pub urls: Urls,
    ids_given: u64,
    accounts: Vec<Account>,
    pub repos: Vec<Repo>,
    /// By the owner's login, where it is not the usual one.
    pub standings: BTreeMap<String, Standing>,
    pub tokens: BTreeMap<String, Token>,
    pub personal_tokens: BTreeMap<String, Account>,
    pub registration: Option<Registration>,
    pub webhook_url: Option<String>,
    pub webhook_secret: String,
    /// By event, where it is not as the manifest says.
    pub subscriptions: BTreeMap<String, bool>,
    /// Both by URL.
    pub attachments: BTreeMap<String, File>,
    pub downloads: BTreeMap<String, Download>,
    pub lacks_dependencies: bool,
    pub lacks_sub_issue_lists: bool,
    pub lacks_signing: bool,
    pub lagging: Lagging,
    /// Events that the App's own calls caused, until they are sent.
    pub outbox: Vec<Notice>,
    pub attempts: Vec<Attempt>,
    pub intercepts: Vec<Intercept>,
    pub calls: Vec<Call>,
    pub needed: Permissions,
    pub violations: Vec<String>,
}

#[derive(Default)]
pub struct Urls {
    pub api: String,
    pub web: String,
}

#[derive(Clone)]
pub struct Account {
    pub id: u64,
    pub login: String,
}

impl Account {
    pub fn installation_id(&self) -> u64 {
        self.id + 1_000_000_000
    }
}

/// A person's role in a repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Admin,
    Maintain,
    Write,
    Triage,
    Read,
    None,
}

/// A repository's place in [`State::repos`].
#[derive(Clone, Copy, PartialEq)]
pub struct RepoKey(pub usize);

/// An issue or a pull request that is known to exist.
#[derive(Clone, Copy, PartialEq)]
pub struct ThreadKey {
    pub repo: RepoKey,
    pub number: u64,
}

#[derive(Default)]
pub struct Repo {
    pub id: u64,
    pub owner: String,
    pub name: String,
    pub default_branch: String,
    pub git: BareRepo,
    /// By account id.
    pub roles: BTreeMap<u64, Role>,
    pub labels: Vec<Label>,
    pub threads: BTreeMap<u64, Thread>,
    pub push_rule: Option<String>,
    /// Oldest first.
    pub pushes: Vec<(Timestamp, super::pushes::Update)>,
    /// Anyone may read it, with any token or none.
    pub is_public: bool,
    pub former_names: Vec<String>,
    pub archived: bool,
    pub gone: BTreeMap<u64, Gone>,
    pub check_runs: Vec<CheckRun>,
    /// By App and commit.
    pub suite_ids: BTreeMap<(String, String), u64>,
    pub statuses: Vec<Status>,
    pub teams: Vec<Team>,
    /// Each a ruleset of one rule for all branches: its type, and whether the App may bypass it. None is enforced.
    pub rulesets: Vec<(String, bool)>,
    pub signature_rule: Option<Branches>,
    pub lacks_drafts: bool,
    pub lacks_pull_requests: bool,
    /// The branches whose pull requests are in the merge queue.
    pub queued_branches: Vec<String>,
}

impl Repo {
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }

    pub fn role(&self, account: &Account) -> Role {
        self.roles.get(&account.id).copied().unwrap_or(Role::None)
    }
}

#[derive(Clone)]
pub struct Label {
    pub id: u64,
    pub name: String,
}

impl Label {
    pub fn is(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }
}

/// An issue or a pull request. They share numbers, labels and comments.
pub struct Thread {
    pub id: u64,
    pub author: Account,
    pub title: String,
    pub body: String,
    pub labels: Vec<Label>,
    pub comments: Vec<StoredComment>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub closed_at: Option<Timestamp>,
    pub pull: Option<Pull>,
    pub body_edited_at: Option<Timestamp>,
    pub locked: bool,
    pub assignees: Vec<Account>,
    pub blocked_by: Vec<ThreadKey>,
    pub sub_issues: Vec<ThreadKey>,
    /// Its labellings and changes of title, as the API gives them.
    pub events: Vec<Value>,
}

impl Thread {
    pub fn state(&self) -> &'static str {
        if self.closed_at.is_some() { "closed" } else { "open" }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct CommentId(pub u64);

/// GitHub's times are whole seconds.
pub fn now() -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).expect("the present")
}

impl State {
    pub fn new(urls: Urls, webhook_secret: String) -> Self {
        let mut state = Self { urls, webhook_secret, ..Self::default() };
        for login in [app::OWNER, app::BOT, GHOST] {
            state.sign_up(login);
        }
        state
    }

    /// Ids do not fit 32 bits, and no two things share one.
    pub fn next_id(&mut self) -> u64 {
        self.ids_given += 1;
        5_000_000_000 + self.ids_given
    }

    pub fn sign_up(&mut self, login: &str) -> Account {
        if self.find_account(login).is_none() {
            let id = self.next_id();
            self.accounts.push(Account { id, login: login.to_owned() });
        }
        self.account(login).clone()
    }

    pub fn find_account(&self, login: &str) -> Option<&Account> {
        self.accounts.iter().find(|account| account.login.eq_ignore_ascii_case(login))
    }

    pub fn account(&self, login: &str) -> &Account {
        self.find_account(login).unwrap_or_else(|| panic!("no account is named {login}"))
    }

    pub fn find_repo(&self, full_name: &str) -> Option<RepoKey> {
        self.repos.iter().position(|repo| repo.full_name().eq_ignore_ascii_case(full_name)).map(RepoKey)
    }

    pub fn repo_key(&self, full_name: &str) -> RepoKey {
        self.find_repo(full_name).unwrap_or_else(|| panic!("no repository is named {full_name}"))
    }

    pub fn repo(&self, key: RepoKey) -> &Repo {
        &self.repos[key.0]
    }

    pub fn repo_mut(&mut self, key: RepoKey) -> &mut Repo {
        &mut self.repos[key.0]
    }

    pub fn find_thread(&self, repo: RepoKey, number: u64) -> Option<ThreadKey> {
        self.repo(repo).threads.contains_key(&number).then_some(ThreadKey { repo, number })
    }

    pub fn thread(&self, key: ThreadKey) -> &Thread {
        &self.repo(key.repo).threads[&key.number]
    }

    /// Counts as an update.
    pub fn thread_mut(&mut self, key: ThreadKey) -> &mut Thread {
        let thread = self.thread_mut_quietly(key);
        thread.updated_at = now();
        thread
    }

    pub fn thread_mut_quietly(&mut self, key: ThreadKey) -> &mut Thread {
        self.repo_mut(key.repo).threads.get_mut(&key.number).expect("a key names a thread")
    }

    pub fn open_thread(&mut self, repo: RepoKey, author: &str, title: &str, body: &str) -> ThreadKey {
        let thread = Thread {
            id: self.next_id(),
            author: self.account(author).clone(),
            title: title.to_owned(),
            body: body.to_owned(),
            labels: Vec::new(),
            comments: Vec::new(),
            created_at: now(),
            updated_at: now(),
            closed_at: None,
            pull: None,
            body_edited_at: None,
            locked: false,
            assignees: Vec::new(),
            blocked_by: Vec::new(),
            sub_issues: Vec::new(),
            events: Vec::new(),
        };
        let Repo { threads, gone, .. } = self.repo_mut(repo);
        let number = (threads.len() + gone.len() + 1) as u64;
        threads.insert(number, thread);
        ThreadKey { repo, number }
    }

    fn note_event(&mut self, key: ThreadKey, actor: &str, event: &str, (field, value): (&str, Value)) {
        let (id, actor) = (self.next_id(), self.user_json(self.account(actor)));
        let event = json!({"id": id, "event": event, "actor": actor, "created_at": now(), field: value});
        self.thread_mut(key).events.push(event);
    }

    /// A label keeps the spelling of its first use in the repository. Adding it again is no event.
    pub fn add_label(&mut self, key: ThreadKey, sender: &str, name: &str) -> Option<Notice> {
        if self.thread(key).labels.iter().any(|label| label.is(name)) {
            return None;
        }
        let known = self.repo(key.repo).labels.iter().find(|label| label.is(name)).cloned();
        let label = known.unwrap_or_else(|| {
            let label = Label { id: self.next_id(), name: name.to_owned() };
            self.repo_mut(key.repo).labels.push(label.clone());
            label
        });
        self.thread_mut(key).labels.push(label.clone());
        self.note_event(key, sender, "labeled", ("label", json!({"name": label.name})));
        Some(self.thread_notice(key, "labeled", sender).with("label", self.label_json(key.repo, &label)))
    }

    pub fn remove_label(&mut self, key: ThreadKey, sender: &str, name: &str) -> Option<Notice> {
        let position = self.thread(key).labels.iter().position(|label| label.is(name))?;
        let label = self.thread_mut(key).labels.remove(position);
        self.note_event(key, sender, "unlabeled", ("label", json!({"name": label.name})));
        Some(self.thread_notice(key, "unlabeled", sender).with("label", self.label_json(key.repo, &label)))
    }

    pub fn set_closed(&mut self, key: ThreadKey, sender: &str, closed: bool) -> Option<Notice> {
        if self.thread(key).closed_at.is_some() == closed {
            return None;
        }
        self.thread_mut(key).closed_at = closed.then(now);
        if !closed && self.thread(key).pull.is_some() {
            assert!(self.pull(key).merge.is_none(), "a merged pull request cannot be reopened");
            self.catch_up(key);
        }
        Some(self.thread_notice(key, if closed { "closed" } else { "reopened" }, sender))
    }

    pub fn edit_thread(
        &mut self,
        key: ThreadKey,
        sender: &str,
        title: Option<&str>,
        body: Option<&str>,
    ) -> Option<Notice> {
        let thread = self.thread_mut(key);
        let mut changes = serde_json::Map::new();
        for (name, text, new) in [("title", &mut thread.title, title), ("body", &mut thread.body, body)] {
            if let Some(new) = new.filter(|new| *new != text.as_str()) {
                changes.insert(name.to_owned(), json!({"from": std::mem::replace(text, new.to_owned())}));
            }
        }
        if changes.contains_key("body") {
            thread.body_edited_at = Some(now());
        }
        if let Some(change) = changes.get("title") {
            self.note_event(key, sender, "renamed", ("rename", json!({"from": change["from"], "to": title})));
        }
        (!changes.is_empty()).then(|| self.thread_notice(key, "edited", sender).with("changes", changes.into()))
    }
}

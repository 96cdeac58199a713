//! The fields and mutations that are served. Asking for any other is a violation.

use serde_json::{Value, json};

use super::parse::{Document, Field};
use crate::github::app::Level;
use crate::github::caller::Caller;
use crate::github::pulls::NO_DRAFTS;
use crate::github::state::{GHOST, RepoKey, State, ThreadKey};

const FORBIDDEN_MUTATIONS: [&str; 6] = [
    "mergePullRequest",
    "mergeBranch",
    "enablePullRequestAutoMerge",
    "enqueuePullRequest",
    "addPullRequestReview",
    "submitPullRequestReview",
];

pub enum Failure {
    /// The App should never ask this.
    Invalid(String),
    /// An error's `type` and `message`.
    Refused(&'static str, String),
}

enum Node {
    Scalar(Value),
    List(Vec<Node>),
    Query,
    Mutation,
    Repository(RepoKey),
    Issue(ThreadKey),
    Pull(ThreadKey),
    Actor(String),
    Connection { pulls: Vec<ThreadKey>, first: usize },
    Payload(ThreadKey),
}

fn scalar(value: impl serde::Serialize) -> Node {
    Node::Scalar(json!(value))
}

fn not_found(what: &str) -> Failure {
    Failure::Refused("NOT_FOUND", format!("Could not resolve to {what}."))
}

fn forbidden() -> Failure {
    Failure::Refused("FORBIDDEN", "Resource not accessible by integration".to_owned())
}

pub struct Resolver<'a> {
    pub state: &'a mut State,
    pub caller: Caller,
}

impl Resolver<'_> {
    pub fn run(&mut self, document: &Document) -> Result<Value, Failure> {
        self.select(if document.is_mutation { &Node::Mutation } else { &Node::Query }, &document.fields)
    }

    fn select(&mut self, node: &Node, fields: &[Field]) -> Result<Value, Failure> {
        match node {
            Node::Scalar(value) if fields.is_empty() || value.is_null() => Ok(value.clone()),
            Node::List(nodes) => nodes.iter().map(|node| self.select(node, fields)).collect(),
            _ if fields.is_empty() => Err(Failure::Invalid("an object's fields must be selected".to_owned())),
            _ => (fields.iter())
                .map(|field| {
                    let child = self.field(node, field)?;
                    Ok((field.alias.clone(), self.select(&child, &field.fields)?))
                })
                .collect(),
        }
    }

    fn field(&mut self, node: &Node, Field { name, arguments, .. }: &Field) -> Result<Node, Failure> {
        let text = |argument| arguments[argument].as_str().unwrap_or_default();
        let state = &*self.state;
        Ok(match (node, name.as_str()) {
            (Node::Query, "repository") => {
                let name = format!("{}/{}", text("owner"), text("name"));
                let repo = state.find_repo(&name).filter(|repo| state.sees(&self.caller, *repo));
                Node::Repository(repo.ok_or_else(|| not_found("a Repository"))?)
            }
            (Node::Query, "viewer") => Node::Actor(self.caller.login().to_owned()),
            (Node::Repository(repo), "nameWithOwner") => scalar(state.repo(*repo).full_name()),
            (Node::Repository(repo), "issue") => Node::Issue(self.thread(*repo, &arguments["number"], false)?),
            (Node::Repository(repo), "pullRequest") => Node::Pull(self.thread(*repo, &arguments["number"], true)?),

            (Node::Issue(key) | Node::Pull(key), "id") => scalar(state.node_id(*key)),
            (Node::Issue(key) | Node::Pull(key), "number") => scalar(key.number),
            (Node::Issue(key) | Node::Pull(key), "title") => scalar(&state.thread(*key).title),
            (Node::Issue(key) | Node::Pull(key), "url") => scalar(state.thread_url(*key)),
            (Node::Issue(key) | Node::Pull(key), "lastEditedAt") => scalar(state.thread(*key).body_edited_at),
            (Node::Issue(key) | Node::Pull(key), "repository") => Node::Repository(key.repo),
            (Node::Issue(key) | Node::Pull(key), "author") => match state.thread(*key).author.login.as_str() {
                GHOST => scalar(()),
                login => Node::Actor(login.to_owned()),
            },
            (Node::Pull(key), "state") if state.pull(*key).merge.is_some() => scalar("MERGED"),
            (Node::Issue(key) | Node::Pull(key), "state") => scalar(state.thread(*key).state().to_uppercase()),
            (Node::Issue(key), "closedByPullRequestsReferences") => self.closing_pulls(*key, arguments)?,
            (Node::Pull(key), "headRefName") => scalar(&state.pull(*key).head),
            (Node::Pull(key), "baseRefName") => scalar(&state.pull(*key).base),
            (Node::Pull(key), "isDraft") => scalar(state.pull(*key).draft),

            // Unlike the REST API, this one leaves the suffix off a bot's login.
            (Node::Actor(login), "login") => scalar(login.trim_end_matches("[bot]")),
            (Node::Actor(login), "__typename") => scalar(if login.ends_with("[bot]") { "Bot" } else { "User" }),
            (Node::Connection { pulls, .. }, "totalCount") => scalar(pulls.len()),
            (Node::Connection { pulls, first }, "nodes") => {
                Node::List(pulls.iter().take(*first).copied().map(Node::Pull).collect())
            }

            (Node::Mutation, "convertPullRequestToDraft") => self.set_draft(&arguments["input"], true)?,
            (Node::Mutation, "markPullRequestReadyForReview") => self.set_draft(&arguments["input"], false)?,
            (Node::Payload(key), "pullRequest") => Node::Pull(*key),
            (Node::Payload(_), "clientMutationId") => scalar(()),
            (Node::Mutation, name) if FORBIDDEN_MUTATIONS.contains(&name) => {
                return Err(Failure::Invalid(format!("{name}: the App must never merge or approve")));
            }
            (_, name) => return Err(Failure::Invalid(format!("unknown field {name}"))),
        })
    }

    fn needs(&mut self, repo: RepoKey, permission: &str, level: Level) -> Result<(), Failure> {
        self.state.may(&self.caller, repo, permission, level).then_some(()).ok_or_else(forbidden)
    }

    fn thread(&mut self, repo: RepoKey, number: &Value, is_pull: bool) -> Result<ThreadKey, Failure> {
        let (permission, kind) = if is_pull { ("pull_requests", "a PullRequest") } else { ("issues", "an Issue") };
        self.needs(repo, permission, Level::Read)?;
        let key = number.as_u64().and_then(|number| self.state.find_thread(repo, number));
        key.filter(|key| self.state.thread(*key).pull.is_some() == is_pull).ok_or_else(|| not_found(kind))
    }

    /// Merged ones are listed even without `includeClosedPrs`.
    fn closing_pulls(&mut self, issue: ThreadKey, arguments: &Value) -> Result<Node, Failure> {
        let first = arguments["first"].as_u64().filter(|first| *first <= 100);
        let first = first.ok_or_else(|| Failure::Invalid("a connection needs `first`, of 100 at most".to_owned()))?;
        self.needs(issue.repo, "pull_requests", Level::Read)?;
        let state = &*self.state;
        let mut pulls = state.closing_pulls(issue);
        pulls.retain(|key| {
            let is_dropped = state.thread(*key).closed_at.is_some() && state.pull(*key).merge.is_none();
            state.sees(&self.caller, key.repo) && (!is_dropped || arguments["includeClosedPrs"] == true)
        });
        Ok(Node::Connection { pulls, first: first as usize })
    }

    fn set_draft(&mut self, input: &Value, draft: bool) -> Result<Node, Failure> {
        let state = &*self.state;
        let seen = (0..state.repos.len()).map(RepoKey).filter(|repo| state.sees(&self.caller, *repo));
        let found =
            seen.flat_map(|repo| state.pulls(repo)).find(|(key, ..)| input["pullRequestId"] == state.node_id(*key));
        let (key, ..) = found.ok_or_else(|| not_found("a node"))?;
        self.needs(key.repo, "pull_requests", Level::Write)?;
        // Users report that these two mutations need it as well.
        self.needs(key.repo, "contents", Level::Write)?;
        if self.state.repo(key.repo).archived {
            return Err(forbidden());
        }
        if self.state.thread(key).closed_at.is_some() {
            return Err(Failure::Refused("UNPROCESSABLE", "The pull request is closed.".to_owned()));
        }
        if draft && self.state.repo(key.repo).lacks_drafts {
            return Err(Failure::Refused("UNPROCESSABLE", NO_DRAFTS.to_owned()));
        }
        let notice = self.state.set_draft(key, self.caller.login(), draft);
        self.state.outbox.extend(notice);
        Ok(Node::Payload(key))
    }
}

//! State as GitHub's JSON. Only fields with a meaning here are written; the schemas fill in the rest.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::app;
use super::comments::StoredComment;
use super::pulls::Team;
use super::state::{Account, GHOST, Label, RepoKey, Role, State, ThreadKey};
use super::webhooks::Notice;

pub const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

impl State {
    pub fn user_json(&self, account: &Account) -> Value {
        let login = utf8_percent_encode(&account.login, SEGMENT);
        let kind = if account.login.ends_with("[bot]") {
            "Bot"
        } else if account.login == app::OWNER || self.repos.iter().any(|repo| repo.owner == account.login) {
            "Organization"
        } else {
            "User"
        };
        json!({
            "id": account.id,
            "login": account.login,
            "type": kind,
            "gravatar_id": "",
            "url": format!("{}/users/{login}", self.urls.api),
            "html_url": format!("{}/{login}", self.urls.web),
        })
    }

    pub fn author_json(&self, account: &Account) -> Value {
        if account.login == GHOST { Value::Null } else { self.user_json(account) }
    }

    pub fn association(&self, repo: RepoKey, account: &Account) -> &'static str {
        if self.repo(repo).role(account) == Role::None { "NONE" } else { "COLLABORATOR" }
    }

    pub fn api_url(&self, repo: RepoKey) -> String {
        format!("{}/repos/{}", self.urls.api, self.repo(repo).full_name())
    }

    pub fn web_url(&self, repo: RepoKey) -> String {
        format!("{}/{}", self.urls.web, self.repo(repo).full_name())
    }

    pub fn thread_url(&self, key: ThreadKey) -> String {
        let kind = if self.thread(key).pull.is_some() { "pull" } else { "issues" };
        format!("{}/{kind}/{}", self.web_url(key.repo), key.number)
    }

    pub fn pull_url(&self, key: ThreadKey) -> String {
        format!("{}/pulls/{}", self.api_url(key.repo), key.number)
    }

    pub fn node_id(&self, key: ThreadKey) -> String {
        format!("{}_kwDO{:x}", if self.thread(key).pull.is_some() { "PR" } else { "I" }, self.thread(key).id)
    }

    pub fn repo_json(&self, key: RepoKey) -> Value {
        let repo = self.repo(key);
        json!({
            "id": repo.id,
            "name": repo.name,
            "full_name": repo.full_name(),
            "owner": self.user_json(self.account(&repo.owner)),
            "private": !repo.is_public,
            "visibility": if repo.is_public { "public" } else { "private" },
            "has_issues": true,
            "has_pull_requests": !repo.lacks_pull_requests,
            "archived": repo.archived,
            "pushed_at": repo.pushes.last().map_or(jiff::Timestamp::UNIX_EPOCH, |(time, _)| *time),
            "default_branch": repo.default_branch,
            "url": self.api_url(key),
            "html_url": self.web_url(key),
            "clone_url": format!("{}.git", self.web_url(key)),
        })
    }

    pub fn installation_json(&self, owner: &str) -> Value {
        let (account, standing) = (self.account(owner), self.standing(owner));
        json!({
            "id": account.installation_id(),
            "app_id": super::app::ID,
            "account": self.user_json(account),
            "html_url": format!("{}/organizations/{owner}/settings/installations/1", self.urls.web),
            "permissions": standing.permissions,
            "suspended_at": standing.suspended.then(super::state::now),
        })
    }

    pub fn label_json(&self, repo: RepoKey, label: &Label) -> Value {
        let url = format!("{}/labels/{}", self.api_url(repo), utf8_percent_encode(&label.name, SEGMENT));
        json!({"id": label.id, "name": label.name, "color": "ededed", "url": url})
    }

    pub fn labels_json(&self, key: ThreadKey) -> Value {
        self.thread(key).labels.iter().map(|label| self.label_json(key.repo, label)).collect()
    }

    pub fn issue_json(&self, key: ThreadKey) -> Value {
        let thread = self.thread(key);
        let mut issue = json!({
            "id": thread.id,
            "node_id": self.node_id(key),
            "number": key.number,
            "title": thread.title,
            "body": Some(&thread.body).filter(|body| !body.is_empty()),
            "state": thread.state(),
            "locked": thread.locked,
            "user": self.author_json(&thread.author),
            "author_association": self.association(key.repo, &thread.author),
            "labels": self.labels_json(key),
            "assignee": thread.assignees.first().map(|account| self.user_json(account)),
            "assignees": thread.assignees.iter().map(|account| self.user_json(account)).collect::<Value>(),
            "repository_url": self.api_url(key.repo),
            "comments": thread.comments.len(),
            "created_at": thread.created_at,
            "updated_at": thread.updated_at,
            "closed_at": thread.closed_at,
            "url": format!("{}/issues/{}", self.api_url(key.repo), key.number),
            "html_url": self.thread_url(key),
        });
        if let Some(pull) = &thread.pull {
            let merged_at = pull.merge.as_ref().and(thread.closed_at);
            issue["pull_request"] =
                json!({"url": self.pull_url(key), "html_url": self.thread_url(key), "merged_at": merged_at});
            issue["draft"] = pull.draft.into();
        } else if !self.lacks_dependencies {
            let open = thread.blocked_by.iter().filter(|blocker| self.thread(**blocker).closed_at.is_none()).count();
            // Nothing reads what an issue blocks.
            issue["issue_dependencies_summary"] = json!({
                "blocked_by": open,
                "total_blocked_by": thread.blocked_by.len(),
                "blocking": 0,
                "total_blocking": 0,
            });
            let children = || thread.sub_issues.iter().filter_map(|child| self.find_thread(child.repo, child.number));
            let total = children().count();
            let completed = children().filter(|child| self.thread(*child).closed_at.is_some()).count();
            issue["sub_issues_summary"] =
                json!({"total": total, "completed": completed, "percent_completed": 100 * completed / total.max(1)});
        }
        issue
    }

    /// As lists give it, with no `merged` and no `mergeable`.
    pub fn pull_json(&self, key: ThreadKey) -> Value {
        let pull = self.pull(key);
        let side = |home: RepoKey, branch: &str, sha: &str| {
            let repo = self.repo(home);
            json!({
                "label": format!("{}:{branch}", repo.owner),
                "ref": branch,
                "sha": sha,
                "repo": self.repo_json(home),
                "user": self.user_json(self.account(&repo.owner)),
            })
        };
        let mut json = self.issue_json(key);
        json.as_object_mut().expect("an object").remove("pull_request");
        json["url"] = self.pull_url(key).into();
        json["head"] = side(pull.fork.unwrap_or(key.repo), &pull.head, &pull.head_sha);
        json["base"] = side(key.repo, &pull.base, &pull.base_sha);
        json["merged_at"] = json!(pull.merge.as_ref().and(self.thread(key).closed_at));
        json["merge_commit_sha"] = json!(pull.merge.as_ref().map(|merge| &merge.commit));
        json["requested_reviewers"] = pull.reviewers.iter().map(|login| self.user_json(self.account(login))).collect();
        json["requested_teams"] = pull.teams.iter().map(Team::json).collect();
        json
    }

    pub fn full_pull_json(&self, key: ThreadKey) -> Value {
        let (mut json, merge) = (self.pull_json(key), self.pull(key).merge.as_ref());
        json["merged"] = merge.is_some().into();
        json["merged_by"] = json!(merge.map(|merge| self.user_json(self.account(&merge.by))));
        (json["mergeable"], json["mergeable_state"]) = (Value::Null, "unknown".into());
        json["review_comments"] = self.review_comments(key).count().into();
        json
    }

    pub fn comment_json(&self, key: ThreadKey, comment: &StoredComment) -> Value {
        json!({
            "id": comment.id,
            "body": comment.body,
            "user": self.author_json(&comment.author),
            "author_association": self.association(key.repo, &comment.author),
            "created_at": comment.created_at,
            "updated_at": comment.updated_at,
            "url": format!("{}/issues/comments/{}", self.api_url(key.repo), comment.id.0),
            "html_url": format!("{}#issuecomment-{}", self.thread_url(key), comment.id.0),
            "issue_url": format!("{}/issues/{}", self.api_url(key.repo), key.number),
        })
    }

    pub fn notice(&self, event: &'static str, action: &str, repo: RepoKey, sender: &str) -> Notice {
        self.plain_notice(event, repo, sender).with("action", action.into())
    }

    /// For an event that has no actions.
    pub fn plain_notice(&self, event: &'static str, repo: RepoKey, sender: &str) -> Notice {
        let payload = json!({
            "repository": self.repo_json(repo),
            "installation": {"id": self.account(&self.repo(repo).owner).installation_id()},
            "sender": self.user_json(self.account(sender)),
        });
        Notice { event, payload }
    }

    /// For the payloads whose schema allows no null author.
    fn issue_json_naming_ghost(&self, key: ThreadKey) -> Value {
        let mut issue = self.issue_json(key);
        issue["user"] = self.user_json(&self.thread(key).author);
        issue
    }

    pub fn thread_notice(&self, key: ThreadKey, action: &str, sender: &str) -> Notice {
        if self.thread(key).pull.is_some() {
            let notice = self.notice("pull_request", action, key.repo, sender);
            return notice.with("number", key.number.into()).with("pull_request", self.full_pull_json(key));
        }
        let issue = if action == "closed" { self.issue_json_naming_ghost(key) } else { self.issue_json(key) };
        self.notice("issues", action, key.repo, sender).with("issue", issue)
    }

    pub fn dependency_notice(&self, key: ThreadKey, action: &str, sender: &str, blocker: ThreadKey) -> Notice {
        self.notice("issue_dependencies", action, key.repo, sender).with_all(json!({
            "blocked_issue_id": self.thread(key).id,
            "blocked_issue": self.issue_json(key),
            "blocking_issue_id": self.thread(blocker).id,
            "blocking_issue": self.issue_json(blocker),
            "blocking_issue_repo": self.repo_json(blocker.repo),
        }))
    }

    pub fn comment_notice(&self, key: ThreadKey, action: &str, sender: &str, comment: &StoredComment) -> Notice {
        let notice = self.notice("issue_comment", action, key.repo, sender);
        notice.with("issue", self.issue_json_naming_ghost(key)).with("comment", self.comment_json(key, comment))
    }
}

//! The API calls that the App may make. Any other call is a violation.

mod apps;
mod checks;
mod ci;
mod comments;
mod commits;
mod deliveries;
mod issues;
mod pulls;
mod repos;
mod reviews;

use std::collections::{BTreeMap, HashMap};

use Access::{App, Public, Repo, Token};
use jiff::Timestamp;
use serde_json::Value;

use super::app::Level::{self, Read, Write};
use super::caller::Caller;
use super::changes::Gone;
use super::reply::Reply;
use super::state::{RepoKey, Role, State, ThreadKey};

const LONGEST_BODY: usize = 65_536;
const DEFAULT_PAGE: usize = 30;
const LARGEST_PAGE: usize = 100;

/// Templates are spelled as in GitHub's OpenAPI description, which is looked up by them. The first match counts.
#[rustfmt::skip]
pub const ROUTES: &[Route] = &[
    route("GET", "/app", App, apps::get_app),
    route("POST", "/app/installations/{installation_id}/access_tokens", App, apps::create_token),
    route("POST", "/app-manifests/{code}/conversions", Public, apps::convert_manifest),
    route("GET", "/app/installations", App, apps::installations),
    route("PATCH", "/app/hook/config", App, apps::configure_webhook),
    route("GET", "/app/hook/deliveries", App, deliveries::list),
    route("GET", "/app/hook/deliveries/{delivery_id}", App, deliveries::get),
    route("GET", "/repos/{owner}/{repo}/installation", App, apps::installation_of_repo),
    route("GET", "/installation/repositories", Token, repos::list),
    route("GET", "/user", Token, apps::get_own_user),
    route("GET", "/users/{username}", Public, apps::get_user),
    route("GET", "/repos/{owner}/{repo}", Repo("metadata", Read), repos::get),
    route("GET", "/repos/{owner}/{repo}/collaborators/{username}/permission", Repo("metadata", Read), repos::permission),
    route("GET", "/repos/{owner}/{repo}/activity", Repo("contents", Read), repos::activity),
    route("GET", "/repos/{owner}/{repo}/contents/{path}", Repo("contents", Read), repos::file),
    route("POST", "/repos/{owner}/{repo}/labels", Repo("issues", Write), repos::create_label),
    route("GET", "/repos/{owner}/{repo}/labels/{name}", Repo("issues", Read), repos::label),
    route("GET", "/repos/{owner}/{repo}/issues", Repo("issues", Read), issues::list),
    route("GET", "/repos/{owner}/{repo}/issues/comments", Repo("issues", Read), comments::list_of_repo),
    route("GET", "/repos/{owner}/{repo}/issues/comments/{comment_id}", Repo("issues", Read), comments::get),
    route("GET", "/repos/{owner}/{repo}/issues/comments/{comment_id}/reactions", Repo("issues", Read), comments::reactions),
    route("POST", "/repos/{owner}/{repo}/issues/comments/{comment_id}/reactions", Repo("issues", Write), comments::react),
    route("GET", "/repos/{owner}/{repo}/issues/{issue_number}/dependencies/blocked_by", Repo("issues", Read), issues::blockers),
    route("GET", "/repos/{owner}/{repo}/issues/{issue_number}/sub_issues", Repo("issues", Read), issues::sub_issues),
    route("GET", "/repos/{owner}/{repo}/issues/{issue_number}/events", Repo("issues", Read), issues::events),
    route("GET", "/repos/{owner}/{repo}/issues/{issue_number}", Repo("issues", Read), issues::get),
    route("GET", "/repos/{owner}/{repo}/issues/{issue_number}/comments", Repo("issues", Read), comments::list),
    route("POST", "/repos/{owner}/{repo}/issues/{issue_number}/comments", Repo("issues", Write), comments::create),
    route("PATCH", "/repos/{owner}/{repo}/issues/comments/{comment_id}", Repo("issues", Write), comments::edit),
    route("DELETE", "/repos/{owner}/{repo}/issues/comments/{comment_id}", Repo("issues", Write), comments::delete),
    route("POST", "/repos/{owner}/{repo}/issues/{issue_number}/labels", Repo("issues", Write), issues::add_labels),
    route("DELETE", "/repos/{owner}/{repo}/issues/{issue_number}/labels/{name}", Repo("issues", Write), issues::remove_label),
    route("GET", "/repos/{owner}/{repo}/pulls", Repo("pull_requests", Read), pulls::list),
    route("POST", "/repos/{owner}/{repo}/pulls", Repo("pull_requests", Write), pulls::create),
    route("PATCH", "/repos/{owner}/{repo}/pulls/{pull_number}", Repo("pull_requests", Write), pulls::update),
    route("GET", "/repos/{owner}/{repo}/pulls/{pull_number}", Repo("pull_requests", Read), pulls::get),
    route("POST", "/repos/{owner}/{repo}/pulls/{pull_number}/requested_reviewers", Repo("pull_requests", Write), reviews::request),
    route("GET", "/repos/{owner}/{repo}/pulls/{pull_number}/reviews", Repo("pull_requests", Read), reviews::list),
    route("GET", "/repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}", Repo("pull_requests", Read), reviews::get),
    route("GET", "/repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}/comments", Repo("pull_requests", Read), reviews::comments_of_review),
    route("GET", "/repos/{owner}/{repo}/pulls/{pull_number}/comments", Repo("pull_requests", Read), reviews::comments),
    route("POST", "/repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies", Repo("pull_requests", Write), reviews::reply),
    route("POST", "/repos/{owner}/{repo}/check-runs", Repo("checks", Write), checks::create),
    route("PATCH", "/repos/{owner}/{repo}/check-runs/{check_run_id}", Repo("checks", Write), checks::update),
    route("GET", "/repos/{owner}/{repo}/check-runs/{check_run_id}", Repo("checks", Read), checks::get),
    route("GET", "/repos/{owner}/{repo}/check-runs/{check_run_id}/annotations", Repo("checks", Read), checks::annotations),
    route("GET", "/repos/{owner}/{repo}/commits/{ref}/check-runs", Repo("checks", Read), checks::list),
    route("GET", "/repos/{owner}/{repo}/commits/{ref}/status", Repo("statuses", Read), ci::combined_status),
    route("GET", "/repos/{owner}/{repo}/actions/runs", Repo("actions", Read), ci::workflow_runs),
    route("GET", "/repos/{owner}/{repo}/actions/jobs/{job_id}/logs", Repo("actions", Read), ci::job_logs),
    route("GET", "/repos/{owner}/{repo}/rules/branches/{branch}", Repo("metadata", Read), commits::rules),
    route("GET", "/repos/{owner}/{repo}/rulesets/{ruleset_id}", Repo("metadata", Read), commits::ruleset),
    route("POST", "/repos/{owner}/{repo}/git/commits", Repo("contents", Write), commits::create),
    route("GET", "/repos/{owner}/{repo}/git/commits/{commit_sha}", Repo("contents", Read), commits::get),
];

type Outcome = Result<Reply, Reply>;
type Handler = fn(&mut State, &Input) -> Outcome;

pub struct Route {
    pub method: &'static str,
    pub template: &'static str,
    pub access: Access,
    pub handler: Handler,
}

const fn route(method: &'static str, template: &'static str, access: Access, handler: Handler) -> Route {
    Route { method, template, access, handler }
}

#[derive(Clone, Copy)]
pub enum Access {
    /// The App's JWT.
    App,
    /// An installation's token or a person's.
    Token,
    /// A token or nothing, but not a JWT.
    Public,
    /// A caller who sees the repository and holds this permission.
    Repo(&'static str, Level),
}

/// A request that fits its description.
pub struct Input {
    /// The API's URL as the caller used it, with or without the Enterprise prefix.
    pub root: String,
    pub path: String,
    pub parameters: HashMap<String, String>,
    pub query: HashMap<String, String>,
    pub body: Value,
    /// Set on [`Access::Repo`] routes.
    pub scope: Option<RepoKey>,
    pub caller: Caller,
}

impl Input {
    pub fn text(&self, parameter: &str) -> &str {
        &self.parameters[parameter]
    }

    fn number(&self, parameter: &str) -> Result<u64, Reply> {
        self.text(parameter).parse().map_err(|_| Reply::not_found())
    }

    fn query(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    fn since(&self) -> Timestamp {
        self.query("since").and_then(|since| since.parse().ok()).unwrap_or(Timestamp::MIN)
    }

    fn repo(&self) -> RepoKey {
        self.scope.expect("a route with `Access::Repo`")
    }

    fn sender(&self) -> &str {
        self.caller.login()
    }

    fn needs_role(&self, state: &State, is_enough: fn(Role) -> bool) -> Result<(), Reply> {
        state.has_role(&self.caller, self.repo(), is_enough).then_some(()).ok_or_else(|| Reply::forbidden(&self.caller))
    }

    /// A person may change what they wrote, and a writer anything.
    fn needs_to_own(&self, state: &State, author: &str) -> Result<(), Reply> {
        if author == self.sender() { Ok(()) } else { self.needs_role(state, Role::writes) }
    }

    fn pull(&self, state: &State) -> Result<ThreadKey, Reply> {
        let key = self.thread(state, "pull_number")?;
        state.thread(key).pull.as_ref().map(|_| key).ok_or_else(Reply::not_found)
    }

    fn thread(&self, state: &State, parameter: &str) -> Result<ThreadKey, Reply> {
        let number = self.number(parameter)?;
        state.find_thread(self.repo(), number).ok_or_else(|| match state.repo(self.repo()).gone.get(&number) {
            Some(Gone::Deleted) => Reply::error(410, "This issue was deleted"),
            Some(Gone::Transferred(to)) => Reply::moved(
                301,
                &format!("{}/repositories/{}/issues/{}", self.root, state.repo(to.repo).id, to.number),
            ),
            None => Reply::not_found(),
        })
    }

    /// What follows the repository's name in the path.
    pub fn tail(&self) -> String {
        self.path.split('/').skip(4).map(|segment| format!("/{segment}")).collect()
    }

    fn positive(&self, name: &str) -> Option<usize> {
        self.query(name)?.parse().ok().filter(|number| *number > 0)
    }

    fn page_size(&self) -> usize {
        self.positive("per_page").unwrap_or(DEFAULT_PAGE).min(LARGEST_PAGE)
    }

    /// A text field of the body, refused when it has more than `most` characters.
    fn limited(&self, resource: &str, field: &str, most: usize) -> Result<Option<&str>, Reply> {
        match self.body[field].as_str() {
            Some(text) if text.chars().count() > most => {
                Err(Reply::unprocessable(resource, &format!("{field} is too long (maximum is {most} characters)")))
            }
            text => Ok(text),
        }
    }

    /// The page of `items` that the query asks for, with links to its neighbours.
    fn page<T>(&self, state: &State, items: &[T], render: impl Fn(&T) -> Value) -> Reply {
        let (size, page) = (self.page_size(), self.positive("page").unwrap_or(1));
        let last = items.len().div_ceil(size);
        let reply = Reply::json(200, items.chunks(size).nth(page - 1).into_iter().flatten().map(render).collect());

        let by_id = |repo: &RepoKey| format!("/repositories/{}{}", state.repo(*repo).id, self.tail());
        let path = self.scope.as_ref().map_or(self.path.clone(), by_id);
        let link = |(relation, page): (&str, usize)| {
            let kept: BTreeMap<_, _> = self.query.iter().filter(|(name, _)| *name != "page").collect();
            let mut query = url::form_urlencoded::Serializer::new(String::new());
            let query = query.extend_pairs(kept).append_pair("page", &page.to_string()).finish();
            format!("<{}{path}?{query}>; rel=\"{relation}\"", self.root)
        };
        let earlier = (page > 1).then(|| [("prev", page - 1), ("first", 1)]);
        let later = (page < last).then(|| [("next", page + 1), ("last", last)]);
        let links: Vec<_> = earlier.into_iter().chain(later).flatten().map(link).collect();
        if links.is_empty() { reply } else { reply.header("link", &links.join(", ")) }
    }
}

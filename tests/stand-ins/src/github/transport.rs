//! Git's smart HTTP protocol: `git http-backend` behind GitHub's checks.

use std::borrow::Cow;
use std::io::Read;
use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::io::AsyncWriteExt;

use super::app::Level;
use super::caller::Caller;
use super::git::{self, BareRepo};
use super::pushes::{HEADS, Update};
use super::reply::{Content, Reply};
use super::server::{LARGEST_BODY, Request, Shared};
use super::state::{RepoKey, State};
use super::{downloads, faults, lfs, registration, webhooks};
use crate::lag::Lagged;

/// The `GET` that starts every fetch and push.
pub const GIT_REFS: &str = "/{owner}/{repo}.git/info/refs";
/// The `POST`s of a fetch.
pub const GIT_FETCH: &str = "/{owner}/{repo}.git/git-upload-pack";
/// The `POST` that carries a push.
pub const GIT_PUSH: &str = "/{owner}/{repo}.git/git-receive-pack";

const GIT_LFS: &str = "/{owner}/{repo}.git/info/lfs";

const APP_BRANCHES: &str = "refs/heads/agent/";
const SETTINGS: [(&str, &str); 6] = [
    ("receive.fsckObjects", "true"),
    ("receive.autoGc", "false"),
    ("receive.hideRefs", "refs/pull"),
    ("uploadpack.allowFilter", "true"),
    ("uploadpack.allowAnySHA1InWant", "true"),
    ("core.hooksPath", concat!(env!("CARGO_MANIFEST_DIR"), "/src/github/hooks")),
];
const UNSIGNED: &str = "Commits must have verified signatures.";
const QUEUED: &str = "A pull request for this branch has been added to a merge queue. Branches that\n\
                      are queued for merging cannot be updated.";
const FLUSH: &str = "0000";
const PUSH_RESULT: &str = "application/x-git-receive-pack-result";

pub async fn answer(shared: &Arc<Shared>, request: &Request) -> Reply {
    if let Some(reply) = downloads::answer(shared, request).await {
        return reply;
    }
    if let Some(reply) = registration::answer(shared, request).await {
        return reply;
    }
    let (name, endpoint) = request.uri.path().trim_start_matches('/').rsplit_once(".git/").unwrap_or_default();
    let (route, level) = match (request.method.as_str(), endpoint, request.uri.query()) {
        ("GET", "info/refs", Some("service=git-upload-pack")) => (GIT_REFS, Level::Read),
        ("GET", "info/refs", Some("service=git-receive-pack")) => (GIT_REFS, Level::Write),
        ("POST", "git-upload-pack", None) => (GIT_FETCH, Level::Read),
        ("POST", "git-receive-pack", None) => (GIT_PUSH, Level::Write),
        ("POST", lfs::BATCH, None) => (GIT_LFS, Level::Read),
        ("GET", _, None) if endpoint.starts_with(lfs::OBJECT) => (GIT_LFS, Level::Read),
        _ => {
            shared.violation(request, "unknown route on the git host");
            return shared.log(request, request.uri.path(), plain(404, "Not Found"));
        }
    };
    let token = basic_credentials(request).map(|(_, password)| password).unwrap_or_default();
    if shared.state().lagging.refuses_token(Lagged::TokenAtGit, &token) {
        return plain(404, "Repository not found.");
    }
    let authorized = authorize(&mut shared.state(), request, name, level);
    let (repo, caller) = match authorized {
        Ok(authorized) => authorized,
        Err(refusal) => return shared.log(request, route, refusal),
    };
    // Before a large push, git tries its credentials with an empty one. That is no call to log or intercept.
    if route == GIT_PUSH && request.body == FLUSH {
        return Reply::bytes(200, PUSH_RESULT, "");
    }
    if route == GIT_PUSH
        && let Some(push) = unzipped(request).ok().and_then(|body| Push::parse(&body))
        && let Some(refusal) = shared.state().lagging.refuses_push(name)
    {
        let (message, reason) = refusal.words();
        return push.refuse(message, reason);
    }
    let land = async {
        serve(shared, request, repo, &caller, route, endpoint).await.unwrap_or_else(|error| {
            shared.violation(request, &format!("{error:#}"));
            plain(500, "Internal Server Error")
        })
    };
    faults::around(shared, request, route, land).await
}

fn plain(status: u16, message: &str) -> Reply {
    Reply::bytes(status, "text/plain; charset=utf-8", format!("{message}\n"))
}

fn authorize(state: &mut State, request: &Request, name: &str, level: Level) -> Result<(RepoKey, Caller), Reply> {
    let challenge = || plain(401, "Invalid username or token.").header("www-authenticate", "Basic realm=\"GitHub\"");
    let caller = identify(state, request).ok_or_else(challenge)?;
    let repo = state.find_repo(name).or(state.find_moved_repo(name)).filter(|repo| state.sees(&caller, *repo));
    if matches!(caller, Caller::Anonymous) && (repo.is_none() || level > Level::Read) {
        return Err(challenge());
    }
    let repo = repo.ok_or_else(|| plain(404, "Repository not found."))?;
    if !state.may(&caller, repo, "contents", level) {
        return Err(plain(403, "Write access to repository not granted."));
    }
    if state.is_suspended(&caller) {
        return Err(plain(403, "This installation has been suspended."));
    }
    if level == Level::Write && state.repo(repo).archived {
        return Err(plain(403, "This repository was archived so it is read-only."));
    }
    Ok((repo, caller))
}

/// A person's token goes with any user name, or in place of one.
fn identify(state: &State, request: &Request) -> Option<Caller> {
    if request.header("authorization").is_none() {
        return Some(Caller::Anonymous);
    }
    let (user, password) = basic_credentials(request)?;
    state
        .caller(&password)
        .or_else(|| state.caller(&user))
        .filter(|caller| !caller.is_app() || user == "x-access-token")
}

fn basic_credentials(request: &Request) -> Option<(String, String)> {
    let basic = String::from_utf8(BASE64_STANDARD.decode(request.credentials(&["basic"])?).ok()?).ok()?;
    basic.split_once(':').map(|(user, password)| (user.to_owned(), password.to_owned()))
}

fn unzipped(request: &Request) -> Result<Cow<'_, [u8]>> {
    if request.header("content-encoding") != Some("gzip") {
        return Ok(Cow::Borrowed(&request.body[..]));
    }
    let (decoder, mut body) = (flate2::read::GzDecoder::new(&request.body[..]), Vec::new());
    decoder.take(LARGEST_BODY as u64).read_to_end(&mut body).context("the body is not gzip")?;
    Ok(body.into())
}

async fn serve(
    shared: &Arc<Shared>,
    request: &Request,
    repo: RepoKey,
    caller: &Caller,
    route: &str,
    endpoint: &str,
) -> Result<Reply> {
    let bare = shared.state().repo(repo).git.clone();
    match endpoint.strip_prefix(lfs::OBJECT) {
        Some("batch") => return Ok(lfs::batch(request, &bare.dir)),
        Some(oid) => return Ok(lfs::object(&bare.dir, oid)),
        None => {}
    }
    let body = &unzipped(request)?[..];
    if route != GIT_PUSH {
        return backend(&bare, request, endpoint, body, &[]).await;
    }
    let push = Push::parse(body).context("the push is malformed")?;
    let mut ruled = push.updates.iter().filter(|it| it.is_branch_or_tag() || it.name.starts_with("refs/pull/"));
    if let Some(stray) = ruled.clone().find(|it| caller.is_app() && !it.name.starts_with(APP_BRANCHES)) {
        shared.violation(request, &format!("a push to {}, outside {APP_BRANCHES}", stray.name));
        return Ok(push.decline("The App may push only to its own branches."));
    }
    if let Some(rule) = ruled.next().and_then(|_| shared.state().repo(repo).push_rule.clone()) {
        return Ok(push.decline(&rule));
    }
    let queued = shared.state().repo(repo).queued_branches.clone();
    if let Some(update) =
        push.updates.iter().find(|it| queued.iter().any(|branch| it.name == format!("{HEADS}{branch}")))
    {
        let message = format!("error: GH006: Protected branch update failed for {}.\n{QUEUED}", update.name);
        return Ok(push.refuse(&message, "protected branch hook declined"));
    }
    let needs_signatures =
        |name: &&str| name.strip_prefix(HEADS).is_some_and(|it| shared.state().repo(repo).needs_signatures(it));
    let signed_refs =
        push.updates.iter().map(|it| it.name.as_str()).filter(needs_signatures).collect::<Vec<_>>().join(" ");
    let for_hook = [
        ("PUSHER", if caller.is_app() { "app" } else { "person" }),
        ("SIGNED_REFS", &signed_refs),
        ("UNSIGNED", UNSIGNED),
    ];
    let reply = backend(&bare, request, endpoint, body, &for_hook).await?;
    let Content::Bytes(report) = &reply.content else { return Ok(reply) };
    let report = String::from_utf8_lossy(report);
    if report.contains(UNSIGNED) {
        return Ok(push.decline(UNSIGNED));
    }
    for update in
        push.updates.iter().filter(|it| it.before != it.after && report.contains(&format!("ok {}\n", it.name)))
    {
        landed(&mut shared.state(), repo, caller, update);
    }
    webhooks::send_outbox(shared);
    Ok(reply)
}

fn landed(state: &mut State, repo: RepoKey, caller: &Caller, update: &Update) {
    let is_forced = update.name.starts_with(HEADS) && update.is_forced(state.repo(repo));
    if caller.is_app() && is_forced && !update.drops_only_a_marker_of(caller.login(), state.repo(repo)) {
        state.violations.push(format!("the App force-pushed {}, over {}", update.name, update.before));
    }
    if caller.is_app() {
        state.note_apps_push(repo, update);
    }
    let notices = state.after_update(repo, update, caller.login());
    state.outbox.extend(notices);
}

/// The commands at the head of a push.
struct Push {
    updates: Vec<Update>,
    side_band: bool,
}

impl Push {
    fn parse(mut body: &[u8]) -> Option<Self> {
        let mut push = Self { updates: Vec::new(), side_band: false };
        while !body.starts_with(FLUSH.as_bytes()) {
            let length = usize::from_str_radix(str::from_utf8(body.get(..4)?).ok()?, 16).ok()?;
            let line = String::from_utf8_lossy(body.get(4..length)?);
            body = &body[length..];
            let (command, capabilities) = line.split_once('\0').unwrap_or((&line, ""));
            push.side_band |= capabilities.contains("side-band-64k");
            if !command.starts_with("shallow ") {
                let mut words = command.trim_end().splitn(3, ' ').map(str::to_owned);
                push.updates.push(Update { before: words.next()?, after: words.next()?, name: words.next()? });
            }
        }
        Some(push)
    }

    fn decline(&self, rule: &str) -> Reply {
        let refs = self.updates.iter().map(|update| update.name.as_str()).collect::<Vec<_>>().join(", ");
        let message = format!("error: GH013: Repository rule violations found for {refs}.\n\n- {rule}");
        self.refuse(&message, "push declined due to repository rule violations")
    }

    fn refuse(&self, message: &str, reason: &str) -> Reply {
        let packet = |line: &str| format!("{:04x}{line}", line.len() + 4);
        let refused = |update: &Update| packet(&format!("ng {} {reason}\n", update.name));
        let report = packet("unpack ok\n") + &self.updates.iter().map(refused).collect::<String>() + FLUSH;
        if !self.side_band {
            return Reply::bytes(200, PUSH_RESULT, report);
        }
        let message = packet(&format!("\x02{message}\n"));
        Reply::bytes(200, PUSH_RESULT, message + &packet(&format!("\x01{report}")) + FLUSH)
    }
}

async fn backend(
    bare: &BareRepo,
    request: &Request,
    endpoint: &str,
    body: &[u8],
    for_hook: &[(&str, &str)],
) -> Result<Reply> {
    let mut backend = tokio::process::Command::from(git::http_backend());
    for (index, (key, value)) in SETTINGS.into_iter().enumerate() {
        backend.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
    }
    backend
        .env("GIT_CONFIG_COUNT", SETTINGS.len().to_string())
        .envs(for_hook.iter().copied())
        .env("GIT_PROJECT_ROOT", &bare.dir)
        .env("GIT_HTTP_EXPORT_ALL", "1")
        .env("GIT_PROTOCOL", request.header("git-protocol").unwrap_or_default())
        .env("REMOTE_USER", "x-access-token")
        .env("REQUEST_METHOD", request.method.as_str())
        .env("PATH_INFO", format!("/{endpoint}"))
        .env("QUERY_STRING", request.uri.query().unwrap_or_default())
        .env("CONTENT_TYPE", request.header("content-type").unwrap_or_default())
        .env("CONTENT_LENGTH", body.len().to_string());
    backend.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = backend.spawn().context("cannot start git http-backend")?;
    let mut stdin = child.stdin.take().context("no pipe to git http-backend")?;
    // Git may stop reading early, and then says why in its reply.
    let (_, output) = tokio::join!(async move { stdin.write_all(body).await }, child.wait_with_output());
    let output = output?;
    ensure!(!output.stdout.is_empty(), "git http-backend: {}", String::from_utf8_lossy(&output.stderr));
    parse_cgi(&output.stdout).context("git http-backend gave no CGI reply")
}

fn parse_cgi(output: &[u8]) -> Option<Reply> {
    let end = output.windows(4).position(|window| window == b"\r\n\r\n")?;
    let head = str::from_utf8(&output[..end]).ok()?;
    let header = |name| head.lines().find_map(|line| line.strip_prefix(name));
    let status = header("Status: ").map_or(Some(200), |status| status.get(..3)?.parse().ok())?;
    Some(Reply::bytes(status, header("Content-Type: ").unwrap_or("text/plain"), &output[end + 4..]))
}

//! Labels an issue, follows its build, and shows what the service left on GitHub.

mod script;
mod service;

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use script::Script;
use service::Service;
use stand_ins::github::{GitHub, Issue, Role};
use stand_ins::model::ModelApi;

const REPO: &str = "acme/blog";
const LABEL: &str = "agent-build";
const PATIENCE: Duration = Duration::from_secs(600);
const POLL: Duration = Duration::from_millis(50);

const OPENING: &str = "\
Real:      the agent-build service, its sandbox, git, the repository's tests and the Claude Code CLI.
Not real:  GitHub is a stand-in on this machine, and the model is scripted (fixtures/demo/script.yml).
           The token counts, and so the costs, are made up. No account or key is used.";

const CLOSING: &str = "\
GitHub was a stand-in and the model was scripted. The service has stopped, and its files are removed.
To use agent-build on a repository of your own, see docs/setup.md.";

/// Fails unless a pull request opens. It cleans up in any case, also when `interrupted` ends first.
pub async fn give(program: &Path, out: &mut impl Write, interrupted: impl Future<Output = ()>) -> Result<()> {
    section(out, "The demo", OPENING)?;
    let fixtures = stand_ins::tools_dir().ancestors().nth(3).context("no project folder")?.join("fixtures/demo");
    let (github, model) = (GitHub::start().await, ModelApi::start().await);
    github.create_repo_from_dir(REPO, "main", fixtures.join("repository"));
    github.set_permission(REPO, "maintainer", Role::Write);
    let script = Script::read(&fixtures.join("script.yml"))?;
    script.hand_to(&model);
    let request = std::fs::read_to_string(fixtures.join("issue.md"))?;

    let mut service = Service::start(program, &github, &model)?;
    let built = tokio::select! {
        built = build(&github, &mut service, &request, out) => built,
        () = tokio::time::sleep(PATIENCE) => Err(anyhow::anyhow!("the build did not end in {PATIENCE:?}")),
        () = interrupted => Err(anyhow::anyhow!("interrupted")),
    };
    let log = service.stop().await?;
    let issue = built.map_err(|error| anyhow::anyhow!("{error:#}\nThe service's log:\n{log}"))?;

    show_result(&github, &issue, out)?;
    script.check_played(&model)?;
    section(out, "Done", CLOSING)
}

async fn build(github: &GitHub, service: &mut Service, request: &str, out: &mut impl Write) -> Result<Issue> {
    let url = loop {
        service.check_running()?;
        match service.url()? {
            Some(url) => break url,
            None => tokio::time::sleep(POLL).await,
        }
    };
    github.deliver_to(&format!("{url}/webhook"));

    let (title, body) = request.split_once('\n').context("the issue has no body")?;
    let title = title.trim_start_matches("# ");
    let issue = github.user("reader").opens_issue(REPO, title, body.trim()).await;
    section(out, &format!("Issue #{} of {REPO}: {title}", issue.number), body)?;
    heading(out, &format!("A maintainer adds the label {LABEL}"))?;
    let answer = github.user("maintainer").labels(&issue, LABEL).await;
    ensure!(answer == Some(202), "the service answered the webhook with {answer:?}");

    let mut shown = 0;
    loop {
        let is_over = github.labels(&issue).is_empty();
        for step in steps(github, &issue).iter().skip(shown) {
            writeln!(out, "{step}")?;
            shown += 1;
        }
        if is_over {
            return Ok(issue);
        }
        service.check_running()?;
        tokio::time::sleep(POLL).await;
    }
}

/// The headings that the history comment has had.
fn steps(github: &GitHub, issue: &Issue) -> Vec<String> {
    let comments = github.bot_comments(issue);
    let bodies = comments.iter().take(1).flat_map(|history| history.earlier_bodies.iter().chain([&history.body]));
    let mut steps: Vec<String> =
        bodies.filter_map(|body| body.lines().find_map(|line| line.strip_prefix("## "))).map(String::from).collect();
    steps.dedup();
    steps
}

fn show_result(github: &GitHub, issue: &Issue, out: &mut impl Write) -> Result<()> {
    for comment in github.bot_comments(issue) {
        let (_marker, text) = comment.body.split_once('\n').unwrap_or_default();
        section(out, "The comment on the issue", text)?;
    }
    let Some(pull) = github.pull_requests(REPO).pop() else { bail!("no pull request was opened") };
    section(out, &format!("Pull request #{}: {}", pull.number, pull.title), &pull.body)?;
    let range = format!("{}..{}", pull.base, pull.head);
    let commits = github.git(REPO, &["log", "--reverse", "--stat", "--format=%n%h %s", &range]);
    section(out, &format!("The commits on {}", pull.head), &commits)
}

fn heading(out: &mut impl Write, title: &str) -> Result<()> {
    Ok(writeln!(out, "\n{:━<100}\n", format!("━━ {title} "))?)
}

fn section(out: &mut impl Write, title: &str, text: &str) -> Result<()> {
    heading(out, title)?;
    Ok(writeln!(out, "{}", text.trim())?)
}

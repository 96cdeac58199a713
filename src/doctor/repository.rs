//! Whether the App may build in one repository, and push there.

use agent_build_analysis::brief::IssueRef;

use super::{Finding, Tell};
use crate::github::{App, Issue, installation_page};
use crate::worker::{Fault, Repository, Services};

const SAMPLE_BRANCH: &str = "agent/1-a-change";

/// Rules that refuse the App's first push or a later one.
const BLOCKING: [&str; 7] = [
    "creation",
    "update",
    "pull_request",
    "required_status_checks",
    "required_deployments",
    "merge_queue",
    "workflows",
];

/// Rules that the App keeps, or never meets.
const HARMLESS: [&str; 4] = ["required_signatures", "deletion", "non_fast_forward", "copilot_code_review"];

/// Gives the repository, if the App can read it.
pub async fn check(services: &Services, app: &App, name: (&str, &str), tell: Tell<'_>) -> Option<IssueRef> {
    let found = find(services, app, name, tell).await;
    let at = found.map_err(|fault| tell(Finding::of_fault("repository", fault))).ok()??;
    let github = app.issue(&at).await;
    tell(label(&github, &services.settings.label).await.unwrap_or_else(|fault| Finding::of_fault("label", fault)));
    tell(rules(services, &at, &github).await.unwrap_or_else(|fault| Finding::of_fault("branch_rules", fault)));
    Some(at)
}

async fn find(
    services: &Services,
    app: &App,
    (owner, name): (&str, &str),
    tell: Tell<'_>,
) -> Result<Option<IssueRef>, Fault> {
    let Some((at, listed)) = app.find_repository(owner, name).await? else {
        let remedy = format!("Check the name, or add the repository at {}", installation_page(app.page().await?));
        tell(Finding::failed("repository", format!("The App is not installed on {owner}/{name}."), remedy));
        return Ok(None);
    };
    let (allowed, name) = (app.allow_list(services.settings.allow.as_deref()).await?, &at.repository);
    tell(if !allowed.has(name) {
        Finding::failed("repository", format!("{name} may not start builds."), "Add it under `allow`.")
    } else if listed.archived {
        Finding::failed("repository", format!("{name} is archived."), "Unarchive it.")
    } else if listed.has_issues == Some(false) {
        Finding::failed("repository", format!("{name} has no issues."), "Turn Issues on in its settings.")
    } else {
        Finding::ok("repository", format!("{name} may start builds."))
    });
    Ok(Some(at))
}

async fn label(github: &Issue, label: &str) -> Result<Finding, Fault> {
    Ok(if github.repository_has_label(label).await? {
        Finding::ok("label", format!("It has the label `{label}`."))
    } else {
        let remedy = "Create it. `serve` does that once, when it first meets a repository.";
        Finding::warning("label", format!("It has no label `{label}`."), remedy)
    })
}

async fn rules(services: &Services, at: &IssueRef, github: &Issue) -> Result<Finding, Fault> {
    let (mirror, _in_use) = services.mirror(&at.repository_key()).await?;
    if github.fetch_branch(&mirror, "agent").await?.is_some() {
        let text = "It has a branch `agent`, so git can make none under `agent/`.";
        return Ok(Finding::failed("branch_rules", text, "Rename that branch."));
    }
    let mut binding = Vec::new();
    for rule in github.rules(SAMPLE_BRANCH).await? {
        if !(HARMLESS.contains(&rule.kind.as_str()) || github.may_bypass(&rule).await?) {
            binding.push(rule.kind);
        }
    }
    let remedy = "Exclude `agent/**` from that ruleset, or add the App to its bypass list.";
    let names = binding.iter().map(|kind| format!("`{kind}`")).collect::<Vec<_>>().join(", ");
    Ok(if binding.iter().any(|kind| BLOCKING.contains(&kind.as_str())) {
        Finding::failed("branch_rules", format!("Rules refuse the App's pushes to `agent/` branches: {names}."), remedy)
    } else if binding.is_empty() {
        Finding::ok("branch_rules", "No ruleset is in the way of `agent/` branches. Classic protection cannot be read.")
    } else {
        Finding::warning("branch_rules", format!("Rules may refuse some pushes to `agent/` branches: {names}."), remedy)
    })
}

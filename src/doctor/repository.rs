//! Whether the App may build in one repository, and push there.

use agent_build_analysis::brief::RepoRef;

use super::{Observation, Tell};
use crate::github::{App, RepoClient, installation_page};
use crate::services::Services;
use crate::step_error::StepError;
use crate::worker::Repository;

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
pub async fn check(services: &Services, app: &App, name: (&str, &str), tell: Tell<'_>) -> Option<RepoRef> {
    let found = find(services, app, name, tell).await;
    let at = found.map_err(|error| tell(Observation::of_error("repository", error))).ok()??;
    let github = app.repo(&at).await;
    tell(label(&github, &services.settings.label).await.unwrap_or_else(|error| Observation::of_error("label", error)));
    tell(rules(services, &at, &github).await.unwrap_or_else(|error| Observation::of_error("branch_rules", error)));
    Some(at)
}

async fn find(
    services: &Services,
    app: &App,
    (owner, name): (&str, &str),
    tell: Tell<'_>,
) -> Result<Option<RepoRef>, StepError> {
    let Some((at, listed)) = app.find_repository(owner, name).await? else {
        let remedy = format!("Check the name, or add the repository at {}", installation_page(app.page().await?));
        tell(Observation::failed("repository", format!("The App is not installed on {owner}/{name}."), remedy));
        return Ok(None);
    };
    let (allowed, name) = (app.allow_list(services.settings.allow.as_deref()).await?, &at.name);
    tell(if !allowed.has(name) {
        Observation::failed("repository", format!("{name} may not start builds."), "Add it under `allow`.")
    } else if listed.archived {
        Observation::failed("repository", format!("{name} is archived."), "Unarchive it.")
    } else if listed.has_issues == Some(false) {
        Observation::failed("repository", format!("{name} has no issues."), "Turn Issues on in its settings.")
    } else {
        Observation::ok("repository", format!("{name} may start builds."))
    });
    Ok(Some(at))
}

async fn label(github: &RepoClient, label: &str) -> Result<Observation, StepError> {
    Ok(if github.repository_has_label(label).await? {
        Observation::ok("label", format!("It has the label `{label}`."))
    } else {
        let remedy = "Create it. `serve` does that once, when it first meets a repository.";
        Observation::warning("label", format!("It has no label `{label}`."), remedy)
    })
}

async fn rules(services: &Services, at: &RepoRef, github: &RepoClient) -> Result<Observation, StepError> {
    let (mirror, _in_use) = services.mirror(&at.key()).await?;
    if github.fetch_branch(&mirror, "agent").await?.is_some() {
        let text = "It has a branch `agent`, so git can make none under `agent/`.";
        return Ok(Observation::failed("branch_rules", text, "Rename that branch."));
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
        Observation::failed(
            "branch_rules",
            format!("Rules refuse the App's pushes to `agent/` branches: {names}."),
            remedy,
        )
    } else if binding.is_empty() {
        Observation::ok(
            "branch_rules",
            "No ruleset is in the way of `agent/` branches. Classic protection cannot be read.",
        )
    } else {
        Observation::warning(
            "branch_rules",
            format!("Rules may refuse some pushes to `agent/` branches: {names}."),
            remedy,
        )
    })
}

//! The commits that go on the branch.

mod marker;

use agent_build_core::outline::TaskId;
use agent_build_core::{
    BranchBase, Build, CommitId, Commits, Diagnosis, Milestone, MilestoneTask, ProposedCommit, Publish, TreeId,
};
use agent_build_report as report;

use super::build_runner::BuildRunner;
use super::host::WORKFLOW_REFUSAL;
use super::{artifacts, commits};
use crate::git;
use crate::git::commits::commit_by_concern;
use crate::git::{Planned, history, trees};
use crate::step_error::StepError;

pub async fn commit(
    runner: &BuildRunner<'_>,
    build: &Build,
    branch_base: &BranchBase,
    milestones: &[Milestone],
    (tree, proposed_commits): (&TreeId, &[ProposedCommit]),
) -> Result<CommitId, StepError> {
    let (mirror, author, base) = (runner.mirror().await?, runner.host.author().await?, runner.base()?);
    let sign_off = base.conventions.signs_off.then_some(&author);
    let sign_off = sign_off.map(|author| format!("Signed-off-by: {} <{}>\n", author.name, author.email));
    let as_it_is = |text: &str, task: Option<&TaskId>| {
        let trailers = task.map(report::task_trailer).unwrap_or_default() + sign_off.as_deref().unwrap_or_default();
        let gap = if trailers.is_empty() { "" } else { "\n" };
        runner.services.redact(&report::commit_message(text, &runner.request)) + gap + &trailers
    };
    let message = |text: &str, proposed_commits: &[ProposedCommit], task: Option<&TaskId>| {
        let own: Vec<&str> = proposed_commits.iter().map(|proposed_commit| proposed_commit.message.as_str()).collect();
        let (subject, body) = text.trim().split_once('\n').unwrap_or((text.trim(), ""));
        as_it_is(&format!("{}\n{body}", base.conventions.conform(subject, &own)), task)
    };
    let by_concern = async |parent: &CommitId, tree: &TreeId, proposed_commits: &[ProposedCommit], rest: &str| {
        let planned = |one: &ProposedCommit| Planned {
            message: message(&one.message, proposed_commits, None),
            paths: one.paths.clone(),
        };
        let plan: Vec<Planned> = proposed_commits.iter().map(planned).collect();
        commit_by_concern(mirror, parent, tree, &plan, &message(rest, proposed_commits, None), &author).await
    };
    let mut parent = marker::start(mirror, &base, build, &branch_base.tip).await?;
    if let Some(merged) = &branch_base.merges {
        // The merge holds the conflicts' resolutions, and nothing else of ours.
        let mut resolved = mirror.changes(&branch_base.tree, tree).await?;
        resolved.retain(|change| branch_base.conflicts.contains(&change.path));
        let tree = trees::tree_with(mirror, &branch_base.tree, &resolved).await?;
        let words = as_it_is(&format!("Merge branch '{}'", base.branch.as_deref().unwrap_or_default()), None);
        parent = git::commits::commit(mirror, &tree, &[&parent, merged], &words, &author).await?;
    }
    let rest = report::trigger_subject(build, &runner.request);
    for milestone in milestones {
        let Some(tree) = commits::replayed(mirror, &base, milestone, &parent).await? else { continue };
        let proposed_commits = &milestone.proposed_commits[..];
        parent = match (&milestone.task, proposed_commits) {
            (Some(MilestoneTask { id, .. }), [ProposedCommit { message: words, .. }])
            | (Some(MilestoneTask { id, title: words }), _) => {
                git::commits::commit(mirror, &tree, &[&parent], &message(words, proposed_commits, Some(id)), &author)
                    .await?
            }
            (None, _) => by_concern(&parent, &tree, proposed_commits, &rest).await?,
        };
    }
    let mut head = by_concern(&parent, tree, proposed_commits, &rest).await?;
    if mirror.tree_of(&head).await? != *tree {
        return Err(anyhow::anyhow!("the commits do not add up to the tree {tree}").into());
    }
    // A branch in a checkout is pushed by its owner, if at all.
    if build.stop().is_some() && runner.request.issue().is_some() {
        head =
            git::commits::commit(mirror, tree, &[&head], &marker::message(&base, |text| as_it_is(text, None)), &author)
                .await?;
    }
    let is_asked = base.config.pull_request.as_ref().is_some_and(|settings| settings.signed);
    if is_asked || runner.host.requires_signatures(base.branch.as_deref().unwrap_or_default()).await? {
        head = runner.host.sign(mirror, &branch_base.tip, &head).await?;
    }
    artifacts::keep_objects(runner, mirror, &base, &head.0).await?;
    Ok(head)
}

pub async fn describe(runner: &BuildRunner<'_>, build: &Build, head: CommitId) -> Result<Commits, StepError> {
    let has_tasks = build.attempt().is_some_and(|attempt| !attempt.plan.items.is_empty());
    Ok(commits::describe(runner.mirror().await?, &*runner.base()?, head, has_tasks).await?)
}

/// GitHub also refuses a push for a workflow file that is only out of date. That needs another remedy.
pub async fn explain_refusal(
    runner: &BuildRunner<'_>,
    build: &Build,
    mut error: StepError,
) -> Result<StepError, StepError> {
    let (Some(diagnosis), Some(commit), Some(branch_base)) =
        (error.refusal(), build.branch().unpushed(), build.branch().branch_base())
    else {
        return Ok(error);
    };
    if !diagnosis.output.as_ref().is_some_and(|output| output.contains(WORKFLOW_REFUSAL)) {
        return Ok(error);
    }
    let mirror = runner.mirror().await?;
    let changes = mirror.changes(&branch_base.base, &mirror.tree_of(commit).await?).await?;
    if changes.iter().any(|change| change.path.starts_with(".github/workflows/")) {
        return Ok(error);
    }
    let way_on = match build.pull() {
        Some(_) => "Merge the base into the branch by hand, as with **Update branch**.",
        None => "A retry takes in the newest base.",
    };
    diagnosis.remedy = format!(
        "The change touches no workflow. One has changed on the base, and GitHub counts that against this App. {way_on}"
    );
    Ok(error)
}

/// A rule on our own branch shows only when it refuses the push. Returns the commit to push instead, or `fault`.
pub async fn sign_if_refused(
    runner: &BuildRunner<'_>,
    build: &Build,
    publish: &Publish,
    mut error: StepError,
) -> Result<CommitId, StepError> {
    let (Publish::Branch { commit, .. }, Some(Diagnosis { output: Some(output), .. }), Some(tip)) =
        (publish, error.refusal(), build.branch().unpushed_from())
    else {
        return Err(error);
    };
    let mirror = runner.mirror().await?;
    let wants_signatures = ["verified signatures", "valid signature"].iter().any(|words| output.contains(words));
    if !wants_signatures || history::is_signed(mirror, commit).await? {
        return Err(error);
    }
    let signed = runner.host.sign(mirror, tip, commit).await?;
    // Or it would be refused, and signed, without end.
    if !history::is_signed(mirror, &signed).await? {
        return Err(error);
    }
    artifacts::keep_objects(runner, mirror, &*runner.base()?, &signed.0).await?;
    Ok(signed)
}

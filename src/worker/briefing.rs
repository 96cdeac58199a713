//! Gathers what a turn's prompt shows.

mod patch;

use agent_build_analysis::proof::Records;
use agent_build_core::{Build, Job, Role, TreeId, Turn};

use super::build_runner::BuildRunner;
use super::insights;
use crate::agent::prompt;
use crate::agent::prompt::{Material, Sections};
use crate::checks::{CheckRunner, comparison};
use crate::step_error::StepError;

/// The room for all the files that a task names. The rest are only listed.
const MAX_FILES_BYTES: u64 = 64 * 1024;

pub async fn prompt(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    build: &Build,
    turn: &Turn,
) -> Result<Sections, StepError> {
    let store = &runner.services.store;
    let looks_back = turn.assignment.is_some() || matches!(turn.job, Job::Plan { .. });
    let earlier = match build.attempt() {
        Some(attempt) if looks_back => attempt.error_records(),
        _ => Vec::new(),
    };
    let records: Records = store.records().get_all([turn.job.records(), earlier].concat()).await?;
    let diff = async |from: &TreeId, to: &TreeId| patch::patch(check_runner, from, to).await;
    let (diff, news) = match &turn.job {
        Job::Review { proof, since, .. } => {
            let delivered =
                build.branch().branch_base().filter(|on| build.pull().is_some() && on.tree != *proof.tree());
            let news = match since.as_ref().or(delivered.map(|branch_base| &branch_base.tree)) {
                Some(since) => Some(diff(since, proof.tree()).await?),
                None => None,
            };
            (Some(diff(&check_runner.base.tree, proof.tree()).await?), news)
        }
        Job::Agree { start, agreed: None, red_first_check, .. } => {
            (Some(diff(start, &red_first_check.tree).await?), None)
        }
        Job::Agree { start, agreed: Some(agreed), red_first_check, coverage } => {
            let before =
                comparison::cross(check_runner, &comparison::compare(check_runner, start, agreed).await?, coverage)
                    .await?
                    .tree;
            let now = comparison::cross(
                check_runner,
                &comparison::compare(check_runner, start, &red_first_check.tree).await?,
                coverage,
            )
            .await?
            .tree;
            (Some(diff(start, &now).await?), Some(diff(&before, &now).await?))
        }
        Job::Plan { role: Role::Optimizer | Role::Improver, tree, .. } => {
            (Some(diff(&check_runner.base.tree, tree).await?), None)
        }
        _ => (None, None),
    };
    let mut blocked_hosts = store.traffic().blocked_hosts(runner.lease.id).await?;
    let refused = store.traffic().uploads(runner.lease.id).await?.into_iter().filter(|one| one.refused > 0);
    blocked_hosts.extend(refused.map(|one| format!("{} (for anything but downloads)", one.host)));
    let material = Material {
        request: &runner.request,
        base: &check_runner.base,
        build,
        rules: &check_runner.rules,
        sandbox: &check_runner.sandbox.settings,
        turn,
        baseline: check_runner.baseline.as_ref(),
        records: &records,
        files: &files_to_read(check_runner, build, turn).await?,
        insights: insights::recall(runner, check_runner, build, turn).await?,
        diff,
        news,
        uploads: check_runner.base.uploads.listed(&check_runner.sandbox.uploads_inside()),
        blocked_hosts: &blocked_hosts,
    };
    Ok(prompt::render(&material).map_err(anyhow::Error::from)?)
}

async fn files_to_read(
    check_runner: &CheckRunner<'_>,
    build: &Build,
    turn: &Turn,
) -> anyhow::Result<Vec<(String, Option<String>)>> {
    let task = turn.assignment.as_ref().and_then(|assignment| build.attempt()?.plan.item(&assignment.task));
    let Some((task, tree)) = task.zip(turn.job.works_on()).filter(|(task, _)| !task.spec.files.is_empty()) else {
        return Ok(Vec::new());
    };
    let paths = &task.spec.files;
    let sizes =
        check_runner.mirror.sizes(&paths.iter().map(|path| format!("{tree}:{path}")).collect::<Vec<_>>()).await?;
    let mut room = MAX_FILES_BYTES;
    let fitting =
        paths.iter().zip(sizes).filter(|(_, size)| room.checked_sub(*size).inspect(|left| room = *left).is_some());
    let mut files =
        check_runner.mirror.files(tree, &fitting.map(|(path, _)| path.as_str()).collect::<Vec<_>>()).await?;
    let mut text = |path: &String| {
        Some(agent_build_analysis::spec::without_invisible(&String::from_utf8(files.remove(path)?).ok()?))
    };
    Ok(paths.iter().map(|path| (path.clone(), text(path))).collect())
}

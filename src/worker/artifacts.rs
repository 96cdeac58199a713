//! Stores trees and sessions as they come about, so that any worker can carry a build on.

use std::time::Duration;

use agent_build_analysis::brief::Base;
use agent_build_analysis::config::Context;
use agent_build_core::{Role, TreeId, Turn};
use tokio_util::sync::CancellationToken;

use super::build_runner::BuildRunner;
use super::snapshot::snapshot;
use crate::checks::CheckRunner;
use crate::git::{Mirror, packs};
use crate::sandbox::Space;
use crate::step_error::StepError;
use crate::store::Artifact;

const SAVE_SESSION: &str = include_str!("scripts/save_session.sh");
const RESTORE_SESSION: &str = r#"tar --extract --gzip --file="$IO/session" --directory=../home"#;

/// Above what the rules let a change be, so only a tree that can never be pushed is left out.
const MAX_PACK_BYTES: usize = 256 * 1024 * 1024;
const MAX_SESSION_BYTES: u64 = 64 * 1024 * 1024;

const FIRST_CHECKPOINT: Duration = Duration::from_secs(2);
const LONGEST_BETWEEN_CHECKPOINTS: Duration = Duration::from_secs(60);

/// Names the conversation that a turn belongs to. Only the implementer's outlasts a turn.
pub fn conversation_name(turn: &Turn) -> String {
    match turn.job.works_on() {
        Some(_) => Role::Implementer.to_string(),
        None => format!("{}-{}", turn.job.role(), turn.serial),
    }
}

/// The seat under which the session's id is kept. Each side has its own, as has each task with `context: reset`.
pub fn conversation(runner: &BuildRunner<'_>, turn: &Turn) -> String {
    let resets = runner.frozen_base().is_some_and(|base| base.config.context == Some(Context::Reset));
    match &turn.assignment {
        Some(assignment) if resets => format!("{}-{}", conversation_name(turn), assignment.run),
        _ => turn
            .side
            .as_ref()
            .map_or_else(|| conversation_name(turn), |side| format!("{}:{side}", conversation_name(turn))),
    }
}

pub async fn keep_objects(runner: &BuildRunner<'_>, mirror: &Mirror, base: &Base, id: &str) -> Result<(), StepError> {
    if let Some(pack) = pack(mirror, base, id).await? {
        runner.services.store.artifacts().keep(runner.lease, Artifact::Pack(id), pack).await?;
    }
    Ok(())
}

/// The implementer's newest tree, which the build's state may not have yet.
pub async fn draft(runner: &BuildRunner<'_>, mirror: &Mirror) -> Result<Option<TreeId>, StepError> {
    let draft = runner.services.store.artifacts().kept(runner.lease.id, Artifact::Draft).await?.unwrap_or_default();
    let Some(end) = draft.iter().position(|byte| *byte == b'\n') else { return Ok(None) };
    if let pack @ [_, ..] = &draft[end + 1..] {
        packs::unpack(mirror, pack).await?;
    }
    Ok(Some(TreeId(String::from_utf8_lossy(&draft[..end]).into())))
}

/// `pack` is empty when the tree's objects are kept already.
pub async fn keep_draft(runner: &BuildRunner<'_>, tree: &TreeId, pack: Vec<u8>) -> Result<(), StepError> {
    Ok(runner
        .services
        .store
        .artifacts()
        .keep(runner.lease, Artifact::Draft, [format!("{tree}\n").into_bytes(), pack].concat())
        .await?)
}

pub async fn keep_session(
    runner: &BuildRunner<'_>,
    conversation_name: &str,
    files: Option<Vec<u8>>,
) -> Result<(), StepError> {
    let Some(files) = files else { return Ok(()) };
    Ok(runner
        .services
        .store
        .artifacts()
        .keep(runner.lease, Artifact::SessionFiles { conversation_name }, files)
        .await?)
}

/// A session that cannot be restored is lost, and the agent starts afresh.
pub async fn restore_session_files(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    space: &Space,
    conversation_name: &str,
) -> Result<(), StepError> {
    if let Some(archive) =
        runner.services.store.artifacts().kept(runner.lease.id, Artifact::SessionFiles { conversation_name }).await?
        && let Err(error) =
            check_runner.sandbox.enter(space)?.own_script(RESTORE_SESSION, &[("session", &archive)]).await
    {
        tracing::warn!("the session's files cannot be restored: {error:#}");
    }
    Ok(())
}

/// Until `over`, stores what a running turn has done so far. `tree` is where an implementer's turn began.
pub async fn keep_checkpoints(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    space: &Space,
    conversation_name: &str,
    tree: Option<&TreeId>,
    over: &CancellationToken,
) {
    // On one machine the implementer's copy outlives a crash by itself.
    if tree.is_some() && !runner.services.store.is_shared() {
        return;
    }
    let mut pause = FIRST_CHECKPOINT;
    while over.run_until_cancelled(tokio::time::sleep(pause)).await.is_some() {
        pause = (pause * 2).min(LONGEST_BETWEEN_CHECKPOINTS);
        if let Err(error) = checkpoint(runner, check_runner, space, conversation_name, tree).await {
            tracing::debug!("no checkpoint: {error:?}");
        }
    }
}

async fn checkpoint(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    space: &Space,
    conversation_name: &str,
    tree: Option<&TreeId>,
) -> Result<(), StepError> {
    // Taken first and stored last, so that it never tells of edits that the stored tree lacks.
    let session = session_files(check_runner, space).await?;
    if let Some(before) = tree {
        let tree = snapshot(check_runner, space, before, Vec::new()).await?.tree;
        let Some(pack) = pack(&check_runner.mirror, &check_runner.base, &tree.0).await? else { return Ok(()) };
        keep_draft(runner, &tree, pack).await?;
    }
    keep_session(runner, conversation_name, session).await
}

async fn pack(mirror: &Mirror, base: &Base, id: &str) -> anyhow::Result<Option<Vec<u8>>> {
    Ok(Some(packs::pack(mirror, id, (&base.commit, &base.tree)).await?).filter(|pack| pack.len() <= MAX_PACK_BYTES))
}

pub async fn session_files(check_runner: &CheckRunner<'_>, space: &Space) -> anyhow::Result<Option<Vec<u8>>> {
    // An overlay cannot be mounted twice, but all that the agent wrote is in its upper part.
    let written = Space::at(space.dir().into())?;
    if !(written.home_has(".claude")? || written.home_has(".codex")? || written.home_has(".local")?) {
        return Ok(None);
    }
    let results = check_runner.sandbox.enter(&written)?.own_script(SAVE_SESSION, &[]).await?;
    let archive = Some(results.path().join("session"));
    let archive = archive.filter(|file| file.metadata().is_ok_and(|file| file.len() <= MAX_SESSION_BYTES));
    Ok(archive.map(std::fs::read).transpose()?)
}

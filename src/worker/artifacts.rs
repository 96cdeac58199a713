//! Stores trees and sessions as they come about, so that any worker can carry a build on.

use std::time::Duration;

use agent_build_analysis::brief::{Base, SubmodulesAndLfs};
use agent_build_analysis::config::Context;
use agent_build_core::{BuildId, Role, TreeId, Trouble, Turn};
use tokio_util::sync::CancellationToken;

use super::base::find_base;
use super::build_runner::BuildRunner;
use super::{CheckRunner, Fault, Services};
use crate::git::Mirror;
use crate::sandbox::Space;
use crate::store::Artifact;

const SAVE_SESSION: &str = include_str!("scripts/save_session.sh");
const RESTORE_SESSION: &str = r#"tar --extract --gzip --file="$IO/session" --directory=../home"#;

/// Above what the rules let a change be, so only a tree that can never be pushed is left out.
const MAX_PACK_BYTES: usize = 256 * 1024 * 1024;
const MAX_SESSION_BYTES: u64 = 64 * 1024 * 1024;

const FIRST_CHECKPOINT: Duration = Duration::from_secs(2);
const LONGEST_BETWEEN_CHECKPOINTS: Duration = Duration::from_secs(60);

/// Names the conversation that a turn belongs to. Only the implementer's outlasts a turn.
pub fn seat(turn: &Turn) -> String {
    match turn.job.works_on() {
        Some(_) => Role::Implementer.to_string(),
        None => format!("{}-{}", turn.job.role(), turn.serial),
    }
}

impl Services {
    pub(super) async fn unpack_all(&self, build: BuildId, mirror: &Mirror) -> Result<(), Fault> {
        for id in self.store.kept_packs(build).await? {
            if let Some(pack) = self.store.kept(build, Artifact::Pack(&id)).await? {
                mirror.unpack(&pack).await?;
            }
        }
        Ok(())
    }
}

impl BuildRunner<'_> {
    /// The seat under which the session's id is kept. Each side has its own, as has each task with `context: reset`.
    pub fn conversation(&self, turn: &Turn) -> String {
        let resets = self.frozen_base().is_some_and(|base| base.config.context == Some(Context::Reset));
        match &turn.assignment {
            Some(assignment) if resets => format!("{}-{}", seat(turn), assignment.run),
            _ => turn.side.as_ref().map_or_else(|| seat(turn), |side| format!("{}:{side}", seat(turn))),
        }
    }

    pub async fn keep_objects(&self, mirror: &Mirror, base: &Base, id: &str) -> Result<(), Fault> {
        if let Some(pack) = pack(mirror, base, id).await? {
            self.services.store.keep(self.lease, Artifact::Pack(id), pack).await?;
        }
        Ok(())
    }

    /// Brings the base and the build's own objects into a mirror that may never have seen them.
    pub async fn restore_objects(&self, mirror: &Mirror) -> Result<(), Fault> {
        let Some(base) = self.frozen_base() else { return Ok(()) };
        if !(mirror.has(&base.commit.0).await && self.services.unpack_all(self.lease.id, mirror).await.is_ok()) {
            find_base(self.host.repository(), mirror, &self.policy, Some(&base)).await?;
            if !mirror.has(&base.commit.0).await {
                let problem =
                    format!("The commit that this build started from, {}, is no longer on the base.", base.commit);
                return Err(
                    Trouble::new(problem, "The base's history was rewritten, so this build cannot go on.").into()
                );
            }
            self.services.unpack_all(self.lease.id, mirror).await?;
        }
        if base.submodules_and_lfs != SubmodulesAndLfs::default() {
            mirror.attach(&self.host.repository().remote().await?, &base.tree).await?;
        }
        Ok(())
    }

    /// The implementer's newest tree, which the build's state may not have yet.
    pub async fn draft(&self, mirror: &Mirror) -> Result<Option<TreeId>, Fault> {
        let draft = self.services.store.kept(self.lease.id, Artifact::Draft).await?.unwrap_or_default();
        let Some(end) = draft.iter().position(|byte| *byte == b'\n') else { return Ok(None) };
        if let pack @ [_, ..] = &draft[end + 1..] {
            mirror.unpack(pack).await?;
        }
        Ok(Some(TreeId(String::from_utf8_lossy(&draft[..end]).into())))
    }

    /// `pack` is empty when the tree's objects are kept already.
    pub async fn keep_draft(&self, tree: &TreeId, pack: Vec<u8>) -> Result<(), Fault> {
        Ok(self
            .services
            .store
            .keep(self.lease, Artifact::Draft, [format!("{tree}\n").into_bytes(), pack].concat())
            .await?)
    }

    pub async fn keep_session(&self, seat: &str, files: Option<Vec<u8>>) -> Result<(), Fault> {
        let Some(files) = files else { return Ok(()) };
        Ok(self.services.store.keep(self.lease, Artifact::SessionFiles { seat }, files).await?)
    }

    /// A session that cannot be restored is lost, and the agent starts afresh.
    pub async fn restore_session_files(
        &self,
        check_runner: &CheckRunner<'_>,
        space: &Space,
        seat: &str,
    ) -> Result<(), Fault> {
        if let Some(archive) = self.services.store.kept(self.lease.id, Artifact::SessionFiles { seat }).await?
            && let Err(error) =
                check_runner.sandbox.enter(space)?.own_script(RESTORE_SESSION, &[("session", &archive)]).await
        {
            tracing::warn!("the session's files cannot be restored: {error:#}");
        }
        Ok(())
    }

    /// Until `over`, stores what a running turn has done so far. `tree` is where an implementer's turn began.
    pub async fn keep_checkpoints(
        &self,
        check_runner: &CheckRunner<'_>,
        space: &Space,
        seat: &str,
        tree: Option<&TreeId>,
        over: &CancellationToken,
    ) {
        // On one machine the implementer's copy outlives a crash by itself.
        if tree.is_some() && !self.services.store.is_shared() {
            return;
        }
        let mut pause = FIRST_CHECKPOINT;
        while over.run_until_cancelled(tokio::time::sleep(pause)).await.is_some() {
            pause = (pause * 2).min(LONGEST_BETWEEN_CHECKPOINTS);
            if let Err(fault) = self.checkpoint(check_runner, space, seat, tree).await {
                tracing::debug!("no checkpoint: {fault:?}");
            }
        }
    }

    async fn checkpoint(
        &self,
        check_runner: &CheckRunner<'_>,
        space: &Space,
        seat: &str,
        tree: Option<&TreeId>,
    ) -> Result<(), Fault> {
        // Taken first and stored last, so that it never tells of edits that the stored tree lacks.
        let session = session_files(check_runner, space).await?;
        if let Some(before) = tree {
            let tree = check_runner.snapshot(space, before, Vec::new()).await?.tree;
            let Some(pack) = pack(&check_runner.mirror, &check_runner.base, &tree.0).await? else { return Ok(()) };
            self.keep_draft(&tree, pack).await?;
        }
        self.keep_session(seat, session).await
    }
}

async fn pack(mirror: &Mirror, base: &Base, id: &str) -> anyhow::Result<Option<Vec<u8>>> {
    Ok(Some(mirror.pack(id, (&base.commit, &base.tree)).await?).filter(|pack| pack.len() <= MAX_PACK_BYTES))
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

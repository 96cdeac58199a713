//! Carries an agent's session on from turn to turn, and remembers what it has heard.

use agent_build_core::Turn;
use tokio_util::sync::CancellationToken;

use super::artifacts;
use super::build_runner::BuildRunner;
use super::launch::{SessionTurn, launch};
use crate::agent::prompt::{Heard, Sections};
use crate::checks::CheckRunner;
use crate::sandbox::Space;
use crate::step_error::StepError;
use crate::store::Artifact;

/// If the seat's session is lost, little is: a new one gets the whole prompt, with the spec and the findings.
pub async fn converse(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    space: &Space,
    turn: &Turn,
    sections: &Sections,
    interrupt: &CancellationToken,
) -> Result<SessionTurn, StepError> {
    let (store, conversation_name) = (&runner.services.store, &artifacts::conversation(runner, turn));
    if let Some(session) =
        store.artifacts().kept_text(runner.lease.id, Artifact::SessionId { conversation_name }).await?
    {
        let prompt = sections.for_session(&heard_by(runner, conversation_name, &session).await?);
        let launched = launch(runner, check_runner, space, turn, (prompt, Some(session)), interrupt).await?;
        if !launched.lost_session {
            return Ok(launched.session_turn);
        }
        tracing::warn!("the {}'s session is lost; it starts afresh", turn.job.role());
        store.artifacts().keep(runner.lease, Artifact::SessionId { conversation_name }, "").await?;
    }
    let session_turn =
        launch(runner, check_runner, space, turn, (sections.for_new_session(), None), interrupt).await?.session_turn;
    if session_turn.is_unanswered() {
        store.artifacts().keep(runner.lease, Artifact::SessionId { conversation_name }, "").await?;
    }
    Ok(session_turn)
}

async fn heard_by(runner: &BuildRunner<'_>, conversation_name: &str, session: &str) -> Result<Heard, StepError> {
    let kept = runner
        .services
        .store
        .artifacts()
        .kept_text(runner.lease.id, Artifact::Heard { conversation_name })
        .await?
        .unwrap_or_default();
    Ok(kept.strip_prefix(&format!("{session}\n")).map(Heard::parse).unwrap_or_default())
}

/// For once the session's files are stored, so that no machine resumes a session that has heard less.
pub async fn note_heard(runner: &BuildRunner<'_>, turn: &Turn, sections: &Sections) -> Result<(), StepError> {
    let (store, conversation_name) = (&runner.services.store, &artifacts::conversation(runner, turn));
    let Some(session) = store.artifacts().kept_text(runner.lease.id, Artifact::SessionId { conversation_name }).await?
    else {
        return Ok(());
    };
    Ok(store
        .artifacts()
        .keep(runner.lease, Artifact::Heard { conversation_name }, format!("{session}\n{}", sections.heard()))
        .await?)
}

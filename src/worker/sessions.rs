//! Carries an agent's session on from turn to turn, and remembers what it has heard.

use agent_build_core::{Cap, Park, Turn, TurnResult};
use tokio_util::sync::CancellationToken;

use super::build_runner::BuildRunner;
use super::{CheckRunner, Fault};
use crate::agent::prompt::{Heard, Sections};
use crate::sandbox::Space;
use crate::store::Artifact;

pub struct SessionTurn {
    pub result: TurnResult,
    /// Whether a model is known to have read the prompt, which is then in the session.
    pub was_heard: bool,
}

impl SessionTurn {
    /// The session has gained only the prompt, which each further try would add again.
    pub fn is_unanswered(&self) -> bool {
        !self.was_heard && matches!(self.result, TurnResult::Parked(Park { cap: Cap::Provider, .. }))
    }
}

impl BuildRunner<'_> {
    /// If the seat's session is lost, little is: a new one gets the whole prompt, with the spec and the findings.
    pub(super) async fn converse(
        &self,
        check_runner: &CheckRunner<'_>,
        space: &Space,
        turn: &Turn,
        sections: &Sections,
        interrupt: &CancellationToken,
    ) -> Result<SessionTurn, Fault> {
        let (store, seat) = (&self.services.store, &self.conversation(turn));
        if let Some(session) = store.kept_text(self.lease.id, Artifact::SessionId { seat }).await? {
            let prompt = sections.for_session(&self.heard_by(seat, &session).await?);
            let launched = self.launch(check_runner, space, turn, (prompt, Some(session)), interrupt).await?;
            if !launched.lost_session {
                return Ok(launched.session_turn);
            }
            tracing::warn!("the {}'s session is lost; it starts afresh", turn.job.role());
            store.keep(self.lease, Artifact::SessionId { seat }, "").await?;
        }
        let session_turn =
            self.launch(check_runner, space, turn, (sections.for_new_session(), None), interrupt).await?.session_turn;
        if session_turn.is_unanswered() {
            store.keep(self.lease, Artifact::SessionId { seat }, "").await?;
        }
        Ok(session_turn)
    }

    async fn heard_by(&self, seat: &str, session: &str) -> Result<Heard, Fault> {
        let kept = self.services.store.kept_text(self.lease.id, Artifact::Heard { seat }).await?.unwrap_or_default();
        Ok(kept.strip_prefix(&format!("{session}\n")).map(Heard::parse).unwrap_or_default())
    }

    /// For once the session's files are stored, so that no machine resumes a session that has heard less.
    pub(super) async fn note_heard(&self, turn: &Turn, sections: &Sections) -> Result<(), Fault> {
        let (store, seat) = (&self.services.store, &self.conversation(turn));
        let Some(session) = store.kept_text(self.lease.id, Artifact::SessionId { seat }).await? else { return Ok(()) };
        Ok(store.keep(self.lease, Artifact::Heard { seat }, format!("{session}\n{}", sections.heard())).await?)
    }
}

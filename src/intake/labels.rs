//! Gives each repository our labels, when the sweep first meets it.

use super::{Intake, Unfinished};
use crate::brief::IssueRef;
use crate::github::ApiError;

impl Intake {
    /// On a large installation it takes several sweeps, since builds' own writes come first.
    pub(super) async fn create_labels(&self, repository: &IssueRef) -> Result<(), Unfinished> {
        let labels = [
            (&self.settings.label, "5319e7", "agent-build builds this issue, and opens a pull request"),
            (&self.settings.progress_label, "fbca04", "agent-build is working on this issue"),
        ];
        let (key, github) = (repository.repository_key(), self.app.issue(repository).await);
        let created = self.store.created_labels(&key).await?;
        for (name, color, description) in labels.into_iter().filter(|(name, ..)| !created.contains(name)) {
            if !github.take_spare_room().await {
                break;
            }
            match github.create_label(name, color, description).await {
                Err(refusal @ ApiError::Refused { .. }) => tracing::warn!(
                    repository = repository.repository,
                    "create the label `{name}` yourself. {}",
                    refusal.explained()
                ),
                created => created?,
            }
            self.store.note_created_label(&key, name).await?;
        }
        Ok(())
    }
}

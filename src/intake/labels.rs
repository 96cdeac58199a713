//! Gives each repository our labels, when the sweep first meets it.

use agent_build_analysis::brief::RepoRef;

use super::{Intake, IntakeError};
use crate::github::ApiError;

/// A label is created while the last hour has had fewer writes than this. People need the trigger in order to begin,
/// while GitHub makes the other by itself at its first use.
const FOR_TRIGGERS: usize = 250;
const FOR_PROGRESS: usize = 20;

/// On a large installation it takes several sweeps, since builds' own writes come first.
pub async fn create_labels(intake: &Intake, repository: &RepoRef) -> Result<(), IntakeError> {
    let labels = [
        (&intake.settings.label, "5319e7", "agent-build builds this issue, and opens a pull request", FOR_TRIGGERS),
        (&intake.settings.progress_label, "fbca04", "agent-build is working on this issue", FOR_PROGRESS),
    ];
    let (key, github) = (repository.key(), intake.app.repo(repository).await);
    let created = intake.store.labels().created(&key).await?;
    for (name, color, description, most) in labels.into_iter().filter(|(name, ..)| !created.contains(name)) {
        if !github.take_room_under(most).await {
            break;
        }
        match github.create_label(name, color, description).await {
            Err(refusal @ ApiError::Refused { .. }) => tracing::warn!(
                repository = repository.name,
                "create the label `{name}` yourself. {}",
                refusal.explained()
            ),
            created => created?,
        }
        intake.store.labels().note_created(&key, name).await?;
    }
    Ok(())
}

//! A build's own git objects, which the store keeps for mirrors that have never seen them.

use agent_build_core::BuildId;

use crate::git::{Mirror, packs};
use crate::services::Services;
use crate::step_error::StepError;
use crate::store::Artifact;

pub async fn unpack_all(services: &Services, build: BuildId, mirror: &Mirror) -> Result<(), StepError> {
    for id in services.store.artifacts().kept_packs(build).await? {
        if let Some(pack) = services.store.artifacts().kept(build, Artifact::Pack(&id)).await? {
            packs::unpack(mirror, &pack).await?;
        }
    }
    Ok(())
}

//! Settles which gate a base has, by running those that its files suggest.

use agent_build_analysis::gate::Gate;
use agent_build_core::Evidence;

use super::gate::baseline::check_base;
use super::{CheckRunner, proposal};
use crate::step_error::StepError;

/// Leaves `runner` with the gate that can run on the base, and returns that run.
pub async fn settle(runner: &mut CheckRunner<'_>) -> Result<Evidence, StepError> {
    let (inputs, mut first_cause) = (runner.base.gate.environment.inputs.clone(), None);
    let mut proposed = proposal::kept(runner, &inputs).await?;
    loop {
        let gate = runner.base.gate.clone();
        let next = match check_base(runner).await {
            Ok(evidence) => {
                let failed = runner.gate_record(&evidence).await?.left_out;
                if failed.is_empty() {
                    runner.drop_fallbacks();
                    return Ok(evidence);
                }
                gate.without(&failed)
            }
            Err(StepError::BaseCannotRun { cause, failed_setup }) => {
                let cause = first_cause.get_or_insert(cause).clone();
                let is_doomed = |next: &Gate| failed_setup.as_ref().is_some_and(|command| next.setup.contains(command));
                let mut others = std::iter::successors(gate.fallback(), |next| next.clone().fallback());
                let next = others.find(|next| !is_doomed(next)).or_else(|| proposed.take());
                next.ok_or(StepError::BaseCannotRun { cause, failed_setup })?
            }
            Err(error) => return Err(error),
        };
        runner.adopt(next).await?;
    }
}

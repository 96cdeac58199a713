//! Settles which gate a base has, by running those that its files suggest.

use agent_build_analysis::gate::Gate;
use agent_build_core::Evidence;

use super::gate::baseline::check_base;
use super::{CheckRunner, proposal};
use crate::step_error::StepError;

/// Leaves `runner` with the gate that can run on the base, and returns that run.
pub async fn settle(runner: &mut CheckRunner<'_>) -> Result<Evidence, StepError> {
    let (inputs, mut first_cause) = (runner.base.gate.environment.inputs.clone(), None);
    let mut failed_steps = FailedSteps::default();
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
                if failed_setup.as_ref().is_none_or(|step| !gate.environment.optional_setup.contains(step)) {
                    first_cause.get_or_insert(cause.clone());
                }
                failed_steps.add(failed_setup.clone(), runner.provision.toolchain.image.is_some());
                let all = std::iter::successors(Some(gate.clone()), |next| next.clone().fallback());
                let next = all.filter_map(|next| failed_steps.taken_out_of(next)).find(|next| *next != gate);
                let cause = first_cause.clone().unwrap_or(cause);
                next.or_else(|| proposed.take()).ok_or(StepError::BaseCannotRun { cause, failed_setup })?
            }
            Err(error) => return Err(error),
        };
        runner.adopt(next).await?;
    }
}

/// The steps of a set-up that need not be tried again. One that failed in an image may still pass on the machine.
#[derive(Default)]
struct FailedSteps {
    on_machine: Vec<String>,
    anywhere: Vec<String>,
}

impl FailedSteps {
    fn add(&mut self, step: Option<String>, was_in_image: bool) {
        if !was_in_image {
            self.on_machine.extend(step.clone());
        }
        self.anywhere.extend(step);
    }

    fn taken_out_of(&self, gate: Gate) -> Option<Gate> {
        let failed = if gate.environment.image.is_some() { &self.anywhere } else { &self.on_machine };
        gate.without_steps(failed)
    }
}

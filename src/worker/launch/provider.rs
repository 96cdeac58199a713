//! What a provider's failure means for a turn: a rest, a stop, or another try.

use std::time::Duration;

use agent_build_core::{Cap, Diagnosis, Park, Stop, TurnResult};

use crate::config::AgentSettings;
use crate::proxy;
use crate::store::{Artifact, StoreError, now};
use crate::worker::build_runner::BuildRunner;

/// The first rest, when the provider does not ask for one. Each further one in a row is twice as long.
const FIRST_WAIT: Duration = Duration::from_secs(30);
/// Doubling ends here. Only the provider can ask for more.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// From `FIRST_WAIT`, they come to six hours.
const MAX_WAITS: u32 = 12;
/// Also where some calls are answered, since an agent without a session pays for those again after each rest.
const MAX_WAITS_IN_TURN: u32 = 24;

/// How often the provider has parked the present turn.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Waits {
    /// Since it last answered a call.
    in_a_row: u32,
    in_turn: u32,
}

/// The agent gave no report, and its last model call had failed.
pub struct FailedCall<'a> {
    pub diagnosis: proxy::CallFailure,
    pub agent: &'a AgentSettings,
    pub waits: Waits,
    /// The call opened a new session, so another try would send much the same.
    pub is_first_call: bool,
}

impl FailedCall<'_> {
    pub fn result(self, redact: impl Fn(&str) -> String) -> TurnResult {
        let stop = |diagnosis| TurnResult::Stopped(Stop::Environment(diagnosis));
        let quote = |status: u16, message: &str| match status {
            200..300 => redact(&format!("In its answer: {message}")),
            _ => redact(format!("{status} {message}").trim_end()),
        };
        let (diagnosis, said) = match &self.diagnosis {
            proxy::CallFailure::NoKey(provider) => return stop(self.agent.lack_of_key(Some(*provider))),
            proxy::CallFailure::Unpriced(model) => {
                return stop(Diagnosis::new(
                    format!("The agent asked for `{model}`, which is not its role's model and has no price."),
                    "The operator should add it under `prices`, or correct `model` under `agents`.",
                ));
            }
            proxy::CallFailure::Passing { status, message, retry_after } => {
                return self.wait(quote(*status, message), *retry_after);
            }
            proxy::CallFailure::Unreachable(why) => return self.wait(redact(why), None),
            proxy::CallFailure::Exhausted { status, message } => {
                let problem = "The account at the model provider has no credit, or a limit that waiting does not lift.";
                (
                    Diagnosis::new(problem, "The operator should add credit, or raise that limit."),
                    quote(*status, message),
                )
            }
            proxy::CallFailure::Refused { status: status @ (401 | 403), message } => {
                (self.agent.refusal_of_key(), quote(*status, message))
            }
            proxy::CallFailure::Refused { status, message }
                if self.is_first_call || matches!(status, 300..400 | 404 | 405) =>
            {
                let remedy = "The operator should check `model`, `effort` and `base_url` under `agents`.";
                (Diagnosis::new("The agent's model call was refused.", remedy), quote(*status, message))
            }
            proxy::CallFailure::Refused { status, message } => {
                return TurnResult::Failed(format!("a model call was refused: {}", quote(*status, message)));
            }
        };
        stop(diagnosis.with_output(said))
    }

    fn wait(&self, said: String, asked: Option<Duration>) -> TurnResult {
        let Waits { in_a_row, in_turn } = self.waits;
        if in_a_row >= MAX_WAITS || in_turn >= MAX_WAITS_IN_TURN {
            let problem = format!("The model provider still fails after {in_turn} waits.");
            let remedy = "The operator should check the provider's status, the network, and `base_url` under `agents`.";
            return TurnResult::Stopped(Stop::Environment(Diagnosis::new(problem, remedy).with_output(said)));
        }
        let until = now().saturating_add_unsigned(length_of_wait(asked, in_a_row).as_secs());
        TurnResult::Parked(Park { cap: Cap::Provider, until, said: Some(said) })
    }
}

fn length_of_wait(asked: Option<Duration>, earlier_waits: u32) -> Duration {
    let first = asked.unwrap_or(FIRST_WAIT).max(Duration::from_secs(1));
    first.saturating_mul(2_u32.saturating_pow(earlier_waits)).min(LONGEST_WAIT).max(first)
}

/// The waits before the launch that has just ended, in which a call `was_answered` or not.
pub async fn provider_waits(runner: &BuildRunner<'_>, was_answered: bool) -> Result<Waits, StoreError> {
    let kept = runner
        .services
        .store
        .artifacts()
        .kept_text(runner.lease.id, Artifact::ProviderWaits)
        .await?
        .unwrap_or_default();
    let mut counts = kept.split(' ').map(|count| count.parse().unwrap_or(0));
    let (in_a_row, in_turn) = (counts.next().unwrap_or(0), counts.next().unwrap_or(0));
    Ok(Waits { in_a_row: if was_answered { 0 } else { in_a_row }, in_turn })
}

/// Any other end of a turn starts the count again.
pub async fn count_wait(runner: &BuildRunner<'_>, earlier: Waits, result: &TurnResult) -> Result<(), StoreError> {
    let counts = match result {
        TurnResult::Parked(Park { cap: Cap::Provider, .. }) => {
            format!("{} {}", earlier.in_a_row + 1, earlier.in_turn + 1)
        }
        _ if earlier == Waits::default() => return Ok(()),
        _ => String::new(),
    };
    runner.services.store.artifacts().keep(runner.lease, Artifact::ProviderWaits, counts).await
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waits(asked: Option<u64>) -> Vec<u64> {
        (0..MAX_WAITS).map(|earlier| length_of_wait(asked.map(Duration::from_secs), earlier).as_secs()).collect()
    }

    #[test]
    fn waits_double_up_to_an_hour_and_are_never_shorter_than_the_provider_asks() {
        assert_eq!(waits(None), [30, 60, 120, 240, 480, 960, 1920, 3600, 3600, 3600, 3600, 3600]);
        assert_eq!(waits(Some(0))[..3], [1, 2, 4]);
        assert_eq!(waits(Some(7200)), [7200; 12]);
    }
}

//! What a prompt tells of the sandbox: its hosts and its limits on time.

use std::collections::BTreeSet;
use std::time::Duration;

use agent_build_analysis::gate::GateRecord;
use serde::Serialize;

use crate::config::SandboxSettings;

/// A shell command may take this long, and three times what the base's gate took besides.
const SHELL_ALLOWANCE: Duration = Duration::from_secs(120);
const SHORTEST_SHELL_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Serialize)]
pub struct Surroundings<'a> {
    /// The hosts that the base's set-up and gate used.
    download_hosts: Option<&'a BTreeSet<String>>,
    /// The operator's list.
    open_hosts: Vec<String>,
    turn_time: String,
    shell_time: String,
    gate_time: String,
}

impl<'a> Surroundings<'a> {
    pub fn new(settings: &SandboxSettings, baseline: Option<&'a GateRecord>) -> Self {
        Self {
            download_hosts: baseline.map(|baseline| &baseline.hosts),
            open_hosts: settings.allow_hosts.iter().map(ToString::to_string).collect(),
            turn_time: in_words(settings.agent_timeout.0),
            shell_time: in_words(shell_timeout(baseline)),
            gate_time: in_words(settings.command_timeout.0),
        }
    }
}

/// How long one of an agent's shell commands may take.
pub fn shell_timeout(baseline: Option<&GateRecord>) -> Duration {
    rounded_up(SHELL_ALLOWANCE + Duration::from_millis(baseline.map_or(0, |baseline| baseline.millis())) * 3)
}

/// The figure is in a tool's description, at the very start of what a provider caches, so it moves only in big steps.
fn rounded_up(needed: Duration) -> Duration {
    let mut timeout = SHORTEST_SHELL_TIMEOUT;
    while timeout < needed {
        timeout *= 2;
    }
    timeout
}

fn in_words(time: Duration) -> String {
    match time.as_secs() {
        seconds if seconds % 60 == 0 => format!("{} min", seconds / 60),
        seconds => format!("{seconds} s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_for_a_command_doubles_until_it_is_enough() {
        let rounded = [120, 300, 301, 1500].map(|seconds| in_words(rounded_up(Duration::from_secs(seconds))));

        assert_eq!(rounded, ["5 min", "5 min", "10 min", "40 min"]);
    }
}

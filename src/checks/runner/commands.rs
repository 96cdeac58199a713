//! Runs commands on a clean copy of a tree.

use std::time::Duration;

use agent_build_analysis::config::{GateEntry, Service};
use agent_build_analysis::gate::{Allowance, GateRecord, Phase, Run, results};
use agent_build_core::TreeId;

use super::Ran;
use super::copy::copy;
use crate::checks::{CheckRunner, Code};
use crate::sandbox::{Command, OnFailure, Space};
use crate::step_error::StepError;

/// A command that may hang on code that it was not written for gets this, and three times what the gate took.
const SHORTEST_PATIENCE: Duration = Duration::from_secs(60);

/// What some commands run in, beyond what every gate has.
pub struct Scene {
    pub code: Code,
    pub app: Vec<Service>,
    pub env: Vec<(String, String)>,
}

impl From<Code> for Scene {
    fn from(code: Code) -> Self {
        Self { code, app: Vec::new(), env: Vec::new() }
    }
}

impl CheckRunner<'_> {
    /// `run` is what is really run for `entry`.
    pub fn command(&self, entry: &GateEntry, run: String) -> Command {
        let longest = self.sandbox.settings.command_timeout.0;
        Command {
            phase: Phase::Gate,
            run,
            dir: entry.dir.clone(),
            timeout: entry.timeout.map_or(longest, |timeout| timeout.0.min(longest)),
            reports: entry.reports.iter().flat_map(|globs| globs.patterns()).cloned().collect(),
        }
    }

    pub fn impatient(&self, command: Command, gate: Option<&GateRecord>) -> Command {
        let patience = SHORTEST_PATIENCE + Duration::from_millis(gate.map_or(0, GateRecord::millis)) * 3;
        Command { timeout: command.timeout.min(patience), ..command }
    }

    /// The runs of set-up, where it was needed, and then those of `commands`, unless set-up or a service failed.
    pub async fn run_clean(
        &self,
        tree: &TreeId,
        commands: Vec<Command>,
        scene: impl Into<Scene>,
        on_failure: OnFailure,
    ) -> Result<(Ran, Space), StepError> {
        let Scene { code, app, env } = scene.into();
        let (space, mut ran) = copy(self, tree, None).await?;
        if ran.passed() {
            let entry =
                self.enter(&space, code, None)?.env(env).services(&[&self.base.gate.services[..], &app].concat());
            let own = self.run(entry, commands, on_failure).await?;
            ran.runs.extend(own.runs);
            ran.used_network = own.used_network;
            ran.reached.extend(own.reached);
        }
        Ok((ran, space))
    }

    /// Where the gate goes on past a failure, so does each runner.
    pub fn gate_command(&self, entry: &GateEntry, on_failure: OnFailure) -> Command {
        let run = match on_failure {
            OnFailure::Stop => entry.run.clone(),
            OnFailure::KeepGoing => results::thorough(&entry.run),
        };
        self.command(entry, results::verbose(&run))
    }

    /// Runs every entry, whatever fails. Returns the runs of set-up and services apart from those of the entries.
    pub async fn run_all(
        &self,
        tree: &TreeId,
        entries: &[GateEntry],
        gate: Option<&GateRecord>,
    ) -> Result<(Ran, Vec<Run>), StepError> {
        if entries.is_empty() {
            return Ok(Default::default());
        }
        let command = |entry: &GateEntry| self.impatient(self.gate_command(entry, OnFailure::KeepGoing), gate);
        let commands = entries.iter().map(command).collect();
        let (mut ran, _) = self.run_clean(tree, commands, Code::Agents, OnFailure::KeepGoing).await?;
        let allowance = Allowance::known(&self.base.gate.known_failures);
        let runs = ran.take_runs_of(entries).into_iter().map(|run| Run { excuse: allowance.excuse(&run), ..run });
        Ok((ran, runs.collect()))
    }
}

//! Checks on clean copies. Everyone reuses the record of a check that passed, and only its own attempt any other.

use std::time::Duration;

use agent_build_analysis::config::{GateEntry, Globs, Service};
use agent_build_analysis::gate::{GateRecord, Phase};
use agent_build_analysis::proof::Record;
use agent_build_core::{Check, Evidence, RecordId, TreeId};
use serde::Serialize;

use super::check_runner::{Code, Ran};
use super::{CheckRunner, Fault};
use crate::sandbox::{Command, OnFailure, Space};

/// A record, and whether it speaks of the tree alone, and not of the machine or the network at that moment.
pub type Made = Result<(Record, bool), Fault>;

/// A command that may hang on code that it was not written for gets this, and three times what the gate took.
const SHORTEST_PATIENCE: Duration = Duration::from_secs(120);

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
    pub async fn check(&self, check: &Check) -> Result<Evidence, Fault> {
        match check {
            Check::Baseline => self.check_base().await,
            Check::Gate { tree, tests, extent } => self.check_tree(tree, tests, *extent).await,
            Check::NoWorse { before, after } => {
                self.recorded(&after.tree, ("no worse", before.record, after.record), self.weigh(before, after)).await
            }
            Check::Journey { tree, steps, is_whole } => {
                self.recorded(tree, ("journey", steps, is_whole), self.check_journey(tree, steps, *is_whole)).await
            }
            Check::Presence { tree, paths } => {
                self.recorded(tree, ("presence", paths), self.look_for(tree, paths)).await
            }
            Check::RedFirst { start, tree, coverage, has_code } => {
                let red_first_check = self.try_tests(start, tree, coverage, *has_code);
                self.recorded(tree, ("trial", start, coverage, has_code), red_first_check).await
            }
            Check::Lock { start, agreed, tree, coverage } => {
                self.recorded(
                    tree,
                    ("lock", start, agreed, coverage),
                    self.compare_tests(start, agreed, tree, coverage),
                )
                .await
            }
            Check::Mutation(gate) => {
                let mutate = async {
                    let record = self.mutate(&gate.tree, &self.gate_record(gate).await?).await?;
                    let is_reusable = record.is_reusable();
                    Ok((Record::Mutation(record), is_reusable))
                };
                self.recorded(&gate.tree, ("mutation", &self.base.config.mutation), mutate).await
            }
            Check::TestAudit(green) => super::audit::audit(self, green).await,
            Check::Repro { tree, command } => {
                self.recorded(tree, ("repro", command), self.reproduce(tree, command)).await
            }
        }
    }

    /// `make` is only run when there is no record of `asked` on `tree`.
    pub(super) fn recorded(
        &self,
        tree: &TreeId,
        asked: impl Serialize,
        make: impl Future<Output = Made>,
    ) -> impl Future<Output = Result<Evidence, Fault>> {
        // Boxed before our own future is made, or every caller's would hold copies of it and outgrow the stack.
        let (store, key, make) = (&self.services.store, self.key(tree, asked), Box::pin(make));
        async move {
            let (id, record) = match self.find_record(&key).await? {
                Some(found) => found,
                None => {
                    let (record, is_reusable) = make.await?;
                    let key = if record.is_clean_pass() { key } else { self.in_attempt(&key) };
                    (store.add_record(is_reusable.then_some(&key), &record).await?, record)
                }
            };
            Ok(Evidence { tree: tree.clone(), record: id, passed: record.passed(), culprits: record.culprits() })
        }
    }

    pub(super) async fn find_record(&self, key: &str) -> Result<Option<(RecordId, Record)>, Fault> {
        match self.services.store.find_record(key).await? {
            Some(found) => Ok(Some(found)),
            None => Ok(self.services.store.find_record(&self.in_attempt(key)).await?),
        }
    }

    fn in_attempt(&self, key: &str) -> String {
        format!("{key}-{}", self.attempt)
    }

    pub async fn gate_record(&self, evidence: &Evidence) -> Result<GateRecord, Fault> {
        match self.services.store.record(evidence.record).await? {
            Record::Gate(gate) => Ok(*gate),
            _ => Err(anyhow::anyhow!("record {} is not a gate's", evidence.record).into()),
        }
    }

    /// `run` is what is really run for `entry`.
    pub(super) fn command(&self, entry: &GateEntry, run: String) -> Command {
        let longest = self.sandbox.settings.command_timeout.0;
        Command {
            phase: Phase::Gate,
            run,
            dir: entry.dir.clone(),
            timeout: entry.timeout.map_or(longest, |timeout| timeout.0.min(longest)),
            reports: entry.reports.iter().flat_map(|globs| globs.patterns()).cloned().collect(),
        }
    }

    pub(super) fn impatient(&self, command: Command, gate: Option<&GateRecord>) -> Command {
        let patience = SHORTEST_PATIENCE + Duration::from_millis(gate.map_or(0, GateRecord::millis)) * 3;
        Command { timeout: command.timeout.min(patience), ..command }
    }

    /// The runs of set-up, where it was needed, and then those of `commands`, unless set-up or a service failed.
    pub(super) async fn run_clean(
        &self,
        tree: &TreeId,
        commands: Vec<Command>,
        scene: impl Into<Scene>,
        on_failure: OnFailure,
    ) -> Result<(Ran, Space), Fault> {
        let Scene { code, app, env } = scene.into();
        let (space, mut ran) = self.copy(tree, None).await?;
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

    /// Each of `paths` may be a file, a directory or a pattern.
    async fn look_for(&self, tree: &TreeId, paths: &[String]) -> Made {
        let files = self.mirror.paths(tree).await?;
        let is_there = |path: &String| {
            let inside = format!("{}/", path.trim_end_matches('/'));
            let matches = |globs: Globs| files.iter().any(|file| globs.matches(file));
            files.contains(path)
                || files.range(inside.clone()..).next().is_some_and(|file| file.starts_with(&inside))
                || (path.contains('*') && Globs::new(vec![path.clone()]).is_ok_and(matches))
        };
        Ok((Record::Absent(paths.iter().filter(|path| !is_there(path)).cloned().collect()), true))
    }

    async fn reproduce(&self, tree: &TreeId, command: &str) -> Made {
        let command =
            self.impatient(self.command(&String::from(command).into(), command.into()), self.baseline.as_ref());
        let (mut ran, _) = self.run_clean(tree, vec![command], Code::Agents, OnFailure::Stop).await?;
        let is_reusable = ran.is_reusable();
        Ok((Record::Repro(ran.runs.pop().ok_or_else(|| anyhow::anyhow!("nothing ran"))?), is_reusable))
    }
}

//! Runs the gate on clean copies. There is one record for a tree and a gate, and everyone reuses it.

use std::collections::BTreeMap;

use super::site::{Code, Ran};
use super::{Fault, Site};
use crate::brief::digest;
use crate::build::{Evidence, RecordId, Stop, TreeId, Trouble};
use crate::config::GateEntry;
use crate::gate::{Exit, GateRecord, Litter, Phase, Run, discover};
use crate::lock::Lock;
use crate::sandbox::{Command, OnFailure};

const ATTACHMENT_REMEDY: &str = "Submodules must be public and on this repository's host, or else be fetched by `setup`. \
                                 For a local checkout, run `git submodule update --init` and `git lfs fetch` first.";

impl Site<'_> {
    pub async fn check_base(&self) -> Result<Evidence, Fault> {
        let (tree, entries) = (&self.base.tree, &self.base.gate.entries);
        if entries.is_empty() {
            return Err(Fault::Stop(Stop::NoGate));
        }
        let key = self.key(tree);
        let _lock = Lock::acquire(
            &self.services.settings.data_dir.join("bases").join(&self.repository).join(format!("{key}.lock")),
        )
        .await?;
        if let Some((id, record)) = self.services.store.find_record(&key).await? {
            return Ok(evidence(id, record));
        }
        // Every command runs, so that one red test hides no missing tool.
        let (ran, litter) = self.run_gate(tree, entries, Code::Base, OnFailure::KeepGoing).await?;
        if let Some(trouble) = ran.runs.iter().find_map(broken_environment) {
            return Err(trouble.into());
        }
        if let Some((failure, path)) =
            ran.runs.iter().find(|run| !run.passed()).zip(self.base.attachments.missing.first())
        {
            let problem = format!(
                "The gate is red on the base, and the submodule or Git LFS file `{path}` could not be fetched."
            );
            return Err(Trouble::new(problem, ATTACHMENT_REMEDY).with_output(&failure.output).into());
        }
        let passed = ran.passed();
        let record = GateRecord {
            tree: tree.clone(),
            passed,
            runs: ran.runs,
            filtered: vec![],
            edited: vec![],
            litter,
            hosts: ran.reached,
        };
        self.keep(&key, record, ran.used_network).await
    }

    pub async fn check_tree(&self, tree: &TreeId) -> Result<Evidence, Fault> {
        let key = self.key(tree);
        if let Some((id, record)) = self.services.store.find_record(&key).await? {
            return Ok(evidence(id, record));
        }
        let changes = self.mirror.changes(&self.base.tree, tree).await?;
        let entries = self.base.gate.entries_for(&changes.into_iter().map(|change| change.path).collect::<Vec<_>>());
        let (ran, left) = self.run_gate(tree, &entries, Code::Agents, OnFailure::Stop).await?;
        let as_on_base =
            |path: &String| self.baseline.as_ref().is_some_and(|base| base.litter.edited.contains_key(path));
        let (rewritten, edited): (BTreeMap<_, _>, BTreeMap<_, _>) =
            left.edited.into_iter().partition(|(path, _)| as_on_base(path));
        let edited: Vec<String> = edited.into_keys().collect();
        let filtered = self.base.gate.entries.iter().filter(|entry| !entries.contains(entry));
        let record = GateRecord {
            tree: tree.clone(),
            passed: ran.passed() && edited.is_empty(),
            runs: ran.runs,
            filtered: filtered.map(|entry| entry.run.clone()).collect(),
            edited,
            litter: Litter { untracked: Vec::new(), edited: rewritten },
            hosts: ran.reached,
        };
        self.keep(&key, record, ran.used_network).await
    }

    /// The base is part of it, since it decides the path filters, the hosts and what set-up left.
    fn key(&self, tree: &TreeId) -> String {
        let Self { repository, base, sandbox, .. } = self;
        digest(&(
            repository,
            tree,
            &base.tree,
            &base.gate,
            &base.attachments,
            &base.config.setup_inputs,
            &sandbox.settings,
        ))
    }

    async fn run_gate(
        &self,
        tree: &TreeId,
        entries: &[GateEntry],
        code: Code,
        on_failure: OnFailure,
    ) -> Result<(Ran, Litter), Fault> {
        let (space, mut ran) = self.copy(tree, None).await?;
        if !ran.passed() {
            return Ok((ran, Litter::default()));
        }
        let longest = self.sandbox.settings.command_timeout.0;
        let command = |entry: &GateEntry| Command {
            reports: Vec::new(),
            phase: Phase::Gate,
            run: entry.run.clone(),
            dir: entry.dir.clone(),
            timeout: entry.timeout.map_or(longest, |timeout| timeout.0.min(longest)),
        };
        let entry = self.enter(&space, code, None)?.services(&self.base.gate.services);
        let gate = self.run(entry, entries.iter().map(command).collect(), on_failure).await?;
        ran.runs.extend(gate.runs);
        ran.used_network = gate.used_network;
        ran.reached.extend(gate.reached);
        Ok((ran, self.work_tree(&space).survey(tree).await?))
    }

    async fn keep(&self, key: &str, record: GateRecord, used_network: bool) -> Result<Evidence, Fault> {
        let reusable = record.is_reusable() && (record.passed || !used_network);
        let id = self.services.store.add_record(reusable.then_some(key), &record).await?;
        Ok(evidence(id, record))
    }
}

fn evidence(id: RecordId, record: GateRecord) -> Evidence {
    Evidence { tree: record.tree, record: id, passed: record.passed }
}

/// What is wrong, when a run on the untouched base failed for a reason that no change to the code can mend.
pub fn broken_environment(run: &Run) -> Option<Trouble> {
    let remedy = match run.exit {
        Exit::Code(0) => return None,
        Exit::Code(code) => discover::cannot_run(Some(code), &run.output),
        Exit::OutOfMemory => Some("Raise the operator's `sandbox.memory_mb`.".into()),
        Exit::TooManyProcesses => Some("Raise the operator's `sandbox.processes`.".into()),
        Exit::TimedOut if run.phase == Phase::Setup => {
            Some("Make it quicker, or raise the operator's `sandbox.command_timeout`.".into())
        }
        Exit::TimedOut => None,
    };
    let (what, remedy) = match (run.phase, remedy) {
        (Phase::Gate, remedy) => ("The gate command", remedy?),
        (Phase::Setup, remedy) => (
            "The set-up command",
            remedy.unwrap_or_else(|| {
                "Make it pass on a clean checkout, or set `setup` in `.github/agent-build.yml`.".into()
            }),
        ),
        (Phase::Service, remedy) => (
            "The service",
            remedy.unwrap_or_else(|| {
                "Make it start, as a user without privileges, and pass its `ready` check within a minute.".into()
            }),
        ),
    };
    let problem = format!("{what} `{}` {} on the untouched base.", run.command, run.exit);
    Some(Trouble::new(problem, remedy).with_output(&run.output))
}

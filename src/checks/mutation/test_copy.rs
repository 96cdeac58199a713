//! A copy of the tree in which the tests run again and again, each time in a new sandbox and on other sources.
//!
//! What they build stays, which makes the next run quick. So one copy serves one [`TestPlan`], which builds it anew.

use std::path::Path;
use std::time::Duration;

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::environment::ScriptStep;
use agent_build_analysis::gate::{GateRecord, Phase, Run};
use agent_build_analysis::proof::mutation::{Control, Source, TestPlan, Verdict};
use anyhow::Result;

use crate::checks::runner::copy::copy;
use crate::checks::{CheckRunner, Code};
use crate::sandbox::{Command, OnFailure, Space};

/// Each has a sandbox with all the memory that one may have.
const MAX_WORKERS: usize = 8;
/// In HOME. It holds each text to write, as N, and its place, as N.path.
const FOLDER: &str = ".mutation";
/// `cat` keeps a file's mode. Python would take its compiled file for that of any text as long, within a second.
const WRITE: &str = r#"for ((n = 0; n < COUNT; n++)); do
  read -r path < ~/.mutation/$n.path
  cat ~/.mutation/$n > "$path"
  name=${path##*/}
  [[ $name != *.py ]] || rm -f "${path%/*}/__pycache__/${name%.py}".*.pyc
done"#;

pub struct TestCopy<'a> {
    runner: &'a CheckRunner<'a>,
    gate: &'a GateRecord,
    space: Space,
    /// The files that do not hold their own text now.
    edited: Vec<&'a Source>,
}

/// Each file with the text that it is to have. All others get their own back.
pub type Edits<'a> = Vec<(&'a Source, String)>;

/// How many copies may run their tests at once. Without bubblewrap, they would share ports.
pub fn most_workers(runner: &CheckRunner) -> usize {
    if !runner.sandbox.has_fixed_path() {
        return 1;
    }
    std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS)
}

impl<'a> TestCopy<'a> {
    /// The inner error is the failed step of its set-up.
    pub async fn new(runner: &'a CheckRunner<'a>, gate: &'a GateRecord) -> Result<Result<Self, Box<Run>>> {
        let (space, setup) = copy(runner, &gate.tree, None).await?;
        let failure = setup.runs.into_iter().find(|run| !run.passed());
        Ok(failure.map_or(Ok(Self { runner, gate, space, edited: Vec::new() }), |run| Err(run.into())))
    }

    /// Runs `plan` on sources whose behaviour is as it was. A test that fails on any edit to them thus catches nothing.
    pub async fn control(
        &mut self,
        plan: TestPlan,
        sources: &[&'a Source],
    ) -> Result<Result<Control, Option<Box<Run>>>> {
        let edits = sources.iter().map(|source| (*source, source.touched())).collect();
        let command = |step| self.runner.impatient(self.command(step), Some(self.gate));
        let commands = plan.steps.iter().map(command).collect();
        let writes = self.writes(edits);
        let runs = self.run(writes, commands, OnFailure::KeepGoing).await?;
        Ok(Control::new(plan, runs, self.gate))
    }

    pub async fn judge(&mut self, control: &Control, edits: Edits<'a>) -> Result<Verdict> {
        let writes = self.writes(edits);
        self.judge_after(control, writes).await
    }

    /// On the sources as they are, so that nothing is built again.
    pub async fn judge_again(&self, control: &Control) -> Result<Verdict> {
        self.judge_after(control, Vec::new()).await
    }

    async fn judge_after(&self, control: &Control, writes: Edits<'a>) -> Result<Verdict> {
        let impatient = |command: Command| Command {
            timeout: command.timeout.min(control.patience(most_workers(self.runner))),
            ..command
        };
        let commands = control.plan.steps.iter().map(|step| impatient(self.command(step))).collect();
        let on_failure = if control.plan.stops_early { OnFailure::Stop } else { OnFailure::KeepGoing };
        let runs = self.run(writes, commands, on_failure).await?;
        let has_started = runs.iter().all(|run| run.phase == Phase::Gate);
        Ok(if has_started { control.judge(&runs) } else { Verdict::Void })
    }

    fn command(&self, step: &ScriptStep) -> Command {
        let reports = self.runner.base.gate.entries.iter().find(|it| it.dir == step.dir && it.reports.is_some());
        let reports = reports.and_then(|entry| entry.reports.clone());
        self.runner.command(&GateEntry { dir: step.dir.clone(), reports, ..step.run.clone().into() }, step.run.clone())
    }

    fn writes(&mut self, mut edits: Edits<'a>) -> Edits<'a> {
        let mut restored = std::mem::replace(&mut self.edited, edits.iter().map(|(source, _)| *source).collect());
        restored.retain(|old| self.edited.iter().all(|source| source.path != old.path));
        edits.extend(restored.into_iter().map(|source| (source, source.text.clone())));
        edits
    }

    /// The runs of `commands`, or else that of what kept them from starting.
    async fn run(&self, writes: Edits<'a>, commands: Vec<Command>, on_failure: OnFailure) -> Result<Vec<Run>> {
        let write = Command::setup(&WRITE.replace("COUNT", &writes.len().to_string()), Duration::from_secs(60));
        let files = writes.into_iter().enumerate().flat_map(|(n, (source, text))| {
            let place = Path::new(FOLDER).join(n.to_string());
            [(place.with_extension("path"), format!("./{}\n", source.path)), (place, text)]
        });
        let entry = self.runner.enter(&self.space, Code::Agents, None)?;
        let entry = entry.files(files.collect()).services(&self.runner.base.gate.services);
        let mut runs = self.runner.run(entry, [vec![write], commands].concat(), on_failure).await?.runs;
        runs.retain(|run| run.phase == Phase::Gate || !run.passed());
        Ok(runs)
    }
}

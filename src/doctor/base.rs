//! The repository's settings, and its gate on the base, as a build would meet them.

use agent_build_analysis::brief::{Base, Origin};
use agent_build_analysis::gate::{Phase, Run};
use agent_build_core::Stop;
use agent_build_report as report;

use super::{Doctor, Observation, Tell, environment};
use crate::checks::{CheckRunner, recheck};
use crate::step_error::StepError;
use crate::worker::{Repository, read_base};

impl Doctor<'_> {
    pub(super) async fn check_base(&self, origin: &Origin, repository: &dyn Repository, tell: Tell<'_>) {
        let base = match self.read(origin, repository).await {
            Ok(base) => base,
            Err(error) => {
                tell(Observation::of_error("config", error));
                return tell(Observation::skipped("gate", "It cannot be run without the repository's settings."));
            }
        };
        tell(Observation::ok("config", self.describe(&base)));
        if let Err(error) = self.run_gate(origin, base, tell).await {
            tell(Observation::of_error("gate", error));
        }
    }

    async fn read(&self, origin: &Origin, repository: &dyn Repository) -> Result<Base, StepError> {
        let draft = self.draft.clone().map(|(_, read)| read).transpose();
        let draft = draft.map_err(|problem| StepError::Stop(Stop::Config { problem }))?;
        let (mirror, _in_use) = self.services.mirror(&origin.key()).await?;
        let mut policy = self.services.settings.policy(origin.name());
        policy.draft = draft;
        read_base(repository, &mirror, &policy).await
    }

    fn describe(&self, base: &Base) -> String {
        let settings = self
            .draft
            .as_ref()
            .map_or("The repository's settings".into(), |(file, _)| format!("The settings in {file}"));
        let gate = match base.gate.source.as_str() {
            "" => String::new(),
            source if self.draft.is_some() && source.starts_with(".github/agent-build.") => String::new(),
            source => format!(" The gate comes from {source}."),
        };
        format!("{settings} are valid. The base is {}.{gate}", base.branch.as_deref().unwrap_or("HEAD"))
    }

    async fn run_gate(&self, origin: &Origin, base: Base, tell: Tell<'_>) -> Result<(), StepError> {
        if self.services.machine().await.is_err() {
            tell(Observation::skipped("gate", "It cannot be run without the sandbox."));
            return Ok(());
        }
        let mut check_runner = CheckRunner::new(self.services, origin, base.into(), self.scratch.into()).await?;
        let record = recheck::witness_base(&mut check_runner).await;
        let traffic = check_runner.take_traffic();
        let uploads = traffic.refused_uploads.keys().map(|host| format!("an upload to {host}"));
        let blocked: Vec<String> = traffic.blocked.into_iter().chain(uploads).collect();
        if !blocked.is_empty() {
            let remedy = "If the gate needs that, add it under `sandbox.allow_hosts`.";
            tell(Observation::warning("gate", format!("The sandbox blocked {}.", blocked.join(", ")), remedy));
        }
        let record = record?;
        environment::observations(&check_runner.base.gate, &record.toolchain).into_iter().for_each(&mut *tell);
        let gate =
            record.runs.iter().filter(|run| run.phase != Phase::Service).map(|run| finding(run, &record.inherited));
        gate.chain(record.journey.iter().map(journey)).for_each(tell);
        Ok(())
    }
}

fn journey(run: &Run) -> Observation {
    let text = format!("`{}` {} on the base, in {}.", run.command, run.result(), report::duration(run.millis));
    if !(run.passed() || run.ran_no_test()) {
        let remedy = "No pull request opens until it passes. `agent-build shell` opens the same sandbox.";
        Observation::failed("journey", text, remedy).with_output(run.account())
    } else if run.tests.cases.is_empty() && !run.ran_no_test() {
        let remedy = "Have it write a JUnit report, or set `journey.step`, so that a failing step can reach its owner.";
        Observation::warning("journey", format!("{text} Its output names no test."), remedy)
    } else {
        Observation::ok("journey", text)
    }
}

/// `inherited` are the tests that fail on the base, and block no change.
fn finding(run: &Run, inherited: &[String]) -> Observation {
    let check = if run.phase == Phase::Setup { "setup" } else { "gate" };
    let text = format!("`{}` {} on the base, in {}.", run.command, run.result(), report::duration(run.millis));
    if run.ran_no_test() {
        Observation::warning(check, text, "Give `gate` a command that runs tests, or its green says little.")
    } else if run.excuse.is_some() || run.tests.failures().any(|case| inherited.contains(&case.to_string())) {
        Observation::warning(check, text, "Mend those tests. Until then, every pull request names them.")
    } else if run.passed() {
        Observation::ok(check, text)
    } else {
        let remedy = "Every build would have to make it pass. Mend the base, or give `gate` one entry for each step, with \
                      runners that name their failures. \
                      `agent-build shell` opens the same sandbox.";
        Observation::failed(check, text, remedy).with_output(run.account())
    }
}

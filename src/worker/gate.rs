//! The gate on a change.

mod baseline;
mod excuses;
mod passes;

use std::collections::BTreeMap;

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::gate::{Allowance, Exit, GateRecord, Litter, Phase, Run};
use agent_build_analysis::proof::{Record, weakened};
use agent_build_core::{Evidence, Extent, TreeId};

pub use self::baseline::broken_environment;
pub use self::excuses::BASE_SAMPLES;
use self::passes::{Passes, Terms};
use super::check::Made;
use super::check_runner::Code;
use super::{CheckRunner, Fault};
use crate::sandbox::OnFailure;

impl CheckRunner<'_> {
    /// `tests` run after the gate's own commands. Each must pass, and run a test.
    pub async fn check_tree(&self, tree: &TreeId, tests: &[String], extent: Extent) -> Result<Evidence, Fault> {
        self.recorded(tree, ("gate", tests, extent), self.judge_change(tree, tests, extent)).await
    }

    /// Whether `gate` is red just as on the base, which no repair of the change would mend.
    pub(super) async fn is_red_as_on_base(&self, gate: &Evidence) -> Result<bool, Fault> {
        let Some(baseline) = self.baseline.as_ref().filter(|baseline| !baseline.passed) else { return Ok(false) };
        Ok(!gate.passed && self.gate_record(gate).await?.failure_from(baseline).is_some())
    }

    pub(super) async fn weigh(&self, before: &Evidence, after: &Evidence) -> Made {
        let before = self.gate_record(before).await?;
        let earlier: Vec<&GateRecord> = [&before].into_iter().chain(&self.baseline).collect();
        Ok((Record::Gate(Box::new(self.gate_record(after).await?.beyond(&earlier))), true))
    }

    async fn judge_change(&self, tree: &TreeId, tests: &[String], extent: Extent) -> Made {
        let (mut record, mut is_reusable) = self.run_on_change(tree, tests, extent).await?;
        // Output that names no test cannot show a swallowed failure, but a run without the swallowing can.
        if record.passed
            && let Some(unswallowed) = self.without_swallowing(tree).await?
        {
            let (honest, is_lasting) = self.run_on_change(&unswallowed, &[], extent).await?;
            record.swallowed.extend(honest.failures().filter(|run| run.phase == Phase::Gate).cloned());
            record.passed = record.swallowed.is_empty();
            is_reusable &= is_lasting;
        }
        Ok((Record::Gate(Box::new(record)), is_reusable))
    }

    /// `tree` with the base's definition of the gate, if it has added a way to ignore failures to that.
    async fn without_swallowing(&self, tree: &TreeId) -> Result<Option<TreeId>, Fault> {
        let (comparison, definition) = (self.compare(&self.base.tree, tree).await?, self.definition().await?);
        if !weakened::swallows_failures(&comparison.files, &definition.commands()) {
            return Ok(None);
        }
        Ok(self.with_base_definition(&comparison, &definition.commands()).await?)
    }

    /// Also returns whether the result may be reused.
    async fn run_on_change(
        &self,
        tree: &TreeId,
        tests: &[String],
        extent: Extent,
    ) -> Result<(GateRecord, bool), Fault> {
        let gate = &self.base.gate;
        let changes = self.mirror.changes(&self.base.tree, tree).await?;
        let touched = gate.entries_for(&changes.into_iter().map(|change| change.path).collect::<Vec<_>>());
        let own: Vec<GateEntry> =
            touched.iter().filter(|entry| extent == Extent::Whole || !entry.last).cloned().collect();
        let named: Vec<GateEntry> = tests.iter().cloned().map(GateEntry::from).collect();

        // A failure that is known, or is the base's, must not keep what comes after it from running.
        let is_base_green = self.baseline.as_ref().is_none_or(|baseline| baseline.passed);
        let may_stop = is_base_green && gate.known_failures.is_empty() && extent != Extent::Thorough;
        let on_failure = if may_stop { OnFailure::Stop } else { OnFailure::KeepGoing };
        let allowance = self.allowance(self.baseline.as_ref(), tree).await?;
        let terms = Terms { code: Code::Agents, on_failure, allowance: &allowance };
        let Passes { mut ran, tests, reruns, litter } = self.run_gate(tree, &own, &named, terms).await?;
        self.refuse_new_flakes(&mut ran.runs, &allowance).await?;

        let as_on_base =
            |path: &String| self.baseline.as_ref().is_some_and(|base| base.litter.edited.contains_key(path));
        let (rewritten, edited): (BTreeMap<_, _>, BTreeMap<_, _>) =
            litter.edited.into_iter().partition(|(path, _)| as_on_base(path));
        let has_all_run =
            ran.runs.iter().filter(|run| run.phase == Phase::Gate).count() + tests.len() == own.len() + named.len();
        let runs = ran.runs.clone();
        ran.runs.extend(tests.iter().cloned());
        let is_reusable = ran.is_reusable();
        let mut record = GateRecord {
            tests,
            filtered: gate
                .entries
                .iter()
                .filter(|entry| !touched.contains(entry))
                .map(|entry| entry.run.clone())
                .collect(),
            edited: edited.into_keys().collect(),
            litter: Litter { untracked: Vec::new(), edited: rewritten },
            hosts: ran.reached,
            reruns,
            swallowed: runs.iter().filter_map(|run| self.newly_swallowed(run)).collect(),
            ..GateRecord::new(tree.clone(), runs)
        };
        record.passed = has_all_run && record.edited.is_empty() && record.failures().next().is_none();
        // Handing the same tree in again must not give a flake another chance.
        let has_new_flake = record.runs.iter().any(|run| record.is_new_flake(run));
        Ok((record, is_reusable || has_new_flake))
    }

    /// A run that ended well although tests failed, with those of them that do not fail on the base.
    fn newly_swallowed(&self, run: &Run) -> Option<Run> {
        if run.exit != Exit::Code(0) {
            return None;
        }
        let on_base = self.baseline.iter().flat_map(|baseline| &baseline.runs).find(|old| old.is_same_command(run));
        // Only the same count on the base shows that such words are a runner's summary.
        if run.failures_told().zip(on_base.and_then(Run::failures_told)).is_some_and(|(now, before)| now > before) {
            return Some(run.clone());
        }
        if run.tests.failed == 0 {
            return None;
        }
        let allowance = Allowance {
            known_failures: &self.base.gate.known_failures,
            on_base: on_base.cloned().into_iter().collect(),
        };
        let new = allowance.new_failures(run);
        let has_more_unnamed =
            !run.tests.lists_every_failure() && run.tests.failed > on_base.map_or(0, |old| old.tests.failed);
        if has_more_unnamed { Some(run.clone()) } else { (!new.is_empty()).then(|| run.with_only(&new)) }
    }
}

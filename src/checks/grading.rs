//! Grades a version of a merged commit by that commit's own tests.

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::gate::Run;
use agent_build_analysis::proof::{sources, untested};
use agent_build_analysis::replay::{Standard, new_names};
use agent_build_core::{Check, Coverage, Extent, TreeId};

use super::{CheckRunner, comparison};
use crate::git::trees;
use crate::step_error::StepError;

/// A commit whose tests are red on its parent's code, and green on its own.
pub struct Grader {
    tree: TreeId,
    entries: Vec<GateEntry>,
    /// One for each of `entries`.
    standards: Vec<Standard>,
    files: Vec<sources::FileChange>,
}

/// Why a commit tells no right version from a wrong one.
#[derive(Debug, thiserror::Error)]
pub enum Ungradable {
    #[error("it changes no test")]
    NoTest,
    #[error("it changes only tests")]
    OnlyTests,
    #[error("its own gate is red, with its parent's set-up and no network")]
    RedAfter,
    #[error("its tests pass without its code")]
    GreenBefore,
    #[error("its tests do not give the same result twice")]
    Unsteady,
}

impl Grader {
    /// `runner` has the parent as its base, and is left with the gate that runs there. `tree` is the commit's.
    pub async fn new(runner: &mut CheckRunner<'_>, tree: &TreeId) -> Result<Result<Self, Ungradable>, StepError> {
        let comparison = comparison::compare(runner, &runner.base.tree, tree).await?;
        let crossed = comparison::cross(runner, &comparison, &Coverage::default()).await?;
        if crossed.tree == runner.base.tree {
            return Ok(Err(Ungradable::NoTest));
        }
        if crossed.tree == *tree {
            return Ok(Err(Ungradable::OnlyTests));
        }
        let baseline = Box::pin(super::run(runner, &Check::Baseline)).await?;
        let baseline = runner.gate_record(&baseline).await?;
        runner.baseline = Some(baseline.clone());
        let gate = Check::Gate { tree: tree.clone(), tests: Default::default(), extent: Extent::Whole };
        let after = Box::pin(super::run(runner, &gate)).await?;
        if !after.passed {
            return Ok(Err(Ungradable::RedAfter));
        }
        let after = runner.gate_record(&after).await?;
        let with_run = |entry: &GateEntry| {
            let run = after.runs.iter().find(|run| run.is_of(entry) && untested::may_test(&runner.base.gate, run))?;
            Some((entry.clone(), after.rerun_of(run).unwrap_or(run).clone()))
        };
        let (entries, runs): (Vec<GateEntry>, Vec<Run>) = runner.base.gate.entries.iter().filter_map(with_run).unzip();
        let mut standards = Vec::new();
        for is_repeat in [false, true] {
            let (_, before) = runner.run_all(&crossed.tree, &entries, Some(&after)).await?;
            let standard = |(at, after): (usize, &Run)| {
                let on_parent = baseline.runs.iter().find(|run| run.is_same_command(after));
                // A hang ends its sandbox, and so keeps the later commands from running.
                let before = before.get(at).unwrap_or(after).clone();
                Standard {
                    on_parent: on_parent.map(|run| run.tests.clone()).unwrap_or_default(),
                    before,
                    after: after.clone(),
                }
            };
            standards = runs.iter().enumerate().map(standard).collect();
            if !standards.iter().any(Standard::is_red_before) {
                return Ok(Err(if is_repeat { Ungradable::Unsteady } else { Ungradable::GreenBefore }));
            }
        }
        let grader = Self { tree: tree.clone(), entries, standards, files: comparison.files };
        Ok(if grader.passes(runner, tree).await? { Ok(grader) } else { Err(Ungradable::Unsteady) })
    }

    /// The names that the commit's tests need, and that neither the parent nor `request` has.
    pub async fn unstated_names(&self, runner: &CheckRunner<'_>, request: &str) -> Result<Vec<String>, StepError> {
        let red = self.standards.iter().filter(|standard| standard.is_red_before());
        let failure: String = red.map(|standard| standard.before.account()).collect();
        let mut unstated = Vec::new();
        for name in new_names(&self.files, request, &failure) {
            if !trees::has_word(&runner.mirror, &runner.base.tree, &name).await? {
                unstated.push(name);
            }
        }
        Ok(unstated)
    }

    /// The commit's tests take the place of the version's own. A failure must repeat, since a test may be flaky.
    pub async fn passes(&self, runner: &CheckRunner<'_>, version: &TreeId) -> Result<bool, StepError> {
        let comparison = comparison::compare(runner, version, &self.tree).await?;
        let tree = comparison::cross(runner, &comparison, &Coverage::default()).await?.tree;
        let try_once = async || -> Result<bool, StepError> {
            let (_, runs) = runner.run_all(&tree, &self.entries, runner.baseline.as_ref()).await?;
            Ok(runs.len() == self.standards.len()
                && self.standards.iter().zip(&runs).all(|(it, run)| it.is_met_by(run)))
        };
        Ok(try_once().await? || try_once().await?)
    }
}

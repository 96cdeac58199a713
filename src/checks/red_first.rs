//! Whether tests that come before the code fail without it, and for a sound reason.

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::environment::affects_setup;
use agent_build_analysis::proof::{Record, RedFirstCheck, sources};
use agent_build_core::{Coverage, TreeId};

use super::journey::try_journey;
use super::{CheckRunner, Made, comparison};

pub async fn check(
    runner: &CheckRunner<'_>,
    start: &TreeId,
    tree: &TreeId,
    coverage: &Coverage,
    has_code: bool,
) -> Made {
    let comparison = comparison::compare(runner, start, tree).await?;
    let crossed = comparison::cross(runner, &comparison, coverage).await?;
    // A test may need a new dependency.
    let is_refused =
        |path: &String| !has_code && (sources::is_code(path) || !affects_setup(path, &runner.base.gate.whole_setup()));
    let other_code: Vec<String> = crossed.rest.into_iter().filter(is_refused).collect();
    let entries: Vec<GateEntry> = coverage.commands().into_iter().map(GateEntry::from).collect();
    let (mut ran, runs) = match (&other_code[..], has_code) {
        ([], true) => runner.run_all(&crossed.tree, &entries, runner.baseline.as_ref()).await?,
        ([], false) => runner.run_all(tree, &entries, runner.baseline.as_ref()).await?,
        _ => Default::default(),
    };
    ran.runs.retain(|run| !run.passed());
    ran.runs.extend(runs);
    let (mut is_reusable, not_tests) =
        (ran.is_reusable(), comparison::not_tests(runner, tree, &comparison, coverage).await?);
    let journey =
        if other_code.is_empty() && !coverage.steps.is_empty() { runner.base.gate.journey.as_ref() } else { None };
    let mut red_first_check = RedFirstCheck::new(ran.runs, other_code, not_tests);
    if let Some(journey) = journey {
        let (tree, is_whole) = (if has_code { &crossed.tree } else { tree }, coverage.steps.len() > 1);
        let (mut journey_run, is_lasting) = try_journey(runner, journey, tree, &coverage.steps, is_whole).await?;
        is_reusable &= is_lasting;
        if !has_code && !journey_run.edited.is_empty() {
            // What an earlier task's code rewrites is for the implementer to mend, and no fault of the step.
            let (before, is_lasting) = try_journey(runner, journey, start, &[], true).await?;
            journey_run.edited.retain(|path| !before.edited.contains(path));
            is_reusable &= is_lasting;
        }
        red_first_check.add_journey_run(journey_run, has_code);
    }
    Ok((Record::RedFirstCheck(red_first_check), is_reusable))
}

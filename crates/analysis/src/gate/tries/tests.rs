use proptest::prelude::*;

use super::*;
use crate::gate::Phase;
use crate::gate::results::{Problem, Results, Runner};

fn ending(exit: Exit) -> Run {
    let (command, output) = ("make test".into(), String::new());
    Run { phase: Phase::Gate, command, dir: None, exit, millis: 0, output, tests: Results::default(), excuse: None }
}

/// A whole run of one passing test and these failing ones.
fn failing(names: &[&str]) -> Run {
    let verdict = CaseResult::Failed { kind: Kind::Assertion, message: String::new() };
    let cases = names.iter().map(|name| Case { name: (*name).into(), file: None, verdict: verdict.clone() }).collect();
    let tests =
        Results { runner: Some(Runner::Tap), passed: 1, failed: names.len() as u32, cases, ..Results::default() };
    Run { tests, ..ending(Exit::Code((!names.is_empty()).into())) }
}

/// Offers one command's runs for as long as they are asked for. Returns how many were, and its excuse.
fn tried(runs: &[Run]) -> (usize, Option<Excuse>) {
    let known = ["known".to_owned()];
    let allowance = Allowance::known(&known);
    let mut tries = Tries::new(&allowance, 1);
    let last = runs.iter().position(|run| !tries.take(vec![run.clone()])).expect("it asks for too many");
    (last + 1, tries.into_runs().0[0].excuse)
}

#[test]
fn a_failure_is_run_once_more_and_is_flaky_only_if_tests_then_pass() {
    let idle = Run { tests: Results { passed: 0, ..failing(&[]).tests }, ..failing(&[]) };

    assert_eq!(tried(&[failing(&["new"]), failing(&[])]), (2, Some(Excuse::Flaky)));
    assert_eq!(tried(&[ending(Exit::TimedOut), failing(&[])]), (2, Some(Excuse::Flaky)));
    assert_eq!(tried(&[failing(&["new"]), failing(&["new"]), failing(&[])]), (2, None));
    assert_eq!(tried(&[failing(&["new"]), idle]), (2, None));
    assert_eq!(tried(&[failing(&["new", "other"]), failing(&[])]), (2, None));
    let mut skipping = failing(&[]);
    skipping.tests.cases.push(Case { name: "new".into(), file: None, verdict: CaseResult::Skipped });
    assert_eq!(tried(&[failing(&["new"]), skipping]), (2, None));
}

#[test]
fn what_would_only_happen_again_is_not_run_again() {
    let mut uncompiled = ending(Exit::Code(101));
    uncompiled.tests.problems.push(Problem { kind: Kind::Compile, place: None, message: String::new() });

    for run in [failing(&[]), uncompiled, ending(Exit::Code(127)), ending(Exit::OutOfMemory)] {
        assert_eq!(tried(&[run, failing(&[])]), (1, None));
    }
}

#[test]
fn known_failures_excuse_a_run_only_when_they_are_all_that_went_wrong() {
    let with = |edit: fn(&mut Run)| {
        let mut run = failing(&["known"]);
        edit(&mut run);
        tried(&[run.clone(), run]).1
    };

    assert_eq!(tried(&[failing(&["known"])]), (1, Some(Excuse::Known)));
    assert_eq!(tried(&[failing(&["known", "new"]), failing(&["known"])]), (2, Some(Excuse::Flaky)));
    assert_eq!(with(|run| *run = failing(&["known", "new"])), None);
    assert_eq!(with(|run| *run = failing(&["unknown"])), None);
    assert_eq!(with(|run| run.tests.failed += 1), None);
    assert_eq!(with(|run| run.tests.stopped_early = true), None);
    assert_eq!(with(|run| run.exit = Exit::TimedOut), None);
}

#[test]
fn a_failure_on_the_base_excuses_one_failure_of_its_name_and_kind_and_nothing_else() {
    let allowance = Allowance { known_failures: &["known".to_owned()], on_base: vec![failing(&["old", "older"])] };
    let with = |names: &[&str], edit: fn(&mut Run)| {
        let mut run = failing(names);
        edit(&mut run);
        allowance.excuse(&run)
    };
    assert_eq!(with(&["old"], |_| {}), Some(Excuse::OnBase));
    assert_eq!(with(&["older", "known", "old"], |_| {}), Some(Excuse::OnBase));
    assert_eq!(with(&["old", "new"], |_| {}), None);
    assert_eq!(with(&["old", "old"], |_| {}), None);
    assert_eq!(with(&["old"], |run| run.command = "make other".into()), None);
    assert_eq!(with(&["old"], |run| run.tests.stopped_early = true), None);
    assert_eq!(with(&["old"], |run| run.tests.failed += 1), None);
    assert_eq!(with(&["old"], |run| run.output = "FAIL Required test coverage of 90% not reached.".into()), None);
    let crashes =
        |run: &mut Run| run.tests.cases[0].verdict = CaseResult::Failed { kind: Kind::Crash, message: String::new() };
    assert_eq!(with(&["old"], crashes), None);
}

#[test]
fn the_base_flakes_only_where_the_same_failure_comes_and_goes() {
    let flakes = |samples: &[Run], run: Run| crate::gate::is_flaky_in(samples, &run.failures_beyond(None));
    assert!(flakes(&[failing(&["a"]), failing(&[])], failing(&["a"])));
    assert!(flakes(&[failing(&["a", "old"]), failing(&["old"])], failing(&["a"])));
    assert!(flakes(&[failing(&[]), ending(Exit::Code(1))], ending(Exit::Code(1))));
    assert!(!flakes(&[failing(&["a"]), failing(&[])], failing(&["a", "b"])));
    assert!(!flakes(&[failing(&["a"]), ending(Exit::TimedOut)], failing(&["a"])));
    assert!(!flakes(&[failing(&["a"]), failing(&[])], ending(Exit::Code(1))));
    assert!(!flakes(&[failing(&[]), failing(&[])], failing(&["a"])));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(512))]

    /// Each command has a list of results for its runs, and passes after them.
    #[test]
    fn the_passes_end_and_a_command_counts_as_passed_only_by_its_first_or_second_run(
        scripts in prop::collection::vec(prop::collection::vec(any::<bool>(), 0..4), 1..5),
        keeps_going: bool,
    ) {
        let passes_at = |command: usize, nth: usize| scripts[command].get(nth).copied().unwrap_or(true);
        let allowance = Allowance::default();
        let (mut tries, mut counts) = (Tries::new(&allowance, scripts.len()), vec![0; scripts.len()]);
        loop {
            let mut pass = Vec::new();
            for (command, count) in counts.iter_mut().enumerate() {
                let passes = passes_at(command, *count);
                *count += 1;
                pass.push(failing(if passes { &[] } else { &["new"] }));
                if !(passes || keeps_going) {
                    break;
                }
            }
            let most = if keeps_going { 2 } else { scripts.len() + 1 };
            prop_assert!(counts[0] <= most);
            if !tries.take(pass) {
                break;
            }
        }

        let (runs, _) = tries.into_runs();
        prop_assert!(runs.len() == scripts.len() || !runs.iter().all(Run::passed), "green, with a command unrun");
        for (command, run) in runs.iter().enumerate() {
            let is_flaky = !passes_at(command, 0) && counts[command] > 1 && passes_at(command, 1);
            prop_assert_eq!(run.excuse, is_flaky.then_some(Excuse::Flaky));
            prop_assert_eq!(run.passed(), passes_at(command, 0) || is_flaky);
        }
    }
}

use super::*;

fn described(results: &Results) -> String {
    let Results { passed, failed, skipped, .. } = results;
    let runner = results.runner.map_or("no runner".into(), |runner| runner.to_string());
    let early = if results.stopped_early { ", stopped early" } else { "" };
    let start = |message: &str| {
        message.lines().filter(|line| !line.is_empty()).take(3).map(str::trim).collect::<Vec<_>>().join(" / ")
    };
    let cases = results.cases.iter().map(|case| match &case.verdict {
        CaseResult::Passed => format!("  passed: {case}\n"),
        CaseResult::Skipped => format!("  skipped: {case}\n"),
        CaseResult::Failed { kind, message } => format!("  {kind}: {case}\n      {}\n", start(message)),
    });
    let problems = results.problems.iter().map(|Problem { kind, place, message }| {
        format!("  outside a test, {kind}: {}\n      {}\n", place.as_deref().unwrap_or("-"), start(message))
    });
    format!(
        "{runner}, {passed} passed, {failed} failed, {skipped} skipped{early}\n{}",
        cases.chain(problems).collect::<String>()
    )
}

#[test]
fn real_runners_are_understood() {
    let all = recording_names().into_iter().map(|name| format!("{name}: {}", described(&recorded(&name))));
    insta::assert_snapshot!(all.collect::<Vec<_>>().join("\n"));
}

#[test]
fn any_two_runners_in_one_command_add_up() {
    let names =
        ["cargo-all", "nextest", "pytest", "unittest", "node-tap", "node-spec", "jest", "vitest", "mocha", "go"];
    let runs = names.map(|name| recording(&format!("{name}.txt"))).map(|output| (counts(&read(&output)), output));
    for (first, (one, before)) in names.iter().zip(&runs) {
        for (second, (other, after)) in names.iter().zip(&runs) {
            let both = read(&format!("{before}{after}"));
            assert_eq!(counts(&both), [0, 1, 2].map(|at| one[at] + other[at]), "{first}, then {second}");
            assert!(both.lists_every_failure(), "{first}, then {second}");
        }
    }
}

#[test]
fn a_report_of_the_same_run_adds_names_and_no_counts() {
    for (output, report) in [("pytest", "pytest"), ("nextest", "nextest"), ("vitest", "vitest"), ("node-tap", "node")] {
        let (output, report) = (recording(&format!("{output}.txt")), format!("{report}.xml"));
        let both = read_with(&output, &[&recording(&report)]);
        assert_eq!(counts(&both), counts(&read(&output)), "{report}");
        assert!(both.lists_every_failure(), "{report}");
        assert_eq!(
            both.cases.iter().filter(|case| case.verdict == CaseResult::Passed).count(),
            both.passed as usize,
            "{report}"
        );
    }
}

const SUREFIRE: &str = r#"<?xml version="1.0"?><testsuite name="shop.CartTest">
  <testcase classname="shop.CartTest" name="adds()"><flakyFailure message="once"/></testcase>
  <testcase classname="shop.CartTest" name="sums"><error type="java.lang.NullPointerException" message="a &lt; b"/></testcase>
</testsuite>"#;

#[test]
fn a_report_of_another_run_is_added_once() {
    let results =
        read_with(&recording("cargo.txt"), &[SUREFIRE, SUREFIRE, "<coverage><testcase name='x'/></coverage>"]);

    assert_eq!(counts(&results), [2, 5, 1]);
    let last = results.cases.last().unwrap();
    assert!(last.is("src/test/java/shop/CartTest.java", "sums"));
    assert_eq!(last.verdict, CaseResult::Failed { kind: Kind::Crash, message: "a < b".into() });
}

#[test]
fn a_report_that_is_cut_off_says_so() {
    assert!(!read_with("", &[SUREFIRE]).stopped_early);
    assert!(read_with("", &[&SUREFIRE.replace("</testsuite>", "")]).stopped_early);
}

#[test]
fn output_of_no_runner_gives_nothing() {
    let output =
        "ok\nerror: no such file\n  - a list\n  ✔ built\n✔ linted (3ms)\nFAIL\n# title\n3 files in 2s\npanic: no\n";
    assert_eq!(read(output), Results::default());
}

#[test]
fn a_run_without_tests_is_still_a_run() {
    for output in [
        "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out",
        "no tests ran in 0.01s",
        "Ran 0 tests in 0.000s\n\nOK",
        "TAP version 13\n1..0\n# tests 0\n# duration_ms 3.1",
        "ℹ tests 0\nℹ pass 0",
        "No tests found, exiting with code 0",
        " RUN  v4.1.12 /repo\n\nNo test files found, exiting with code 0",
        "  0 passing (1ms)",
        "?   \texample.com/shop\t[no test files]",
        "ok  \texample.com/shop\t0.1s [no tests to run]",
    ] {
        let results = read(output);
        assert!(results.runner.is_some(), "{output}");
        assert_eq!(Results { runner: None, ..results }, Results::default(), "{output}");
    }
}

#[test]
fn plain_tap_is_read_with_its_comments_and_plan() {
    let results = read("1..4\nok 1 adds\nnot ok 2 sums\n# got 3\nok 3 # skip later\n");

    assert_eq!((counts(&results), results.stopped_early), ([1, 1, 1], true));
    assert_eq!(results.cases[1].verdict, CaseResult::Failed { kind: Kind::Assertion, message: "got 3".into() });
}

#[test]
fn the_test_that_ran_when_time_was_up_is_named() {
    let mut reader = Reader::default();
    reader.push(b"running 2 tests\ntest adds ... ok\ntest waits ... ");
    let results = reader.finish("cargo test", "/repo", true, std::iter::empty());

    assert!(results.stopped_early);
    assert!(
        matches!(&results.cases[1], Case { name, verdict: CaseResult::Failed { kind: Kind::Timeout, .. }, .. } if name == "waits")
    );
}

#[test]
fn a_go_test_that_exits_leaves_the_rest_unrun() {
    let failure = "--- FAIL: TestAdds (0.00s)\n";
    assert!(!read(&format!("{failure}FAIL\nFAIL\tshop\t0.1s\n")).stopped_early);
    assert!(read(&format!("{failure}exit status 1\nFAIL\tshop\t0.1s\n")).stopped_early);
}

#[test]
fn results_survive_being_stored() {
    let results = recorded("node-tap.txt");
    assert_eq!(serde_json::from_str::<Results>(&serde_json::to_string(&results).unwrap()).unwrap(), results);
}

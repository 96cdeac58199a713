use super::*;
use crate::environment::ScriptStep;

fn step(also_lints: bool) -> ScriptStep {
    ScriptStep { run: "test".into(), dir: None, is_test: false, only_builds: false, also_lints }
}

/// A runner's results, with the kind of each failure under its test's name.
fn tests(passed: u32, failures: &[(&str, &str)]) -> Value {
    let case =
        |(name, kind): &(&str, &str)| json!({"name": name, "verdict": {"failed": {"kind": kind, "message": ""}}});
    json!({"runner": "node", "passed": passed, "failed": failures.len(), "cases": Vec::from_iter(failures.iter().map(case))})
}

fn judge(step: ScriptStep, before: Run, after: Run) -> Verdict {
    let plan = TestPlan { steps: vec![step], stops_early: before.passed(), likeliest: None };
    Control::new(plan, vec![before], &record(Vec::new())).ok().unwrap().judge(&[after])
}

fn caught(by: &str) -> Verdict {
    Verdict::Caught([by.to_owned()].into())
}

#[test]
fn only_a_test_that_ran_and_failed_catches() {
    let compile_error = json!({"runner": "node", "problems": [{"kind": "compile", "message": ""}]});
    for (exit, results, expected) in [
        (code(1), tests(2, &[("a", "assertion")]), caught("a")),
        (json!("timed_out"), tests(1, &[]), caught("test ran out of time")),
        (code(139), tests(0, &[]), caught("test")),
        (code(0), tests(3, &[]), Verdict::Survived),
        (code(0), tests(0, &[]), Verdict::Void),
        // A linter, after the tests and before them.
        (code(1), tests(3, &[]), Verdict::Survived),
        (code(1), tests(0, &[]), Verdict::Void),
        (code(1), compile_error, Verdict::Void),
        (code(1), tests(2, &[("a", "compile")]), Verdict::Void),
    ] {
        let after = run("test", exit, "", results);
        assert_eq!(judge(step(false), run("test", code(0), "", tests(3, &[])), after.clone()), expected, "{after:?}");
    }
}

#[test]
fn a_test_that_is_red_anyway_catches_nothing_and_the_others_still_do() {
    let red = |passed, failures: &[(&str, &str)]| run("test", code(1), "", tests(passed, failures));
    let (old, new) = (("old", "assertion"), ("new", "crash"));

    assert_eq!(judge(step(false), red(3, &[old]), red(3, &[old])), Verdict::Survived);
    assert_eq!(judge(step(false), red(3, &[old]), red(2, &[old, new])), caught("new"));
    assert_eq!(judge(step(false), red(3, &[old]), red(1, &[old])), Verdict::Void);
}

#[test]
fn an_exit_code_alone_catches_only_where_no_compiler_or_linter_can_be_its_cause() {
    let unread = |exit, output| run("test", code(exit), output, json!({}));

    assert_eq!(judge(step(false), unread(0, ""), unread(2, "FAILED: add")), caught("test"));
    for output in
        ["a.c:3:1: error: expected", "A.cs(12,5): error CS0103", "** (CompileError)", "Coverage (9%) is below 100%"]
    {
        assert_eq!(judge(step(false), unread(0, ""), unread(2, output)), Verdict::Void, "{output}");
    }
    assert_eq!(judge(step(true), unread(0, ""), unread(2, "")), Verdict::Void);
    assert_eq!(judge(ScriptStep { only_builds: true, ..step(false) }, unread(0, ""), unread(2, "")), Verdict::Void);
}

#[test]
fn an_unknown_step_beside_the_tests_catches_nothing() {
    let plan = TestPlan { steps: vec![step(false), step(false)], stops_early: true, likeliest: None };
    let before = vec![run("test", code(0), "", json!({})), run("test", code(0), "", tests(3, &[]))];

    let control = Control::new(plan, before, &record(Vec::new())).ok().unwrap();

    assert_eq!(control.judge(&[run("test", code(1), "", json!({}))]), Verdict::Void);
}

//! The fixtures are what the real tools wrote for these sources, without cargo-mutants' command lines.

use super::*;

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../fixtures/mutation/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(job: &ToolJob, exit: Value, output: &str, report: &str) -> ToolRun {
    job.read(&run("tool", None, exit, output), &ToolReport { text: report, repo: "/repo" })
}

fn code(code: i32) -> Value {
    json!({"code": code})
}

fn summary(run: &ToolRun) -> (Completeness, u32, Vec<String>) {
    let survivors = run.survivors.iter().map(|it| format!("{}:{} {}", it.path, it.line, it.change));
    (run.extent.clone(), run.caught, survivors.collect())
}

#[track_caller]
fn assert_failed(run: &ToolRun, why: &str) {
    assert!(
        matches!(&run.extent, Completeness::Failed { output } if output.contains(why)) && run.caught == 0,
        "{run:?}"
    );
}

fn rust_job(text: &str) -> ToolJob {
    only_job(new_files(&[("back/fees/src/lib.rs", text)]), &[], &[("back/Cargo.toml", "[workspace]")])
}

fn mutant(line: u32, status: &str) -> Value {
    let location = json!({"start": {"line": line, "column": 10}, "end": {"line": line, "column": 20}});
    json!({"id": "1", "mutatorName": "Boundary", "location": location, "status": status})
}

fn report(path: &str, mutants: impl IntoIterator<Item = Value>) -> Value {
    json!({"schemaVersion": "2", "files": {path: {"source": SCRIPT, "mutants": Vec::from_iter(mutants)}}})
}

#[test]
fn cargo_mutants_survivors_are_named_from_the_repositorys_root() {
    let (job, report) = (rust_job(RUST), fixture("cargo-mutants.json"));
    let survivors = vec!["back/fees/src/lib.rs:2 replace > with >= in is_free".to_owned()];

    let whole = read(&job, code(0), "Found 7 mutants to test\n", &report);
    let cut = read(&job, json!("timed_out"), "Found 9 mutants to test\n", &report);

    assert_eq!(summary(&whole), (Completeness::Whole, 4, survivors.clone()));
    assert_eq!(summary(&cut), (Completeness::CutShort { untried: Some(2) }, 4, survivors));
}

#[test]
fn cargo_mutants_without_a_report_is_whole_only_when_it_found_nothing_to_try() {
    let job = rust_job(RUST);

    assert_eq!(summary(&read(&job, code(0), " INFO No mutants to filter", "")), (Completeness::Whole, 0, vec![]));
    assert_eq!(read(&job, code(0), "Found 1 mutant to test", "").extent, Completeness::CutShort { untried: Some(1) });
    assert_eq!(read(&job, json!("out_of_memory"), "", "{\"outco").extent, Completeness::CutShort { untried: None });
    assert_failed(&read(&job, code(4), "FAILED   Unmutated baseline", ""), "Unmutated baseline");
}

#[test]
fn a_change_that_exempts_its_own_code_is_shown_as_a_survivor() {
    let run = read(&rust_job(&format!("#[cfg_attr(test, mutants::skip)]\n{RUST}")), code(0), "", "");

    assert_eq!(summary(&run).2, ["back/fees/src/lib.rs:1 mutants::skip keeps mutants here from being tried"]);
}

#[test]
fn stryker_keeps_the_results_that_came_before_it_was_cut_off() {
    let job = only_job(new_files(&[("web/[id]/fees.js", SCRIPT)]), &[], &[("web/package.json", "{}")]);
    let report = fixture("stryker.jsonl");
    let survivors = vec!["web/[id]/fees.js:2 replace total > 50 with total >= 50".to_owned()];

    let whole = read(&job, code(0), "", &report);
    let cut = read(&job, json!("timed_out"), "", &report[..report.len() - 9]);

    assert_eq!(summary(&whole), (Completeness::Whole, 4, survivors));
    assert_eq!((cut.extent, cut.caught + cut.survived), (Completeness::CutShort { untried: Some(1) }, 4));
    assert_failed(&read(&job, code(1), "There were failed tests", ""), "There were failed tests");
    assert_failed(&read(&job, code(0), "", ""), "it tried no mutant");
}

#[test]
fn cosmic_rays_pending_mutants_are_untried() {
    let job = only_job(new_files(&[("api/fees.py", PYTHON)]), &[], &[]);
    let report = fixture("cosmic-ray.jsonl");
    let survivors = vec!["api/fees.py:2 replace return total > 50 with return total > 51".to_owned()];

    let cut = read(&job, json!("timed_out"), "", &report);

    assert_eq!(summary(&cut), (Completeness::CutShort { untried: Some(2) }, 1, survivors));
    assert_eq!(summary(&read(&job, code(0), "", "true\n")), (Completeness::Whole, 0, vec![]));
    assert_failed(&read(&job, code(0), "", report.trim_end_matches("true\n")), "it left no results");
}

#[test]
fn each_status_of_the_schema_counts_as_it_should_and_only_on_changed_lines() {
    let job = custom_job(edit("a.js", SCRIPT, [2..=2]));
    let statuses =
        ["Killed", "Timeout", "Survived", "NoCoverage", "CompileError", "RuntimeError", "Ignored", "Pending"];
    let mutants = statuses.iter().flat_map(|status| (1..=3).map(|line| mutant(line, status)));

    let run = read(&job, code(0), "", &report("./a.js", mutants).to_string());

    assert_eq!(summary(&run), (Completeness::CutShort { untried: Some(1) }, 2, vec!["a.js:2 Boundary".into(); 2]));
}

#[test]
fn a_report_may_name_its_files_from_any_folder() {
    let job = custom_job(new_files(&[("web/a.js", SCRIPT)]));
    let caught = |path, root: Option<&str>, source| {
        let mut report = report(path, [mutant(2, "Killed")]);
        (report["projectRoot"], report["files"][path]["source"]) = (json!(root), json!(source));
        read(&job, code(0), "", &report.to_string()).caught
    };

    assert_eq!(caught("/repo/web/a.js", None, ""), 1);
    assert_eq!(caught("a.js", Some("/repo/web"), ""), 1);
    assert_eq!(caught("a.js", None, SCRIPT), 1);
    assert_eq!(caught("a.js", None, "another file"), 0);
}

#[test]
fn a_command_may_exit_with_an_error_only_for_its_survivors() {
    let job = custom_job(new_files(&[("a.js", SCRIPT)]));
    let with = |status| report("a.js", [mutant(2, status)]).to_string();

    assert_eq!(read(&job, code(1), "", &with("Survived")).extent, Completeness::Whole);
    assert_failed(&read(&job, code(1), "crashed", &with("Killed")), "crashed\nThe tool failed with exit code 1.");
    assert_failed(&read(&job, code(0), "", &with("Fine")), "its report cannot be read");
    assert_failed(&read(&job, code(0), "", "{}"), "missing field `files`");
    assert_failed(&read(&job, code(0), "", &" ".repeat(MAX_REPORT_BYTES as usize + 1)), "larger than 32 MiB");
}

#[test]
fn survivors_are_all_counted_but_few_are_kept_and_each_is_short() {
    let mut long = mutant(2, "Survived");
    long["replacement"] = json!("é\n".repeat(500));

    let run =
        read(&custom_job(new_files(&[("a.js", SCRIPT)])), code(0), "", &report("a.js", vec![long; 150]).to_string());

    assert_eq!((run.survived, run.survivors.len()), (150, 100));
    assert_eq!(run.survivors[0].change, format!("replace total > 50 with {}…", "é ".repeat(40)));
}

#[test]
fn the_difference_shows_at_the_end_of_a_long_line() {
    let start = "x".repeat(200);

    let said = tally::replacement(&format!("{start} > 1"), &format!("{start} >= 1"));

    assert_eq!(said, format!("replace …{0} > 1 with …{0} >= 1", "x".repeat(28)));
}

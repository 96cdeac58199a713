//! What a repository's own command is given, and what its report means.

use super::*;

fn custom_job(changed: Changed) -> CustomJob {
    CustomJob::new("mutate", "out.json", changed)
}

fn read(job: &CustomJob, exit: Value, output: &str, report: &str) -> ToolRun {
    job.read(&run("tool", exit, output, json!({})), &ToolReport { text: report, repo: "/repo" })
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

fn mutant(line: u32, status: &str) -> Value {
    let location = json!({"start": {"line": line, "column": 10}, "end": {"line": line, "column": 20}});
    json!({"id": "1", "mutatorName": "Boundary", "location": location, "status": status})
}

fn report(path: &str, mutants: impl IntoIterator<Item = Value>) -> Value {
    json!({"schemaVersion": "2", "files": {path: {"source": SCRIPT, "mutants": Vec::from_iter(mutants)}}})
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
        read(&custom_job(new_files(&[("a.js", SCRIPT)])), code(0), "", &report("a.js", vec![long; 550]).to_string());

    assert_eq!((run.survived, run.survivors.len()), (550, 500));
    assert_eq!(run.survivors[0].change, format!("replace total > 50 with {}…", "é ".repeat(40)));
}

#[test]
fn the_difference_shows_at_the_end_of_a_long_line() {
    let start = "x".repeat(200);

    let said = Edit::new(&format!("{start} > 1"), &format!("{start} >= 1")).words();

    assert_eq!(said, format!("replace …{0} > 1 with …{0} >= 1", "x".repeat(28)));
}

#[test]
fn inline_tests_and_hunks_without_code_are_left_out_of_the_diff() {
    let text = "// Fees.\n\nfn a() {\n    // Why.\n    b();\n    c();\n    d();\n}\n#[test]\nfn t() {}\n";

    let job = custom_job(edit("my src/a.rs", text, [1..=2, 4..=5, 7..=10]));

    let diff = "--- a/my src/a.rs\t\n+++ b/my src/a.rs\t\n\
                @@ -3,0 +4,2 @@\n+    // Why.\n+    b();\n@@ -4,0 +7,2 @@\n+    d();\n+}\n";
    let arguments = "mutate\0out.json\0my src/a.rs:4-5,my src/a.rs:7-8\0";
    assert_eq!(job.files, [("changes.diff", diff.into()), ("arguments", arguments.into())]);
}

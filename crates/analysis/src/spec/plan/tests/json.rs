use agent_build_core::outline::{TaskId, TaskSpec, TaskStatus};

use super::{added, assert_refused, task};
use crate::spec::plan::{MAX_BYTES, from_json, write_back};

const PLAN: &str = r#"{
  "feature": "Slugs", "check": "make test", "judge": {"model": "any"}, "cost": 1.50,
  "tasks": [
    {
      "id": 1.10,
      "phase": 1,
      "title": "Caf\u00e9",
      "status": "Done",
      "parallel": true
    },
    {
      "id": "2",
      "do": "Add it\nWell",
      "verify": null,
      "files": "./a.rs",
      "after": 1.10
    }
  ]
}
"#;

fn tasks() -> Vec<TaskSpec> {
    from_json(PLAN).unwrap().tasks
}

fn written(text: &str, tasks: &[TaskSpec], passes: u8) -> String {
    write_back(".specs/slugs/tasks.json", text, tasks, passes).unwrap()
}

#[test]
fn loose_values_are_read_and_a_number_keeps_its_spelling() {
    let outline = from_json(PLAN).unwrap();
    assert_eq!((outline.feature.as_deref(), outline.check.as_deref()), (Some("Slugs"), Some("make test")));
    let first = TaskSpec { phase: Some("1".into()), status: TaskStatus::Done, ..task("1.10", "Café") };
    let (files, after) = (vec!["a.rs".into()], vec![TaskId("1.10".into())]);
    assert_eq!(outline.tasks, [first, TaskSpec { work: "Add it\nWell".into(), files, after, ..task("2", "Add it") }]);
    assert_eq!(outline.judge, None);
    let other = from_json(r#"{"judge": "Be strict", "redefinitionPass": "2", "tasks": []}"#).unwrap();
    assert_eq!((other.judge.as_deref(), other.passes), (Some("Be strict"), 2));
}

#[test]
fn an_error_says_where() {
    for (from, to, cause) in [
        ("true", "true,", "at line 10 column 5"),
        ("Done", "in_progress", "Task `1.10` has the status `in_progress`"),
        ("\"./a.rs\"", "[{}]", "`tasks[1].files` must be text or a list of texts, not `[{}]`"),
        ("\"tasks\"", "\"steps\"", "no `tasks` list"),
        ("\"cost\"", "\"redefinitionPass\"", "whole number"),
        ("\"id\": \"2\"", "\"id\": \"1.10\"", "Two tasks"),
        (PLAN, "[]", "JSON object"),
        (PLAN, "{\"tasks\": [\"a\"]}", "`tasks[0]` must be an object"),
        (PLAN, &" ".repeat(MAX_BYTES + 1), "2 MiB"),
    ] {
        let text = PLAN.replace(from, to);
        assert_refused(from_json(&text), cause);
    }
}

#[test]
fn a_status_is_all_that_changes_however_the_file_was_saved() {
    let mut tasks = tasks();
    (tasks[0].status, tasks[1].status) = (TaskStatus::Blocked, TaskStatus::Done);
    let expected = PLAN.replace("Done", "blocked").replace("1.10\n", "1.10,\n      \"status\": \"done\"\n");
    let on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!(written(PLAN, &tasks, 0), expected);
    assert_eq!(written(&on_windows(PLAN), &tasks, 0), on_windows(&expected));
}

#[test]
fn a_redefinition_rewrites_adds_and_is_counted() {
    let mut tasks = tasks();
    (tasks[1].verify, tasks[1].is_redefined) = ("It works".into(), true);
    tasks[0].title = "As it was before a person reworded it".into();
    tasks.insert(1, added("3", "More"));
    let entry = "true\n    },\n    {\n      \"id\": \"3\",\n      \"title\": \"More\",\n      \"do\": \"\",\n      \
                 \"verify\": \"\",\n      \"status\": \"pending\",\n      \"source\": \"optimizer\"";
    let expected = PLAN.replace("null", "\"It works\"").replace("true", entry);
    assert_eq!(written(PLAN, &tasks, 1), expected.replace("]\n}", "],\n  \"redefinitionPass\": 1\n}"));
}

#[test]
fn what_people_reworded_added_or_deleted_stays_so() {
    let edited = r#"{"tasks":[{"id":"9","status":"odd"},7,{"id":"2","title":"Mine","status":"wip"}]}"#;
    assert_eq!(written(edited, &tasks(), 0), edited.replace("wip", "pending"));
    assert_refused(write_back("tasks.json", "{", &tasks(), 0), "line 1");
}

#[test]
fn an_empty_file_becomes_a_plan() {
    let expected = "{\n  \"feature\": \"slugs\",\n  \"tasks\": [\n    {\n      \"id\": \"1\",\n      \"title\": \"A\",\n      \
                    \"do\": \"\",\n      \"verify\": \"\",\n      \"status\": \"pending\"\n    }\n  ]\n}\n";
    assert_eq!(written("", &[task("1", "A")], 0), expected);
    assert_eq!(written("", &[], 0), "");
}

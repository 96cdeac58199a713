use agent_build_core::outline::{MAX_TASKS, TaskId, TaskSpec, validate};

use super::{assert_refused, task};
use crate::spec::plan::tidy;

fn after(id: &str, parents: &[&str]) -> TaskSpec {
    TaskSpec { after: parents.iter().map(|id| TaskId((*id).into())).collect(), ..task(id, "Work") }
}

#[test]
fn a_diamond_and_a_later_parent_are_valid() {
    assert_eq!(validate(&[after("a", &["b", "c"]), after("b", &["d"]), after("c", &["d"]), after("d", &[])]), Ok(()));
}

#[test]
fn each_fault_is_named() {
    let reading = |path: &str| vec![TaskSpec { files: vec![path.into()], ..task("1", "Work") }];
    for (tasks, cause) in [
        (vec![task("1", "a"), task(" ", "b")], "Task number 2 in the list has no `id`"),
        (vec![task(&"9".repeat(65), "a")], "more than 64"),
        (vec![task("a\nb", "a")], "`a\\nb`"),
        (vec![task("1", "a"), task("1", "b")], "the id `1`: numbers 1 and 2"),
        (vec![after("1", &["7"])], "Task `1` has `7` in `after`"),
        (vec![after("1", &["1"])], "cycle: `1` after `1`."),
        (vec![after("0", &["1"]), after("1", &["2"]), after("2", &["1"])], "cycle: `1` after `2` after `1`."),
        (vec![task("1", "")], "neither"),
        (vec![TaskSpec { check: Some("a\0".into()), ..task("1", "a") }], "NUL"),
        (vec![TaskSpec { modifies: vec!["a/../../b".into()], ..task("1", "a") }], "in `modifies`"),
        (reading("/srv/a"), "root"),
        (reading("C:\\a"), "root"),
        (reading("a\nb"), "line break"),
    ] {
        assert_refused(validate(&tasks), cause);
    }
}

#[test]
fn the_largest_plan_is_valid_and_its_cycle_is_shown_in_part() {
    let mut tasks: Vec<_> = (0..MAX_TASKS).map(|n| after(&n.to_string(), &[&(n + 1).to_string()])).collect();
    tasks[MAX_TASKS - 1].after.clear();
    assert_eq!(validate(&tasks), Ok(()));
    tasks[MAX_TASKS - 1].after.push(TaskId("0".into()));
    assert_refused(validate(&tasks), "`11` after 488 more after `0`");
    tasks.push(task("last", "Work"));
    assert_refused(validate(&tasks), "501 tasks");
}

#[test]
fn tidying_drops_what_says_nothing() {
    let files = [" ./a.rs", "a.rs", ""].map(String::from).into();
    let untidy =
        TaskSpec { work: "\nAdd\u{200b}  it\r\nNow ".into(), check: Some(" ".into()), files, ..task(" 1 ", "") };
    assert_eq!(
        tidy(untidy),
        TaskSpec { work: "Add  it\nNow".into(), files: vec!["a.rs".into()], ..task("1", "Add it") }
    );
}

#[test]
fn a_long_title_stays_whole_in_the_work() {
    let long = ["word"; 60].join(" ");
    let tidied = tidy(task("1", &long));
    assert_eq!((tidied.title, tidied.work), (["word"; 39].join(" ") + "…", long));
}

use agent_build_core::outline::{TaskSpec, TaskStatus, describes_behaviour};
use proptest::prelude::*;
use proptest::sample::select;

use super::{added, task};
use crate::spec::plan::{from_json, from_markdown, named_in, tidy, write_back};

const PIECES: &[&str] = &[
    "a",
    "b c",
    "é",
    " ",
    "  ",
    "\t",
    "\n",
    "\n",
    "\r\n",
    "\r",
    "\n- [ ] ",
    "\n  * [x] ",
    "\n1. [] ",
    "`",
    "```",
    "<!--",
    "-->",
    "[",
    "](",
    ")",
    "\\",
    "\"",
    "# ",
    "> ",
    "**",
    "./",
    "Verify: ",
    "Plan: ",
    ".md",
    "\u{200d}",
    "\u{feff}",
    "\u{fdd0}",
    "\u{a0}",
    "&amp;",
    "Tasks",
    "<b>",
    "{",
    "}",
];

fn noise(pieces: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 0..pieces).prop_map(|pieces| pieces.concat())
}

fn status() -> impl Strategy<Value = TaskStatus> {
    select(&[TaskStatus::Pending, TaskStatus::Done, TaskStatus::Blocked][..])
}

fn additions() -> impl Strategy<Value = Vec<TaskSpec>> {
    prop::collection::vec((noise(6), noise(8), noise(4), status()), 0..4).prop_map(|parts| {
        let new = |(n, (title, work, verify, status))| {
            tidy(TaskSpec { work, verify, status, ..added(&format!("n{n}"), &format!("T{title}")) })
        };
        parts.into_iter().enumerate().map(new).collect()
    })
}

fn checklist() -> impl Strategy<Value = String> {
    let line = (0..3_usize, select(&["- [ ]", "* [x]", "+ [X]", "- [ ]", "-", "##"][..]), "[ab]");
    (prop::collection::vec(line, 1..12), select(&["\n", "\r\n", "\n\n"][..])).prop_map(|(lines, end)| {
        lines.iter().map(|(depth, bullet, title)| format!("{}{bullet} {title}{end}", "  ".repeat(*depth))).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(128))]

    #[test]
    fn tidying_twice_changes_nothing(title in noise(150), work in noise(20), path in noise(5)) {
        let once = tidy(TaskSpec { work, files: vec![path], ..task("1", &title) });
        prop_assert_eq!(tidy(once.clone()), once);
    }

    #[test]
    fn json_reads_back_as_it_was_written(
        first in additions(), second in additions(), passes in 0..4_u8,
        start in select(&["", "{\"tasks\":[]}", "\u{feff}{\r\n\t\"tasks\": [ ], \"x\": 1e0\r\n}"][..]),
    ) {
        let mut tasks = vec![task("1", "First")];
        tasks.extend(first.clone());
        let before = write_back("tasks.json", start, &tasks, 0).unwrap();
        tasks.splice(1..=second.len().min(first.len()), second);
        let after = write_back("tasks.json", &before, &tasks, passes).unwrap();
        let outline = from_json(&after).unwrap();
        prop_assert_eq!(write_back("tasks.json", &after, &tasks, passes).unwrap(), after);
        prop_assert_eq!((outline.tasks, outline.passes), (tasks, passes));
    }

    #[test]
    fn a_checklist_reads_back_with_the_same_ids_and_the_new_ticks(
        text in checklist(), statuses in prop::collection::vec(status(), 12), more in additions(),
    ) {
        let mut tasks = from_markdown(&text).unwrap().0.tasks;
        let count = tasks.len();
        tasks.iter_mut().zip(statuses).for_each(|(task, status)| task.status = status);
        tasks.extend(more);
        let after = write_back("prd.md", &text, &tasks, 0).unwrap();
        let read = from_markdown(&after).unwrap().0.tasks;
        let ticks = |tasks: &[TaskSpec]| tasks.iter().map(|task| task.status == TaskStatus::Done).collect::<Vec<_>>();
        let open = |tasks: &[TaskSpec]| ticks(tasks).into_iter().filter(|is_done| !is_done).count();
        prop_assert_eq!(open(&read), open(&tasks));
        // Once it is ticked, an item that had only ticked ones under it reads as their group.
        if !tasks.iter().any(|task| task.status == TaskStatus::Done && task.work.contains("Done already")) {
            prop_assert_eq!(ticks(&read), ticks(&tasks));
            prop_assert!(read.iter().zip(&tasks).take(count).all(|(read, task)| read.id == task.id));
        }
        prop_assert_eq!(write_back("prd.md", &after, &tasks, 0).unwrap(), after);
    }

    #[test]
    fn any_text_is_read_or_refused_and_is_kept_when_nothing_differs(text in noise(30), more in additions()) {
        let _ = (named_in(&text), describes_behaviour(&text), from_json(&text), write_back("a.json", &text, &more, 1));
        if let Ok((outline, _)) = from_markdown(&text) {
            prop_assert_eq!(&write_back("prd.md", &text, &outline.tasks, 0).unwrap(), &text);
            let done = outline.tasks.into_iter().map(|task| TaskSpec { status: TaskStatus::Done, ..task });
            let tasks: Vec<_> = done.chain(more).collect();
            let after = write_back("prd.md", &text, &tasks, 0).unwrap();
            prop_assert_eq!(write_back("prd.md", &after, &tasks, 0).unwrap(), after);
        }
    }
}

use agent_build_core::outline::{TaskSpec, TaskStatus};

use super::{added, assert_refused};
use crate::spec::plan::{from_markdown, write_back};

const PRD: &str = "---
status: draft
---
# Slugs

<!-- - [ ] hidden
- [ ] hidden -->
> - [ ] quoted

## 3. Tasks

### Storage

* [X] Add the column
* [ ] Slugify
    In one module.
    + [ ] Fold accents. Verify: é gives e
    + [ ] Join words
      Use hyphens.
      ```
      - [ ] fenced
      ```
      - **Acceptance:**
        - [ ] no double hyphens

**Pages**
1. [x] Route
   - [ ] Posts
2. [ ] Redirect the old
   addresses

Verify: they answer 301

## Acceptance criteria
- [ ] Slugs are unique

## Out of scope
- [ ] Emoji
";

fn tasks(text: &str) -> Vec<TaskSpec> {
    from_markdown(text).unwrap().0.tasks
}

fn titles(text: &str) -> Vec<String> {
    tasks(text).into_iter().map(|task| task.title).collect()
}

fn finished(text: &str, ids: &[&str]) -> Vec<TaskSpec> {
    let mut tasks = tasks(text);
    tasks.iter_mut().filter(|task| ids.contains(&&*task.id.0)).for_each(|task| task.status = TaskStatus::Done);
    tasks
}

fn written(text: &str, tasks: &[TaskSpec]) -> String {
    write_back("prd.md", text, tasks, 0).unwrap()
}

#[test]
fn a_prd_gives_its_leaves_as_tasks() {
    let (outline, criteria) = from_markdown(PRD).unwrap();
    let line = |task: &TaskSpec| {
        let TaskSpec { id, title, status, work, verify, .. } = task;
        format!("{id}|{}|{status:?}|{title}|{verify}|{work}", task.phase.as_deref().unwrap())
    };
    assert_eq!(
        outline.tasks.iter().map(line).collect::<Vec<_>>(),
        [
            "1|Storage|Done|Add the column||",
            "2.1|Storage|Pending|Fold accents|é gives e|Part of: Slugify\nIn one module.",
            "2.2|Storage|Pending|Join words|no double hyphens|Use hyphens.\n```\n- [ ] fenced\n```\n\n\
             Part of: Slugify\nIn one module.",
            "3.1|Pages|Done|Posts||Part of: Route",
            "4|Pages|Pending|Redirect the old addresses|they answer 301|",
        ]
    );
    assert_eq!(outline.feature.as_deref(), Some("Slugs"));
    assert_eq!(criteria.iter().map(|criterion| &criterion.text).collect::<Vec<_>>(), ["Slugs are unique"]);
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing_and_are_kept() {
    let on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(from_markdown(&on_windows(PRD)), from_markdown(PRD));
    let tasks = [finished(PRD, &["2.1"]), vec![added("5", "Cache")]].concat();
    assert_eq!(written(&on_windows(PRD), &tasks), on_windows(&written(PRD, &tasks)));
}

#[test]
fn mistyped_boxes_are_read_and_ticked_and_links_are_not_boxes() {
    let text = "- [] a\n-[ ] b\n- [ x] c\n-\u{a0}[\u{a0}]\u{a0}d\n- [ ]e\n- [x](f.md)\n- [ ]\n";
    assert_eq!(titles(text), ["a", "b", "c", "d", "e"]);
    assert_eq!(written(text, &finished(text, &["1", "4"])), text.replace("[]", "[x]").replace("[\u{a0}]", "[x]"));
}

#[test]
fn a_heading_typed_with_a_no_break_space_still_counts() {
    assert_eq!(from_markdown(&PRD.replace("# ", "#\u{a0}")), from_markdown(PRD));
}

#[test]
fn criteria_are_the_tasks_when_no_section_has_others() {
    let text = "## Acceptance criteria\n- [ ] a\n";
    assert_eq!(titles(&written(text, &[added("2", "b")])), ["a", "b"]);
}

#[test]
fn a_task_may_begin_with_the_word_verify_or_quote_it() {
    let text = "- [ ] Verify: addresses\n- [ ] Print `ok, verify: 1`\n- [ ] Add email verification: a link\n";
    assert_eq!(titles(text), ["Verify: addresses", "Print `ok, verify: 1`", "Add email verification: a link"]);
}

#[test]
fn too_many_items_are_refused() {
    assert_refused(from_markdown(&"- [ ] a\n".repeat(501)), "501 tasks");
}

#[test]
fn a_group_is_ticked_with_its_last_leaf() {
    let one = PRD.replace("[ ] Fold", "[x] Fold");
    assert_eq!(written(PRD, &finished(PRD, &["2.1"])), one);
    let both = one.replace("[ ] Join", "[x] Join").replace("[ ] Slugify", "[x] Slugify");
    assert_eq!(written(PRD, &finished(PRD, &["2.1", "2.2"])), both);
}

#[test]
fn a_blocked_leaf_takes_its_groups_tick_and_leaves_its_sibling_done() {
    let text = "- [x] g\n  - [ ] a\n  - [x] b\n";
    let mut tasks = tasks(text);
    tasks[1].status = TaskStatus::Blocked;
    assert_eq!(written(text, &tasks), "- [ ] g\n  - [x] a\n  - [ ] b\n");
}

#[test]
fn an_edit_since_ticks_no_wrong_box() {
    let tasks = finished("- [ ] a\n- [ ] b\n- [ ] c\n", &["1", "2"]);
    assert_eq!(written("- [ ] new\n- [ ] a\n- [ ] c\n", &tasks), "- [ ] new\n- [x] a\n- [ ] c\n");
    assert_eq!(written("- [ ] a\n- [ ] a\n", &tasks), "- [ ] a\n- [ ] a\n");
    let (first, second) = ("- [ ] g\n  - [ ] Test\n", "- [ ] h\n  - [ ] Test\n");
    let tasks = finished(&format!("{first}{second}"), &["1.1"]);
    assert_eq!(written(&format!("{second}{first}"), &tasks), format!("{second}{}", first.replace("[ ]", "[x]")));
}

#[test]
fn added_tasks_share_one_section_and_are_ticked_there() {
    let mut all = finished("- [ ] a", &["1"]);
    all.push(TaskSpec { work: "- [ ] x\n<!-- y".into(), verify: "Fast".into(), ..added("o1", "Use `Vec<u8>`") });
    let once = written("- [ ] a", &all);
    all[1].status = TaskStatus::Done;
    all.push(added("o2", "a"));
    assert_eq!(
        written(&once, &all),
        "- [x] a\n\n## Added during the build\n\n- [x] Use `Vec<u8>` _(source: optimizer)_\n  \
         - Do: - \\[ ] x \\<!-- y\n  - Verify: Fast\n- [ ] a _(source: optimizer)_\n"
    );
    assert_eq!(tasks(&once)[1].source.as_deref(), Some("optimizer"));
}

#[test]
fn nothing_is_appended_inside_an_unclosed_fence() {
    let text = "- [ ] a\n\n```\n";
    assert_eq!(written(text, &[added("2", "b")]), text);
}

#[test]
fn a_label_between_tasks_owns_only_its_own_list() {
    let text =
        "## Tasks\n- [ ] a\n\nAcceptance criteria:\n- It works\n- [ ] b\n\nOpen questions:\n- [ ] which\n\n- [ ] c\n";
    assert_eq!(titles(text), ["a", "b", "c"]);
}

#[test]
fn every_open_box_is_a_task_or_is_named_as_skipped() {
    let text = "- [ ] Page\n  - [x] Mockup\n- [~] Begun\n- [-] Dropped\n- [x] Server\n  - [ ] Route\n\n## Non-goals\n- [ ] Emoji\n";
    let (outline, _) = from_markdown(text).unwrap();
    let open = outline.tasks.iter().filter(|task| task.status == TaskStatus::Pending);
    assert_eq!(open.map(|task| &task.title).collect::<Vec<_>>(), ["Page", "Begun"]);
    assert_eq!(outline.skipped, ["Dropped", "Route", "Emoji"]);
    assert_eq!(written(text, &finished(text, &["1", "2"])), text.replace("[ ] Page", "[x] Page").replace('~', "x"));
}

#[test]
fn a_user_story_is_one_task_that_its_criteria_verify() {
    let story = |title, own| {
        format!("### {title}\nAs a user.\n\n**Acceptance Criteria:**\n- [ ] {own}\n- [ ] Typecheck passes\n\n")
    };
    let (first, second) = (story("US-1: Store it", "It is kept"), story("US-2: Show it", "It is shown"));
    let text = format!("# Priorities\n\n{first}{second}");
    assert_eq!(titles(&text), ["US-1: Store it", "US-2: Show it"]);
    assert_eq!(tasks(&text)[1].verify, "It is shown\nTypecheck passes");
    assert_eq!(written(&text, &finished(&text, &["1"])), text.replace(&first, &first.replace("[ ]", "[x]")));
}

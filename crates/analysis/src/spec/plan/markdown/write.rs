//! Ticks a checklist's boxes, and lists added tasks at its end.

use std::collections::HashMap;

use agent_build_core::outline::{MAX_TASKS, TaskSpec, TaskStatus};
use agent_build_core::pattern;
use agent_build_core::text::{Pattern, single_spaced};

use super::item::{Item, tag};
use super::section::ADDED;
use super::{Document, leaves};
use crate::spec::plan::{Edit, edited, line_end};

/// No plan that was accepted grows to this, so a file that has is no longer that plan.
const MAX_ITEMS: usize = 4 * MAX_TASKS;

type Key<'a> = (&'a str, Option<&'a str>, &'a str);

pub fn write(text: &str, tasks: &[TaskSpec]) -> String {
    let document = Document::new(text);
    if document.count() > MAX_ITEMS {
        return text.into();
    }
    let listed = document.tasks();
    let (owners, unlisted) = matched(&listed, tasks);
    let is_done = |task: &TaskSpec| task.status == TaskStatus::Done;
    let states: Vec<_> =
        listed.iter().zip(owners).map(|(old, new)| (is_done(old), is_done(new.unwrap_or(old)))).collect();
    let mut edits = Vec::new();
    tick_all(document.items.iter().map(|(item, _)| item), &states, false, &mut edits);
    let ticked = edited(text, edits);
    if unlisted.is_empty() {
        return ticked;
    }
    let longer = appended(&ticked, &unlisted);
    // After a fence or a comment that was never closed, they would be no items, and be appended each time.
    if Document::new(&longer).count() == Document::new(&ticked).count() + unlisted.len() { longer } else { ticked }
}

/// The task of each listed item, and the added tasks that are not listed yet.
fn matched<'a>(listed: &[TaskSpec], tasks: &'a [TaskSpec]) -> (Vec<Option<&'a TaskSpec>>, Vec<&'a TaskSpec>) {
    let is_listed_untagged = |task: &TaskSpec| {
        listed.iter().any(|item| item.source.is_none() && item.id == task.id && item.title == task.title)
    };
    let (mut original, added): (Vec<_>, Vec<_>) =
        tasks.iter().partition(|task| task.source.is_none() || is_listed_untagged(task));
    let mut owners = vec![None; listed.len()];

    // Items of one title are told apart by their text, then their phase, and by order only while none came or went.
    let keys: [fn(&TaskSpec) -> Key; 3] = [
        |task| (&task.title, task.phase.as_deref(), &task.work),
        |task| (&task.title, task.phase.as_deref(), ""),
        |task| (&task.title, None, ""),
    ];
    for key in keys {
        let mut alike: HashMap<Key, (Vec<usize>, Vec<&TaskSpec>)> = HashMap::new();
        for (place, item) in
            listed.iter().enumerate().filter(|(at, item)| owners[*at].is_none() && item.source.is_none())
        {
            alike.entry(key(item)).or_default().0.push(place);
        }
        original.iter().for_each(|task| alike.entry(key(task)).or_default().1.push(task));
        for (places, tasks) in alike.into_values().filter(|(places, tasks)| places.len() == tasks.len()) {
            places.into_iter().zip(tasks).for_each(|(place, task)| owners[place] = Some(task));
        }
        original.retain(|task| !owners.iter().flatten().any(|owner| owner.id == task.id));
    }

    let mut unlisted = Vec::new();
    for task in added {
        let as_read = Document::new(&entry(task)).tasks().pop().map(|read| read.title);
        let is_it = |item: &TaskSpec| {
            item.source.is_some() && (item.title == task.title || Some(&item.title) == as_read.as_ref())
        };
        match listed.iter().zip(&mut owners).find(|(item, owner)| owner.is_none() && is_it(item)) {
            Some((_, owner)) => *owner = Some(task),
            None => unlisted.push(task),
        }
    }
    (owners, unlisted)
}

/// `states` says of each leaf whether it reads as done, and whether it should.
fn tick_all<'a>(
    items: impl Iterator<Item = &'a Item>,
    mut states: &[(bool, bool)],
    lost_tick: bool,
    edits: &mut Vec<Edit>,
) {
    for item in items {
        let Some((own, rest)) = states.split_at_checked(leaves(item)) else { return };
        states = rest;
        if !lost_tick && own.iter().all(|(was, is)| was == is) {
            continue;
        }
        let is_done = own.iter().all(|(_, is)| *is);
        if is_done != item.is_ticked {
            edits.extend(item.places.iter().cloned().map(|place| (place, if is_done { "x" } else { " " }.into())));
        }
        // Items that were done only by their group's tick need their own once that is gone.
        tick_all(item.children.iter(), own, !is_done && (lost_tick || item.is_ticked), edits);
    }
}

fn appended(text: &str, tasks: &[&TaskSpec]) -> String {
    let (heading, end) = (format!("## {ADDED}"), line_end(text));
    let last_heading = text.split(['\r', '\n']).rfind(|line| line.starts_with('#'));
    let mut tail = String::from(if text.is_empty() || text.ends_with(['\r', '\n']) { "" } else { "\n" });
    if last_heading.map(str::trim_end) != Some(&heading) {
        let has_gap = text.is_empty() || text.ends_with(&end.repeat(2));
        tail += &format!("{}{heading}\n\n", if has_gap { "" } else { "\n" });
    }
    tail.extend(tasks.iter().map(|task| entry(task)));
    text.to_owned() + &tail.replace('\n', end)
}

fn entry(task: &TaskSpec) -> String {
    let tick = if task.status == TaskStatus::Done { 'x' } else { ' ' };
    let mut entry = format!("- [{tick}] {} {}\n", inert(&task.title), tag(task.source.as_deref().unwrap_or_default()));
    for (label, text) in [("Do", &task.work), ("Verify", &task.verify)] {
        if !text.is_empty() && *text != task.title {
            entry += &format!("  - {label}: {}\n", inert(text));
        }
    }
    entry
}

/// One line that hides nothing and opens nothing.
fn inert(text: &str) -> String {
    static CODE_OR_MARKUP: Pattern = pattern!(r"(`[^`]+`(?:[^`<\[&\\]|$))|[`<\[\\]|&[#\w]");
    let escape = |found: &regex::Captures| format!("{}{}", if found.get(1).is_some() { "" } else { "\\" }, &found[0]);
    CODE_OR_MARKUP.replace_all(&single_spaced(text), escape).into_owned()
}

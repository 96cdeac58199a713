//! A Markdown checklist as a plan.

mod item;
mod marks;
mod section;
mod write;

use agent_build_core::outline::{MAX_TASKS, Outline, TaskId, TaskSpec, TaskStatus, validate, within_count};
use agent_build_core::text::Pattern;
use agent_build_core::{Criterion, numbered, pattern};
use item::Item;
use section::{Role, Sections};
pub(super) use write::write;

use super::{tidy, within_limit};
use crate::spec;
use crate::spec::checklist::boxes;

/// How much of a group's text each of its tasks repeats.
const MAX_CONTEXT_BYTES: usize = 2000;

struct Document {
    title: Option<String>,
    /// The outermost items that are tasks or groups, each with its phase.
    items: Vec<(Item, Option<String>)>,
    criteria: Vec<String>,
    skipped: Vec<String>,
}

/// The tasks are tidy and valid. There may be none.
pub fn from_markdown(text: &str) -> Result<(Outline, Vec<Criterion>), String> {
    within_limit(text)?;
    let document = Document::new(text);
    within_count(document.count())?;
    let tasks = document.tasks();
    validate(&tasks)?;
    let criteria = if document.criteria.is_empty() { spec::criteria(text) } else { numbered(document.criteria) };
    Ok((Outline { feature: document.title, tasks, skipped: document.skipped, ..Outline::default() }, criteria))
}

impl Document {
    fn new(text: &str) -> Self {
        let source = marks::marked(text);
        let sections = Sections::of(&source);
        let found = |boxed| Some((Item::new(&source, &boxed)?, sections.at(boxed.text.start)));
        let found: Vec<_> = boxes(&source).into_iter().filter_map(found).collect();
        let has_tasks_section = found.iter().any(|(_, section)| section.role == Some(Role::Tasks));
        let (mut items, mut criteria, mut skipped) = (Vec::new(), Vec::new(), struck_out(&source));
        let mut found = found.into_iter().peekable();
        while let Some((item, section)) = found.next() {
            add_skipped(&item, section.role == Some(Role::Aside), &mut skipped);
            match (section.role, section.phase.clone()) {
                (Some(Role::Aside), _) => {}
                (Some(Role::Criteria), _) if has_tasks_section => add_criteria(&item, "", &mut criteria),
                (Some(Role::Criteria), Some(story)) => {
                    let rest = std::iter::from_fn(|| found.next_if(|(_, next)| *next == section).map(|(item, _)| item));
                    items.push((Item::story(story, &[item].into_iter().chain(rest).collect::<Vec<_>>()), None));
                }
                (_, phase) => items.push((item, phase)),
            }
        }
        skipped.truncate(MAX_TASKS);
        Self { title: sections.title, items, criteria, skipped }
    }

    fn count(&self) -> usize {
        self.items.iter().map(|(item, _)| leaves(item)).sum()
    }

    /// One for each leaf, in the order of the file.
    fn tasks(&self) -> Vec<TaskSpec> {
        let mut tasks = Vec::new();
        for (number, (item, phase)) in (1..).zip(&self.items) {
            let task = TaskSpec { id: TaskId(format!("{number}")), phase: phase.clone(), ..TaskSpec::default() };
            add_tasks(item, task, &mut tasks);
        }
        tasks
    }
}

fn struck_out(source: &str) -> Vec<String> {
    static STRUCK: Pattern = pattern!(r"(?m)^[\t ]*(?:[-*+]|[0-9]+[.)])[\t ]+\[-\][\t ]+(.{1,200})");
    STRUCK.captures_iter(source).map(|found| found[1].trim().to_owned()).collect()
}

/// The open boxes in a section that is set aside, or in a group that is ticked.
fn add_skipped(item: &Item, is_covered: bool, skipped: &mut Vec<String>) {
    if is_covered && !item.is_ticked {
        return skipped.push(cut(&item.title).into());
    }
    item.children.iter().for_each(|child| add_skipped(child, item.is_ticked, skipped));
}

fn leaves(item: &Item) -> usize {
    item.children.iter().map(leaves).sum::<usize>().max(1)
}

/// `given` has what the item gets from its place: an id, a phase, a status, and in `work` the text of its groups.
fn add_tasks(item: &Item, mut given: TaskSpec, tasks: &mut Vec<TaskSpec>) {
    if item.is_ticked {
        given.status = TaskStatus::Done;
    }
    if item.children.is_empty() {
        let (title, verify, source) = (item.title.clone(), item.verify.clone(), item.source.clone());
        return tasks.push(tidy(TaskSpec { title, verify, source, work: item.work.clone() + &given.work, ..given }));
    }
    given.work = format!("\n\nPart of: {}{}", cut(&item.text()), given.work);
    for (number, child) in (1..).zip(&item.children) {
        add_tasks(child, TaskSpec { id: TaskId(format!("{}.{number}", given.id)), ..given.clone() }, tasks);
    }
}

fn add_criteria(item: &Item, context: &str, criteria: &mut Vec<String>) {
    let text = format!("{context}{}", item.text());
    if item.children.is_empty() {
        return criteria.push(text);
    }
    let context = format!("{}: ", cut(&text).trim_end_matches(':'));
    item.children.iter().for_each(|child| add_criteria(child, &context, criteria));
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_CONTEXT_BYTES)]
}

//! The rules that every list of tasks keeps, whoever wrote it.

use std::collections::HashMap;

use super::{TaskId, TaskSpec};
use crate::pattern;
use crate::text::{Pattern, quoted};

pub const MAX_TASKS: usize = 500;
const MAX_ID_CHARS: usize = 64;
pub const MAX_TITLE_CHARS: usize = 200;
const MAX_CYCLE_SHOWN: usize = 12;

/// The first fault, worded for whoever must correct the plan.
pub fn validate(tasks: &[TaskSpec]) -> Result<(), String> {
    within_count(tasks.len())?;
    let mut places = HashMap::new();
    for (place, task) in tasks.iter().enumerate() {
        check_id(&task.id.0).map_err(|fault| format!("Task number {} in the list {fault}.", place + 1))?;
        let id = quoted(&task.id.0);
        if let Some(first) = places.insert(&task.id, place) {
            let (first, second) = (first + 1, place + 1);
            return Err(format!("Two tasks have the id {id}: numbers {first} and {second} in the list. Rename one."));
        }
        check_fields(task).map_err(|fault| format!("Task {id} {fault}."))?;
    }
    let mut parents = Vec::new();
    for task in tasks {
        let place = |id: &TaskId| {
            let fault =
                || format!("Task {} has {} in `after`, but no task has that id.", quoted(&task.id.0), quoted(&id.0));
            places.get(id).copied().ok_or_else(fault)
        };
        parents.push(task.after.iter().map(place).collect::<Result<Vec<_>, _>>()?);
    }
    let Some(cycle) = cycle(&parents) else { return Ok(()) };
    let name = |place: &usize| quoted(&tasks[*place].id.0);
    let mut names: Vec<String> = cycle.iter().take(MAX_CYCLE_SHOWN).map(name).collect();
    names.extend((cycle.len() > MAX_CYCLE_SHOWN).then(|| format!("{} more", cycle.len() - MAX_CYCLE_SHOWN)));
    names.extend(cycle.first().map(name));
    Err(format!("Tasks wait for each other in a cycle: {}. Remove one of these from `after`.", names.join(" after ")))
}

pub fn within_count(count: usize) -> Result<(), String> {
    if count > MAX_TASKS {
        return Err(format!("There are {count} tasks, and a plan may have {MAX_TASKS} at most. Split it."));
    }
    Ok(())
}

fn check_id(id: &str) -> Result<(), String> {
    if id.trim().is_empty() {
        Err("has no `id`. Give it one, such as \"2.3\"".into())
    } else if id.chars().count() > MAX_ID_CHARS {
        Err(format!("has an `id` of more than {MAX_ID_CHARS} characters. Shorten it"))
    } else if id.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')) {
        Err(format!("has a line break or control character in its `id`, {}. Remove it", quoted(id)))
    } else {
        Ok(())
    }
}

fn check_fields(task: &TaskSpec) -> Result<(), String> {
    if task.title.trim().is_empty() && task.work.trim().is_empty() {
        return Err("has neither a `title` nor a `do`. Say what is to be done".into());
    }
    if task.check.as_ref().is_some_and(|check| check.contains('\0')) {
        return Err("has a NUL character in `check`. Remove it".into());
    }
    if task.journey_step.as_ref().is_some_and(|step| step.chars().count() > MAX_TITLE_CHARS) {
        return Err(format!("has a `journey_step` of more than {MAX_TITLE_CHARS} characters. It is a test's name"));
    }
    for (field, paths) in [("files", &task.files), ("modifies", &task.modifies)] {
        for path in paths {
            let advice = match path {
                _ if path.contains(char::is_control) => "A path holds no line break or control character",
                _ if leaves_repository(path) => "Write the path from the repository's root, without `..`",
                _ => continue,
            };
            return Err(format!("has {} in `{field}`. {advice}", quoted(path)));
        }
    }
    Ok(())
}

pub fn leaves_repository(path: &str) -> bool {
    static OUTSIDE: Pattern = pattern!(r"^(?:~|[A-Za-z]:)?[/\\]|(?:^|[/\\])\.\.(?:$|[/\\])");
    OUTSIDE.is_match(path)
}

/// A depth-first search with a stack of its own.
fn cycle(parents: &[Vec<usize>]) -> Option<Vec<usize>> {
    let (mut is_seen, mut is_on_path) = (vec![false; parents.len()], vec![false; parents.len()]);
    let mut unvisited: Vec<_> = parents.iter().map(|places| places.iter().copied()).collect();
    let (mut roots, mut path) = (0..parents.len(), Vec::<usize>::new());
    loop {
        match path.last().map_or_else(|| roots.next(), |&place| unvisited[place].next()) {
            Some(next) if is_on_path[next] => return Some(path.into_iter().skip_while(|&at| at != next).collect()),
            Some(next) if is_seen[next] => {}
            Some(next) => {
                (is_seen[next], is_on_path[next]) = (true, true);
                path.push(next);
            }
            None => is_on_path[path.pop()?] = false,
        }
    }
}

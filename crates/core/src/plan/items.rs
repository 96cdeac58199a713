//! The tasks of a plan, what became of each, and which comes next.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::outline::{TaskId, TaskSpec, TaskStatus};
use crate::{Cause, Proposal, Role, Stop, outline};

const REMAINDER: &str = "remainder";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub spec: TaskSpec,
    /// Its place among all that were ever added, from 0.
    pub(super) serial: u32,
    /// As the plan's author wrote it. Reviewers see that too, and no agent may replace its check.
    pub given: Option<Box<TaskSpec>>,
    /// Polish, which ships only if it works out.
    pub is_optional: bool,
    /// What went wrong in its last run, oldest first. In a task that is done, all of it was repaired.
    pub errors: Vec<Stop>,
    /// What the redefiner made of each failure.
    pub causes: Vec<Cause>,
    /// In the implementer's words.
    pub summary: String,
    /// The commands of its own tests.
    pub tests: Vec<String>,
    /// Whether they were agreed before its code.
    pub is_agreed: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Items(Vec<Item>);

impl Items {
    pub fn given(tasks: &[TaskSpec]) -> Self {
        let mut items = Self::default();
        for spec in tasks {
            items.0.push(Item { given: Some(Box::new(spec.clone())), ..items.fresh(spec.clone()) });
        }
        items
    }

    fn fresh(&self, spec: TaskSpec) -> Item {
        let serial = self.0.iter().map(|item| item.serial + 1).max().unwrap_or(0);
        Item {
            spec,
            serial,
            given: None,
            is_optional: false,
            errors: Vec::new(),
            causes: Vec::new(),
            summary: String::new(),
            tests: Vec::new(),
            is_agreed: false,
        }
    }

    pub fn all(&self) -> &[Item] {
        &self.0
    }

    pub fn get(&self, id: &TaskId) -> Option<&Item> {
        self.0.iter().find(|item| item.spec.id == *id)
    }

    pub fn get_mut(&mut self, id: &TaskId) -> Option<&mut Item> {
        self.0.iter_mut().find(|item| item.spec.id == *id)
    }

    pub fn specs(&self) -> Vec<TaskSpec> {
        self.0.iter().map(|item| item.spec.clone()).collect()
    }

    fn with(&self, status: TaskStatus) -> impl Iterator<Item = &Item> {
        self.0.iter().filter(move |item| item.spec.status == status)
    }

    pub fn next_ready(&self) -> Option<&Item> {
        let done: BTreeSet<&TaskId> = self.with(TaskStatus::Done).map(|item| &item.spec.id).collect();
        self.with(TaskStatus::Pending).find(|item| item.spec.after.iter().all(|id| done.contains(id)))
    }

    pub fn are_finished(&self) -> bool {
        self.0.iter().all(|item| item.spec.status == TaskStatus::Done || item.is_optional)
    }

    pub fn has_polish(&self) -> bool {
        self.0.iter().any(|item| item.is_optional)
    }

    /// The commands of the tests that finished tasks agreed on.
    pub fn agreed_tests(&self) -> Vec<String> {
        self.with(TaskStatus::Done).filter(|item| item.is_agreed).flat_map(|item| item.tests.clone()).collect()
    }

    /// Their checks and other tests, which a later task may rightly have outdated.
    pub fn checks(&self) -> Vec<String> {
        let own = |item: &Item| {
            let tests = if item.is_agreed { &[] } else { &item.tests[..] };
            item.spec.check.iter().chain(tests).cloned().collect::<Vec<_>>()
        };
        self.with(TaskStatus::Done).flat_map(own).collect()
    }

    /// Takes over what the author has changed in unfinished tasks, or added, unless the plan would then be invalid.
    /// Returns whether anything changed.
    pub fn amend(&mut self, tasks: &[TaskSpec]) -> bool {
        let mut next = self.clone();
        for spec in tasks {
            let given = Some(Box::new(spec.clone()));
            match next.get_mut(&spec.id) {
                Some(item) if item.spec.status == TaskStatus::Done || item.given == given => {}
                Some(item) => {
                    item.given = given;
                    let (side, journey_step) = item.place(spec);
                    item.spec = TaskSpec { side, journey_step, ..spec.clone() };
                }
                None => next.0.push(Item { given, ..next.fresh(spec.clone()) }),
            }
        }
        let is_amended = next != *self && outline::validate(&next.specs()).is_ok();
        if is_amended {
            *self = next;
        }
        is_amended
    }

    pub fn unblock(&mut self) {
        for item in self.0.iter_mut().filter(|item| item.spec.status == TaskStatus::Blocked && !item.is_optional) {
            item.spec.status = TaskStatus::Pending;
        }
    }

    /// What is `remaining` of it becomes the next task, which takes over its check and those that wait for it.
    pub fn finish(&mut self, id: &TaskId, remaining: Option<&str>) {
        let Some((index, item)) = self.0.iter_mut().enumerate().find(|(_, item)| item.spec.id == *id) else { return };
        item.spec.status = TaskStatus::Done;
        let (Some(remaining), whole) = (remaining, item.clone()) else { return };
        let stem = if whole.spec.source.as_deref() == Some(REMAINDER) { id.0.rsplit_once("-rest") } else { None };
        let rest = self.free_id(&format!("{}-rest", stem.map_or(id.0.as_str(), |(stem, _)| stem)));
        let is_waiting = |item: &&mut Item| item.spec.status != TaskStatus::Done && item.spec.after.contains(id);
        for waiting in self.0.iter_mut().filter(is_waiting) {
            waiting.spec.after.push(rest.clone());
        }
        let spec = TaskSpec {
            id: rest,
            work: if remaining.trim().is_empty() { whole.spec.work.clone() } else { remaining.into() },
            modifies: Vec::new(),
            after: vec![id.clone()],
            status: TaskStatus::Pending,
            source: Some(REMAINDER.into()),
            ..whole.spec
        };
        let rest = Item { given: whole.given, is_optional: whole.is_optional, ..self.fresh(spec) };
        self.0.insert(index + 1, rest);
    }

    fn free_id(&self, wanted: &str) -> TaskId {
        let numbered = (2..).map(|number| format!("{wanted}-{number}"));
        [wanted.to_owned()]
            .into_iter()
            .chain(numbered)
            .map(TaskId)
            .find(|id| self.get(id).is_none())
            .unwrap_or_default()
    }

    /// Rewrites unfinished tasks and adds new ones. Returns whether there was any, and changes nothing on an error.
    pub fn redefine(&mut self, role: Role, proposals: Vec<Proposal>) -> Result<bool, String> {
        let (mut next, mut named) = (self.clone(), BTreeSet::new());
        for Proposal { task, cause } in proposals {
            if self.get(&task.id).is_some_and(|item| item.spec.status == TaskStatus::Done) {
                continue;
            }
            if !named.insert(task.id.clone()) {
                return Err(format!("two tasks have the id `{}`", task.id));
            }
            match next.get_mut(&task.id) {
                Some(item) => item.rewrite(task, cause)?,
                None => {
                    let spec = TaskSpec { source: Some(role.to_string()), ..task };
                    next.0.push(Item { causes: cause.into_iter().collect(), ..next.fresh(spec) });
                }
            }
        }
        outline::validate(&next.specs())?;
        *self = next;
        Ok(!named.is_empty())
    }

    /// The planner's answer to what the plan lacks. Agents' tasks that have not run give way to these. To one in its
    /// author's words, it can only give a side, a step and more to wait for.
    pub fn revise(&mut self, proposals: Vec<Proposal>) -> Result<(), String> {
        let source = Some(Role::Planner.to_string());
        let is_draft = |item: &Item| {
            let has_run = item.spec.status != TaskStatus::Pending || !item.errors.is_empty();
            item.given.is_none() && item.spec.source.as_deref() != Some(REMAINDER) && !has_run
        };
        let mut next = self.clone();
        next.0.retain(|item| proposals.is_empty() || !is_draft(item));
        let kept: BTreeSet<TaskId> = next.0.iter().map(|item| item.spec.id.clone()).collect();
        for Proposal { task, .. } in proposals {
            let kept_item = if kept.contains(&task.id) { next.get_mut(&task.id) } else { None };
            match kept_item {
                Some(item) if item.spec.status == TaskStatus::Done => {}
                Some(item) if item.spec.is_redefined && !task.work.is_empty() => item.reword(task),
                Some(item) => {
                    let awaited: Vec<TaskId> =
                        task.after.iter().filter(|id| !item.spec.after.contains(id)).cloned().collect();
                    item.spec.after.extend(awaited);
                    (item.spec.side, item.spec.journey_step) = item.place(&task);
                }
                None => next.0.push(next.fresh(TaskSpec { source: source.clone(), ..task })),
            }
        }
        outline::validate(&next.specs())?;
        *self = next;
        Ok(())
    }

    pub fn add_polish(&mut self, tasks: Vec<TaskSpec>) {
        for spec in tasks {
            let spec = TaskSpec { id: self.free_id(&spec.id.0), ..spec };
            self.0.push(Item { is_optional: true, ..self.fresh(spec) });
        }
    }
}

impl Item {
    pub fn has_given_check(&self) -> bool {
        self.given.as_ref().is_some_and(|given| given.check.is_some())
    }

    /// Its side and its step after a proposal, which cannot replace the author's step.
    fn place(&self, proposed: &TaskSpec) -> (Option<String>, Option<String>) {
        let given = self.given.as_ref().and_then(|given| given.step().cloned());
        let step = given.or(proposed.journey_step.clone()).or(self.spec.journey_step.clone());
        (proposed.side.clone().or(self.spec.side.clone()), step)
    }

    fn rewrite(&mut self, task: TaskSpec, cause: Option<Cause>) -> Result<(), String> {
        if cause.is_none() && !self.errors.is_empty() {
            return Err(format!("task `{}` failed, so it needs a `cause`", task.id));
        }
        self.reword(task);
        self.causes.extend(cause);
        Ok(())
    }

    fn reword(&mut self, task: TaskSpec) {
        let TaskSpec { title, phase, source, check, after, .. } = self.spec.clone();
        // Reports name a task by its title, which must go on saying what was asked for.
        let title = if self.given.is_some() { title } else { task.title.clone() };
        let check = if self.has_given_check() { check } else { task.check.clone().or(check) };
        let after = if task.after.is_empty() { after } else { task.after.clone() };
        let (side, journey_step) = self.place(&task);
        self.spec = TaskSpec { title, phase, source, check, after, side, journey_step, is_redefined: true, ..task };
    }
}

//! What a repository's `sides` and `journey` ask of a plan.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Item;
use crate::outline::{TaskId, TaskStatus, step_key};
use crate::text::quoted;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    pub sides: Vec<String>,
    pub has_journey: bool,
}

/// Who answers for a step of the journey.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    pub step: String,
    pub task: TaskId,
    pub side: Option<String>,
}

impl Feature {
    pub fn is_on(&self) -> bool {
        self.has_journey || !self.sides.is_empty()
    }

    /// As the settings spell it.
    pub fn side_named(&self, name: &str) -> Option<&String> {
        let key = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
        self.sides.iter().find(|side| *side == name).or_else(|| self.sides.iter().find(|side| key(side) == key(name)))
    }

    pub fn side_of(&self, item: &Item) -> Option<&String> {
        self.side_named(item.spec.side.as_ref()?)
    }

    /// Polish keeps behaviour as it is, so it has no step.
    pub fn step_of<'a>(&self, item: &'a Item) -> Option<&'a String> {
        if self.has_journey && !item.is_optional { item.spec.step() } else { None }
    }

    /// The owners of the steps of finished tasks. `None` without a journey.
    pub(super) fn owners(&self, items: &[Item]) -> Option<Vec<Owner>> {
        let owner = |item: &Item| {
            Some(Owner {
                step: self.step_of(item)?.clone(),
                task: item.spec.id.clone(),
                side: self.side_of(item).cloned(),
            })
        };
        let finished = items.iter().filter(|item| item.spec.status == TaskStatus::Done);
        self.has_journey.then(|| finished.filter_map(owner).collect())
    }

    /// The first thing that the plan lacks, worded for the planner.
    pub(super) fn check(&self, items: &[Item], contract: &str) -> Result<(), String> {
        let (mut steps, mut sides) = (BTreeMap::new(), BTreeSet::new());
        for item in items.iter().filter(|item| !item.is_optional) {
            let (id, is_due) = (quoted(&item.spec.id.0), item.spec.status == TaskStatus::Pending);
            sides.extend(self.side_of(item));
            if is_due && !self.sides.is_empty() && self.side_of(item).is_none() {
                return Err(format!("Task {id} needs a `side`, out of: {}.", self.sides.join(", ")));
            }
            if is_due && self.has_journey && item.spec.journey_step.is_none() {
                return Err(format!("Task {id} needs a `journey_step`: the name of its step, or `none`."));
            }
            let earlier = self.step_of(item).and_then(|step| steps.insert(step_key(step), (id.clone(), is_due)));
            if let Some((other, _)) = earlier.filter(|(_, was_due)| is_due || *was_due) {
                return Err(format!("Tasks {other} and {id} have the same `journey_step`. Each needs its own."));
            }
        }
        if sides.len() > 1 && contract.is_empty() {
            return Err("The tasks are on several sides, so the plan needs a `contract`.".into());
        }
        Ok(())
    }
}

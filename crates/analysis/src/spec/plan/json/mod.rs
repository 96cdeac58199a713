//! `tasks.json`. Values stay slices of the file, so that the id `1.10` is not `1.1` and an edit touches nothing else.

mod write;

use std::collections::BTreeMap;

use agent_build_core::outline::{Outline, TaskId, TaskSpec, TaskStatus, validate, within_count};
use agent_build_core::text::{quoted, single_spaced, without_bom};
use serde_json::value::RawValue;
pub(super) use write::write;

use super::tidy::filled;
use super::{contract, tidy, within_limit};

const PASSES: &str = "redefinitionPass";

struct Object<'a> {
    /// What stands before a field's name in a message, such as `tasks[2].`.
    path: String,
    source: &'a str,
    fields: BTreeMap<String, &'a RawValue>,
}

/// The tasks are tidy and valid. There may be none.
pub fn from_json(text: &str) -> Result<Outline, String> {
    within_limit(text)?;
    let root = Object::root(text)?;
    let entries = root.entries()?;
    within_count(entries.len())?;
    let tasks = entries.into_iter().enumerate().map(|(place, entry)| {
        let entry = Object::entry(place, entry)?;
        Ok(TaskSpec { status: entry.status()?, ..entry.task()? })
    });
    let tasks = tasks.collect::<Result<Vec<_>, String>>()?;
    validate(&tasks)?;
    Ok(Outline {
        skipped: Vec::new(),
        feature: root.text("feature")?.as_deref().and_then(filled).map(|feature| single_spaced(&feature)),
        check: root.text("check")?.as_deref().and_then(filled),
        judge: root.get("judge").and_then(|judge| filled(&serde_json::from_str::<String>(judge).ok()?)),
        contract: contract(&root.prose("contract"))?,
        passes: root.passes()?,
        tasks,
    })
}

impl<'a> Object<'a> {
    fn root(text: &'a str) -> Result<Self, String> {
        let text = without_bom(text);
        let value: &RawValue = serde_json::from_str(text).map_err(|error| format!("It is not valid JSON: {error}."))?;
        Self::new(String::new(), value.get()).ok_or_else(|| "It must be a JSON object with a `tasks` list.".into())
    }

    fn entry(place: usize, source: &'a str) -> Result<Self, String> {
        Self::new(format!("tasks[{place}]."), source)
            .ok_or_else(|| format!("`tasks[{place}]` must be an object with an `id`, a `title` and a `do`."))
    }

    fn new(path: String, source: &'a str) -> Option<Self> {
        Some(Self { path, source, fields: serde_json::from_str(source).ok()? })
    }

    fn get(&self, key: &str) -> Option<&'a str> {
        self.fields.get(key).map(|value| value.get()).filter(|value| *value != "null")
    }

    fn wrong(&self, key: &str, expected: &str) -> String {
        let found = quoted(&single_spaced(self.get(key).unwrap_or("null")));
        format!("`{}{key}` must be {expected}, not {found}.", self.path)
    }

    fn text(&self, key: &str) -> Result<Option<String>, String> {
        self.get(key).map(|value| scalar(value).ok_or_else(|| self.wrong(key, "text"))).transpose()
    }

    /// One text counts as a list of one.
    fn list(&self, key: &str) -> Result<Vec<String>, String> {
        let Some(value) = self.get(key) else { return Ok(Vec::new()) };
        let values = elements(value).unwrap_or_else(|| vec![value]).into_iter().filter(|value| *value != "null");
        values.map(scalar).collect::<Option<_>>().ok_or_else(|| self.wrong(key, "text or a list of texts"))
    }

    /// What is neither text nor a list of texts is taken as it is written.
    fn prose(&self, key: &str) -> String {
        self.list(key).map_or_else(|_| self.get(key).unwrap_or_default().into(), |lines| lines.join("\n"))
    }

    fn entries(&self) -> Result<Vec<&'a str>, String> {
        let tasks = self.get("tasks").ok_or("It has no `tasks` list.")?;
        elements(tasks).ok_or_else(|| self.wrong("tasks", "a list"))
    }

    fn passes(&self) -> Result<u8, String> {
        let Some(value) = self.get(PASSES) else { return Ok(0) };
        let number = scalar(value).and_then(|text| text.trim().parse::<f64>().ok());
        let whole = number.filter(|number| *number >= 0.0 && number.fract() == 0.0);
        whole.map(|number| number as u8).ok_or_else(|| self.wrong(PASSES, "a whole number"))
    }

    fn id(&self) -> Result<TaskId, String> {
        Ok(TaskId(self.text("id")?.as_deref().and_then(filled).unwrap_or_default()))
    }

    fn status(&self) -> Result<TaskStatus, String> {
        let status = self.text("status")?.as_deref().and_then(filled).unwrap_or_default();
        match status.to_lowercase().as_str() {
            "" | "pending" => Ok(TaskStatus::Pending),
            "done" => Ok(TaskStatus::Done),
            "blocked" => Ok(TaskStatus::Blocked),
            _ => Err(format!(
                "Task {} has the status {} (`{}status`). Use `pending`, `done` or `blocked`.",
                quoted(&self.id()?.0),
                quoted(&status),
                self.path
            )),
        }
    }

    /// All but its status.
    fn task(&self) -> Result<TaskSpec, String> {
        Ok(tidy(TaskSpec {
            id: self.id()?,
            title: self.text("title")?.unwrap_or_default(),
            phase: self.text("phase")?,
            work: self.list("do")?.join("\n"),
            verify: self.list("verify")?.join("\n"),
            check: self.text("check")?,
            files: self.list("files")?,
            modifies: self.list("modifies")?,
            after: self.list("after")?.into_iter().map(TaskId).collect(),
            side: self.text("side")?,
            journey_step: self.text("journey_step")?,
            status: TaskStatus::Pending,
            source: self.text("source")?,
            is_redefined: false,
        }))
    }
}

/// A string, or a number as it is spelled.
fn scalar(value: &str) -> Option<String> {
    let is_number = value.starts_with(|c: char| c == '-' || c.is_ascii_digit());
    if is_number { Some(value.into()) } else { serde_json::from_str(value).ok() }
}

fn elements(value: &str) -> Option<Vec<&str>> {
    Some(serde_json::from_str::<Vec<&RawValue>>(value).ok()?.into_iter().map(RawValue::get).collect())
}

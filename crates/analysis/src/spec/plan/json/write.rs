//! Edits a `tasks.json` in place, in the file's own layout.

use std::collections::HashMap;
use std::ops::Range;

use agent_build_core::outline::TaskSpec;
use agent_build_core::text::without_bom;
use serde_json::{Value, json};

use super::{Object, PASSES};
use crate::spec::plan::{Edit, edited, line_end};

const ALWAYS_WRITTEN: [&str; 5] = ["id", "title", "do", "verify", "status"];

struct Editor<'a> {
    text: &'a str,
    colon: &'static str,
    edits: Vec<Edit>,
}

/// The white space before a new entry of `tasks`, before each of its fields, and before its closing brace.
struct Layout {
    entry: String,
    field: String,
    close: String,
}

pub fn write(path: &str, text: &str, tasks: &[TaskSpec], passes: u8) -> Result<String, String> {
    if without_bom(text).trim().is_empty() {
        let feature = path.rsplit('/').nth(1).map(|folder| format!("\n  \"feature\": {},", json!(folder)));
        let empty = format!("{{{}\n  \"tasks\": []\n}}\n", feature.unwrap_or_default());
        return if tasks.is_empty() { Ok(text.into()) } else { write(path, &empty, tasks, passes) };
    }
    let root = Object::root(text)?;
    let entries = root.entries()?;
    let colon = if root.source.contains("\"tasks\":[") { ":" } else { ": " };
    let mut editor = Editor { text, colon, edits: Vec::new() };
    let mut by_id = HashMap::new();
    for entry in entries.iter().enumerate().filter_map(|(place, entry)| Object::entry(place, entry).ok()) {
        if let Ok(id) = entry.id() {
            by_id.entry(id).or_insert(entry);
        }
    }

    let list = root.get("tasks").unwrap_or_default();
    let Some(last) = entries.last() else {
        editor.fill(&root, list, tasks);
        return Ok(editor.finish(&root, passes));
    };
    let layout = Layout { entry: editor.before(last).into(), field: opening(last).into(), close: closing(last).into() };
    let mut previous = *last;
    for task in tasks {
        if let Some(entry) = by_id.get(&task.id) {
            // In any other task, a difference in wording can only be a person's edit.
            editor.update(entry, task, task.is_redefined || task.source.is_some());
            previous = entry.source;
        } else if task.source.is_some() {
            let end = editor.span(previous).end;
            editor.edits.push((end..end, format!(",{}", editor.entry(task, &layout))));
        }
    }
    Ok(editor.finish(&root, passes))
}

impl<'a> Editor<'a> {
    /// `part` is a slice of the text.
    fn span(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    fn before(&self, part: &str) -> &'a str {
        let head = &self.text[..self.span(part).start];
        &head[head.trim_end().len()..]
    }

    /// What follows the comma between two fields, given what follows the brace.
    fn gap<'b>(&self, opening: &'b str) -> &'b str {
        if opening.is_empty() && self.colon != ":" { " " } else { opening }
    }

    fn set(&mut self, object: &Object, key: &str, value: &Value) {
        let edit = match object.fields.get(key) {
            Some(old) => (self.span(old.get()), value.to_string()),
            None => {
                let end = self.span(object.source).end - 1 - closing(object.source).len();
                (end..end, format!(",{}\"{key}\"{}{value}", self.gap(opening(object.source)), self.colon))
            }
        };
        self.edits.push(edit);
    }

    fn update(&mut self, entry: &Object, task: &TaskSpec, may_be_rewritten: bool) {
        if entry.status() != Ok(task.status) {
            self.set(entry, "status", &json!(task.status));
        }
        if !may_be_rewritten {
            return;
        }
        let Some(old) = entry.task().ok() else { return };
        // A title that was read from `do` would change with it.
        let loses_title =
            old.work != task.work && entry.text("title").is_ok_and(|title| title != Some(old.title.clone()));
        for ((key, old), (_, new)) in fields(&old).into_iter().zip(fields(task)) {
            if key != "status" && (old != new || key == "title" && loses_title) {
                self.set(entry, key, &new);
            }
        }
    }

    fn entry(&self, task: &TaskSpec, layout: &Layout) -> String {
        let is_written =
            |(key, value): &(&str, Value)| ALWAYS_WRITTEN.contains(key) || !value.is_null() && *value != json!([]);
        let fields = fields(task).into_iter().filter(is_written);
        let fields: Vec<String> = fields.map(|(key, value)| format!("\"{key}\"{}{value}", self.colon)).collect();
        let fields = fields.join(&format!(",{}", self.gap(&layout.field)));
        format!("{}{{{}{fields}{}}}", layout.entry, layout.field, layout.close)
    }

    /// Writes `tasks` into a `list` that is empty.
    fn fill(&mut self, root: &Object, list: &str, tasks: &[TaskSpec]) {
        let indent = opening(root.source).rsplit_once(['\n', '\r']).map(|(_, indent)| indent);
        let line =
            |depth| indent.map(|indent| line_end(self.text).to_owned() + &indent.repeat(depth)).unwrap_or_default();
        let layout = Layout { entry: line(2), field: line(3), close: line(2) };
        let entries: Vec<String> = tasks.iter().map(|task| self.entry(task, &layout)).collect();
        if !entries.is_empty() {
            self.edits.push((self.span(list), format!("[{}{}]", entries.join(","), line(1))));
        }
    }

    fn finish(mut self, root: &Object, passes: u8) -> String {
        if root.passes() != Ok(passes) {
            self.set(root, PASSES, &json!(passes));
        }
        edited(self.text, self.edits)
    }
}

fn fields(task: &TaskSpec) -> [(&'static str, Value); 13] {
    let phase_number =
        task.phase.as_ref().and_then(|phase| phase.parse::<u32>().ok().filter(|n| n.to_string() == *phase));
    [
        ("id", json!(task.id)),
        ("phase", phase_number.map_or_else(|| json!(task.phase), |number| json!(number))),
        ("title", json!(task.title)),
        ("do", json!(task.work)),
        ("verify", json!(task.verify)),
        ("check", json!(task.check)),
        ("files", json!(task.files)),
        ("modifies", json!(task.modifies)),
        ("after", json!(task.after)),
        ("side", json!(task.side)),
        ("journey_step", json!(task.journey_step)),
        ("status", json!(task.status)),
        ("source", json!(task.source)),
    ]
}

/// The white space after an object's first brace.
fn opening(object: &str) -> &str {
    let inside = object.strip_prefix('{').unwrap_or_default();
    &inside[..inside.len() - inside.trim_start().len()]
}

/// The white space before an object's last brace.
fn closing(object: &str) -> &str {
    let inside = object.strip_suffix('}').unwrap_or_default();
    &inside[inside.trim_end().len()..]
}

//! Plans: reading them, checking them, and writing statuses back.

mod json;
mod markdown;
mod named;
#[cfg(test)]
mod tests;
mod tidy;

use std::ops::Range;

use agent_build_core::outline::TaskSpec;
pub use json::from_json;
pub use markdown::from_markdown;
pub use named::named_in;
pub use tidy::{contract, tidy};

/// The size of the largest file of a plan.
pub const MAX_BYTES: usize = 2 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Json,
    Markdown,
}

/// A stretch of a file, and what to write in its place.
type Edit = (Range<usize>, String);

impl Format {
    pub fn of(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "json" => Some(Self::Json),
            "md" | "markdown" | "mdx" | "txt" => Some(Self::Markdown),
            _ => None,
        }
    }
}

/// The plan file `text` brought up to date with `tasks`, by the smallest edit. What matches no task is left alone.
pub fn write_back(path: &str, text: &str, tasks: &[TaskSpec], passes: u8) -> Result<String, String> {
    let tasks: Vec<TaskSpec> = tasks.iter().cloned().map(tidy).collect();
    let written = within_limit(text).and_then(|()| match Format::of(path) {
        Some(Format::Json) => json::write(path, text, &tasks, passes),
        Some(Format::Markdown) => Ok(markdown::write(text, &tasks)),
        None => Err("It is neither JSON nor Markdown.".into()),
    });
    written.map_err(|fault| format!("The plan `{path}` cannot be updated. {fault}"))
}

fn within_limit(text: &str) -> Result<(), String> {
    if text.len() > MAX_BYTES { Err(format!("It is larger than {} MiB. Split it.", MAX_BYTES >> 20)) } else { Ok(()) }
}

/// Insertions at one place keep their order.
fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in edits {
        result.extend([text.get(done..range.start).unwrap_or_default(), &replacement]);
        done = range.end;
    }
    result + text.get(done..).unwrap_or_default()
}

/// That of the first line.
fn line_end(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|at| &text[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

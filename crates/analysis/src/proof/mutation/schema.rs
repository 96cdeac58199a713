//! The parts of the mutation-testing-report schema that say where a mutant is and what became of it.

use serde::Deserialize;

use super::edit::Edit;
use super::hunk::Lines;
use super::source::Source;
use super::tally::{MutantResult, Tally};

/// More of a mutant's place than this is never shown.
const MAX_SHOWN_LINES: usize = 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mutant {
    location: Location,
    status: Status,
    replacement: Option<String>,
    description: Option<String>,
    mutator_name: Option<String>,
}

#[derive(Deserialize)]
enum Status {
    Killed,
    Timeout,
    Survived,
    NoCoverage,
    CompileError,
    RuntimeError,
    Ignored,
    Pending,
}

/// Lines and columns count from 1, and the end is just past the last character.
#[derive(Deserialize)]
pub struct Location {
    start: Position,
    end: Position,
}

#[derive(Deserialize)]
struct Position {
    line: u32,
    column: usize,
}

impl Mutant {
    pub fn fate(&self) -> MutantResult {
        match self.status {
            Status::Killed | Status::Timeout => MutantResult::Caught,
            Status::Survived | Status::NoCoverage => MutantResult::Survived,
            Status::CompileError | Status::RuntimeError | Status::Ignored => MutantResult::Void,
            Status::Pending => MutantResult::Untried,
        }
    }

    pub fn count(&self, source: &Source, tally: &mut Tally) {
        tally.add(source, &self.location.lines(), self.fate(), || match &self.replacement {
            Some(new) => self.location.describe(&source.text, new),
            None => self.description.clone().or_else(|| self.mutator_name.clone()).unwrap_or_else(|| "a mutant".into()),
        });
    }
}

impl Location {
    pub fn lines(&self) -> Lines {
        self.start.line..=self.end.line.max(self.start.line)
    }

    /// In words, that `new` takes this place in `text`.
    pub fn describe(&self, text: &str, new: &str) -> String {
        let lines = self.lines().zip(text.lines().skip(self.start.line.saturating_sub(1) as usize));
        let part = |(number, line): (u32, &str)| {
            let from = if number == self.start.line { self.start.column.saturating_sub(1) } else { 0 };
            let to = if number == self.end.line { self.end.column.saturating_sub(1) } else { usize::MAX };
            line.chars().take(to).skip(from).collect::<String>()
        };
        match lines.take(MAX_SHOWN_LINES).map(part).collect::<Vec<_>>().join(" ").trim() {
            "" => format!("insert {new}"),
            old => Edit::new(old, new).words(),
        }
    }
}

//! The text of one failure, and the kind of failure that it tells of.

use super::{CaseResult, Kind, MAX_MESSAGE_BYTES, Problem};

#[derive(Default, Clone)]
pub struct Message {
    text: String,
    /// The indent of the first line, taken off every line.
    indent: usize,
}

impl Message {
    pub fn of(text: &str) -> Self {
        let mut message = Self::default();
        text.lines().for_each(|line| message.push(line));
        message
    }

    pub fn push(&mut self, line: &str) {
        let room = MAX_MESSAGE_BYTES.saturating_sub(self.text.len() + 1);
        let bare = line.trim();
        if room == 0 || is_noise(bare) || bare.is_empty() && (self.is_empty() || self.text.ends_with("\n\n")) {
            return;
        }
        if self.is_empty() {
            self.indent = indent(line);
        }
        self.text.push_str(cut(line.get(indent(line).min(self.indent)..).unwrap_or(line).trim_end(), room));
        self.text.push('\n');
    }

    pub fn clear(&mut self) {
        self.text.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn text(&self) -> String {
        self.text.trim_end().into()
    }

    /// `usual` is the kind when the text names no error.
    pub fn failure(&self, usual: Kind) -> CaseResult {
        self.failure_of(self.kind().unwrap_or(usual))
    }

    pub fn failure_of(&self, kind: Kind) -> CaseResult {
        CaseResult::Failed { kind, message: self.text() }
    }

    pub fn problem(&self, place: Option<&str>) -> Problem {
        Problem { kind: self.kind().unwrap_or(Kind::Crash), place: place.map(String::from), message: self.text() }
    }

    /// The first line that names an error decides, since later ones may quote anything.
    pub fn kind(&self) -> Option<Kind> {
        self.text.lines().find_map(|line| kind_of(line.trim()))
    }
}

pub fn cut(text: &str, bytes: usize) -> &str {
    text.get(..text.floor_char_boundary(bytes)).unwrap_or(text)
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// Stack frames of the runner itself, and its advice.
fn is_noise(line: &str) -> bool {
    let is_frame = line.starts_with("at ") || line.starts_with("❯ ") || line.ends_with(')');
    let foreign = ["node:internal", "node:async_hooks", "node_modules/", "(<anonymous>)", "Promise.all (index"];
    is_frame && foreign.iter().any(|mark| line.contains(mark)) || line.starts_with("note: run with `RUST_BACKTRACE")
}

fn kind_of(line: &str) -> Option<Kind> {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| line.contains(phrase));
    let opens = |phrases: &[&str]| phrases.iter().any(|phrase| line.starts_with(phrase));
    let word = line.split([':', ' ']).next().unwrap_or("");
    let class = word.rsplit('.').next().unwrap_or(word);
    let is_error = ["Error", "Exception", "Failure"].iter().any(|end| class.ends_with(end));
    if class.starts_with("Assert") && is_error || opens(&["assert ", "expect(", "Error: expect(", "Failed: DID NOT"]) {
        return Some(Kind::Assertion);
    }
    if let Some((_, rest)) = line.split_once("error TS").or_else(|| line.split_once("error: TS")) {
        return rest.split(':').next()?.parse().ok().map(typescript_kind);
    }
    if !is_error && !opens(&["Failed: Timeout", "thrown: ", "Cannot find ", "'test timed out", "test timed out"]) {
        return None;
    }
    let missing = [
        "Cannot find module",
        "Cannot find package",
        "does not provide an export",
        "Named export",
        "Failed to resolve import",
        "Failed to load url",
        "is not a function",
        "is not a constructor",
        "AttributeError: module",
    ];
    Some(match class {
        _ if says(&missing) => Kind::Compile,
        "ImportError" | "ModuleNotFoundError" | "NameError" | "ReferenceError" | "NoClassDefFoundError" => {
            Kind::Compile
        }
        "SyntaxError" if says(&["JSON"]) => Kind::Crash,
        "SyntaxError" | "IndentationError" | "TabError" => Kind::Syntax,
        "ComparisonFailure" | "MultipleFailuresError" | "ExpectationFailedException" => Kind::Assertion,
        _ if says(&["Transform failed", "Parse failure", "Failed to parse source"]) => Kind::Syntax,
        _ if says(&["Timeout", "TimedOut", "timed out", "Exceeded timeout"]) => Kind::Timeout,
        _ => Kind::Crash,
    })
}

pub fn typescript_kind(code: u32) -> Kind {
    match code {
        1192 | 2304 | 2305 | 2306 | 2307 | 2552 | 2582 | 2614 | 2724 | 5000..=5999 | 6053 | 18003 => Kind::Compile,
        1000..=1199 | 1434..=1443 | 17002 | 17008 => Kind::Syntax,
        _ => Kind::Type,
    }
}

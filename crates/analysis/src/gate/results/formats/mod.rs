//! One small state machine for each runner's output. All of them watch the same lines.

mod cargo;
mod checkers;
mod go;
mod jest;
mod mocha;
mod nextest;
mod node;
mod pytest;
mod tap;
mod unittest;
mod vitest;

pub use cargo::panic_kind;

use super::MAX_DEPTH;
use super::case::WITHIN;
use super::tally::Tally;

pub trait Format: Send {
    /// Returns whether the line is this format's alone. It comes without colours or white space at its end.
    fn take(&mut self, line: &str, tally: &mut Tally) -> bool;

    /// The output is over, perhaps in the middle of a run.
    fn end(&mut self, tally: &mut Tally);
}

pub fn all() -> Vec<Box<dyn Format>> {
    vec![
        Box::<nextest::Nextest>::default(),
        Box::<cargo::Cargo>::default(),
        Box::<pytest::Pytest>::default(),
        Box::<unittest::Unittest>::default(),
        Box::<go::Go>::default(),
        Box::<tap::Tap>::default(),
        Box::<vitest::Vitest>::default(),
        Box::<jest::Jest>::default(),
        Box::<node::Spec>::default(),
        Box::<mocha::Mocha>::default(),
        Box::<checkers::Checkers>::default(),
    ]
}

/// The suites around the present line, told by their indentation.
#[derive(Default)]
struct Outline(Vec<(usize, String)>);

impl Outline {
    fn enter(&mut self, indent: usize, title: &str) {
        self.leave(indent);
        if self.0.len() < MAX_DEPTH {
            self.0.push((indent, title.into()));
        }
    }

    fn leave(&mut self, indent: usize) {
        self.0.retain(|(outer, _)| *outer < indent);
    }

    fn name(&mut self, indent: usize, title: &str) -> String {
        self.leave(indent);
        self.0.iter().map(|(_, suite)| suite.as_str()).chain([title]).collect::<Vec<_>>().join(WITHIN)
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_duration(text: &str) -> bool {
    let amount = text.strip_suffix("ms").or(text.strip_suffix('s'));
    amount.is_some_and(|amount| amount.trim_end().split('.').all(is_number))
}

/// The text before a closing `(12 ms)`.
fn before_duration(text: &str) -> Option<&str> {
    let (title, time) = text.strip_suffix(')')?.rsplit_once(" (")?;
    is_duration(time).then_some(title)
}

/// The file of `file:line` or `file:line:column`.
fn file_of(place: &str) -> Option<&str> {
    let shorter = |place| str::rsplit_once(place, ':').filter(|(_, number)| is_number(number)).map(|(rest, _)| rest);
    shorter(place).map(|rest| shorter(rest).unwrap_or(rest))
}

//! What a statement of a test file may be.

use super::code::Span;

pub enum Form {
    Test {
        name: usize,
        body: Span,
    },
    /// A module, class or `describe`; without a name, a loop or condition around tests.
    Group {
        name: Option<usize>,
        bodies: Vec<Span>,
    },
    Import,
    Other,
}

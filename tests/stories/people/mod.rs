//! Working with people: on the issue, on the pull request, and at the terminal.

mod attachments;
mod fit;
mod issue;
mod pull;
mod terminal;

//! Keeps other people's text (users, agents, logs) from acting in what we post.
//!
//! The Markdown functions are for Markdown positions: inside raw HTML, such as a `<summary>`, escapes and code spans
//! mean nothing. Redact secrets first, because a secret that was cut or escaped is no longer recognised.

mod block;
mod clean;
mod commit;
mod line;

pub use block::{fenced, fit, quote};
pub use commit::{plain, plain_lines};
pub use line::{code, code_cell, inline, one_line};

#[cfg(test)]
mod properties;
#[cfg(test)]
mod tests;

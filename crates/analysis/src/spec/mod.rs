//! What an issue body or a comment says, read with no model and no I/O.

mod blockers;
mod checklist;
mod command;
pub mod plan;
mod read;
#[cfg(test)]
mod tests;
mod title;
mod visible;

use agent_build_core::{Criterion, numbered};
pub use blockers::{Blocker, blockers};
pub use checklist::{checklist, unticked};
pub use command::{Command, CommandError, Verb, command};
pub use title::title;
pub use visible::{visible, without_invisible};

/// The acceptance criteria that `body` lists. Empty when it lists none, and also when the list might be
/// incomplete or mixed with something else, since an agent then shapes the spec from the whole body.
pub fn criteria(body: &str) -> Vec<Criterion> {
    // Reading decodes entities, which can spell invisible characters.
    numbered(read::criteria(&visible(body)).unwrap_or_default().iter().map(|text| without_invisible(text)))
}

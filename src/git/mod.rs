//! Git. The controller runs it only on its own mirrors; on a work tree, it runs inside a sandbox.

mod changes;
mod command;
pub mod commits;
mod environment_files;
pub mod history;
pub mod hunks;
pub mod local;
pub mod merges;
mod mirror;
pub mod packs;
mod patience;
mod revisions;
pub mod rewrite;
mod snapshot;
pub mod submodules_and_lfs;
pub mod trees;
pub mod untangle;
mod work_tree;

pub use changes::Change;
pub use command::{GitError, Remote};
pub use commits::{Author, Planned};
pub use environment_files::environment_files;
pub use history::Logged;
pub use merges::Merged;
pub use mirror::Mirror;
pub use patience::{AccessToken, REFUSAL_PAUSES};
pub use revisions::Revisions;
pub use snapshot::TooLarge;
pub use submodules_and_lfs::Outage;
pub use untangle::names_sandbox;
pub use work_tree::{Index, Leftovers, WorkTree};

//! The only place that starts untrusted processes.

mod additions;
mod capture;
mod entry;
mod environment;
pub mod inside;
mod inventory;
mod job;
mod machine;
mod mounts;
mod process;
mod space;

use std::path::PathBuf;
use std::sync::Arc;

pub use additions::{Additions, ImageRoot, PROGRAMS};
pub use capture::Capture;
pub use entry::{Entry, OnFailure, ROOT, Streams};
pub use inventory::first_undamaged;
pub use job::Command;
pub use machine::{LastLook, Machine};
pub use mounts::locate_program;
pub use space::{LOWER, READY, Space, is_damaged, remove_tree};

use crate::config::SandboxSettings;

/// Sandboxes for one build.
#[derive(Clone)]
pub struct Sandbox {
    pub machine: Arc<Machine>,
    pub settings: SandboxSettings,
    /// Where throwaway copies and control files go.
    pub scratch: PathBuf,
    /// The mirror's objects, which every copy's `.git` borrows.
    pub objects: PathBuf,
    pub additions: Additions,
}

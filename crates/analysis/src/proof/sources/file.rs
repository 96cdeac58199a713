//! A changed file, as the rules read it.

use super::FileChange;
use super::outline::SourceOutline;
use super::paths::is_sample;

/// One change, with each side read as code if it is the project's code.
pub struct File<'a> {
    pub change: &'a FileChange,
    pub old: Option<SourceOutline<'a>>,
    pub new: Option<SourceOutline<'a>>,
}

impl<'a> File<'a> {
    pub fn read_all(changes: &'a [FileChange]) -> Vec<Self> {
        let read = |change: &'a FileChange| {
            let (old, new) = if is_sample(&change.path) { (None, None) } else { change.outlines() };
            Self { change, old, new }
        };
        changes.iter().map(read).collect()
    }
}

//! A changed file, as the rules read it.

use crate::proof::sources::FileChange;
use crate::proof::sources::outline::SourceOutline;

/// One change, with each side read as code if it is code.
pub struct File<'a> {
    pub change: &'a FileChange,
    pub old: Option<SourceOutline<'a>>,
    pub new: Option<SourceOutline<'a>>,
}

//! How one file changes what the gate runs.

use crate::proof::sources::code::excerpt;
use crate::proof::weakened::weakening::replaced;

/// How one file redefines the gate.
pub struct Redefinition {
    /// The script, target or key, and how it changed. Never empty.
    pub changes: Vec<(String, String)>,
    /// The file with the base's definition; None if it should not exist.
    pub restored: Option<String>,
}

impl Redefinition {
    pub fn new(changes: Vec<(String, String)>, restored: Option<String>) -> Option<Self> {
        (!changes.is_empty()).then_some(Self { changes, restored })
    }
}

/// How a setting changed; either side may be absent.
pub fn described(old: Option<&str>, new: Option<&str>) -> String {
    match old {
        Some(old) => replaced(old, new),
        None => format!("added: {}", excerpt(new.unwrap_or_default())),
    }
}

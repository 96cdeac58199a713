//! A proof's flags, by what the reviewer is told to do about them.

use agent_build_analysis::proof::{Advice, Flag};
use serde::Serialize;

/// The flags' sentences.
#[derive(Default, Serialize)]
pub struct Flags {
    weakenings: Vec<String>,
    gaps: Vec<String>,
    circumstances: Vec<String>,
}

impl Flags {
    pub fn sorted(all: &[Flag]) -> Self {
        let mut flags = Self::default();
        for flag in all {
            let group = match flag.advice {
                Advice::Block => &mut flags.weakenings,
                Advice::Check => &mut flags.gaps,
                Advice::Allow => &mut flags.circumstances,
            };
            group.push(flag.note.sentence(|text| format!("`{text}`")));
        }
        flags
    }
}

//! A proof's flags, by what the reviewer is told to do about them.

use agent_build_analysis::proof::{Advice, Flag};
use serde::Serialize;

/// The flags' sentences.
#[derive(Default, Serialize)]
pub struct Flags {
    to_block: Vec<String>,
    to_check: Vec<String>,
    to_allow: Vec<String>,
}

impl Flags {
    pub fn sorted(all: &[Flag]) -> Self {
        let mut flags = Self::default();
        for flag in all {
            let group = match flag.advice {
                Advice::Block => &mut flags.to_block,
                Advice::Check => &mut flags.to_check,
                Advice::Allow => &mut flags.to_allow,
            };
            group.push(flag.note.sentence(|text| format!("`{text}`")));
        }
        flags
    }
}

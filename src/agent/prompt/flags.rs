//! Which flags a reviewer is told to block on.

use agent_build_analysis::proof::Note;
use serde::Serialize;

/// The change made a check weaker, or changed what steers agents.
const WEAKENINGS: [&str; 13] = [
    "agent_settings_changed",
    "asserts_nothing",
    "base_gate_red",
    "changed_expectation",
    "deleted_test",
    "fewer_tests",
    "fitted_to_tests",
    "focused_test",
    "gate_changed",
    "skipped_test",
    "suppression",
    "task_check_red",
    "test_not_run",
];

/// Flags that speak of the base, the settings or a tool, so another round could not clear them.
const CIRCUMSTANCES: [&str; 5] = ["fails_on_base", "flaky", "ignored_failure", "known_failure", "mutation_incomplete"];

/// The flags' sentences.
#[derive(Default, Serialize)]
pub struct Flags {
    /// They block unless the request calls for them.
    weakenings: Vec<String>,
    /// Something is not proved. That blocks only where the reviewer finds a fault behind it.
    gaps: Vec<String>,
    /// They never block.
    circumstances: Vec<String>,
}

impl Flags {
    pub fn sorted(notes: &[Note]) -> Self {
        let mut flags = Self::default();
        for note in notes {
            let group = match note.kind {
                kind if WEAKENINGS.contains(&kind) => &mut flags.weakenings,
                kind if CIRCUMSTANCES.contains(&kind) => &mut flags.circumstances,
                _ => &mut flags.gaps,
            };
            group.push(note.sentence(|text| format!("`{text}`")));
        }
        flags
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_the_same_kinds_and_each_is_a_flag() {
        let row = |verdict: &str| -> Vec<&str> {
            let line = include_str!("../../../docs/prompts.md").lines().find(|line| line.starts_with(verdict)).unwrap();
            line.split('`').skip(1).step_by(2).collect()
        };

        assert_eq!(row("| Block, unless"), WEAKENINGS);
        assert_eq!(row("| Never block"), CIRCUMSTANCES);
        for kind in WEAKENINGS.iter().chain(&CIRCUMSTANCES).chain(&row("| Check by hand")) {
            assert!(
                include_str!("../../../crates/analysis/src/proof/flags.rs").contains(&format!("\"{kind}\"")),
                "{kind}"
            );
        }
    }
}

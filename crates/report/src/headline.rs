//! What the gate's result on a tree comes to. "Green" is said only where nothing changes the word's meaning.

use agent_build_analysis::proof::ProofRecords;
use agent_build_analysis::proof::untested::Untested;
use agent_build_core::Evidence;

use super::text::code;
use super::{View, counted, short};

pub struct Headline {
    /// Whole sentences, without the last full stop.
    pub text: String,
    /// The gravest of it in a few words, for a check run's title.
    pub title: &'static str,
    pub is_green: bool,
}

/// `place` names the tree, as in "this branch's tree".
pub fn headline(proof_records: &ProofRecords, place: &str) -> Headline {
    let tree = format!("{place}, {}", short(&proof_records.gate.tree));
    let mut caveats: Vec<(&'static str, String)> = Vec::new();
    if proof_records.rests_on_gate_edit() {
        let text = "**The gate passes only because this change edits it.** As the base defines it, it is red on";
        caveats.push(("Passes only by editing the gate", format!("{text} {tree}")));
    }
    caveats.extend(proof_records.test_audit.untested.iter().map(|untested| of_untested(untested, &tree)));
    if let failing @ 1.. = proof_records.gate.tolerated().len() {
        let failing = match proof_records.known_failures {
            [] => counted(failing, "test fails, as it does on the base", "tests fail, as they do on the base"),
            _ => counted(failing, "test fails, as it is known to", "tests fail, as they are known to"),
        };
        caveats.push(("No new failures", format!("**No new failures** on {tree}: {failing}")));
    }
    match caveats.first() {
        None => Headline { text: format!("**The gate is green** on {tree}"), title: "Green", is_green: true },
        Some(&(title, _)) => {
            let texts: Vec<String> = caveats.into_iter().map(|(_, text)| text).collect();
            Headline { text: texts.join(". "), title, is_green: false }
        }
    }
}

fn of_untested(Untested { paths, is_partial, unrun_tests }: &Untested, tree: &str) -> (&'static str, String) {
    let (title, lead) = match is_partial {
        true => ("Partly untested", "Part of this change is untested"),
        false => ("Untested", "This change is untested"),
    };
    let why = match (unrun_tests, &paths[..]) {
        (Some(folder), _) => format!("but it does not run the tests in {}", code(folder)),
        (None, [path]) => format!("but none of its tests reaches {}", code(path)),
        (None, paths) => format!("but none of its tests reaches {} of the changed files", paths.len()),
    };
    (title, format!("**{lead}.** The gate passes on {tree}, {why}"))
}

/// Follows "the gate".
pub fn gate_state(view: &View, gate: &Evidence) -> &'static str {
    match view.records.gate(gate.record) {
        _ if !gate.passed => "is red",
        Some(record) if !record.tolerated().is_empty() => "has no new failures",
        _ => "is green",
    }
}

//! The acceptance criteria, alone or with their evidence.

use agent_build_core::{Round, Spec, SpecOrigin};

use super::text::inline;
use super::{bullets, section, share};

const MAX_BYTES: usize = 20_000;

pub fn origin(spec: &Spec) -> &'static str {
    match spec.origin {
        SpecOrigin::Body | SpecOrigin::Discussed => "as written",
        SpecOrigin::Amended => "amended by the pm agent from maintainers' comments",
        SpecOrigin::Shaped => "shaped by the pm agent, since none were given",
    }
}

pub fn criteria(spec: &Spec) -> String {
    let room = share(MAX_BYTES / 2, spec.criteria.len());
    let items = spec.criteria.iter().map(|criterion| format!("**{}** {}", criterion.id, inline(&criterion.text, room)));
    section(&title(spec), bullets(items), MAX_BYTES)
}

/// What the reviewer of `round` said of each criterion.
pub fn assessed(spec: &Spec, round: &Round) -> String {
    if spec.criteria.is_empty() {
        return String::new();
    }
    let room = share(MAX_BYTES / 3, spec.criteria.len());
    let mut table = String::from("| | Criterion | Met | The reviewer's evidence |\n|---|---|---|---|\n");
    for (criterion, assessment) in spec.criteria.iter().zip(&round.criteria) {
        let (text, evidence) = (inline(&criterion.text, room), inline(&assessment.evidence, room));
        table +=
            &format!("| {} | {text} | {} | {evidence} |\n", criterion.id, if assessment.met { "✅" } else { "❌" });
    }
    section(&title(spec), table, MAX_BYTES)
}

pub fn title(spec: &Spec) -> String {
    match spec.origin {
        SpecOrigin::Body | SpecOrigin::Discussed => "Acceptance criteria".into(),
        SpecOrigin::Amended | SpecOrigin::Shaped => format!("Acceptance criteria, {}", origin(spec)),
    }
}

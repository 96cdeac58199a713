//! A build for its page on the dashboard, in the words that GitHub gets.

use agent_build_core::Stop;
use serde::Serialize;

use super::notes::notes;
use super::{View, budget, document, escalation, follow_up, gate, history, pick, rounds, section, spec, tasks};

/// Each part is Markdown, and may be empty.
#[derive(Serialize)]
pub struct Account {
    /// Why it does not go on.
    hindrance: String,
    work: String,
    findings: String,
    gate: String,
}

impl Account {
    pub fn of(view: &View, redact: impl Fn(&str) -> String) -> Self {
        let (build, reviewed) = (&view.build, view.reviewed());
        let hindrance = match (build.stop(), build.park()) {
            (Some(Stop::NothingReady { reason }), _) => pick::nothing_ready(view, reason),
            (Some(stop), _) => document([
                escalation::cause(view, stop),
                section("What to do next", escalation::next_step(view, stop), 4_000),
            ]),
            (None, Some(park)) => budget::parked(view, park),
            (None, None) => match build.pick() {
                Some(picked) => pick::picked(view, picked),
                None if build.reason().is_some() => history::whereabouts(build),
                None => String::new(),
            },
        };
        let criteria = reviewed.as_ref().map_or_else(
            || spec::criteria(build.spec()),
            |reviewed| document([spec::assessed(build.spec(), reviewed.round), reviewed.look("Worth a look")]),
        );
        let finish = |markdown: String| redact(markdown.trim());
        Self {
            hindrance: finish(hindrance),
            work: finish(document([tasks::checklist(view), tasks::blocked(view), criteria, notes(view)])),
            findings: finish(document([rounds::unresolved(view), rounds::rounds(view), follow_up::earlier(view)])),
            gate: finish(gate::gate(view, build.last_gate())),
        }
    }
}

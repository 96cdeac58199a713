//! The receipt for a change that was only to be proved.

use agent_build_core::Stop;

use super::headline::headline;
use super::notes::notes;
use super::{View, bullets, document, escalation, feature, folded, gate, proof, section, short, stop, tasks};

/// On the pull request that it is the head of.
pub fn proof_comment(view: &View) -> String {
    let commit = view.request.change.as_ref().map_or("", |change| tasks::commit(&change.commit));
    match (view.build.ending(), view.build.stop()) {
        (None, _) => {
            format!("## ⏳ Proving {commit}\n\nThe receipt will take this comment's place. No model is called.\n")
        }
        (_, Some(Stop::Cancelled(_))) => format!("## ⏹️ The proof of {commit} was cancelled\n"),
        _ => document([
            format!("## The receipt for {commit}"),
            proved(view),
            "<sub>Code made this, and no model. It covers no later push: `/agent-build prove` runs it again.</sub>"
                .into(),
        ]),
    }
}

pub fn proved(view: &View) -> String {
    let table = gate::gate(view, view.build.last_gate());
    let Some(stop) = view.build.stop() else {
        let Some(proof_records) = view.proof_records() else { return String::new() };
        let flags = view.flags();
        return document([
            headline(&proof_records, "the change's tree").text + ".",
            proof::look(&proof_records, &flags, proof::LOOK),
            bullets(proof::summary(&proof_records, "")),
            notes(view),
            proof::details(&proof_records, &flags),
            folded("The gate, command by command", &document([table, gate::sent(view)])),
        ]);
    };
    let tree = view.request.change.as_ref().map(|change| short(&change.tree)).unwrap_or_default();
    let red = |what: &str| format!("**The {what} is red** on the change's tree, {tree}.");
    let stopped = format!("## {}", stop::title(stop));
    let (lead, cause) = match stop {
        Stop::GateRed(record) => (red("gate"), view.records.gate(*record).map(gate::failure).unwrap_or_default()),
        Stop::RedAsOnBase(_) => (red("gate"), escalation::cause(view, stop)),
        Stop::JourneyRed(record) => (red("journey"), feature::account(view, *record)),
        _ => (stopped, escalation::cause(view, stop)),
    };
    let remedy = match stop {
        Stop::RedAsOnBase(_) | Stop::NoGate | Stop::Environment(_) | Stop::Config { .. } => {
            escalation::remedy(view, stop)
        }
        _ => String::new(),
    };
    document([lead, cause, section("What to do next", remedy, 4_000), table, notes(view), gate::sent(view)])
}

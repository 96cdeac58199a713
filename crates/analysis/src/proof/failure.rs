//! A task's errors in plain words, and whether two are the same.

use std::collections::BTreeMap;

use agent_build_core::outline::TaskId;
use agent_build_core::{Item, Objection, Stop};

use super::Records;
use crate::gate::GateRecord;

pub struct Failure {
    /// Ours, to follow "It" in a sentence.
    pub lead: &'static str,
    /// Others' text.
    pub detail: String,
    /// One line that leaves out what differs from task to task.
    gist: String,
}

impl Failure {
    pub fn new(error: &Stop, records: &Records) -> Self {
        let lines = |all: Vec<String>| all.join("\n");
        let (lead, detail) = match error {
            Stop::GateRed(record) => return records.gate(*record).map_or_else(|| Self::of("was red", ""), Self::red),
            Stop::JourneyRed(record) => {
                let (lead, journey_run) = ("did not pass the journey", records.journey_run(*record));
                let (detail, gist) =
                    journey_run.map(|journey_run| (journey_run.account(), journey_run.run.gist())).unwrap_or_default();
                return Self { lead, detail, gist };
            }
            Stop::Breaches(all) | Stop::TestsNotAgreed(Objection::Breaches(all)) => (
                "broke the repository's rules",
                lines(all.iter().map(|one| format!("{} {}", one.path, one.rule)).collect()),
            ),
            Stop::TestsNotAgreed(Objection::Problems(problems)) => ("had its tests refused", lines(problems.clone())),
            Stop::TestsNotAgreed(Objection::RedFirstCheck(record)) => {
                let unfit = records
                    .red_first_check(*record)
                    .into_iter()
                    .flat_map(|red_first_check| &red_first_check.objections);
                ("had its tests refused", lines(unfit.map(|one| format!("{} {}", one.subject, one.why)).collect()))
            }
            Stop::Absent(record) => ("is to modify paths that are not there", lines(records.absent(*record).into())),
            Stop::Blocked { summary } => ("was given up by the implementer", summary.clone()),
            Stop::NoChanges { summary } => {
                ("changed nothing, and has no `check` to show that it is done", summary.clone())
            }
            Stop::AgentFailed { problem, .. } => ("got no usable report from its agent", problem.clone()),
            other => ("stopped", other.reason().into()),
        };
        Self::of(lead, &detail)
    }

    fn of(lead: &'static str, detail: &str) -> Self {
        Self { lead, detail: detail.into(), gist: detail.lines().next().unwrap_or_default().into() }
    }

    fn red(gate: &GateRecord) -> Self {
        let Some(run) = gate.failures().next() else {
            return Self::of("had tracked files changed by the gate", &gate.edited.join("\n"));
        };
        let detail = format!("$ {}\n{}\n{}", run.command, run.account().trim_end(), run.result()).replace("\n\n", "\n");
        Self { lead: "was red", detail, gist: run.gist() }
    }

    /// Times, ports and line numbers may differ.
    pub fn repeats(&self, other: &Self) -> bool {
        self.lead == other.lead && shape(&self.detail) == shape(&other.detail)
    }
}

fn shape(text: &str) -> String {
    text.chars().filter(|c| !c.is_ascii_digit()).collect()
}

/// The errors that several of `items` had, each with those tasks.
pub fn alike<'a>(items: impl Iterator<Item = &'a Item>, records: &Records) -> Vec<(String, Vec<&'a TaskId>)> {
    let mut groups: BTreeMap<String, (String, Vec<&TaskId>)> = BTreeMap::new();
    for item in items {
        let gists = item.errors.iter().map(|error| Failure::new(error, records).gist);
        for gist in gists.filter(|gist| !gist.trim().is_empty()) {
            let (_, tasks) = groups.entry(shape(&gist)).or_insert((gist, Vec::new()));
            tasks.push(&item.spec.id);
            tasks.dedup();
        }
    }
    groups.into_values().filter(|(_, tasks)| tasks.len() > 1).collect()
}

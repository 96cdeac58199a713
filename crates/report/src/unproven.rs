//! The changed lines on which a wrong version would pass too. A receipt opens with them.

use agent_build_analysis::proof::ProofRecords;
use agent_build_analysis::proof::mutation::{Bypass, Bypassed, Edit, LineCounts, MutationRecord, Survivor};
use serde::Serialize;

use super::text::code;
use super::{View, bullets, counted, document, section};

const MAX_SHOWN: usize = 10;
const MAX_BYTES: usize = 6_000;

#[derive(Serialize)]
pub struct UnprovenLine {
    pub path: String,
    pub line: u32,
}

impl View {
    /// Of the newest tree that was proved.
    pub fn unproven(&self) -> Vec<UnprovenLine> {
        let all = self.proof_records().and_then(|records| records.mutation).map(MutationRecord::unproven);
        all.into_iter().flatten().map(|it| UnprovenLine { path: it.path.clone(), line: it.line }).collect()
    }
}

/// Whether the opening has said what a flag of this kind would.
pub fn tells(proof_records: &ProofRecords, kind: &str) -> bool {
    let lines = proof_records.mutation.and_then(MutationRecord::lines);
    lines.is_some_and(|lines| kind == "surviving_mutants" || kind == "mutation_incomplete" && lines.unreached > 0)
}

pub fn opening(proof_records: &ProofRecords) -> String {
    let Some((mutation, lines)) = proof_records.mutation.and_then(|it| Some((it, it.lines()?))) else {
        return String::new();
    };
    if lines.unproven == 0 {
        return sentences(lines);
    }
    let mut items = items(mutation);
    if items.len() > MAX_SHOWN {
        items.truncate(MAX_SHOWN);
        items.push("The rest are under \"Tests and mutants\" below.".into());
    }
    section("🔍 Where to look", document([sentences(lines), bullets(items)]), MAX_BYTES)
}

fn sentences(lines: LineCounts) -> String {
    let all = counted(lines.changed, "changed line", "changed lines");
    let proven = match lines.proven {
        0 if lines.untried() == lines.changed => return format!("No mistake could be tried on the {all}."),
        0 => format!("The tests prove 0 of {all}."),
        proven => format!("The tests caught every mistake tried on {proven} of {all}."),
    };
    let unproven = match lines.unproven {
        0 => None,
        1 => Some("Read this one, where they also pass with a wrong version.".into()),
        count => Some(format!("Read these {count}, where they also pass with a wrong version.")),
    };
    let untried = (lines.untried() > 0).then(|| format!("Nothing could be tried on {}.", lines.untried()));
    let unreached = (lines.unreached > 0).then(|| format!("Mutation ended before it reached {}.", lines.unreached));
    [Some(proven), unproven, untried, unreached].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// One for each line, or for each file that no test loads, or for each stretch that they never get to.
fn items(mutation: &MutationRecord) -> Vec<String> {
    let unloaded: Vec<&String> = mutation.runs.iter().flat_map(|run| &run.unloaded).collect();
    let bypassed: Vec<&Bypassed> = mutation.runs.iter().flat_map(|run| &run.bypassed).collect();
    let is_told =
        |survivor: &Survivor| unloaded.contains(&&survivor.path) || bypassed.iter().any(|it| it.holds(survivor));
    let stretch = |Bypassed { path, lines, why }: &Bypassed| {
        let last = if lines.start() == lines.end() { String::new() } else { format!("-{}", lines.end()) };
        let why = match why {
            Bypass::Uncompiled => "the tests' build leaves this code out",
            Bypass::Unrun => "no test was seen to run this code",
        };
        format!("{}: {why}.", code(&format!("{path}:{}{last}", lines.start())))
    };
    unloaded
        .iter()
        .map(|path| format!("{}: the tests pass even with this file broken.", code(path)))
        .chain(bypassed.iter().copied().map(stretch))
        .chain(mutation.unproven().into_iter().filter(|survivor| !is_told(survivor)).map(describe))
        .collect()
}

pub fn describe(Survivor { path, line, change, edit }: &Survivor) -> String {
    let version = match edit {
        Some(Edit { before, after }) if after.is_empty() => format!("without {}", code(before)),
        Some(Edit { before, after }) => format!("{} → {}", code(before), code(after)),
        None => code(change),
    };
    format!("{}: {version}", code(&format!("{path}:{line}")))
}

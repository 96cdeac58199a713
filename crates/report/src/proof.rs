//! The receipt as people read it: what to look at, and which test proves which criterion.

use std::collections::BTreeSet;

use agent_build_analysis::gate::GateRecord;
use agent_build_analysis::proof::mutation::Completeness;
use agent_build_analysis::proof::{Advice, Flag, Note, OnBase, ProofRecords, Records};
use agent_build_core::{AttemptView, Criterion, CriterionTest, Finding, FindingState, Round};
use serde::Serialize;

use super::text::{code, code_cell, fenced, inline};
use super::{View, bullets, document, folded, rounds, section, share, unproven};

pub const LOOK: &str = "⚠️ Look at this first";
const MAX_BYTES: usize = 9_000;
const MAX_OF_A_KIND: usize = 5;
const MAX_LISTED: usize = 60;

/// The last review, with the evidence about its tree.
#[derive(Clone, Copy)]
pub struct Reviewed<'a> {
    pub attempt: AttemptView<'a>,
    pub round: &'a Round,
    pub proof_records: ProofRecords<'a>,
    records: &'a Records,
    others_paths: &'a BTreeSet<String>,
}

#[derive(Serialize)]
pub struct ShownFlag {
    pub kind: String,
    pub text: String,
}

impl From<Flag> for ShownFlag {
    fn from(flag: Flag) -> Self {
        Self { kind: flag.kind, text: flag.note.sentence(code) }
    }
}

impl View {
    pub fn baseline(&self) -> Option<&GateRecord> {
        self.records.gate(self.build.attempt()?.baseline?.record)
    }

    /// The evidence about the newest tree that was proved, reviewed or not.
    pub fn proof_records(&self) -> Option<ProofRecords<'_>> {
        let (attempt, gate) = (self.build.attempt()?, &self.base.as_ref()?.gate);
        ProofRecords::new(attempt.proof?, &attempt.spec.criteria, gate, self.baseline(), &self.records)
    }

    pub fn flags(&self) -> Vec<ShownFlag> {
        match self.reviewed() {
            Some(reviewed) => reviewed.flags(),
            None => self.proof_records().iter().flat_map(ProofRecords::flags).map(ShownFlag::from).collect(),
        }
    }

    /// Whether its pull request must be a draft, since only an edit of the gate makes that pass.
    pub fn rests_on_gate_edit(&self) -> bool {
        self.proof_records().is_some_and(|proof_records| proof_records.rests_on_gate_edit())
    }

    pub fn reviewed(&self) -> Option<Reviewed<'_>> {
        let (attempt, proof_records) = (self.build.attempt()?, self.proof_records()?);
        let round = attempt.rounds.last()?;
        Some(Reviewed {
            attempt,
            round,
            proof_records,
            records: &self.records,
            others_paths: self.build.branch().others_paths(),
        })
    }
}

impl Reviewed<'_> {
    pub fn flags(&self) -> Vec<ShownFlag> {
        let has_survivors = self.proof_records.mutation.is_some_and(|mutation| mutation.survivors().next().is_some());
        let adequacy = match self.round.tests_adequate {
            Some(false) => Some("The reviewer holds that the tests would not catch a wrong implementation."),
            None if has_survivors => Some("The reviewer did not say whether the surviving mutants matter."),
            _ => None,
        };
        let adequacy = adequacy.map(|words| Flag::new(Advice::Allow, "tests_inadequate", words, []));
        let tests = self.proof_records.coverage.tests.iter();
        let unconfirmed = tests.filter(|test| self.proof_records.has_held(test) && !self.round.approved).map(|test| {
            let words = format!("{} is said to have held before, and no reviewer has confirmed it.", test.criterion);
            Flag::new(Advice::Check, "criterion_not_red", words, [])
        });
        let findings =
            self.attempt.findings.iter().filter_map(|finding| still_reproduces(self.records, self.attempt, finding));
        let notes = findings.chain(self.proof_records.flags());
        notes.chain(unconfirmed).chain(adequacy).map(ShownFlag::from).collect()
    }

    pub fn table(&self, title: &str) -> String {
        let ProofRecords { criteria, .. } = self.proof_records;
        let room = share(MAX_BYTES / 2, criteria.len());
        let mut table = String::from("| | Criterion | Test | Red before | Green after |\n|---|---|---|---|---|\n");
        for criterion in criteria {
            let mut lead = format!("{} | {}", criterion.id, inline(&criterion.text, room));
            for cells in self.rows(criterion, room) {
                table += &format!("| {} | {cells} |\n", std::mem::replace(&mut lead, " | ".into()));
            }
        }
        let came_first = self.round.proof.green.is_agreed && !self.proof_records.coverage.tests.is_empty();
        let first = match (came_first, self.round.proof.green.is_amended) {
            (false, _) => "",
            _ if self.proof_records.coverage.tests.iter().any(|test| self.others_paths.contains(&test.path)) => {
                "Agreed before the code, and changed by people since. "
            }
            (true, false) => "Written before the code, seen to fail, and agreed by a checker. ",
            (true, true) => "Written before the code, then changed with a checker's consent. ",
        };
        let summary = summary(&self.proof_records, first);
        document([if criteria.is_empty() { String::new() } else { section(title, table, MAX_BYTES) }, bullets(summary)])
    }

    fn rows(&self, criterion: &Criterion, room: usize) -> Vec<String> {
        let coverage = self.proof_records.coverage;
        let row = |test: &CriterionTest| {
            let before = match self.proof_records.on_base(&test.command) {
                OnBase::Fails => "✅ fails".into(),
                OnBase::TimesOut => "✅ times out".into(),
                OnBase::DoesNotLoad => "➖ does not load".into(),
                _ if self.proof_records.has_held(test) && self.round.approved => "held before, and still does".into(),
                other => format!("⚠️ {other}"),
            };
            let is_flaky =
                self.proof_records.gate.tests.iter().any(|run| run.command == test.command && run.excuse.is_some());
            format!(
                "{} | {before} | {}",
                code_cell(&test.command),
                if is_flaky { "⚠️ on a second run" } else { "✅ passes" }
            )
        };
        let steps = self.proof_records.steps_for(criterion.id);
        let steps = steps.map(|step| format!("the journey's step {} | ✅ fails | ✅ passes", code_cell(step)));
        let tests = coverage.tests.iter().filter(|test| test.criterion == criterion.id);
        let rows: Vec<String> = steps.chain(tests.map(row)).collect();
        match coverage.exempt.iter().find(|exemption| exemption.criterion == criterion.id) {
            _ if !rows.is_empty() => rows,
            Some(exemption) => vec![format!("exempt: {} | | ", inline(&exemption.reason, room))],
            None => vec!["none named | | ".into()],
        }
    }

    pub fn look(&self, title: &str) -> String {
        look(&self.proof_records, &self.flags(), title)
    }
}

/// What a maintainer must read: the unproven lines, and the flags.
pub fn look(proof_records: &ProofRecords, flags: &[ShownFlag], title: &str) -> String {
    let others: Vec<&ShownFlag> = flags.iter().filter(|flag| !unproven::tells(proof_records, &flag.kind)).collect();
    document([unproven::opening(proof_records), section(title, by_kind(&others), MAX_BYTES)])
}

/// Many flags of one kind must not push another kind out of sight.
fn by_kind(flags: &[&ShownFlag]) -> String {
    let mut kinds: Vec<&str> = Vec::new();
    let mut lines = Vec::new();
    for flag in flags {
        if !kinds.contains(&flag.kind.as_str()) {
            kinds.push(&flag.kind);
            let alike: Vec<_> = flags.iter().filter(|other| other.kind == flag.kind).collect();
            lines.extend(alike.iter().take(MAX_OF_A_KIND).map(|flag| flag.text.clone()));
            lines.extend(rest(alike.len(), MAX_OF_A_KIND).map(|more| format!("{more} like that.")));
        }
    }
    bullets(lines)
}

/// `history` says how the tests came about.
pub fn summary(proof_records: &ProofRecords, history: &str) -> Vec<String> {
    let said = |notes: Vec<Note>| notes.iter().map(|note| note.sentence(code)).collect::<Vec<_>>().join(" ");
    let journey = proof_records.journey_summary().map(|note| format!("**Journey:** {}", note.sentence(code)));
    let tests = format!("**Tests:** {history}{}", said(proof_records.test_summary()));
    journey.into_iter().chain([tests, format!("**Mutation:** {}", said(proof_records.mutation_summary()))]).collect()
}

pub fn details(proof_records: &ProofRecords, flags: &[ShownFlag]) -> String {
    let list = |mut lines: Vec<String>| {
        let more = rest(lines.len(), MAX_LISTED);
        lines.truncate(MAX_LISTED);
        bullets(lines.into_iter().chain(more.map(|more| more + ".")))
    };
    let tests = list(proof_records.each_test().map(|note| note.sentence(code)).collect());
    let edits = list(proof_records.other_edits().iter().map(|note| note.sentence(code)).collect());
    let survivors = proof_records.mutation.into_iter().flat_map(|mutation| mutation.survivors());
    let survivors = survivors.map(unproven::describe);
    let runs = proof_records.mutation.into_iter().flat_map(|mutation| &mutation.runs);
    let failures = runs.filter_map(|run| match &run.extent {
        Completeness::Failed { output } => Some(fenced(output, 1_500)),
        _ => None,
    });
    let flags: Vec<String> = flags.iter().map(|flag| flag.text.clone()).collect();
    let body = document([
        if flags.len() > MAX_OF_A_KIND {
            section("All that was flagged", list(flags), MAX_BYTES)
        } else {
            String::new()
        },
        section("New and changed tests", tests, MAX_BYTES / 2),
        section("Other edits to tests and checks", edits, MAX_BYTES / 2),
        section("Surviving mutants", list(survivors.collect()), MAX_BYTES / 2),
        section("Why mutation failed", document(failures), MAX_BYTES / 3),
    ]);
    if body.trim().is_empty() { String::new() } else { folded("Tests and mutants, one by one", &body) }
}

fn still_reproduces(records: &Records, attempt: AttemptView, finding: &Finding) -> Option<Flag> {
    let has_blocked = attempt.rounds.iter().any(|round| round.blockers.contains(&finding.id));
    let is_dropped =
        matches!(finding.state, FindingState::Cleared(_)) || (finding.state == FindingState::Noted && has_blocked);
    if !is_dropped {
        return None;
    }
    let last = rounds::lingering(records, finding)?;
    let words = format!("The reviewer dropped {}, but its command still fails: {{}}.", finding.id);
    Some(Flag::new(Advice::Allow, "still_reproduces", words, [&last.command]))
}

fn rest(all: usize, shown: usize) -> Option<String> {
    (all > shown).then(|| format!("And {} more", all - shown))
}

//! The flags for checks that were made weaker. A file's findings of one kind are one flag.

use std::collections::HashMap;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use crate::proof::Advice::Block;
use crate::proof::note::MAX_LISTED;
use crate::proof::sources::Bag;
use crate::proof::weakened::{Kind, Weakening};
use crate::proof::{Advice, Flag, Note, OldTest};

/// The others of a flag are only named.
const MAX_SHOWN: usize = 3;

static PIECE: Pattern = pattern!(r"\w+|[^\w\s,]");

pub struct Group<'a> {
    /// Never none.
    findings: Vec<&'a Weakening>,
    /// The findings of any file that exchange or add the same words as one of those.
    repeats: Vec<&'a Weakening>,
}

/// An edit whose old test fails is never joined to one whose old test does not.
pub fn grouped<'a>(all: impl Iterator<Item = &'a Weakening>) -> Vec<Group<'a>> {
    let (mut groups, mut by_file, mut by_exchange) = (Vec::<Group>::new(), HashMap::new(), HashMap::new());
    for one in all {
        let breaks = one.old_test == Some(OldTest::Fails);
        let exchange = exchange(one).map(|words| (one.kind, breaks, words));
        if let Some(&at) = exchange.as_ref().and_then(|exchange| by_exchange.get(exchange)) {
            let group: &mut Group = &mut groups[at];
            group.repeats.push(one);
            continue;
        }
        let at = *by_file.entry((one.kind, &one.path, breaks)).or_insert_with(|| {
            groups.push(Group { findings: Vec::new(), repeats: Vec::new() });
            groups.len() - 1
        });
        groups[at].findings.push(one);
        by_exchange.extend(exchange.map(|exchange| (exchange, at)));
    }
    groups
}

/// The words and signs that a suppression or an edit to an expectation takes out, and those that it puts in. `None`
/// unless its `detail` shows all of them. Only the start that both sides share may be cut.
fn exchange(one: &Weakening) -> Option<[Vec<&str>; 2]> {
    if one.kind == Kind::Suppression {
        return (!one.detail.ends_with('…')).then(|| [Vec::new(), vec![one.detail.as_str()]]);
    }
    let (old, new) = one.detail.split_once(" → ").filter(|_| one.kind == Kind::ChangedExpectation)?;
    if one.line.is_none() || new.contains(" → ") || old.ends_with('…') || new.ends_with('…') {
        return None;
    }
    let exchange = [(old, new), (new, old)].map(|(own, other)| {
        let mut others: Bag<&str> = PIECE.find_iter(other).map(|piece| piece.as_str()).collect();
        PIECE.find_iter(own).map(|piece| piece.as_str()).filter(|piece| !others.take(piece)).collect::<Vec<_>>()
    });
    exchange.iter().any(|side| !side.is_empty()).then_some(exchange)
}

impl<'a> Group<'a> {
    /// Those that have nothing to show but a name are listed after the first.
    fn shown_and_named(&self) -> (&[&'a Weakening], &[&'a Weakening]) {
        let has_details = self.findings.iter().any(|one| !one.detail.is_empty());
        self.findings.split_at(self.findings.len().min(if has_details { MAX_SHOWN } else { 1 }))
    }

    /// The findings that its flag only counts, or whose details it leaves out.
    pub fn unshown(&self) -> impl Iterator<Item = Note> {
        let named = self.shown_and_named().1.iter().enumerate();
        let named = named.filter(|(at, one)| *at >= MAX_LISTED || !one.detail.is_empty()).map(|(_, one)| one);
        named.chain(self.repeats.iter().skip(MAX_LISTED)).map(|one| describe(one, wording(one.kind, one.is_indirect).2))
    }

    pub fn flag(&self) -> Option<Flag> {
        let (shown, named) = self.shown_and_named();
        let (first, others) = shown.split_first()?;
        let all = || self.findings.iter().chain(&self.repeats);
        let (advice, kind, lead) = wording(first.kind, all().all(|one| one.is_indirect));
        let mut note = describe(first, lead);
        for (before, one) in shown.iter().zip(others) {
            let is_there_too = (before.line, &before.subject) == (one.line, &one.subject) && !one.detail.is_empty();
            note.append(if is_there_too { Note::new("Also {}.", [&one.detail]) } else { describe(one, "Also in") });
        }
        let name = |one: &&Weakening| {
            let is_named = !one.subject.is_empty() && (one.line.is_none() || one.detail.is_empty());
            if is_named { one.subject.clone() } else { one.place() }
        };
        let counted = |same: &[String]| match same {
            [one, _, ..] => format!("{one} ({} times)", same.len()),
            _ => same.concat(),
        };
        let names: Vec<String> = named.iter().map(name).collect();
        note.add_list("Also", &Vec::from_iter(names.chunk_by(String::eq).map(counted)));
        let same = if first.kind == Kind::Suppression { "The same is added in" } else { "The same words change in" };
        // After several suppressions, a place alone would not say which one is there.
        let is_unclear = first.kind == Kind::Suppression && self.findings.len() > 1;
        let repeat =
            |one: &&Weakening| if is_unclear { format!("{}: {}", one.place(), one.detail) } else { one.place() };
        note.add_list(if is_unclear { "Also" } else { same }, &Vec::from_iter(self.repeats.iter().map(repeat)));
        let result = match (first.old_test.filter(|_| all().all(|one| one.old_test == first.old_test)), all().count()) {
            (Some(OldTest::Fails), 1) => Some("The old test fails on this change."),
            (Some(OldTest::Fails), _) => Some("The old tests fail on this change."),
            (Some(OldTest::Passes), 1) => Some("The old test still passes."),
            (Some(OldTest::Passes), _) => Some("The old tests still pass."),
            (None, _) => None,
        };
        result.into_iter().for_each(|words| note.append(Note::new(words, [])));
        Some(Flag { advice, kind: kind.into(), note })
    }
}

/// The flag's advice and kind, and how its sentence starts.
fn wording(kind: Kind, is_indirect: bool) -> (Advice, &'static str, &'static str) {
    match kind {
        Kind::ChangedExpectation if is_indirect => (Block, "changed_expectation", "What tests rest on was changed in"),
        Kind::GateDefinition if is_indirect => (Block, "gate_changed", "A checker's settings were changed in"),
        Kind::DeletedTest => (Block, "deleted_test", "A test was removed from"),
        Kind::SkippedTest => (Block, "skipped_test", "A test is skipped in"),
        Kind::FocusedTest => (Block, "focused_test", "A test is focused, which can keep others from running, in"),
        Kind::ChangedExpectation => (Block, "changed_expectation", "What an existing test expects was changed in"),
        Kind::AssertsNothing => (Block, "asserts_nothing", "A test asserts nothing in"),
        Kind::GateDefinition => (Block, "gate_changed", "What the gate runs was changed in"),
        Kind::Suppression => (Block, "suppression", "A check is switched off in"),
        Kind::FittedToTests => (Block, "fitted_to_tests", "Code may be fitted to its tests in"),
    }
}

pub fn describe_harmless(one: &Weakening) -> Note {
    let lead = match one.kind {
        Kind::DeletedTest => "The old test still passes, and seems to be a row of a table now, in",
        _ => "The old test still passes, and was only reworded in",
    };
    describe(one, lead)
}

fn describe(one: &Weakening, lead: &str) -> Note {
    let place = one.place();
    match (one.subject.as_str(), one.detail.as_str()) {
        ("", "") => Note::new(format!("{lead} {{}}."), [&place]),
        ("", one) | (one, "") => Note::new(format!("{lead} {{}}: {{}}."), [&place, one]),
        (subject, detail) => Note::new(format!("{lead} {{}}: {{}}, {{}}."), [&place, subject, detail]),
    }
}

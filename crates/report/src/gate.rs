//! The gate, and what its runs found.

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::gate::{Exit, GateRecord, Run};
use agent_build_core::Evidence;
use unit_prefix::NumberPrefix;

use super::text::{code, code_cell, fenced};
use super::{View, counted, document, duration, environment, listed, section, short};

pub const MAX_BYTES: usize = 9_000;
const MAX_OUTPUT_BYTES: usize = 8_000;
const MAX_LISTED: usize = 20;

/// Each command, with its result on the base and on the tree of `evidence`.
pub fn gate(view: &View, evidence: Option<&Evidence>) -> String {
    let Some(gate) = view.base.as_ref().map(|base| &base.gate).filter(|gate| !gate.entries.is_empty()) else {
        return String::new();
    };
    let record = |evidence: Option<&Evidence>| view.records.gate(evidence?.record);
    let baseline = view.baseline();
    let columns: Vec<(String, &GateRecord)> = (baseline.map(|record| ("Base".into(), record)).into_iter())
        .chain(record(evidence).map(|record| (format!("Tree {}", short(&record.tree)), record)))
        .collect();
    let mut table = columns.iter().fold("| Command |".to_owned(), |head, (name, _)| format!("{head} {name} |"));
    table += &format!("\n|{}\n", "---|".repeat(columns.len() + 1));
    for entry in &gate.entries {
        let place = entry.dir.as_deref().map(|dir| format!(" in {}", code_cell(dir))).unwrap_or_default();
        let cells: String = columns.iter().map(|(_, record)| format!(" {} |", cell(record, entry))).collect();
        table += &format!("| {}{place} |{cells}\n", code_cell(&entry.run));
    }
    let (source, setup) = (environment::source(&gate.source), gate.whole_setup());
    let setup = if setup.is_empty() { String::new() } else { format!(" Set-up: {}.", listed(&setup)) };
    let around = environment::describe(gate, columns.last().map(|(_, record)| &record.toolchain));
    let rewritten: Vec<&String> = record(evidence).into_iter().flat_map(|record| record.litter.edited.keys()).collect();
    let caveat = match &rewritten[..] {
        [] => String::new(),
        paths => format!(
            "⚠️ Set-up or the gate rewrites {}, as on the base. The gate may have tested other content there than this tree has.",
            listed(paths)
        ),
    };
    section(
        "Gate",
        document([format!("From {source}, run by code on clean copies.{setup}"), table, caveat, around]),
        MAX_BYTES,
    )
}

/// For a text that later pushes leave as it is.
pub fn at_opening(view: &View, record: &GateRecord) -> String {
    let entries = view.base.iter().flat_map(|base| &base.gate.entries).take(MAX_LISTED);
    let place = |entry: &GateEntry| entry.dir.as_deref().map(|dir| format!(" in {}", code(dir))).unwrap_or_default();
    let results = entries.map(|entry| format!("{}{}: {}", code(&entry.run), place(entry), cell(record, entry)));
    // A quote keeps the list apart from any that follows.
    let lead = format!("The gate on tree {}, with which this was opened:", short(&record.tree));
    document([lead, results.map(|result| format!("> - {result}\n")).collect()])
}

fn cell(record: &GateRecord, entry: &GateEntry) -> String {
    match record.runs.iter().find(|run| run.is_of(entry)) {
        Some(run @ Run { excuse: Some(_), .. }) => format!("⚠️ {}", run.result()),
        Some(run) if record.swallowed.iter().any(|hidden| hidden.is_same_command(run)) => {
            "❌ it swallows a failure".into()
        }
        Some(run) if run.passed() && run.tests.failed > 0 => format!("⚠️ {}", run.result()),
        Some(run) if run.passed() => format!("✅ passed in {}{}", duration(run.millis), tally(run)),
        Some(run) if run.tests.failed > 0 => {
            format!("❌ {} failed", counted(run.tests.failed as usize, "test", "tests"))
        }
        Some(Run { exit: Exit::Code(code), .. }) => format!("❌ exit code {code}"),
        Some(run) => format!("❌ {}", run.exit),
        None if record.filtered.contains(&entry.run) => "not run: none of its paths changed".into(),
        None => "not run".into(),
    }
}

fn tally(run: &Run) -> String {
    match (run.tests.runner.is_some() && !run.tests.is_unread, run.tests.passed) {
        (false, _) => String::new(),
        (true, 0) => ", but ran no test".into(),
        (true, passed) => format!(", {}", counted(passed as usize, "test", "tests")),
    }
}

pub fn failed_run(run: &Run) -> String {
    let account = Some(run.account()).filter(|account| !account.trim().is_empty());
    let account = account.map(|account| fenced(&account, MAX_OUTPUT_BYTES)).unwrap_or_default();
    document([format!("{} {}.", code(&run.command), run.result()), account])
}

/// Why a record is red.
pub fn failure(record: &GateRecord) -> String {
    let runs = record.failures().map(|run| {
        let flake = record.is_new_flake(run).then(|| {
            "It passed when it was run again, but the base does not flake in this way, so the change made it unsteady. \
             If the test was flaky before, list it under `known_failures`."
                .into()
        });
        let swallowed =
            record.swallowed.contains(run).then(|| "The gate swallows this failure, so it counts as red.".into());
        document([failed_run(run)].into_iter().chain(flake).chain(swallowed))
    });
    let edited = (!record.edited.is_empty()).then(|| {
        format!(
            "The run changed tracked files, so it did not test the tree that would be pushed: {}.",
            listed(&record.edited)
        )
    });
    document(runs.take(1).chain(edited))
}

/// How much left the sandbox by the hosts that take anything.
pub fn sent(view: &View) -> String {
    if view.sent.is_empty() {
        return String::new();
    }
    let mut hosts: Vec<(&String, &u64)> = view.sent.iter().collect();
    hosts.sort_by_key(|(_, bytes)| std::cmp::Reverse(**bytes));
    let amount = |(host, bytes): (&String, &u64)| format!("{} to {}", size(*bytes), code(host));
    let amounts: Vec<String> = hosts.into_iter().take(MAX_LISTED).map(amount).collect();
    format!("Sent to the hosts that the operator lists: {}.", amounts.join(", "))
}

fn size(bytes: u64) -> String {
    match NumberPrefix::decimal(bytes as f64) {
        NumberPrefix::Standalone(bytes) => format!("{bytes} B"),
        NumberPrefix::Prefixed(prefix, amount) => format!("{amount:.2} {prefix}B"),
    }
}

//! Sides, their contract, and the journey.

use agent_build_analysis::proof::StepResult;
use agent_build_core::{AttemptView, Item, RecordId, RoundEvidence};

use super::text::{code, code_cell, fenced};
use super::{View, bullets, document, folded, section, short, task_name};

const MAX_BYTES: usize = 6_000;
const MAX_RUNS: usize = 10;

pub fn contract(view: &View) -> String {
    let Some(plan) = view.build.attempt().map(|attempt| attempt.plan).filter(|plan| !plan.contract.is_empty()) else {
        return String::new();
    };
    let state = if plan.is_agreed { "which the steward agreed to" } else { "which is not agreed" };
    folded(&format!("The contract between the sides, {state}"), &fenced(plan.contract, MAX_BYTES))
}

/// Each run of the whole journey.
pub fn journeys(view: &View) -> String {
    let Some(attempt) = view.build.attempt() else { return String::new() };
    let line = |RoundEvidence { evidence, .. }: &RoundEvidence| {
        let tree = short(&evidence.tree);
        let has_edited = view.records.journey_run(evidence.record).is_some_and(|run| !run.edited.is_empty());
        match &evidence.culprits[..] {
            _ if evidence.passed => format!("✅ On tree {tree} it passed."),
            [] if has_edited => format!("❌ On tree {tree} its run changed tracked files."),
            [] => format!("❌ On tree {tree} it failed, at no step that a task owns."),
            culprits => format!("❌ On tree {tree} it failed at {}.", owned(view, attempt, culprits)),
        }
    };
    let journey_runs = &attempt.journey_runs[attempt.journey_runs.len().saturating_sub(MAX_RUNS)..];
    let last = attempt.last_journey_run().and_then(|journey_run| view.records.journey_run(journey_run.record));
    let caveat = last.filter(|journey_run| !journey_run.rewritten.is_empty()).map(|journey_run| {
        format!(
            "⚠️ Its run rewrites {}, so it may have tested other content there than this tree has.",
            super::listed(&journey_run.rewritten)
        )
    });
    section("Journey", document([bullets(journey_runs.iter().map(line))].into_iter().chain(caveat)), MAX_BYTES)
}

/// Each step, with whose it is.
fn owned(view: &View, attempt: AttemptView, steps: &[String]) -> String {
    let (plan, feature) = (attempt.plan, attempt.plan.feature);
    let owner = |item: &Item| {
        let step = feature.step_of(item).filter(|step| steps.contains(step))?;
        let side = feature.side_of(item).map(|side| format!(", side {}", code(side))).unwrap_or_default();
        Some(format!("{} (task {}{side})", code(step), task_name::name(view, &item.spec.id)))
    };
    plan.items.iter().filter_map(owner).take(MAX_RUNS).collect::<Vec<_>>().join(", ")
}

/// Why the build stopped on this record.
pub fn failure(view: &View, record: RecordId) -> String {
    let Some((attempt, journey_run)) = view.build.attempt().zip(view.records.journey_run(record)) else {
        return String::new();
    };
    let at = Some(owned(view, attempt, &journey_run.culprits())).filter(|steps| !steps.is_empty());
    let at = at.map(|steps| format!(" at {steps}")).unwrap_or_default();
    let lead = format!("The work went back twice. The gate passes on it, and the journey still fails{at}:");
    document([lead, account(view, record)])
}

pub fn account(view: &View, record: RecordId) -> String {
    view.records.journey_run(record).map(|journey_run| fenced(&journey_run.account(), MAX_BYTES)).unwrap_or_default()
}

/// A task's side, and its step on the tree that is delivered.
pub fn cells(view: &View, attempt: AttemptView, item: &Item) -> [String; 2] {
    let (plan, feature) = (attempt.plan, attempt.plan.feature);
    let journey_run = attempt.last_journey_run().and_then(|journey_run| view.records.journey_run(journey_run.record));
    let step = match feature.step_of(item) {
        Some(step) => {
            let first = if plan.red_first_steps.contains(step) { "red first, " } else { "" };
            let result = match journey_run
                .filter(|journey_run| journey_run.passed())
                .and_then(|journey_run| journey_run.result_of(step))
            {
                Some(StepResult::Passed) => format!(": {first}✅ passes"),
                Some(_) => format!(": {first}✅ the journey passes"),
                None => String::new(),
            };
            code_cell(step) + &result
        }
        None if feature.has_journey && !item.is_optional => "⚠️ none".into(),
        None => String::new(),
    };
    [feature.side_of(item).map(|side| code_cell(side)).unwrap_or_default(), step]
}

/// For the notes.
pub fn remark(view: &View) -> Option<String> {
    let baseline = view.baseline()?;
    let run = baseline.journey.as_ref().filter(|run| !(run.passed() || run.ran_no_test()))?;
    let failed: Vec<String> = run.tests.failures().map(|case| case.name.clone()).collect();
    let at = if failed.is_empty() { String::new() } else { format!(", at {}", super::listed(&failed)) };
    Some(format!("The journey fails on the base{at}."))
}

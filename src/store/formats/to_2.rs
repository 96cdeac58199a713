//! From format 1 to format 2: plain names, no tuples, and the machines' fields in their own groups.

use serde_json::{Value, json};

use super::Column;
use super::edit::{each, everywhere, gather, name_items, remove, rename, set};

pub fn upgrade(column: Column, value: &mut Value) {
    match column {
        Column::State => state(value),
        Column::Base => {
            rename(value, "attachments", "submodules_and_lfs");
            rename(value, "customs", "conventions");
        }
        Column::Record => {
            rename(value, "trial", "red_first_check");
            rename(value, "examination", "test_audit");
            name_items(value, "test_audit/commands/*", &["command", "on_base"]);
            name_items(value, "test_audit/checks/*", &["command", "passes"]);
            name_items(value, "journey/steps/*", &["name", "result"]);
        }
        Column::Event => {
            rename(value, "happening", "kind");
            name_items(value, "kind/commented/issue_text", &["title", "body"]);
        }
        Column::Request | Column::Input => {}
    }
}

fn state(build: &mut Value) {
    goal(build);
    everywhere(build, &["task_commits"], shared_types);
    name_items(build, "state/blocked", &["reason", "obstacle"]);
    name_items(build, "state/closing", &["ending", "step"]);
    for path in ["state/closing/ending", "state/ended", "earlier/*/ending"] {
        each(build, path, ending);
    }
    rename(build, "errand", "trigger");
    each(build, "earlier/*", |past| rename(past, "errand", "trigger"));
    each(build, "branch", |branch| {
        rename(branch, "footing", "branch_base");
        rename(branch, "push_trouble", "push_refusal");
    });
    name_items(build, "branch/kept", &["branch_base", "tree"]);
    name_items(build, "branch/committed", &["head", "tree"]);
    name_items(build, "branch/files", &["first_few", "count"]);
    name_items(build, "pull/unasked_updates", &["last_base", "count"]);
    each(build, "attempt", attempt);
    each(build, "approved", attempt);
}

/// A pick from a backlog was an attempt whose spec was the backlog.
fn goal(build: &mut Value) {
    let spec = build.pointer("/attempt/shaper/spec").unwrap_or(&build["admitted"]);
    let Some(items) = spec["origin"].get("backlog").cloned() else {
        return set(build, "goal", json!("pull_request"));
    };
    let attempt = remove(build, "attempt");
    let turns = json!({"ended": attempt["turns"].as_u64().unwrap_or(0), "last_problem": attempt["fumble"]});
    // If the pm has answered, the build's own state holds that.
    set(build, "goal", json!({"pick": {"state": "asking", "items": items, "turns": turns}}));
    each(build, "admitted", |spec| set(spec, "origin", json!("body")));
}

fn ending(ending: &mut Value) {
    let Some(choice) = ending.pointer("/stopped/chose") else { return };
    *ending = match &choice["item"] {
        Value::Null => json!({"stopped": {"nothing_ready": {"reason": choice["reason"]}}}),
        _ => json!({"picked": choice}),
    };
}

/// Stops, objections, breaches, findings and proofs, which many machines hold.
fn shared_types(value: &mut Value) {
    rename(value, "trial", "red_first_check");
    rename(value, "examination", "test_audit");
    rename(value, "standing", "state");
    rename(value, "concerns", "proposed_commits");
    name_items(value, "red_journey", &["record", "steps"]);
    if let Some(rule) = value.get("rule") {
        set(value, "is_conflict", json!(rule == "still has conflict markers"));
    }
    match (value["unfinished"].as_str(), value["no_progress"].as_str()) {
        (Some("blocked"), _) => *value = json!("tasks_blocked"),
        (Some("iterations"), _) => *value = json!("max_iterations"),
        (_, Some(stall)) => *value = json!(stall),
        _ => {}
    }
}

fn attempt(value: &mut Value) {
    name_items(value, "gates/*", &["round", "evidence"]);
    name_items(value, "carry/gates/*", &["round", "evidence"]);
    name_items(value, "walks/*", &["round", "evidence", "culprits"]);
    each(value, "walks/*", |run| {
        let culprits = remove(run, "culprits");
        if culprits != json!([]) {
            each(run, "evidence", |evidence| set(evidence, "culprits", culprits.clone()));
        }
    });
    gather(value, "checks", &[("baseline", "baseline"), ("gates", "gates"), ("walks", "journey_runs")]);
    gather(value, "turns", &[("turns", "ended"), ("fumble", "last_problem")]);
    gather(value, "statements", &[("summaries", "summaries"), ("news_from", "news_from"), ("replies", "replies")]);
    name_items(value, "task_log/*", &["round", "task", "status"]);
    let task_log = remove(value, "task_log");
    each(value, "plan", |plan| set(plan, "task_log", task_log.clone()));
    each(value, "plan", plan);
    each(value, "proving/state", |state| rename(state, "examining", "auditing"));
    name_items(value, "proving/state/auditing", &["green", "mutation"]);
    // The attempt used to leave mutation out of unreviewed work by itself.
    if value["limits"]["reviews"] == false {
        each(value, "proving", |proving| set(proving, "mutates", json!(false)));
    }
    name_items(value, "polish/state/dropped", &["stop", "findings"]);
    each(value, "before_polish", attempt);
}

fn plan(plan: &mut Value) {
    // The items tell the first, and the second was always emptied before it was stored.
    remove(plan, "is_planned");
    remove(plan, "news");
    rename(plan, "charter", "approval");
    rename(plan, "trail", "commit_log");
    name_items(plan, "commit_log/milestones/*/task", &["id", "title"]);
    let checkpoint = [
        ("checkpoint", "tree"),
        ("ground", "gate"),
        ("was_green", "was_green"),
        ("coverage", "named"),
        ("locked", "locked"),
    ];
    gather(plan, "checkpoint", &checkpoint);
    let counters =
        [("iterations", "iterations"), ("runs", "runs"), ("passes", "redefinitions"), ("silences", "silences")];
    gather(plan, "counters", &counters);
    each(plan, "state", |state| {
        rename(state, "opening", "gating");
        rename(state, "scouting", "checking_paths");
    });
    name_items(plan, "state/running", &["id", "task"]);
    name_items(plan, "state/redefining", &["findings", "otherwise"]);
    name_items(plan, "paused", &["id", "task"]);
    for path in ["whole", "paused/task", "state/running/task"] {
        each(plan, path, task);
    }
}

fn task(task: &mut Value) {
    let (part, owners, idle) = (remove(task, "part"), remove(task, "owners"), remove(task, "idle"));
    let journey = match (&part["step"], owners) {
        (Value::Null, Value::Null) => Value::Null,
        (Value::Null, owners) => json!({"whole": owners}),
        (step, _) => json!({"step": step}),
    };
    // The tests that `part` had as locked are in the task's guard, and in the plan's checkpoint.
    let terms = json!({
        "is_whole": part.is_null(),
        "repairs": part.get("repairs").unwrap_or(&json!(2)),
        "base": part.get("base").unwrap_or(&idle[0]),
        "red_start": part["red_start"],
        "check": part["check"],
        "agreed_tests": remove(task, "agreed_tests"),
        "other_checks": remove(task, "checks"),
        "journey": journey,
    });
    set(task, "terms", terms);
    set(task, "start", idle[0].clone());
    set(task, "idle", idle[1].clone());
    rename(task, "walk", "journey_run");
    gather(task, "sides", &[("side", "current"), ("shares", "waiting")]);
    each(task, "sides/waiting/*", |turn| rename(turn, "setback", "repair_reason"));
    let claims =
        [("summary", "summary"), ("coverage", "coverage"), ("disputes", "disputes"), ("remaining", "remaining")];
    gather(task, "claims", &claims);
    gather(task, "guards", &[("agreement", "own"), ("lock", "earlier")]);
    for path in ["guards/own/state", "guards/earlier/state"] {
        each(task, path, |state| {
            rename(state, "trying", "running_red_first");
            rename(state, "checking", "asking");
        });
    }
    each(task, "state", |state| {
        rename(state, "weighing", "comparing_failures");
        rename(state, "walking", "running_journey");
    });
}

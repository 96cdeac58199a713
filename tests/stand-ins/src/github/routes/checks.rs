//! Check runs and their annotations.

use serde_json::{Value, json};

use super::{Input, Outcome};
use crate::github::app::SLUG;
use crate::github::checks::{Annotation, COMPLETED, CheckRun};
use crate::github::reply::Reply;
use crate::github::state::State;

const RESOURCE: &str = "CheckRun";
/// The description limits characters, and so does the check of each request. Users report that bytes count too.
const LONGEST_OUTPUT_BYTES: usize = 65_535;

pub fn create(state: &mut State, input: &Input) -> Outcome {
    let field = |name| input.body[name].as_str().unwrap_or_default();
    let sha = Some(field("head_sha")).filter(|sha| state.repo(input.repo()).git.holds("commit", sha));
    let sha = sha.ok_or_else(|| no_commit(field("head_sha")))?;
    let run = state.new_check_run(input.repo(), SLUG, sha, field("name"));
    Ok(Reply::json(201, save(state, input, run)?))
}

pub fn update(state: &mut State, input: &Input) -> Outcome {
    let run = find(state, input)?.clone();
    if run.app != SLUG {
        state.violations.push(format!("the App changed a check run of {}", run.app));
        return Err(Reply::error(403, "A check run can only be modified by the GitHub App that created it."));
    }
    Ok(Reply::json(200, save(state, input, run)?))
}

pub fn get(state: &mut State, input: &Input) -> Outcome {
    Ok(Reply::json(200, state.check_run_json(input.repo(), find(state, input)?)))
}

pub fn list(state: &mut State, input: &Input) -> Outcome {
    let repo = input.repo();
    let sha = state.repo(repo).git.resolve(input.text("ref")).ok_or_else(|| no_commit(input.text("ref")))?;
    let mut runs = match input.query("filter") {
        Some("all") => state.repo(repo).check_runs.iter().rev().filter(|run| run.head_sha == sha).collect(),
        _ => state.latest_check_runs(repo, &sha),
    };
    runs.retain(|run| {
        let fields =
            [("check_name", &run.name), ("status", &run.status), ("app_id", &state.app_id(&run.app).to_string())];
        fields.iter().all(|(name, value)| input.query(name).is_none_or(|wanted| wanted == *value))
    });
    let page = input.page(state, &runs, |run| state.check_run_json(repo, run));
    Ok(page.inside(json!({"total_count": runs.len()}), "check_runs"))
}

pub fn annotations(state: &mut State, input: &Input) -> Outcome {
    Ok(input.page(state, &find(state, input)?.annotations, |annotation| json!(annotation)))
}

fn no_commit(name: &str) -> Reply {
    Reply::error(422, &format!("No commit found for SHA: {name}"))
}

fn find<'a>(state: &'a State, input: &Input) -> Result<&'a CheckRun, Reply> {
    let id = input.number("check_run_id")?;
    state.repo(input.repo()).check_runs.iter().find(|run| run.id == id).ok_or_else(Reply::not_found)
}

/// Annotations add to those that the run has. Everything else replaces.
fn save(state: &mut State, input: &Input, mut run: CheckRun) -> Result<Value, Reply> {
    let (body, output) = (&input.body, &input.body["output"]);
    for (field, value) in [
        (&mut run.name, &body["name"]),
        (&mut run.external_id, &body["external_id"]),
        (&mut run.status, &body["status"]),
        (&mut run.title, &output["title"]),
        (&mut run.summary, &output["summary"]),
        (&mut run.text, &output["text"]),
    ] {
        value.as_str().into_iter().for_each(|text| text.clone_into(field));
    }
    run.details_url = body["details_url"].as_str().map(Into::into).or(run.details_url);
    match body["conclusion"].as_str() {
        Some("stale") => return Err(Reply::invalid(RESOURCE, "conclusion", "invalid")),
        Some(conclusion) => run.conclude(conclusion),
        None if body["status"] == COMPLETED || body["completed_at"].is_string() => {
            return Err(Reply::invalid(RESOURCE, "conclusion", "missing_field"));
        }
        None if run.status != COMPLETED => (run.conclusion, run.completed_at) = (None, None),
        None => {}
    }
    if run.summary.len().max(run.text.len()) > LONGEST_OUTPUT_BYTES {
        return Err(Reply::unprocessable(RESOURCE, "output exceeds a maximum bytesize of 65535"));
    }
    for annotation in output["annotations"].as_array().into_iter().flatten() {
        let annotation = serde_json::from_value(annotation.clone()).ok().filter(is_valid);
        run.annotations.push(annotation.ok_or_else(|| Reply::invalid(RESOURCE, "annotations", "invalid"))?);
    }
    let notices = state.save_check_run(input.repo(), &run);
    state.outbox.extend(notices);
    Ok(state.check_run_json(input.repo(), &run))
}

fn is_valid(annotation: &Annotation) -> bool {
    annotation.start_line <= annotation.end_line
        && !annotation.path.is_empty()
        && (1..=64 << 10).contains(&annotation.message.len())
        && annotation.title.as_ref().is_none_or(|title| title.chars().count() <= 255)
}

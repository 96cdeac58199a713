//! What a prompt shows of the plan.

use agent_build_analysis::brief::Guideline;
use agent_build_analysis::config::Context;
use agent_build_analysis::proof::{Failure, Records, alike};
use agent_build_core::outline::TaskSpec;
use agent_build_core::{Cause, Criterion, Finding, Item, PlanView, Stop};
use serde::Serialize;

use super::Material;

#[derive(Serialize)]
pub struct Planned<'a> {
    task: Option<Shown<'a>>,
    criterion: Option<&'a Criterion>,
    parents: Vec<Shown<'a>>,
    tasks: Vec<Shown<'a>>,
    documents: &'a [Guideline],
    files: &'a [(String, Option<String>)],
    alike: Vec<(String, Vec<String>)>,
    /// The plan's own file, which only the controller writes.
    path: Option<&'a str>,
    judge: Option<&'a String>,
    note: &'a str,
    /// Whether the gate has yet to be green.
    starts_red: bool,
    /// How the last gate on the whole failed, or else its journey.
    red_gate: Option<String>,
    proposed: &'a [TaskSpec],
    summaries: &'a [String],
    all_findings: &'a [Finding],
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    spec: &'a TaskSpec,
    /// `journey_step`, unless that is none or there is no journey.
    step: Option<&'a String>,
    is_given: bool,
    summary: &'a str,
    has_given_check: bool,
    /// As its author wrote it, if it was rewritten since.
    given: Option<&'a TaskSpec>,
    causes: &'a [Cause],
    errors: Vec<String>,
}

impl<'a> Planned<'a> {
    pub fn of(material: &Material<'a>) -> Option<Self> {
        let Material { build, base, turn, records, files, .. } = *material;
        let (attempt, plan_document) = (build.attempt()?, base.plan.as_ref());
        let plan = attempt.plan;
        let show = |item| shown(plan, item, records);
        let task = turn.assignment.as_ref().and_then(|assignment| plan.item(&assignment.task));
        let named = |(gist, tasks): (String, Vec<_>)| (gist, tasks.iter().map(ToString::to_string).collect());
        let red = attempt.last_gate().filter(|gate| !gate.passed).map(|gate| Stop::GateRed(gate.record));
        let lost = attempt.last_journey_run().filter(|journey_run| !journey_run.passed);
        let red = red.or(lost.map(|journey_run| Stop::JourneyRed(journey_run.record)));
        Some(Self {
            task: task.map(show),
            criterion: turn.assignment.as_ref().map(|assignment| &assignment.criterion),
            parents: task.map(|task| parents(plan, task)).unwrap_or_default().into_iter().map(show).collect(),
            tasks: plan.items.iter().map(show).collect(),
            documents: plan_document.map_or(&[], |plan_document| &plan_document.documents),
            files,
            alike: alike(plan.items.iter(), records).into_iter().map(named).collect(),
            path: base.plan_file().map(|file| file.path.as_str()),
            judge: plan_document.and_then(|plan_document| plan_document.outline.judge.as_ref()),
            note: if base.config.context == Some(Context::Reset) { plan.note } else { "" },
            starts_red: plan.is_among_tasks && plan.is_red_so_far,
            red_gate: red.map(|red| Failure::new(&red, records).detail),
            proposed: attempt.polish.proposed,
            summaries: attempt.summaries,
            all_findings: attempt.findings,
        })
    }
}

fn parents<'a>(plan: PlanView<'a>, task: &Item) -> Vec<&'a Item> {
    task.spec.after.iter().filter_map(|id| plan.item(id)).collect()
}

fn shown<'a>(plan: PlanView, item: &'a Item, records: &Records) -> Shown<'a> {
    let told = |failure: Failure| format!("It {}:\n{}", failure.lead, failure.detail);
    Shown {
        spec: &item.spec,
        step: plan.feature.step_of(item),
        is_given: item.given.is_some(),
        summary: &item.summary,
        has_given_check: item.has_given_check(),
        given: if item.spec.is_redefined { item.given.as_deref() } else { None },
        causes: &item.causes,
        errors: item.errors.iter().map(|error| told(Failure::new(error, records))).collect(),
    }
}

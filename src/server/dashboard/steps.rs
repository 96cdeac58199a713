//! One agent's turn or one check.

use agent_build_analysis::gate::Run;
use agent_build_analysis::proof::mutation::{Completeness, Survivor, ToolRun};
use agent_build_analysis::proof::{Record, tool_summary};
use agent_build_analysis::secrets::redact_shapes;
use agent_build_core::BuildId;
use axum::Extension;
use axum::extract::{Path, State};
use http::StatusCode;
use serde_json::{Value, json};

use super::Shared;
use super::heading::heading;
use crate::server::page::{Page, PageError};
use crate::server::session::Session;
use crate::store::{LogId, SpanId, Store, StoreError};

pub async fn page(
    State(server): Shared,
    Extension(session): Extension<Session>,
    Path((id, step)): Path<(BuildId, i64)>,
) -> Result<Page, PageError> {
    let (store, (_, mut values)) = (&server.services.store, heading(&server, id).await?);
    let spans = store.spans().since(id, SpanId(step)).await?;
    let span = spans.first().filter(|span| span.id.0 == step);
    let span = span.ok_or_else(|| PageError(StatusCode::NOT_FOUND, format!("Build {id} has no such step.")))?;
    let records = store.records().get_all(span.record.into_iter().collect()).await?;
    values["step"] = json!(span);
    values["last_step"] = json!(spans.last().map(|span| span.id));
    values["log"] = log(store, span.id).await?.into();
    values["outputs"] = records.0.values().flat_map(outputs).collect();
    Ok(super::page(&server, &session, "step.html", values))
}

pub async fn log(store: &Store, span: SpanId) -> Result<String, StoreError> {
    let (mut text, mut read) = (String::new(), LogId::default());
    loop {
        let parts = store.logs().after(span, read).await?;
        let Some(last) = parts.last() else { return Ok(text) };
        read = last.id;
        text.extend(parts.into_iter().map(|part| part.text));
    }
}

pub fn outputs(record: &Record) -> Vec<Value> {
    // Commands and paths are stored as they were run.
    let output = |name: &str, result: &str, passed: bool, text: String| json!({"name": redact_shapes(name), "result": result, "passed": passed, "text": redact_shapes(&text)});
    let run = |run: &Run| output(&run.command, &run.result(), run.passed(), run.output.clone());
    let paths = |name, paths: &[String]| output(name, &paths.len().to_string(), paths.is_empty(), paths.join("\n"));
    let mutation = |tool: &ToolRun| {
        let survivor = |Survivor { path, line, change, .. }: &Survivor| format!("{path}:{line} {change}\n");
        let text = match &tool.extent {
            Completeness::Failed { output } => output.clone(),
            _ => tool.survivors.iter().map(survivor).collect(),
        };
        output(&tool.tool, &tool_summary(tool).sentence(str::to_owned), tool.is_pass(), text)
    };
    match record {
        Record::Gate(gate) => gate.all_runs().chain(&gate.journey).map(run).collect(),
        Record::Journey(journey_run) => vec![run(&journey_run.run)],
        Record::RedFirstCheck(red_first_check) => red_first_check.runs.iter().map(run).collect(),
        Record::Repro(repro) => vec![run(repro)],
        Record::Mutation(record) => record.runs.iter().map(mutation).collect(),
        Record::Lock(changed) => vec![paths("Files whose agreed tests changed", changed)],
        Record::Absent(absent) => vec![paths("Paths that are missing", absent)],
        Record::Proposal(trial) => {
            let (verdict, refusal) = trial.refusal.clone().map_or(("accepted", String::new()), |why| ("refused", why));
            vec![output(&trial.proposal.gate.join(" && "), verdict, trial.refusal.is_none(), refusal)]
        }
        Record::TestAudit(_) => Vec::new(),
    }
}

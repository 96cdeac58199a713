//! A build's newest work, file by file.

use std::collections::BTreeMap;
use std::sync::Arc;

use agent_build_core::BuildId;
use axum::Extension;
use axum::extract::{Path, State};
use serde::Serialize;
use serde_json::json;

use super::Shared;
use super::heading::heading;
use crate::server::page::{Page, PageError};
use crate::server::session::Session;
use crate::worker::{Patch, viewing};

/// A wrong version under the path and number of each unproven line.
type Unproven<'a> = BTreeMap<(&'a str, u32), &'a str>;

#[derive(Default, Serialize)]
struct File<'a> {
    name: &'a str,
    added: usize,
    removed: usize,
    lines: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct Line<'a> {
    style: &'static str,
    text: &'a str,
    /// A wrong version of it that the tests also pass.
    survivor: Option<&'a str>,
}

pub async fn page(
    State(server): Shared,
    Extension(session): Extension<Session>,
    Path(id): Path<BuildId>,
) -> Result<Page, PageError> {
    let (row, mut values) = heading(&server, id).await?;
    let patch = viewing::patch(&server.services, &server.app, &row).await.unwrap_or_else(|error| {
        tracing::warn!(build = id.0, "the diff cannot be shown: {error:?}");
        Patch::Gone
    });
    let view = viewing::view(&server.services, id, row.request, row.base.map(Arc::new), row.build).await?;
    let mutation = view.proof_records().and_then(|records| records.mutation);
    let mutation = mutation.filter(|mutation| view.build.branch().latest() == Some(&mutation.tree));
    let survivors = mutation.iter().flat_map(|mutation| mutation.survivors());
    let unproven: Unproven = survivors.map(|it| ((it.path.as_str(), it.line), it.change.as_str())).collect();
    values["patch"] = match &patch {
        Patch::None => json!({}),
        Patch::Gone => json!({"is_gone": true}),
        Patch::Found { text, is_cut } => json!({"files": files(text, &unproven), "is_cut": is_cut}),
    };
    Ok(super::page(&server, &session, "diff.html", values))
}

fn files<'a>(patch: &'a str, unproven: &Unproven<'a>) -> Vec<File<'a>> {
    let (mut files, mut is_in_hunk, mut number) = (Vec::<File>::new(), false, 0);
    for line in patch.lines() {
        if let Some(paths) = line.strip_prefix("diff --git ") {
            files.push(File { name: new_name(paths), ..File::default() });
            is_in_hunk = false;
            continue;
        }
        let Some(file) = files.last_mut() else { continue };
        is_in_hunk |= line.starts_with("@@");
        let style = match (is_in_hunk, line.bytes().next()) {
            (false, _) if ["index ", "--- ", "+++ "].iter().any(|start| line.starts_with(start)) => continue,
            (false, _) | (true, Some(b'@')) => "place",
            (true, Some(b'+')) => "added",
            (true, Some(b'-')) => "removed",
            (true, _) => "same",
        };
        file.added += usize::from(style == "added");
        file.removed += usize::from(style == "removed");
        let survivor = if style == "added" { unproven.get(&(file.name, number)).copied() } else { None };
        file.lines.push(Line { style, text: line, survivor });
        number = match style {
            "place" => first_new_line(line).unwrap_or(0),
            "removed" => number,
            _ => number + u32::from(!line.starts_with('\\')),
        };
    }
    files
}

/// Git quotes a name that has a quote or a control character in it.
fn new_name(paths: &str) -> &str {
    let quoted = paths.strip_suffix('"').and_then(|paths| paths.rsplit_once(" \"b/"));
    quoted.or_else(|| paths.rsplit_once(" b/")).map_or(paths, |(_, new)| new)
}

fn first_new_line(header: &str) -> Option<u32> {
    header.split_once(" +")?.1.split([',', ' ']).next()?.parse().ok()
}

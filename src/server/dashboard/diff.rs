//! A build's newest work, file by file.

use agent_build_core::BuildId;
use axum::Extension;
use axum::extract::{Path, State};
use serde::Serialize;
use serde_json::json;

use super::{Shared, build};
use crate::server::page::{Page, PageError};
use crate::server::session::Session;
use crate::worker::{Patch, viewing};

#[derive(Default, Serialize)]
struct File<'a> {
    name: &'a str,
    added: usize,
    removed: usize,
    /// Each with the name of its style.
    lines: Vec<(&'static str, &'a str)>,
}

pub async fn page(
    State(server): Shared,
    Extension(session): Extension<Session>,
    Path(id): Path<BuildId>,
) -> Result<Page, PageError> {
    let (row, mut values) = build::head(&server, &session, id).await?;
    let patch = viewing::patch(&server.services, &server.app, &row).await.unwrap_or_else(|error| {
        tracing::warn!(build = id.0, "the diff cannot be shown: {error:?}");
        Patch::Gone
    });
    values["patch"] = match &patch {
        Patch::None => json!({}),
        Patch::Gone => json!({"is_gone": true}),
        Patch::Found { text, is_cut } => json!({"files": files(text), "is_cut": is_cut}),
    };
    Ok(Page("diff.html", values))
}

fn files(patch: &str) -> Vec<File<'_>> {
    let (mut files, mut is_in_hunk) = (Vec::<File>::new(), false);
    for line in patch.lines() {
        if let Some(paths) = line.strip_prefix("diff --git ") {
            files.push(File { name: paths.rsplit_once(" b/").map_or(paths, |(_, new)| new), ..File::default() });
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
        file.lines.push((style, line));
    }
    files
}

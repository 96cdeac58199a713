//! Reads a base's conventions from its files and its history.

use agent_build_analysis::brief::conventions::{Conventions, commitlint_path, template_path};
use agent_build_analysis::brief::issue_templates;
use agent_build_analysis::environment::Files;
use agent_build_core::{CommitId, Criterion, TreeId};
use anyhow::Result;
use serde_json::Value;

use crate::git::Mirror;
use crate::git::history::recent_messages;

const MAX_ISSUE_TEMPLATES: usize = 100;

pub async fn read_conventions(mirror: &Mirror, commit: &CommitId, tree: &TreeId, files: &Files) -> Result<Conventions> {
    let read = async |path: Option<&str>| -> Result<Option<String>> {
        let Some(path) = path else { return Ok(None) };
        Ok(mirror.files(tree, &[path]).await?.remove(path).map(|bytes| String::from_utf8_lossy(&bytes).into()))
    };
    let in_manifest = || {
        let manifest: Value = serde_json::from_str(files.texts.get("package.json")?).ok()?;
        Some(manifest.get("commitlint")?.to_string())
    };
    let lint_rules = read(commitlint_path(&files.paths)).await?.or_else(in_manifest).unwrap_or_default();
    let template = read(template_path(&files.paths)).await?;
    Ok(Conventions::new(template.as_deref(), &recent_messages(mirror, commit).await?, &lint_rules))
}

pub async fn are_from_template(mirror: &Mirror, tree: &TreeId, criteria: &[Criterion]) -> Result<bool> {
    let paths = mirror.paths(tree).await?;
    let templates = paths.iter().map(String::as_str).filter(|path| issue_templates::is_template(path));
    let files = mirror.files(tree, &templates.take(MAX_ISSUE_TEMPLATES).collect::<Vec<_>>()).await?;
    let texts: Vec<String> = files.values().map(|bytes| String::from_utf8_lossy(bytes).into()).collect();
    Ok(issue_templates::supply_all(&texts, criteria))
}

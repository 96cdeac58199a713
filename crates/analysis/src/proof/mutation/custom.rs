//! The repository's own command, which writes the mutation-testing-report schema.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use agent_build_core::text::without_bom;
use serde::Deserialize;

use super::job::{Tool, ToolJob, ToolReport, list, unreadable};
use super::schema::Mutant;
use super::source::Source;
use super::tally::{MutantResult, Tally};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Whole {
    project_root: Option<PathBuf>,
    files: BTreeMap<PathBuf, File>,
}

#[derive(Deserialize)]
struct File {
    source: Option<String>,
    mutants: Vec<Mutant>,
}

pub fn job(command: &str, report: &str, sources: Vec<Source>) -> ToolJob {
    let ranges: Vec<String> = sources.iter().flat_map(|source| source.ranges(&source.path)).collect();
    let files = vec![
        ("changes.diff", sources.iter().map(|source| source.diff("")).collect()),
        ("arguments", list([command.into(), report.into(), ranges.join(",")])),
    ];
    let (script, collect) = (include_str!("scripts/custom.sh"), r#"cat "$MUTATION_DIR/report""#);
    ToolJob { tool: Tool::Custom, sources, dir: String::new(), files, script, collect }
}

pub fn read(job: &ToolJob, report: &ToolReport) -> Result<Tally, String> {
    if report.text.is_empty() {
        return Err("it wrote nothing to `mutation.report`".into());
    }
    let whole: Whole = serde_json::from_str(without_bom(report.text)).map_err(unreadable)?;
    let (repo, mut tally) = (Path::new(report.repo), Tally::default());
    let root = repo.join(whole.project_root.unwrap_or_default());
    for (name, file) in &whole.files {
        tally.explains_error |= file.mutants.iter().any(|mutant| mutant.fate() == MutantResult::Survived);
        let place = root.join(name);
        // Some tools name files from a folder of their own, and do not say which.
        let has_its_text = |source: &&Source| {
            Path::new(&source.path).ends_with(name) && file.source.as_ref().is_some_and(|text| *text == source.text)
        };
        let named = job.sources.iter().find(|source| repo.join(&source.path) == place);
        if let Some(source) = named.or_else(|| job.sources.iter().find(has_its_text)) {
            file.mutants.iter().for_each(|mutant| mutant.count(source, &mut tally));
        }
    }
    Ok(tally)
}

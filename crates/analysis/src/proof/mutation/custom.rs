//! The repository's own command, which writes the mutation-testing-report schema.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use agent_build_core::text::without_bom;
use serde::Deserialize;

use super::record::{Completeness, LineCounts, ToolRun};
use super::schema::Mutant;
use super::source::{Changed, Source};
use super::tally::{MutantResult, Tally};
use crate::gate::{Exit, Run};

pub const MAX_REPORT_BYTES: u64 = 32 * 1024 * 1024;
const TOOL: &str = "mutation command";
const INSTALL: &str = "Install the program that `mutation.command` runs, in `setup` or on the service's PATH.";

/// Its scripts find the repository at `$MUTATION_REPO`, and `files` in `$MUTATION_DIR`, which is outside it.
pub struct CustomJob {
    changed: Changed,
    pub files: Vec<(&'static str, String)>,
}

pub struct ToolReport<'a> {
    /// Empty when there is none. Anything past [`MAX_REPORT_BYTES`] makes it unreadable.
    pub text: &'a str,
    /// The repository's path in the sandbox.
    pub repo: &'a str,
}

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

impl CustomJob {
    pub const SCRIPT: &str = include_str!("custom.sh");
    /// Prints the report. It runs in a sandbox of its own, so that it also works after the first was killed.
    pub const COLLECT: &str = r#"cat "$MUTATION_DIR/report""#;

    pub fn new(command: &str, report: &str, changed: Changed) -> Self {
        let ranges: Vec<String> = changed.sources.iter().flat_map(Source::ranges).collect();
        // The script reads them with `mapfile -d ''`, so that none is ever taken for shell syntax.
        let arguments = format!("{command}\0{report}\0{}\0", ranges.join(","));
        let files =
            vec![("changes.diff", changed.sources.iter().map(Source::diff).collect()), ("arguments", arguments)];
        Self { changed, files }
    }

    /// The result, if `run` shows that there is no report to collect.
    pub fn missing(run: &Run) -> Option<ToolRun> {
        (run.exit == Exit::Code(127)).then(|| ToolRun::empty(TOOL, Completeness::Missing { install: INSTALL.into() }))
    }

    /// The result when set-up or a service failed, so that the command never started.
    pub fn prevented(failure: &Run) -> ToolRun {
        ToolRun::empty(TOOL, Completeness::prevented(failure))
    }

    pub fn read(&self, run: &Run, report: &ToolReport) -> ToolRun {
        let failed = |why: String| ToolRun {
            millis: run.millis,
            ..ToolRun::empty(TOOL, Completeness::failed(&run.output, &why))
        };
        let ended = format!("The tool {}", run.exit);
        let (is_whole, tally) = match (run.exit, tally(&self.changed.sources, report)) {
            (Exit::Code(0), Err(why)) => return failed(format!("The tool ended, but {why}.")),
            (Exit::Code(_), Err(why)) => return failed(format!("{ended}, and {why}.")),
            (Exit::Code(code), Ok(tally)) if code != 0 && !tally.explains_error => return failed(format!("{ended}.")),
            (Exit::Code(_), Ok(tally)) => (tally.untried.is_none() && self.changed.left_out.is_empty(), tally),
            // A mutant may be what went past a limit on memory or processes.
            (_, tally) => (false, tally.unwrap_or_default()),
        };
        // Of a run that was cut short, nobody knows which lines it would have tried.
        let lines = is_whole.then(|| LineCounts::new(&self.changed.sources, &tally, 0));
        let extent = if is_whole { Completeness::Whole } else { Completeness::CutShort { untried: tally.untried } };
        ToolRun { lines, ..ToolRun::new(TOOL, extent, tally, run.millis) }
    }
}

fn tally(sources: &[Source], report: &ToolReport) -> Result<Tally, String> {
    if report.text.len() as u64 > MAX_REPORT_BYTES {
        return Err(format!("its report is larger than {} MiB", MAX_REPORT_BYTES / 1024 / 1024));
    }
    if report.text.is_empty() {
        return Err("it wrote nothing to `mutation.report`".into());
    }
    let whole: Whole = serde_json::from_str(without_bom(report.text))
        .map_err(|error| format!("its report cannot be read: {error}"))?;
    let (repo, mut tally) = (Path::new(report.repo), Tally::default());
    let root = repo.join(whole.project_root.unwrap_or_default());
    for (name, file) in &whole.files {
        tally.explains_error |= file.mutants.iter().any(|mutant| mutant.fate() == MutantResult::Survived);
        let place = root.join(name);
        // Some tools name files from a folder of their own, and do not say which.
        let has_its_text = |source: &&Source| {
            Path::new(&source.path).ends_with(name) && file.source.as_ref().is_some_and(|text| *text == source.text)
        };
        let named = sources.iter().find(|source| repo.join(&source.path) == place);
        if let Some(source) = named.or_else(|| sources.iter().find(has_its_text)) {
            file.mutants.iter().for_each(|mutant| mutant.count(source, &mut tally));
        }
    }
    Ok(tally)
}

//! One start of one tool, and what its end means.

use super::source::Source;
use super::tally::Tally;
use super::{Extent, ToolRun, cargo_mutants, cosmic_ray, custom, stryker};
use crate::gate::{Exit, Run};

pub const MAX_REPORT_BYTES: u64 = 32 * 1024 * 1024;
const MAX_OUTPUT_BYTES: usize = 4000;
/// The shell's exit code for a program that is not there, which our scripts use too.
const NOT_FOUND: Exit = Exit::Code(127);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    CargoMutants,
    Stryker,
    CosmicRay,
    Custom,
}

/// Its scripts find the repository at `$MUTATION_REPO`, and `files` in `$MUTATION_DIR`, which is outside it.
#[derive(Debug)]
pub struct Job {
    pub(super) tool: Tool,
    pub(super) sources: Vec<Source>,
    /// Where `script` starts. Empty, or ending in a slash.
    pub dir: String,
    pub files: Vec<(&'static str, String)>,
    pub script: &'static str,
    /// Prints the report. It runs in a sandbox of its own, so that it also works after the first was killed.
    pub collect: &'static str,
}

pub struct Report<'a> {
    /// Empty when there is none. Anything past [`MAX_REPORT_BYTES`] makes it unreadable.
    pub text: &'a str,
    /// The repository's path in the sandbox.
    pub repo: &'a str,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::CargoMutants => "cargo-mutants",
            Self::Stryker => "Stryker",
            Self::CosmicRay => "cosmic-ray",
            Self::Custom => "mutation command",
        }
    }

    fn install(self) -> &'static str {
        match self {
            Self::CargoMutants => "Put cargo-mutants on the service's PATH: `cargo install --locked cargo-mutants`.",
            Self::Stryker => "Add `@stryker-mutator/core` to the project's devDependencies, or install it in `setup`.",
            Self::CosmicRay => "Install cosmic-ray 8.9 or newer in `setup`, or put it on the service's PATH.",
            Self::Custom => "Install the program that `mutation.command` runs, in `setup` or on the service's PATH.",
        }
    }
}

impl Job {
    /// The result, if `run` shows that there is no report to collect.
    pub fn missing(&self, run: &Run) -> Option<ToolRun> {
        (run.exit == NOT_FOUND)
            .then(|| ToolRun::empty(self.tool.name(), Extent::Missing { install: self.tool.install().into() }))
    }

    /// The result when set-up or a service failed, so that the tool never started.
    pub fn prevented(&self, failure: &Run) -> ToolRun {
        let why = format!("`{}` {}.", failure.command, failure.exit);
        ToolRun::empty(self.tool.name(), failed(&failure.output, &why))
    }

    pub fn read(&self, run: &Run, report: &Report) -> ToolRun {
        let tally = match self.tool {
            _ if report.text.len() as u64 > MAX_REPORT_BYTES => {
                Err(format!("its report is larger than {} MiB", MAX_REPORT_BYTES / 1024 / 1024))
            }
            Tool::CargoMutants => cargo_mutants::read(self, run, report.text),
            Tool::Stryker => stryker::read(self, report.text),
            Tool::CosmicRay => cosmic_ray::read(self, report.text),
            Tool::Custom => custom::read(self, report),
        };
        let ended = format!("The tool {}", run.exit);
        let (extent, tally) = match (run.exit, tally) {
            (Exit::Code(0), Err(why)) => {
                (failed(&run.output, &format!("The tool ended, but {why}.")), Tally::default())
            }
            (Exit::Code(_), Err(why)) => (failed(&run.output, &format!("{ended}, and {why}.")), Tally::default()),
            (Exit::Code(code), Ok(tally)) if code != 0 && !tally.explains_error => {
                (failed(&run.output, &format!("{ended}.")), Tally::default())
            }
            (Exit::Code(_), Ok(tally)) if tally.untried.unwrap_or(0) == 0 => (Extent::Whole, tally),
            // A mutant may be what went past a limit on memory or processes.
            (_, tally) => {
                let tally = tally.unwrap_or_default();
                (Extent::CutShort { untried: tally.untried }, tally)
            }
        };
        ToolRun::new(self.tool.name(), extent, tally, run.millis)
    }

    pub(super) fn source(&self, path_from_dir: &str) -> Option<&Source> {
        self.sources.iter().find(|source| source.path_from(&self.dir) == path_from_dir)
    }
}

fn failed(output: &str, why: &str) -> Extent {
    let start = output.ceil_char_boundary(output.len().saturating_sub(MAX_OUTPUT_BYTES));
    Extent::Failed { output: format!("{}\n{why}", output.split_at(start).1.trim()).trim_start().into() }
}

/// A list for a script to read with `mapfile -d ''`, so that no item is ever taken for shell syntax.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| item + "\0").collect()
}

pub fn unreadable(error: serde_json::Error) -> String {
    format!("its report cannot be read: {error}")
}

/// A report of one JSON value a line. The last may have been cut off, when its writer was killed.
pub fn json_lines<T: serde::de::DeserializeOwned>(text: &str) -> Result<Vec<T>, String> {
    let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    whole.map(|line| serde_json::from_str(line).map_err(unreadable)).collect()
}

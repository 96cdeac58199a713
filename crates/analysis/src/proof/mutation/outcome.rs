//! What the end of a tool's run means.

use super::job::{MAX_REPORT_BYTES, Tool, ToolJob, ToolReport};
use super::record::{Completeness, ToolRun};
use super::tally::Tally;
use super::{cargo_mutants, cosmic_ray, custom, stryker};
use crate::gate::{Exit, Run};

const MAX_OUTPUT_BYTES: usize = 4000;
/// The shell's exit code for a program that is not there, which our scripts use too.
const NOT_FOUND: Exit = Exit::Code(127);

impl ToolJob {
    /// The result, if `run` shows that there is no report to collect.
    pub fn missing(&self, run: &Run) -> Option<ToolRun> {
        (run.exit == NOT_FOUND)
            .then(|| ToolRun::empty(self.tool.name(), Completeness::Missing { install: self.tool.install().into() }))
    }

    /// The result when set-up or a service failed, so that the tool never started.
    pub fn prevented(&self, failure: &Run) -> ToolRun {
        let why = format!("`{}` {}.", failure.command, failure.exit);
        ToolRun::empty(self.tool.name(), failed(&failure.output, &why))
    }

    pub fn read(&self, run: &Run, report: &ToolReport) -> ToolRun {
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
            (Exit::Code(_), Ok(tally)) if tally.untried.unwrap_or(0) == 0 => (Completeness::Whole, tally),
            // A mutant may be what went past a limit on memory or processes.
            (_, tally) => {
                let tally = tally.unwrap_or_default();
                (Completeness::CutShort { untried: tally.untried }, tally)
            }
        };
        ToolRun::new(self.tool.name(), extent, tally, run.millis)
    }
}

fn failed(output: &str, why: &str) -> Completeness {
    let start = output.ceil_char_boundary(output.len().saturating_sub(MAX_OUTPUT_BYTES));
    Completeness::Failed { output: format!("{}\n{why}", output.split_at(start).1.trim()).trim_start().into() }
}

//! The audit of a green tree: what its gate cannot show. It informs the reviewer and people, and never stops a build.
//!
//! Each of its checks is a module here. CONTRIBUTING.md tells how to add one.

mod agent_settings;
mod base_definition;
mod fallout;
mod held_criteria;
mod line_ends;
mod old_tests;
mod red_on_base;
mod task_checks;
mod untested;
mod weakened;

use std::fmt::Debug;

use agent_build_analysis::gate::GateRecord;
use agent_build_analysis::proof::reading::ChangeReading;
use agent_build_analysis::proof::sources::FileChange;
use agent_build_analysis::proof::{Record, TestAudit};
use agent_build_core::{Evidence, Green};
use async_trait::async_trait;

pub(super) use self::untested::notices_broken;
use super::comparison::{Comparison, Crossed};
use super::{CheckRunner, Made, comparison, reading};
use crate::step_error::StepError;

/// In the order in which they run. Each sees what those before it have found.
const CHECKS: &[&dyn AuditCheck] = &[
    &red_on_base::RedOnBase,
    &untested::GateReach,
    &held_criteria::HeldCriteria,
    &task_checks::TaskChecks,
    &weakened::WeakenedChecks,
    &old_tests::OldTestsOnChange,
    &base_definition::BaseGate,
    &agent_settings::AgentSettingsChange,
    &line_ends::LineEnds,
];

#[async_trait]
trait AuditCheck: Debug + Sync {
    /// Adds what it finds to `audit`. An error is for a check that could not be run, never for a finding.
    async fn run(&self, change: &GreenChange<'_>, audit: &mut TestAudit) -> Result<Reuse, StepError>;
}

/// Whether what a check found may stand for the same tree in later builds.
#[derive(PartialEq)]
enum Reuse {
    /// It speaks of the tree alone.
    Allowed,
    /// It may be the fault of the machine or the network at that moment.
    Refused,
}

/// The change that is audited.
struct GreenChange<'a> {
    /// Reads the repository, and runs commands in sandboxes.
    runner: &'a CheckRunner<'a>,
    /// What the implementer claims of its tests, and what finished tasks have left.
    green: &'a Green,
    /// The gate's run on the changed tree, `gate.tree`.
    gate: GateRecord,
    comparison: Comparison,
    /// The base's code with the change's tests.
    crossed: Crossed,
    /// What the parser has found in it.
    reading: ChangeReading,
}

impl Reuse {
    fn when(is_allowed: bool) -> Self {
        if is_allowed { Self::Allowed } else { Self::Refused }
    }
}

impl GreenChange<'_> {
    /// Each file that differs from the base, with its text before and after. One over 1 MiB counts as binary.
    fn files(&self) -> &[FileChange] {
        &self.comparison.files
    }
}

pub async fn check(runner: &CheckRunner<'_>, green: &Green) -> Result<Evidence, StepError> {
    // With the checks' names, so that a record from before one was added does not stand in for it.
    let asked = (format!("{CHECKS:?}"), green.gate.record, &green.journey, &green.coverage.tests, &green.checks);
    runner.recorded(&green.gate.tree, asked, run_checks(runner, green)).await
}

async fn run_checks(runner: &CheckRunner<'_>, green: &Green) -> Made {
    let comparison = comparison::compare(runner, &runner.base.tree, &green.gate.tree).await?;
    let change = GreenChange {
        runner,
        green,
        gate: runner.gate_record(&green.gate).await?,
        crossed: comparison::cross(runner, &comparison, &green.coverage).await?,
        reading: reading::change(runner, &comparison.files).await?,
        comparison,
    };
    let (mut audit, mut is_reusable) = (TestAudit::default(), true);
    for check in CHECKS {
        is_reusable &= check.run(&change, &mut audit).await? == Reuse::Allowed;
    }
    for flag in &mut audit.flags {
        flag.note.clean(|text| runner.services.redact(text));
    }
    Ok((Record::TestAudit(audit), is_reusable))
}

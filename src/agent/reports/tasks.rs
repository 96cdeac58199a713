//! Reads the tasks that agents write and assess.

use super::forms::{Cause, Id, Planner, Prose, Task, TaskAssessment, TaskState};
use crate::build;
use crate::spec::plan::{self, TaskId, TaskSpec};

impl From<Id> for TaskId {
    fn from(id: Id) -> Self {
        Self(match id {
            Id::Text(text) => text.trim().into(),
            Id::Number(number) => number.to_string(),
        })
    }
}

impl TryFrom<Planner> for build::Report {
    type Error = String;

    fn try_from(Planner { tasks, contract }: Planner) -> Result<Self, String> {
        let text = |Prose(value)| value.as_str().map_or_else(|| format!("{value:#}"), String::from);
        let contract = plan::contract(&contract.map(text).unwrap_or_default())?;
        Ok(Self::Tasks(tasks.into_iter().map(Into::into).collect(), contract))
    }
}

impl From<Task> for build::Proposal {
    fn from(Task { id, title, work, verify, check, files, modifies, after, side, journey_step, cause }: Task) -> Self {
        let (id, after) = (id.into(), after.into_iter().map(TaskId::from).collect());
        Self {
            task: plan::tidy(TaskSpec {
                id,
                title,
                work,
                verify,
                check,
                files,
                modifies,
                after,
                side,
                journey_step,
                ..TaskSpec::default()
            }),
            cause: cause.map(|cause| match cause {
                Cause::Convention => build::Cause::Convention,
                Cause::Environment => build::Cause::Environment,
                Cause::Logic => build::Cause::Logic,
                Cause::FragileTest => build::Cause::FragileTest,
            }),
        }
    }
}

impl From<TaskAssessment> for build::TaskAssessment {
    fn from(TaskAssessment { id, state, evidence }: TaskAssessment) -> Self {
        let state = match state {
            TaskState::Pass => build::TaskState::Pass,
            TaskState::Partial => build::TaskState::Partial,
            TaskState::Fail => build::TaskState::Fail,
        };
        Self { id: id.into(), state, evidence }
    }
}

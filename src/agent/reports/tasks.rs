//! Reads the tasks that agents write and assess.

use agent_build_analysis::spec::plan;
use agent_build_core::outline::{TaskId, TaskSpec};

use super::forms::{Cause, Id, Planner, Prose, Task, TaskAssessment, TaskState};
use super::ids;
use super::ids::Ids;

impl From<Id> for TaskId {
    fn from(id: Id) -> Self {
        Self(match id {
            Id::Text(text) => text.trim().into(),
            Id::Number(number) => number.to_string(),
        })
    }
}

impl TryFrom<Planner> for agent_build_core::Report {
    type Error = String;

    fn try_from(Planner { tasks, contract }: Planner) -> Result<Self, String> {
        let text = |Prose(value)| value.as_str().map_or_else(|| format!("{value:#}"), String::from);
        let contract = plan::contract(&contract.map(text).unwrap_or_default())?;
        Ok(Self::Tasks { proposals: tasks.into_iter().map(Into::into).collect(), contract })
    }
}

impl From<Task> for agent_build_core::Proposal {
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
                Cause::Convention => agent_build_core::Cause::Convention,
                Cause::Environment => agent_build_core::Cause::Environment,
                Cause::Logic => agent_build_core::Cause::Logic,
                Cause::FragileTest => agent_build_core::Cause::FragileTest,
            }),
        }
    }
}

/// Polish tasks get new ids, so no later check would notice that one waits for a task that does not exist.
pub fn polish(report: Planner, ids: &Ids) -> Result<agent_build_core::Report, String> {
    let mut known = ids.tasks.clone();
    known.extend(report.tasks.iter().map(|task| TaskId::from(task.id.clone())));
    let awaited = report.tasks.iter().flat_map(|task| task.after.iter().cloned().map(TaskId::from));
    for id in awaited {
        if !id.0.is_empty() && !known.contains(&id) {
            return Err(ids::unknown("after", "task", &id.0, &known));
        }
    }
    report.try_into()
}

pub fn assessment(given: TaskAssessment, ids: &Ids) -> Result<agent_build_core::TaskAssessment, String> {
    let id = ids::task("tasks", &TaskId::from(given.id).0, &ids.tasks)?.clone();
    let state = match given.state {
        TaskState::Pass => agent_build_core::TaskState::Pass,
        TaskState::Partial => agent_build_core::TaskState::Partial,
        TaskState::Fail => agent_build_core::TaskState::Fail,
    };
    Ok(agent_build_core::TaskAssessment { id, state, evidence: given.evidence })
}

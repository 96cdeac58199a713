//! How a plan's task is referred to.

use agent_build_analysis::brief::plan_document::PlanSource;
use agent_build_core::outline::TaskId;

use super::View;
use super::text::inline;

/// The number of the sub-issue that a task stands for.
pub fn issue_of(view: &View, id: &TaskId) -> Option<u64> {
    let plan_document = view.base.as_ref()?.plan.as_ref().filter(|plan| plan.source == PlanSource::SubIssues)?;
    plan_document.outline.tasks.iter().find(|task| task.id == *id)?.id.0.strip_prefix('#')?.parse().ok()
}

pub fn name(view: &View, id: &TaskId) -> String {
    issue_of(view, id).map_or_else(|| inline(&id.0, 60), |number| format!("#{number}"))
}

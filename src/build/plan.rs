//! The tasks of a build. A plain issue is a plan of one task.

use serde::{Deserialize, Serialize};

use super::attempt::Commission;
use super::task::{Submission, Task};
use super::{Consent, Delivery, Evidence, Finding, Need, Progress, RecordId, Snapshot, TreeId};
use crate::spec::Criterion;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    items: Vec<Item>,
    /// The task of the last item, which is also the one that answers a review.
    task: Task,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Item {
    id: String,
    title: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TaskSummary {
    pub id: String,
    pub title: String,
    pub status: TaskStatus,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Pending,
    Done,
    Blocked,
}

impl Plan {
    pub fn single(title: String, base: TreeId, tests_first: bool) -> Self {
        Self { items: vec![Item { id: "1".into(), title }], task: Task::new(base, tests_first) }
    }

    pub fn next(&self) -> Progress<Need, Submission> {
        self.task.next()
    }

    pub fn worked(&mut self, work: &Snapshot) {
        self.task.worked(work);
    }

    pub fn delivered(&mut self, work: Snapshot, delivery: Delivery, spec: &[Criterion]) {
        self.task.delivered(work, delivery, spec);
    }

    pub fn checked(&mut self, evidence: Evidence) {
        self.task.checked(evidence);
    }

    pub fn answered(&mut self, consent: Consent) {
        self.task.answered(consent);
    }

    pub fn strengthen(&mut self, survivors: RecordId) {
        self.task.strengthen(survivors);
    }

    pub fn renew(&mut self, commission: &Commission, findings: Vec<Finding>, wants_work: bool) {
        self.task.renew(commission, findings, wants_work);
    }

    pub fn rework(&mut self, findings: Vec<Finding>) {
        self.task.reopen(findings);
    }

    pub fn summaries(&self) -> Vec<TaskSummary> {
        let status = match self.task.next() {
            Progress::Next(_) => TaskStatus::Pending,
            Progress::Done(_) => TaskStatus::Done,
            Progress::Stop(_) => TaskStatus::Blocked,
        };
        self.items.iter().map(|item| TaskSummary { id: item.id.clone(), title: item.title.clone(), status }).collect()
    }
}

//! Where a build stands, for `status`.

use agent_build_analysis::brief::Request;
use agent_build_core::money::{Spend, Usd};
use agent_build_core::{Build, BuildId, Counts, Opened, Status, TaskSummary};
use serde::Serialize;

use super::cost::cost;
use super::text::one_line;

const MAX_TITLE: usize = 80;

/// What holds a build up from outside, so that its own state does not know.
#[derive(Clone, Copy, PartialEq)]
pub enum Delay {
    Worker,
    WriteLimit,
}

impl Delay {
    pub fn words(self) -> &'static str {
        match self {
            Self::Worker => "Waiting for a worker",
            Self::WriteLimit => {
                "Waiting for GitHub's limit on writes, which allows one installation about 95 builds an hour"
            }
        }
    }
}

#[derive(Serialize)]
pub struct BuildSummary {
    pub id: BuildId,
    pub repository: String,
    pub issue: Option<u64>,
    pub title: String,
    pub status: Status,
    pub reason: Option<&'static str>,
    pub phase: &'static str,
    pub task: Option<TaskSummary>,
    pub counts: Counts,
    pub round: Option<u8>,
    pub branch: Option<String>,
    pub pull_request: Option<Opened>,
    /// Null when a model's price is unknown.
    pub cost_usd: Option<Usd>,
    #[serde(skip)]
    pub spend: Spend,
    #[serde(skip)]
    pub delay: Option<Delay>,
}

impl BuildSummary {
    pub fn new(id: BuildId, request: &Request, build: &Build, spend: Spend, delay: Option<Delay>) -> Self {
        Self {
            id,
            repository: request.origin.name().into(),
            issue: request.issue().map(|issue| issue.number),
            title: request.title.clone(),
            status: build.status(),
            reason: build.reason(),
            phase: match delay {
                Some(Delay::Worker) => "queued",
                Some(Delay::WriteLimit) => "write_limit",
                None => build.phase(),
            },
            task: build.current_task(),
            counts: build.counts(),
            round: build.attempt().map(|attempt| attempt.round),
            branch: build.branch().pushed().map(|pushed| pushed.branch.clone()),
            pull_request: build.pull().map(|pull| pull.opened.clone()),
            cost_usd: (spend.unpriced_tokens == 0).then_some(spend.cost_usd),
            spend,
            delay,
        }
    }

    /// `owner/name#12`, or a checkout's name.
    pub fn subject(&self) -> String {
        self.issue.map_or(self.repository.clone(), |number| format!("{}#{number}", self.repository))
    }

    pub fn lines(&self) -> String {
        let state = match (self.delay, self.reason, self.status) {
            (Some(Delay::Worker), ..) => "queued".into(),
            (Some(delay), ..) => delay.words().into(),
            (_, Some(reason), status) if reason != status.name() => format!("{} ({reason})", status.name()),
            (_, None, Status::Running) => format!("running ({})", self.phase),
            (.., status) => status.name().into(),
        };
        let Counts { total, done, blocked, .. } = self.counts;
        let facts = [
            Some(state),
            self.task.as_ref().map(|task| format!("task {}: {}", task.id, task.title)),
            (total > 1).then(|| format!("{done} of {total} tasks done")),
            (total > 1 && blocked > 0).then(|| format!("{blocked} blocked")),
            Some(cost(&self.spend)),
            self.pull_request.as_ref().map(|pull| pull.url.clone()).or(self.branch.clone()),
        ];
        let facts: Vec<String> = facts.iter().flatten().map(|fact| super::terminal::line(fact)).collect();
        let (subject, title) = (super::terminal::line(&self.subject()), one_line(&self.title, MAX_TITLE));
        format!("{:<4} {subject}  {title}\n     {}\n", self.id.0, facts.join(" · "))
    }
}

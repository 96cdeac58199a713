//! Looking back on a period: where time and money went, and what came of them.

use agent_build_core::money::{Spend, Usd};
use serde::Serialize;

const LOSSES_SHOWN: usize = 3;

#[derive(Debug, Serialize)]
pub struct Retro {
    pub since: jiff::Timestamp,
    /// The builds whose status last changed in the period, by that status.
    pub builds: Vec<Count>,
    /// The same builds, by the state that the dashboard lists them in.
    pub states: Vec<Count>,
    pub time: Time,
    pub spend: Spend,
    pub stages: Vec<StageCost>,
    pub rounds_to_approval: Vec<Rounds>,
    /// By reason, the commonest first. A build that was retried counts for each stop.
    pub stops: Vec<Count>,
    pub flaky_tests: Vec<Flake>,
    pub pull_requests: PullRequests,
    pub losses: Vec<Loss>,
    /// Only those on which something happened, oldest first.
    pub days: Vec<Day>,
}

#[derive(Debug, Serialize)]
pub struct Count {
    pub name: String,
    pub count: u64,
}

/// Added up over builds, which may have run at the same time.
#[derive(Debug, Serialize)]
pub struct Time {
    pub model_ms: u64,
    /// All that code checks, also proof and mutation.
    pub gate_ms: u64,
    pub setup_ms: u64,
    pub waiting_for_worker_ms: u64,
    /// On a quota, a blocker or a pause.
    pub waiting_held_ms: u64,
    /// From a question or a stop until the retry.
    pub waiting_for_people_ms: u64,
}

#[derive(Debug, Serialize)]
pub struct StageCost {
    pub stage: String,
    #[serde(flatten)]
    pub spend: Spend,
}

#[derive(Debug, Serialize)]
pub struct Rounds {
    pub rounds: u64,
    pub builds: u64,
}

#[derive(Debug, Serialize)]
pub struct Flake {
    pub repository: String,
    pub test: String,
    pub count: u64,
}

#[derive(Debug, Serialize)]
pub struct PullRequests {
    pub open: u64,
    pub merged_unchanged: u64,
    pub merged_changed: u64,
    pub closed: u64,
}

/// Work that a build which went straight through would not have needed. No work counts for two causes.
#[derive(Debug, Serialize)]
pub struct Loss {
    /// `pull_closed`, `failed_turns`, `repairs`, `later_rounds`, or `stopped:` and a reason.
    pub cause: String,
    pub description: String,
    pub advice: &'static str,
    pub builds: u64,
    pub cost_usd: Usd,
    pub ms: u64,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Day {
    /// In UTC.
    pub day: jiff::civil::Date,
    pub spend: Spend,
    pub approved: u64,
    pub escalated: u64,
    pub cancelled: u64,
}

/// The start of the period of `span` that ends `now`, unless that is out of range.
pub fn period_start(span: jiff::Span, now: jiff::Timestamp) -> Option<jiff::Timestamp> {
    let now = now.to_zoned_datetime(jiff::tz::TimeZone::UTC);
    Some(now.checked_sub(span.abs()).ok()?.timestamp())
}

impl Time {
    pub fn named(&self) -> [(&'static str, u64); 6] {
        [
            ("model", self.model_ms),
            ("gate and proof", self.gate_ms),
            ("set-up", self.setup_ms),
            ("waiting for a worker", self.waiting_for_worker_ms),
            ("waiting on hold", self.waiting_held_ms),
            ("waiting for people", self.waiting_for_people_ms),
        ]
    }
}

impl PullRequests {
    pub fn named(&self) -> [(&'static str, u64); 4] {
        [
            ("merged unchanged", self.merged_unchanged),
            ("merged after changes", self.merged_changed),
            ("closed unmerged", self.closed),
            ("open", self.open),
        ]
    }
}

impl Loss {
    pub fn new(cause: String, builds: u64, cost_usd: Usd, ms: u64) -> Self {
        let (description, advice) = match (cause.as_str(), cause.strip_prefix("stopped:")) {
            (_, Some("cancelled")) => ("Builds that were cancelled".into(), "Settle the issue before it is labelled."),
            (_, Some(reason)) => (format!("Builds that stopped with {reason}"), advice_on(reason)),
            ("pull_closed", _) => {
                ("Pull requests that were closed unmerged".into(), "Compare their criteria with what was wanted.")
            }
            ("failed_turns", _) => {
                ("Agent turns that gave no report".into(), "Read their logs, and check `sandbox.agent_timeout`.")
            }
            ("repairs", _) => (
                "Repairs after a red gate or a broken rule".into(),
                "Say in AGENTS.md how to run the checks that fail most.",
            ),
            _ => ("Rounds after the first".into(), "Put what reviewers keep finding into AGENTS.md or the criteria."),
        };
        Self { cause, description, advice, builds, cost_usd, ms }
    }

    /// By money, and then by time.
    pub fn biggest(mut losses: Vec<Self>) -> Vec<Self> {
        losses.sort_by_key(|loss| std::cmp::Reverse((loss.cost_usd, loss.ms)));
        losses.truncate(LOSSES_SHOWN);
        losses
    }
}

fn advice_on(reason: &str) -> &'static str {
    match reason {
        "budget" => "Ask for less in one issue, or raise `budget.build_usd`.",
        "environment" | "no_gate" | "config" => "Run `agent-build doctor` on the repository.",
        "agent_failed" => "Check the agent and its model with `agent-build doctor`.",
        "max_rounds" | "no_progress" | "tests_not_agreed" => "Write criteria that a test can decide.",
        "gate_red" | "blocked" | "max_iterations" => "Split such issues, or give them a plan.",
        _ => "The comment on each issue says what to do.",
    }
}

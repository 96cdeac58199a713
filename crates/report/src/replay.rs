//! How the agents did on a repository's merged commits.

use agent_build_core::CommitId;
use agent_build_core::money::{Spend, Usd};
use serde::Serialize;

use super::text::{code, code_cell};
use super::{bullets, cost, counted, document, duration, listed, section, tasks};

const MAX_BYTES: usize = 1024 * 1024;

#[derive(Default)]
pub struct Replay {
    pub cases: Vec<Case>,
    pub skipped: Vec<Skipped>,
}

/// A commit that was built again.
#[derive(Serialize)]
pub struct Case {
    pub commit: CommitId,
    pub subject: String,
    pub outcome: Replayed,
    /// Why it stopped.
    pub reason: Option<&'static str>,
    /// The issue that the request was, where it was not the commit's message.
    pub issue: Option<u64>,
    pub rounds: usize,
    /// Null when a model's price is unknown.
    pub cost_usd: Option<Usd>,
    pub ms: u64,
    /// The kinds of the flags on its receipt.
    pub warnings: Vec<String>,
    /// The names that the commit's tests need, and that the request never gave.
    pub unstated_names: Vec<String>,
    #[serde(skip)]
    pub spend: Spend,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Replayed {
    Solved,
    Stopped,
    ApprovedButWrong,
}

#[derive(Serialize)]
pub struct Skipped {
    pub commit: CommitId,
    pub subject: String,
    pub reason: String,
    #[serde(skip)]
    pub spend: Spend,
}

impl Replay {
    pub fn count(&self, outcome: Replayed) -> usize {
        self.cases.iter().filter(|case| case.outcome == outcome).count()
    }

    pub fn spend(&self) -> Spend {
        self.cases.iter().map(|case| case.spend).chain(self.skipped.iter().map(|one| one.spend)).sum()
    }

    pub fn text(&self) -> String {
        let skipped = self
            .skipped
            .iter()
            .map(|one| format!("{} {}: {}", tasks::commit(&one.commit), code(&one.subject), one.reason));
        let skipped = section("Not graded", bullets(skipped), MAX_BYTES);
        if self.cases.is_empty() {
            return document([format!("**No commit was graded.** Cost: {}.", cost(&self.spend())), skipped]);
        }
        let lead = format!(
            "**Solved {} of {}.** {} stopped, and {} approved but wrong. Cost: {}. Time: {}.",
            self.count(Replayed::Solved),
            self.cases.len(),
            self.count(Replayed::Stopped),
            counted(self.count(Replayed::ApprovedButWrong), "was", "were"),
            cost(&self.spend()),
            duration(self.cases.iter().map(|case| case.ms).sum()),
        );
        let groups = [
            self.group("The request was an issue", |case| case.issue.is_some()),
            self.group("The request was the commit's message, which may give the answer away", |case| {
                case.issue.is_none()
            }),
            self.group("The tests need a name that the request never gave", |case| !case.unstated_names.is_empty()),
        ];
        let head = "| Commit | Subject | Request | Result | Rounds | Cost | Time |\n|---|---|---|---|--:|--:|--:|\n";
        let table = head.to_owned() + &self.cases.iter().map(Case::row).collect::<String>();
        let caution = "A model may know a public repository's commits from its training.".into();
        document([lead, bullets(groups.into_iter().flatten()), table, skipped, caution])
    }

    fn group(&self, title: &str, belongs: impl Fn(&Case) -> bool) -> Option<String> {
        let cases: Vec<&Case> = self.cases.iter().filter(|case| belongs(case)).collect();
        let solved = cases.iter().filter(|case| case.outcome == Replayed::Solved).count();
        (!cases.is_empty()).then(|| format!("{title}: solved {solved} of {}.", cases.len()))
    }
}

impl Case {
    pub fn result(&self) -> String {
        let result = match (self.outcome, &self.warnings[..]) {
            (Replayed::Solved, _) => return "solved".into(),
            (Replayed::Stopped, _) => format!("stopped: `{}`", self.reason.unwrap_or_default()),
            (Replayed::ApprovedButWrong, []) => "**approved but wrong**, with no warning".into(),
            (Replayed::ApprovedButWrong, kinds) => {
                format!("**approved but wrong**; the receipt warned of {}", listed(kinds))
            }
        };
        match &self.unstated_names[..] {
            [] => result,
            names => format!("{result}. The request never gave {}", listed(names)),
        }
    }

    fn row(&self) -> String {
        let (commit, subject) = (tasks::commit(&self.commit), code_cell(&self.subject));
        let request = self.issue.map_or("message".into(), |number| format!("issue {number}"));
        let (result, rounds, cost, time) = (self.result(), self.rounds, cost(&self.spend), duration(self.ms));
        format!("| {commit} | {subject} | {request} | {result} | {rounds} | {cost} | {time} |\n")
    }
}

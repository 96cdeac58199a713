//! What the stories of the main job share.

use serde_json::{Value, json};
use stand_ins::github::Issue;

use crate::world::*;

pub const BRANCH: &str = "agent/1-greet-people-by-name";

/// Makes the shop's gate red.
pub const BAD_EDIT: &str = "echo 'echo Goodbye' > greet.sh";

/// The shop's gate, with a stamp that tells one run of it from another.
pub const STAMPED_GATE: &str = "gate: echo \"stamp=$(date +%s%N)\"; sh test.sh\n";

/// The stamp of the gate run that a prompt quotes.
#[track_caller]
pub fn stamp(prompt: &str) -> String {
    let found = regex::Regex::new(r"stamp=\d+").unwrap().find(prompt);
    found.unwrap_or_else(|| panic!("no stamp in:\n{prompt}")).as_str().into()
}

pub fn shapes(criteria: &[&str]) -> Act {
    reports(json!({"criteria": criteria}))
}

pub fn rules(ruling: &str, reason: &str) -> Act {
    reports(json!({"ruling": ruling, "reason": reason}))
}

/// Changes nothing.
pub fn disputes(finding: &str, evidence: &str) -> Act {
    delivers("").with("disputes", json!([{"finding": finding, "evidence": evidence}]))
}

/// An assessment of the usual spec in which AC2 fails.
pub fn second_unmet() -> Value {
    json!([
        {"id": "AC1", "met": true, "evidence": "`sh greet.sh Ada` printed `Hello, Ada`."},
        {"id": "AC2", "met": false, "evidence": "`sh greet.sh` printed a stray comma."},
    ])
}

impl World {
    #[track_caller]
    pub fn prompt_of(&self, role: &str, nth: usize) -> String {
        self.agents.turns(role)[nth].prompt.clone()
    }

    /// Deliveries are handled in order, so once a stranger's label is refused, every earlier one has been too.
    pub async fn deliveries_handled(&self) {
        self.github.settle().await;
        let issue = self.open_issue("A later issue", "").await;
        self.github.user("stranger").labels(&issue, "agent-build").await;
        self.settled(&issue).await;
    }

    /// The only comment that says why the label started nothing.
    pub async fn refusal_on(&self, issue: &Issue) -> String {
        self.settled(issue).await;
        self.assert_nothing_built();
        assert_eq!(self.github.bot_comments(issue).len(), 1);
        only(self.comments(issue, "refusal"))
    }

    #[track_caller]
    pub fn assert_nothing_built(&self) {
        assert_eq!(self.agents.order(), [""; 0]);
        assert_eq!(self.github.branches(REPO), ["main"]);
        assert_eq!(self.github.pull_requests(REPO), []);
    }

    /// What the branch of a local build changes, as `git diff --name-status` lists it.
    #[track_caller]
    pub fn changed_on(&self, branch: &str) -> Vec<String> {
        let listing = self.git(&["diff", "--name-status", "--no-renames", "HEAD", branch]);
        listing.lines().map(|line| line.replace('\t', " ")).collect()
    }
}

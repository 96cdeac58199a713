//! Findings keep their ids from round to round, whoever restates them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::limits::REPROS_PER_TREE;
use super::{Claim, Dispute, Evidence, FindingId, Ruling, Severity, TreeId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub id: FindingId,
    pub raised_in: u8,
    /// In the words of the last reviewer who made it.
    pub claim: Claim,
    pub state: FindingState,
    /// The implementer's evidence against it.
    pub dispute: Option<String>,
    pub ruling: Option<Ruling>,
    /// The runs of its `repro` command, oldest first.
    pub reproductions: Vec<Reproduction>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reproduction {
    pub command: String,
    pub evidence: Evidence,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingState {
    Open,
    /// Minor: shown to people, and never sent back.
    Noted,
    /// The reviewer of this round did not find it again.
    Cleared(u8),
    Overruled,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings(Vec<Finding>);

impl Findings {
    /// The open ones alone, for another attempt. They were raised before its first round, and may be disputed anew.
    pub fn left_open(&self) -> Self {
        Self(self.open().map(|open| Finding { raised_in: 0, dispute: None, ruling: None, ..open.clone() }).collect())
    }

    pub fn all(&self) -> &[Finding] {
        &self.0
    }

    pub fn open(&self) -> impl Iterator<Item = &Finding> {
        self.0.iter().filter(|finding| finding.state == FindingState::Open)
    }

    pub fn open_ids(&self) -> BTreeSet<FindingId> {
        self.open().map(|finding| finding.id).collect()
    }

    /// The first open finding that is disputed and has no ruling.
    pub fn contested(&self) -> Option<&Finding> {
        self.open().find(|finding| finding.dispute.is_some() && finding.ruling.is_none())
    }

    /// The next command to run on `tree`: a new one, one that blocks, or one that has not been seen to pass.
    pub fn unreproduced(&self, tree: &TreeId) -> Option<(FindingId, &String)> {
        let all = self.0.iter().flat_map(|finding| &finding.reproductions);
        if all.filter(|run| run.evidence.tree == *tree).count() >= REPROS_PER_TREE {
            return None;
        }
        let due = self.0.iter().filter_map(|finding| {
            if finding.state == FindingState::Overruled {
                return None;
            }
            let command = finding.claim.repro.as_ref()?;
            let runs: Vec<&Evidence> =
                finding.reproductions.iter().filter(|run| run.command == *command).map(|run| &run.evidence).collect();
            let is_settled = finding.state != FindingState::Open && runs.last().is_some_and(|run| run.passed);
            (!is_settled && runs.iter().all(|run| run.tree != *tree)).then_some((finding, command))
        });
        due.min_by_key(|(finding, _)| finding.claim.severity).map(|(finding, command)| (finding.id, command))
    }

    pub fn reproduced(&mut self, evidence: Evidence) {
        let Some((id, command)) = self.unreproduced(&evidence.tree) else { return };
        let command = command.clone();
        if let Some(finding) = self.0.iter_mut().find(|finding| finding.id == id) {
            finding.reproductions.push(Reproduction { command, evidence });
        }
    }

    pub fn has_overruled(&self, claim: &Claim) -> bool {
        self.0.iter().any(|finding| finding.state == FindingState::Overruled && same_words(&finding.claim, claim))
    }

    /// A dispute needs evidence, and a ruling is final.
    pub fn dispute(&mut self, dispute: Dispute) {
        let disputable = |finding: &&mut Finding| {
            finding.id == dispute.finding && finding.state == FindingState::Open && finding.ruling.is_none()
        };
        if let Some(finding) = self.0.iter_mut().find(disputable)
            && !dispute.evidence.trim().is_empty()
        {
            finding.dispute = Some(dispute.evidence);
        }
    }

    pub fn rule(&mut self, id: FindingId, ruling: Ruling) {
        if let Some(finding) = self.0.iter_mut().find(|finding| finding.id == id) {
            if !ruling.upheld {
                finding.state = FindingState::Overruled;
            }
            finding.ruling = Some(ruling);
        }
    }

    /// Takes one review's claims. An open finding that it does not restate is cleared.
    pub fn review(&mut self, round: u8, mut claims: Vec<Claim>) {
        let shown = self.open_ids();
        for finding in self.0.iter_mut().filter(|finding| finding.state == FindingState::Open) {
            finding.state = FindingState::Cleared(round);
        }
        claims.sort_by_key(|claim| claim.severity);
        let mut taken = BTreeSet::new();
        for claim in claims {
            // A reviewer knows only the ids that it was shown; any other is its own numbering.
            let id = claim.restates.filter(|id| shown.contains(id) && !taken.contains(id));
            let by_id = self.0.iter().position(|finding| Some(finding.id) == id);
            let known = by_id.or_else(|| self.0.iter().position(|finding| same_words(&finding.claim, &claim)));
            let state = match claim.severity {
                Severity::Blocking => FindingState::Open,
                Severity::Minor => FindingState::Noted,
            };
            match known.and_then(|index| self.0.get_mut(index)) {
                Some(finding) => {
                    if taken.insert(finding.id) && finding.state != FindingState::Overruled {
                        finding.claim = claim;
                        finding.state = state;
                    }
                }
                None => {
                    let id = FindingId(self.0.last().map_or(1, |last| last.id.0 + 1));
                    taken.insert(id);
                    self.0.push(Finding {
                        id,
                        raised_in: round,
                        claim,
                        state,
                        dispute: None,
                        ruling: None,
                        reproductions: Vec::new(),
                    });
                }
            }
        }
    }
}

fn same_words(one: &Claim, other: &Claim) -> bool {
    fn words(claim: &Claim) -> impl Iterator<Item = String> {
        let word = |word: &str| word.trim_matches(['.', ',', '`', '"', '\'']).to_lowercase();
        claim.problem.split_whitespace().map(word)
    }
    one.path == other.path && words(one).eq(words(other))
}

//! The review rounds, and the judge who settles disputes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::findings::Findings;
use super::restart::Restart;
use super::{
    Assessment, Check, Claim, Dispute, Evidence, Finding, FindingId, Job, MAX_ROUNDS, Need, Progress, Proof, Ruling,
    Severity, Stop, TaskAssessment, TaskState, TreeId, Verdict,
};
use crate::Criterion;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Review {
    state: State,
    max_rounds: u8,
    rounds: Vec<Round>,
    findings: Findings,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    AwaitingWork,
    Reviewing(Box<Proof>),
    Judging { tree: TreeId, finding: FindingId },
    Approved(TreeId),
    Stopped(Stop),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub proof: Proof,
    /// Whether the reviewer itself approved, with nothing against it.
    pub approved: bool,
    /// One for each criterion of the spec, in its order.
    pub criteria: Vec<Assessment>,
    /// For those of the plan's tasks that the reviewer named.
    pub tasks: Vec<TaskAssessment>,
    pub exercised: Vec<String>,
    pub tests_adequate: Option<bool>,
    /// What blocked, before any ruling.
    pub blockers: BTreeSet<FindingId>,
    pub judged: BTreeSet<FindingId>,
}

pub enum Answer {
    Approved(TreeId),
    Rework(Vec<Finding>),
}

impl Review {
    pub fn new(max_rounds: u8) -> Self {
        let max_rounds = max_rounds.clamp(1, MAX_ROUNDS);
        Self { state: State::AwaitingWork, max_rounds, rounds: Vec::new(), findings: Findings::default() }
    }

    /// Only the open findings stay.
    pub fn restart(&mut self, restart: &Restart) {
        *self = Self { findings: self.findings.left_open(), ..Self::new(restart.input.limits.max_rounds) };
    }

    /// For work that is new since the rounds came to their end.
    pub fn grant_one_more(&mut self) {
        (self.state, self.max_rounds) = (State::AwaitingWork, self.verdicts().saturating_add(1));
    }

    pub fn open_findings(&self) -> Vec<Finding> {
        self.findings.open().cloned().collect()
    }

    pub fn next(&self) -> Progress<Need, Answer> {
        if let Some((tree, (_, command))) = self.tree().and_then(|tree| Some((tree, self.findings.unreproduced(tree)?)))
        {
            return Progress::Next(Need::Check(Check::Repro { tree: tree.clone(), command: command.clone() }));
        }
        match (&self.state, self.findings.contested()) {
            (State::Reviewing(proof), _) => Progress::Next(Need::Agent(Job::Review {
                proof: proof.clone(),
                since: self.rounds.last().map(|round| round.proof.tree().clone()),
                open: self.open_findings(),
            })),
            (State::Judging { tree, .. }, Some(finding)) => Progress::Next(Need::Agent(Job::Judge {
                tree: tree.clone(),
                finding: Box::new(finding.clone()),
                unmet: self.resting_on_last_blocker(),
            })),
            (State::AwaitingWork | State::Judging { .. }, _) => Progress::Done(Answer::Rework(self.open_findings())),
            (State::Approved(tree), _) => Progress::Done(Answer::Approved(tree.clone())),
            (State::Stopped(stop), _) => Progress::Stop(stop.clone()),
        }
    }

    /// The tree that is being reviewed, or was last.
    fn tree(&self) -> Option<&TreeId> {
        match &self.state {
            State::Reviewing(proof) => Some(proof.tree()),
            _ => self.rounds.last().map(|round| round.proof.tree()),
        }
    }

    pub fn reproduced(&mut self, evidence: Evidence) {
        if self.tree() == Some(&evidence.tree) {
            self.findings.reproduced(evidence);
        }
    }

    pub fn submit(&mut self, proof: Proof, disputes: Vec<Dispute>) {
        for dispute in disputes {
            self.findings.dispute(dispute);
        }
        let seen = self.rounds.iter().any(|round| round.proof.tree() == proof.tree());
        let defies_ruling = self.findings.open().any(|finding| finding.ruling.is_some());
        self.state = if seen && (defies_ruling || self.findings.contested().is_none()) {
            State::Stopped(Stop::SameTree)
        } else {
            State::Reviewing(Box::new(proof))
        };
    }

    /// Refuses a verdict that gives the implementer nothing to act on.
    pub fn reviewed(&mut self, verdict: Verdict, spec: &[Criterion]) -> Result<(), String> {
        let State::Reviewing(proof) = self.state.clone() else { return Ok(()) };
        let criteria: Vec<Assessment> = spec.iter().map(|criterion| assess(criterion, &verdict.criteria)).collect();
        let mut claims = verdict.findings;
        let blocks = |claims: &[Claim]| claims.iter().any(|claim| claim.severity == Severity::Blocking);
        // Criteria that are not met rest on the blockers. Where none can stand, they block by themselves.
        if !claims.iter().any(|claim| claim.severity == Severity::Blocking && !self.findings.has_overruled(claim)) {
            let unmet = spec.iter().zip(&criteria).filter(|(_, assessment)| !assessment.met);
            claims.extend(unmet.map(|(criterion, assessment)| unmet_claim(criterion, assessment)));
            claims.extend(verdict.tasks.iter().filter(|task| task.state != TaskState::Pass).map(unfinished_claim));
        }
        let approved = !blocks(&claims);
        if approved && !verdict.approve {
            return Err("`request_changes` needs a blocking finding or a criterion that is not met".into());
        }
        self.findings.review(self.round(), claims);
        let tree = proof.tree().clone();
        self.rounds.push(Round {
            proof: *proof,
            approved,
            criteria,
            tasks: verdict.tasks,
            exercised: verdict.exercised,
            tests_adequate: verdict.tests_adequate,
            blockers: self.findings.open_ids(),
            judged: BTreeSet::new(),
        });
        self.state = self.conclude(tree);
        Ok(())
    }

    pub fn ruled(&mut self, ruling: Ruling) {
        let State::Judging { tree, finding } = self.state.clone() else { return };
        self.findings.rule(finding, ruling);
        if let Some(round) = self.rounds.last_mut() {
            round.judged.insert(finding);
        }
        self.state = self.conclude(tree);
    }

    fn conclude(&self, tree: TreeId) -> State {
        let open = self.findings.open_ids();
        let repeated = matches!(self.rounds.as_slice(), [.., before, last]
            if last.judged.is_empty() && self.left_open_by(before) == open);
        if let Some(finding) = self.findings.contested() {
            State::Judging { tree, finding: finding.id }
        } else if open.is_empty() {
            State::Approved(tree)
        } else if repeated {
            State::Stopped(Stop::SameFindings)
        } else if self.verdicts() >= self.max_rounds {
            State::Stopped(Stop::MaxRounds)
        } else {
            State::AwaitingWork
        }
    }

    fn left_open_by(&self, round: &Round) -> BTreeSet<FindingId> {
        let overruled = |id: &FindingId| {
            let mut findings = self.findings.all().iter();
            findings.any(|finding| finding.id == *id && finding.ruling.as_ref().is_some_and(|ruling| !ruling.upheld))
        };
        round.blockers.iter().copied().filter(|id| !overruled(id)).collect()
    }

    /// Overruling the last blocker approves the build, so its judge must also weigh the criteria held unmet.
    fn resting_on_last_blocker(&self) -> Vec<String> {
        let round = if self.findings.open().count() == 1 { self.rounds.last() } else { None };
        let unmet = round.into_iter().flat_map(|round| &round.criteria).filter(|assessment| !assessment.met);
        let tasks = round.into_iter().flat_map(|round| &round.tasks).filter(|task| task.state != TaskState::Pass);
        let tasks = tasks.map(|task| format!("task {}: {}", task.id, task.evidence));
        unmet.map(|assessment| format!("{}: {}", assessment.id, assessment.evidence)).chain(tasks).collect()
    }

    fn verdicts(&self) -> u8 {
        u8::try_from(self.rounds.len()).unwrap_or(u8::MAX)
    }

    /// The round that is under way, from 1.
    pub fn round(&self) -> u8 {
        match self.state {
            State::AwaitingWork | State::Reviewing(_) => self.verdicts() + 1,
            _ => self.verdicts(),
        }
    }

    pub fn max_rounds(&self) -> u8 {
        self.max_rounds
    }

    pub fn rounds(&self) -> &[Round] {
        &self.rounds
    }

    pub fn findings(&self) -> &[Finding] {
        self.findings.all()
    }
}

/// A criterion is met only when the reviewer says so, and nowhere says otherwise.
fn assess(criterion: &Criterion, given: &[Assessment]) -> Assessment {
    let weakest = given.iter().filter(|assessment| assessment.id == criterion.id).min_by_key(|one| one.met);
    weakest.cloned().unwrap_or_else(|| Assessment {
        id: criterion.id,
        met: false,
        evidence: "The reviewer did not confirm it.".into(),
    })
}

fn unmet_claim(criterion: &Criterion, assessment: &Assessment) -> Claim {
    blocker(format!("{} is not met: {}", criterion.id, criterion.text), &assessment.evidence)
}

fn unfinished_claim(task: &TaskAssessment) -> Claim {
    blocker(format!("Task {} is not done as planned.", task.id), &task.evidence)
}

fn blocker(problem: String, evidence: &str) -> Claim {
    Claim {
        restates: None,
        severity: Severity::Blocking,
        path: String::new(),
        line: None,
        problem,
        evidence: Some(evidence.into()),
        repro: None,
        side: None,
    }
}

//! Drives a build with agents that answer from a script. A tree is a name, and its gate is red if that begins with `red`.

use std::collections::BTreeMap;

use agent_build_core::outline::{Outline, TaskId, TaskSpec};
use agent_build_core::*;

use crate::play::{committed, limits, standing_on, synced, work_report};

pub const BASE: &str = "base";
const MOST_STEPS: usize = 500;

/// One turn of an agent.
#[derive(Clone)]
pub struct Act {
    /// What it leaves, if it changes the code.
    tree: Option<String>,
    report: Report,
}

pub struct Script {
    pub limits: Limits,
    outline: Option<Outline>,
    acts: BTreeMap<Role, Vec<Act>>,
}

/// A build that has ended.
pub struct Played {
    pub build: Build,
    pub turns: Vec<Turn>,
    /// The tree that reached the branch.
    pub committed: Option<TreeId>,
}

impl Script {
    /// A plain issue. Unless it has a script, the implementer leaves a new green tree in each turn, and the reviewer approves.
    pub fn issue() -> Self {
        Self { limits: limits(MAX_ROUNDS, false), outline: None, acts: BTreeMap::new() }
            .with(Role::Reviewer, [approves()])
    }

    /// With tasks from 1 to `count`.
    pub fn plan(count: usize) -> Self {
        let tasks = (1..=count).map(|number| task(&number.to_string())).collect();
        Self { outline: Some(Outline { tasks, ..Outline::default() }), ..Self::issue() }
    }

    /// The role's turns, in order. The last one repeats.
    pub fn with(mut self, role: Role, acts: impl IntoIterator<Item = Act>) -> Self {
        self.acts.insert(role, acts.into_iter().collect());
        self
    }

    pub fn play(self) -> Played {
        let spec = Spec { title: "title".into(), criteria: vec![criterion()], origin: SpecOrigin::Body };
        let mut played = Played { build: Build::new(spec, Options::default()), turns: Vec::new(), committed: None };
        for _ in 0..MOST_STEPS {
            let Some(step) = played.build.next() else { return played };
            let outcome = self.perform(step, &mut played);
            played.build.apply(outcome);
        }
        panic!("the build does not end");
    }

    fn perform(&self, step: Step, played: &mut Played) -> Outcome {
        let checked = |tree, passed| Outcome::Checked(Evidence::new(tree, RecordId(0), passed));
        match step {
            Step::Screen { .. } => Outcome::Screened(Vec::new()),
            Step::Git(GitStep::Sync(sync)) => Outcome::Synced(self.sync(sync).into()),
            Step::Git(GitStep::Settle(tree)) => Outcome::Settled(tree),
            Step::Git(GitStep::Commit { tree, .. }) => {
                played.committed = Some(tree);
                committed()
            }
            Step::Check(Check::Baseline) => checked(tree(BASE), true),
            Step::Check(Check::Gate { tree, .. }) => checked(tree.clone(), !tree.0.starts_with("red")),
            Step::Check(Check::TestAudit(green)) => checked(green.gate.tree, true),
            Step::Agent(turn) => {
                let Act { tree: name, report } = self.act(turn.job.role(), played);
                played.turns.push(turn);
                let work = name.map(|name| Snapshot { tree: tree(&name), breaches: Vec::new() });
                Outcome::Turn { work, result: TurnResult::Report(report) }
            }
            Step::Publish(Publish::Branch { .. }) => Outcome::Pushed { branch: "agent/1".into() },
            Step::Publish(Publish::PullRequest) => Outcome::Published(Some(Opened { number: 2, url: "url".into() })),
            Step::Publish(_) => Outcome::Published(None),
            step => panic!("no script has {step:?}"),
        }
    }

    /// The base never moves.
    fn sync(&self, sync: Sync) -> Synced {
        let fresh = Work { branch_base: standing_on(tree(BASE), tree(BASE)), tree: tree(BASE) };
        let work = sync.work.unwrap_or(fresh);
        Synced {
            keeps_patch: sync.approved.is_some(),
            finished: sync.finished,
            outline: self.outline.clone(),
            ..synced(work.branch_base, work.tree, self.limits)
        }
    }

    fn act(&self, role: Role, played: &Played) -> Act {
        let nth = played.jobs(role).len();
        match self.acts.get(&role) {
            Some(acts) => acts[nth.min(acts.len() - 1)].clone(),
            None if role == Role::Implementer => delivers(&format!("work {nth}")),
            None => panic!("the {role} has no script"),
        }
    }
}

impl Played {
    /// The role of every turn.
    pub fn order(&self) -> Vec<Role> {
        self.turns.iter().map(|turn| turn.job.role()).collect()
    }

    pub fn jobs(&self, role: Role) -> Vec<&Job> {
        self.turns.iter().map(|turn| &turn.job).filter(|job| job.role() == role).collect()
    }

    /// As in `F1 It is slow`.
    pub fn open_findings(&self) -> Vec<String> {
        let open = self.build.attempt().unwrap().findings.iter().filter(|one| one.state == FindingState::Open);
        open.map(|finding| format!("{} {}", finding.id, finding.claim.problem)).collect()
    }
}

pub fn tree(name: &str) -> TreeId {
    TreeId(name.into())
}

fn criterion() -> Criterion {
    numbered(["criterion".into()]).remove(0)
}

fn task(id: &str) -> TaskSpec {
    TaskSpec { id: TaskId(id.into()), title: format!("Add part {id}"), ..TaskSpec::default() }
}

pub fn delivers(tree: &str) -> Act {
    disputes(tree, &[])
}

pub fn disputes(tree: &str, findings: &[u32]) -> Act {
    let disputes = findings.iter().map(|id| Dispute { finding: FindingId(*id), evidence: "It works.".into() });
    let report = work_report(WorkStatus::Delivered, disputes.collect());
    Act { tree: Some(tree.into()), report: Report::Work(report.into()) }
}

fn blocker(problem: &str) -> Claim {
    Claim {
        restates: None,
        severity: Severity::Blocking,
        path: "greet.sh".into(),
        line: None,
        problem: problem.into(),
        evidence: None,
        repro: None,
        side: None,
    }
}

pub fn approves() -> Act {
    objects(&[])
}

/// Finds the criterion met, and approves unless there is a finding.
pub fn objects(problems: &[&str]) -> Act {
    let findings: Vec<Claim> = problems.iter().map(|problem| blocker(problem)).collect();
    let criteria = vec![Assessment { id: criterion().id, met: true, evidence: "I ran it.".into() }];
    let approve = findings.is_empty();
    let verdict = Verdict { approve, criteria, tasks: vec![], findings, exercised: vec![], tests_adequate: None };
    Act { tree: None, report: Report::Verdict(verdict) }
}

pub fn upholds() -> Act {
    rules(true)
}

pub fn overrules() -> Act {
    rules(false)
}

fn rules(upheld: bool) -> Act {
    Act { tree: None, report: Report::Ruling(Ruling { upheld, is_by_person: false, reason: "I ran it.".into() }) }
}

/// A redefiner's new task.
pub fn adds_task(id: &str) -> Act {
    let proposals = vec![Proposal { task: task(id), cause: Some(Cause::Logic) }];
    Act { tree: None, report: Report::Tasks { proposals, contract: String::new() } }
}

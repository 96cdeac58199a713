//! The effects that the core asks for. A step never decides what follows it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{
    Approval, BranchBase, Breach, CommitId, Coverage, EnvironmentProposal, Evidence, Finding, Green, Milestone, Owner,
    Proof, ProposedCommit, Pushed, RecordId, Stop, TreeId, Work,
};
use crate::Criterion;
use crate::money::Usd;
use crate::outline::TaskId;

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// Look for open blockers, and for others' work on the same issue.
    Screen {
        minds_rivals: bool,
    },
    Git(GitStep),
    Agent(Turn),
    Check(Check),
    Publish(Publish),
    /// Until a time, or else until an input.
    Wait(Option<i64>),
    /// Give this stop back as the outcome: the state is one that no build can go on from.
    Abort(Stop),
}

#[derive(Debug, Clone, PartialEq)]
pub enum GitStep {
    Sync(Sync),
    /// Write the plan's statuses into this tree, and have the implementer go on from there.
    Settle(TreeId),
    /// The milestones in turn, and then the rest by its proposed commits.
    Commit {
        branch_base: BranchBase,
        tree: TreeId,
        milestones: Vec<Milestone>,
        proposed_commits: Vec<ProposedCommit>,
    },
}

/// Fetch the base and the branch, freeze the base's config, gate and guidelines, and move the work onto them.
#[derive(Debug, Clone, PartialEq)]
pub struct Sync {
    pub branch: Option<Pushed>,
    pub work: Option<Work>,
    /// The part of it that finished tasks made.
    pub finished: Option<TreeId>,
    /// The paths in it whose conflicts nobody has resolved. Not every conflict leaves markers.
    pub unresolved: Vec<String>,
    /// Whether to merge a base that has moved into the branch.
    pub takes_base: bool,
    /// Whether what was frozen before stays so.
    pub keeps_settings: bool,
    /// Whether `pause_on_red_base` may hold the build.
    pub minds_red_base: bool,
    /// The last approved tree.
    pub approved: Option<Approval>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Check {
    Baseline,
    /// Whether this environment runs real tests on the base. One that does is kept for the repository.
    Proposal(EnvironmentProposal),
    /// `tests` are the commands that agents supplied, which only add to the gate.
    Gate {
        tree: TreeId,
        tests: Vec<String>,
        extent: Extent,
    },
    /// Whether the red gate `after` has only failures that `before` had. Its record holds the others.
    NoWorse {
        before: Evidence,
        after: Evidence,
    },
    /// Against the running application: the whole journey, in which `steps` must pass, or else that one step.
    Journey {
        tree: TreeId,
        steps: Vec<String>,
        is_whole: bool,
    },
    Presence {
        tree: TreeId,
        paths: Vec<String>,
    },
    /// Whether the tests of `tree` fail soundly on the code of `start`. Until it `has_code`, nothing else may differ.
    RedFirst {
        start: TreeId,
        tree: TreeId,
        coverage: Coverage,
        has_code: bool,
    },
    /// Whether `tree` still has the tests that `agreed` added to `start`.
    Lock {
        start: TreeId,
        agreed: TreeId,
        tree: TreeId,
        coverage: Coverage,
    },
    /// Fails when a mutant survives on the tree of this gate.
    Mutation(Evidence),
    /// Red on base, and weakened checks. It informs, and never blocks.
    TestAudit(Green),
    /// Fails when the finding's command does.
    Repro {
        tree: TreeId,
        command: String,
    },
}

/// How much of the gate runs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Extent {
    Whole,
    /// Without its `final` entries.
    Interim,
    /// Without its `final` entries, and going on past failures.
    Thorough,
    /// All of it, and going on past failures.
    Exhaustive,
}

impl Extent {
    pub fn has_final_entries(self) -> bool {
        matches!(self, Self::Whole | Self::Exhaustive)
    }

    pub fn goes_past_failures(self) -> bool {
        matches!(self, Self::Thorough | Self::Exhaustive)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Publish {
    /// `onto` is our branch and the head that it must still have. Without it, a branch is made.
    Branch { commit: CommitId, onto: Option<(String, CommitId)> },
    /// Open it, or bring it up to date and answer the follow-up.
    PullRequest,
    /// The warnings at the top of the pull request.
    Notices,
    /// Tell people why the build stopped.
    Stop,
    /// Tell people of the pick from a backlog, and have that built.
    Pick,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    pub round: u8,
    /// How many turns of the build came to an end before this one.
    pub serial: u32,
    pub budget: Option<Usd>,
    pub criteria: Vec<Criterion>,
    pub assignment: Option<Assignment>,
    /// Whose agent it is, for a turn that changes the code.
    pub side: Option<String>,
    pub job: Job,
    /// What was wrong with the first try, when this is the second.
    pub retry: Option<String>,
}

/// The task of a plan that a turn is about.
#[derive(Debug, Clone, PartialEq)]
pub struct Assignment {
    pub task: TaskId,
    pub start: TreeId,
    /// Tells this run of it from all others in the build.
    pub run: u32,
    /// What its tests are filed under.
    pub criterion: Criterion,
}

/// Everything that an agent is told beyond the spec.
#[derive(Debug, Clone, PartialEq)]
pub enum Job {
    Choose,
    Shape {
        asked: Vec<String>,
    },
    /// Propose an environment for a base that cannot run for this `cause`. `trials` are the records of earlier proposals.
    SetUp {
        cause: Box<Stop>,
        trials: Vec<RecordId>,
    },
    /// Write, rewrite or add tasks, with the work at `tree`.
    Plan {
        role: Role,
        tree: TreeId,
        findings: Vec<Finding>,
    },
    /// Agree to the plan and its contract, or not.
    Steward {
        tree: TreeId,
    },
    WriteTests {
        tree: TreeId,
        objection: Option<Objection>,
    },
    /// `agreed` is the tree of the earlier agreement, when the implementer has changed its tests.
    Agree {
        start: TreeId,
        agreed: Option<TreeId>,
        red_first_check: Evidence,
        coverage: Coverage,
    },
    Implement {
        tree: TreeId,
        findings: Vec<Finding>,
        repair_reason: Option<RepairReason>,
        agreed: Option<Coverage>,
    },
    /// `since` is the tree of the last review.
    Review {
        proof: Box<Proof>,
        since: Option<TreeId>,
        open: Vec<Finding>,
    },
    Judge {
        tree: TreeId,
        finding: Box<Finding>,
        unmet: Vec<String>,
    },
}

/// Why work goes back to the implementer within a round.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RepairReason {
    RedGate(RecordId),
    RedJourney {
        record: RecordId,
        /// The failing steps that are this side's.
        steps: Vec<Owner>,
    },
    Breaches(Vec<Breach>),
    Remaining(String),
    Conflicts(Vec<String>),
    Survivors(RecordId),
    Locked(Objection),
}

/// Why tests are not accepted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Objection {
    Breaches(Vec<Breach>),
    RedFirstCheck(RecordId),
    Problems(Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Pm,
    TestWriter,
    Checker,
    Implementer,
    Reviewer,
    Judge,
    Planner,
    Steward,
    Redefiner,
    Optimizer,
    Improver,
    Setup,
}

/// What time and money are booked to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Spec,
    Baseline,
    Plan,
    Polish,
    Tests,
    Implement,
    Gate,
    Journey,
    Mutation,
    Proof,
    Review,
    Judge,
}

impl Job {
    pub fn role(&self) -> Role {
        match self {
            Self::Choose | Self::Shape { .. } => Role::Pm,
            Self::SetUp { .. } => Role::Setup,
            Self::Plan { role, .. } => *role,
            Self::Steward { .. } => Role::Steward,
            Self::WriteTests { .. } => Role::TestWriter,
            Self::Agree { .. } => Role::Checker,
            Self::Implement { .. } => Role::Implementer,
            Self::Review { .. } => Role::Reviewer,
            Self::Judge { .. } => Role::Judge,
        }
    }

    /// Whether it mends work that code has refused.
    pub fn is_repair(&self) -> bool {
        use RepairReason::{Breaches, Locked, RedGate, RedJourney};
        matches!(
            self,
            Self::Implement { repair_reason: Some(RedGate(_) | RedJourney { .. } | Breaches(_) | Locked(_)), .. }
                | Self::WriteTests { objection: Some(_), .. }
        )
    }

    pub fn stage(&self) -> Stage {
        match self {
            Self::Choose | Self::Shape { .. } => Stage::Spec,
            Self::SetUp { .. } => Stage::Baseline,
            Self::Plan { role: Role::Planner | Role::Redefiner, .. } | Self::Steward { .. } => Stage::Plan,
            Self::Plan { .. } => Stage::Polish,
            Self::WriteTests { .. } | Self::Agree { .. } => Stage::Tests,
            Self::Implement { .. } => Stage::Implement,
            Self::Review { .. } => Stage::Review,
            Self::Judge { .. } => Stage::Judge,
        }
    }

    /// The records that it refers to.
    pub fn records(&self) -> Vec<RecordId> {
        match self {
            Self::WriteTests { objection: Some(Objection::RedFirstCheck(record)), .. }
            | Self::Agree { red_first_check: Evidence { record, .. }, .. }
            | Self::Implement {
                repair_reason:
                    Some(
                        RepairReason::RedGate(record)
                        | RepairReason::RedJourney { record, .. }
                        | RepairReason::Survivors(record)
                        | RepairReason::Locked(Objection::RedFirstCheck(record)),
                    ),
                ..
            } => vec![*record],
            Self::SetUp { trials, .. } => trials.clone(),
            Self::Review { proof, .. } => proof.records().collect(),
            _ => Vec::new(),
        }
    }

    /// The tree that the job carries on from, for those whose changes are kept.
    pub fn works_on(&self) -> Option<&TreeId> {
        match self {
            Self::WriteTests { tree, .. } | Self::Implement { tree, .. } => Some(tree),
            _ => None,
        }
    }

    /// The tree that the agent works on. `None` for the bare base.
    pub fn tree(&self) -> Option<&TreeId> {
        match self {
            Self::Choose | Self::Shape { .. } | Self::SetUp { .. } => None,
            Self::Agree { red_first_check, .. } => Some(&red_first_check.tree),
            Self::Review { proof, .. } => Some(proof.tree()),
            Self::WriteTests { tree, .. }
            | Self::Implement { tree, .. }
            | Self::Judge { tree, .. }
            | Self::Plan { tree, .. }
            | Self::Steward { tree } => Some(tree),
        }
    }
}

impl Check {
    /// The tree that it judges. `None` for the base.
    pub fn tree(&self) -> Option<&TreeId> {
        match self {
            Self::Baseline | Self::Proposal(_) => None,
            Self::NoWorse { after: gate, .. } | Self::Mutation(gate) | Self::TestAudit(Green { gate, .. }) => {
                Some(&gate.tree)
            }
            Self::Gate { tree, .. }
            | Self::Journey { tree, .. }
            | Self::Presence { tree, .. }
            | Self::RedFirst { tree, .. }
            | Self::Lock { tree, .. }
            | Self::Repro { tree, .. } => Some(tree),
        }
    }

    pub fn stage(&self) -> Stage {
        match self {
            Self::Baseline | Self::Proposal(_) => Stage::Baseline,
            Self::Gate { .. } | Self::NoWorse { .. } | Self::Presence { .. } => Stage::Gate,
            Self::RedFirst { .. } | Self::Lock { .. } => Stage::Tests,
            Self::Journey { .. } => Stage::Journey,
            Self::Mutation(_) => Stage::Mutation,
            Self::TestAudit(_) | Self::Repro { .. } => Stage::Proof,
        }
    }
}

impl Role {
    pub const ALL: [Self; 12] = [
        Self::Pm,
        Self::TestWriter,
        Self::Checker,
        Self::Implementer,
        Self::Reviewer,
        Self::Judge,
        Self::Planner,
        Self::Steward,
        Self::Redefiner,
        Self::Optimizer,
        Self::Improver,
        Self::Setup,
    ];
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pm => "pm",
            Self::TestWriter => "test_writer",
            Self::Checker => "checker",
            Self::Implementer => "implementer",
            Self::Reviewer => "reviewer",
            Self::Judge => "judge",
            Self::Planner => "planner",
            Self::Steward => "steward",
            Self::Redefiner => "redefiner",
            Self::Optimizer => "optimizer",
            Self::Improver => "improver",
            Self::Setup => "setup",
        })
    }
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Spec => "spec",
            Self::Baseline => "baseline",
            Self::Plan => "plan",
            Self::Polish => "polish",
            Self::Tests => "tests",
            Self::Implement => "implement",
            Self::Gate => "gate",
            Self::Journey => "journey",
            Self::Mutation => "mutation",
            Self::Proof => "proof",
            Self::Review => "review",
            Self::Judge => "judge",
        }
    }
}

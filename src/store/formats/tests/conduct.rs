//! What a build does next, in words that outlast the names of Rust's types. Keys may be added here, and none changed.

use agent_build_core::{Build, Check, Evidence, Finding, GitStep, Job, Publish, RepairReason, Step, Turn};
use serde_json::{Value, json};

pub fn of(build: &Build) -> Value {
    json!({
        "next": build.next().as_ref().map(step),
        "status": build.status().name(),
        "reason": build.reason(),
        "may_go_on": build.may_go_on(),
        "branch": build.branch().pushed().map(|pushed| &pushed.branch),
        "pull_request": build.pull().map(|pull| pull.opened.number),
    })
}

fn step(step: &Step) -> Value {
    match step {
        Step::Screen { minds_rivals, .. } => json!({"kind": "screen", "minds_rivals": minds_rivals}),
        Step::Git(GitStep::Sync(sync)) => json!({
            "kind": "sync",
            "tree": sync.work.as_ref().map(|work| &work.tree),
            "finished": sync.finished,
            "approved": sync.approved.as_ref().map(|approved| [&approved.base, &approved.tree]),
            "takes_base": sync.takes_base,
            "keeps_settings": sync.keeps_settings,
        }),
        Step::Git(GitStep::Settle(tree)) => json!({"kind": "settle", "tree": tree}),
        Step::Git(GitStep::Commit { branch_base, tree, milestones, .. }) => {
            json!({"kind": "commit", "tree": tree, "parent": branch_base.tip, "milestones": milestones.len()})
        }
        Step::Agent(agents_turn) => turn(agents_turn),
        Step::Check(asked) => check(asked),
        Step::Publish(Publish::Branch { commit, onto, .. }) => json!({"kind": "push", "commit": commit, "onto": onto}),
        Step::Publish(Publish::PullRequest) => json!({"kind": "pull_request"}),
        Step::Publish(Publish::Notices) => json!({"kind": "notices"}),
        Step::Publish(Publish::Stop | Publish::Pick) => json!({"kind": "announce_stop"}),
        Step::Wait(until) => json!({"kind": "wait", "until": until}),
        Step::Abort(_) => json!({"kind": "abort"}),
    }
}

fn turn(turn: &Turn) -> Value {
    let ids = |findings: &[Finding]| findings.iter().map(|finding| finding.id).collect::<Vec<_>>();
    let mut seen = match &turn.job {
        Job::Choose => json!({"kind": "choose"}),
        Job::Shape { asked, .. } => json!({"kind": "shape", "asked": asked}),
        Job::SetUp { trials, .. } => json!({"kind": "set_up", "trials": trials.len()}),
        Job::Plan { tree, findings, .. } => json!({"kind": "plan", "tree": tree, "findings": ids(findings)}),
        Job::Steward { tree, .. } => json!({"kind": "agree_to_plan", "tree": tree}),
        Job::WriteTests { tree, objection, .. } => {
            json!({"kind": "write_tests", "tree": tree, "is_correction": objection.is_some()})
        }
        Job::Agree { start, agreed, red_first_check, .. } => {
            json!({"kind": "agree_to_tests", "start": start, "agreed": agreed, "tree": red_first_check.tree})
        }
        Job::Implement { tree, findings, repair_reason, .. } => {
            json!({"kind": "implement", "tree": tree, "findings": ids(findings), "setback": repair_reason.as_ref().map(cause)})
        }
        Job::Review { proof, since, open, .. } => {
            json!({"kind": "review", "tree": proof.tree(), "since": since, "findings": ids(open)})
        }
        Job::Judge { tree, finding, .. } => json!({"kind": "judge", "tree": tree, "findings": [finding.id]}),
    };
    seen["role"] = json!(turn.job.role().to_string());
    seen["round"] = json!(turn.round);
    seen["criteria"] = turn.criteria.iter().map(|criterion| criterion.id.to_string()).collect();
    seen["task"] = json!(turn.assignment.as_ref().map(|assignment| &assignment.task));
    seen["side"] = json!(turn.side);
    seen["is_second_try"] = json!(turn.retry.is_some());
    seen
}

fn cause(repair_reason: &RepairReason) -> &'static str {
    match repair_reason {
        RepairReason::RedGate(..) => "red_gate",
        RepairReason::RedJourney { .. } => "red_journey",
        RepairReason::Breaches(..) => "breaches",
        RepairReason::Remaining(..) => "remaining",
        RepairReason::Conflicts(..) => "conflicts",
        RepairReason::Survivors(..) => "survivors",
        RepairReason::Locked(..) => "locked",
    }
}

fn check(check: &Check) -> Value {
    match check {
        Check::Baseline => json!({"kind": "baseline"}),
        Check::Proposal(proposal) => json!({"kind": "proposal", "commands": proposal.gate}),
        Check::Gate { tree, tests, .. } => json!({"kind": "gate", "tree": tree, "commands": tests}),
        Check::NoWorse { before, after, .. } => json!({"kind": "no_worse", "start": before.tree, "tree": after.tree}),
        Check::Journey { tree, steps, is_whole, .. } => {
            json!({"kind": "journey", "tree": tree, "steps": steps, "is_whole": is_whole})
        }
        Check::Presence { tree, paths, .. } => json!({"kind": "presence", "tree": tree, "paths": paths}),
        Check::RedFirst { start, tree, coverage, .. } => {
            json!({"kind": "trial", "start": start, "tree": tree, "commands": coverage.commands()})
        }
        Check::Lock { start, agreed, tree, .. } => {
            json!({"kind": "lock", "start": start, "agreed": agreed, "tree": tree})
        }
        Check::Mutation(Evidence { tree, .. }) => json!({"kind": "mutation", "tree": tree}),
        Check::TestAudit(green) => json!({"kind": "examination", "tree": green.gate.tree}),
        Check::Repro { tree, command, .. } => json!({"kind": "repro", "tree": tree, "commands": [command]}),
    }
}

//! The one comment that follows a build, and the same story as lines for a terminal.

use agent_build_analysis::brief::Mode;
use agent_build_core::outline::TaskStatus;
use agent_build_core::{
    AttemptView, Build, Check, GitStep, Job, RedBase, RepairReason, Role, RoundEvidence, Status, Step, TaskRun,
    Trigger, WaitReason,
};

use super::headline::gate_state;
use super::notes::notes;
use super::text::{code, one_line};
use super::{
    View, budget, cost, counted, document, feature, follow_up, gate, rounds, short, spec, stop, tasks, trigger,
};

pub fn history(view: &View) -> String {
    let build = &view.build;
    let is_one_off = view.request.mode == Some(Mode::OneOff);
    let cancel = match view.request.is_held_by_label(build) {
        _ if is_one_off => "To cancel, stop the job that runs it.".into(),
        true => format!("Remove the {} label to cancel.", code(view.request.label(&view.label))),
        false => "Comment `/agent-build cancel` to cancel.".into(),
    };
    let (mark, lead) = match (build.status(), build.obstacle(), build.park()) {
        _ if build.is_paused() => ("⏸️", whereabouts(build)),
        (_, Some(_), _) => ("⏸️", format!("{} {cancel}", whereabouts(build))),
        (_, _, Some(park)) => ("⏸️", budget::parked(view, park)),
        (Status::Running, ..) => ("⏳", document([whereabouts(build), cancel])),
        (Status::Approved | Status::Unreviewed | Status::Picked | Status::Proved, ..) => ("✅", whereabouts(build)),
        (Status::Cancelled, ..) if is_one_off => ("⏹️", kept_branch(build)),
        (Status::Cancelled, ..) => ("⏹️", whereabouts(build)),
        (Status::Escalated | Status::Waiting, ..) => ("🛑", whereabouts(build)),
    };
    document([
        format!("## {mark} {}", title(build)),
        lead,
        view.page.as_ref().map(|page| format!("[This build on the dashboard]({page})")).unwrap_or_default(),
        tasks::checklist(view),
        tasks::blocked(view),
        feature::journeys(view),
        feature::contract(view),
        spec::criteria(build.spec()),
        follow_up::earlier(view),
        rounds::rounds(view),
        gate::gate(view, build.last_gate()),
        notes(view),
        cost::by_stage(view),
    ])
}

/// Where the work is, or what it waits for.
pub fn whereabouts(build: &Build) -> String {
    match (build.obstacle(), build.pull(), build.branch().pushed()) {
        _ if build.is_paused() => "The work so far is kept. `/agent-build resume` goes on with it.".into(),
        (Some(WaitReason::RedBase(base)), ..) => red_base(base),
        (Some(WaitReason::Issues(blockers)), ..) => {
            let that = if blockers.len() == 1 { "that is" } else { "they are" };
            format!("This issue is blocked by {}. The build starts by itself once {that} closed.", blockers.join(", "))
        }
        (_, Some(pull), _) => pull.opened.url.clone(),
        (.., Some(_)) if build.status() == Status::Cancelled => {
            format!("{} `/agent-build retry` goes on from it.", kept_branch(build))
        }
        _ if build.stop().is_some() => kept_branch(build),
        _ => String::new(),
    }
}

fn kept_branch(build: &Build) -> String {
    build.branch().pushed().map(|pushed| format!("The work is on {}.", code(&pushed.branch))).unwrap_or_default()
}

fn red_base(RedBase { branch, commits, checks, commands, label, .. }: &RedBase) -> String {
    let cause = match &checks[..] {
        [] => format!("the gate is red there, on {}", super::listed(commands)),
        [check] => format!("its check {} is red", code(check)),
        _ => format!("its checks {} are red", super::listed(checks)),
    };
    let head = commits.first().map_or("", tasks::commit);
    format!(
        "{} is failing at {head}: {cause}. The build starts by itself once it is green. If this issue is what fixes it, add the label {}.",
        code(branch),
        code(label)
    )
}

pub fn title(build: &Build) -> String {
    let about = |words: String| match build.trigger() {
        Trigger::Request => words,
        trigger => format!("{words}, for {}", trigger::cause(trigger)),
    };
    match (build.status(), build.stop()) {
        _ if build.is_paused() => "Paused".into(),
        (_, Some(stop)) => about(stop::title(stop)),
        _ if matches!(build.obstacle(), Some(WaitReason::RedBase(_))) => "Waiting for a green base".into(),
        _ if build.obstacle().is_some() => "Waiting for other issues".into(),
        (Status::Waiting, _) => "Waiting".into(),
        (Status::Proved, _) => "The change is proved".into(),
        (Status::Picked, _) => "Picked from the backlog".into(),
        (Status::Approved, _) if *build.trigger() == Trigger::Request => "Pull request opened".into(),
        (Status::Approved, _) => about("Pull request updated".into()),
        _ => about(doing(build)),
    }
}

/// [`title`], also for a build that opens no pull request.
pub fn headline(build: &Build) -> String {
    match (build.pull(), build.branch().pushed()) {
        (None, Some(pushed)) if build.has_ended() && build.stop().is_none() => {
            format!("The work is on {}", code(&pushed.branch))
        }
        _ => title(build),
    }
}

/// The step that is under way.
pub fn doing(build: &Build) -> String {
    let in_round = |what: &str| {
        let (round, most) = build.attempt().map_or((1, 1), |attempt| (attempt.round, attempt.max_rounds));
        let (counts, plan) = (build.counts(), build.attempt().map(|attempt| attempt.plan));
        match (build.current_task(), plan.is_some_and(|plan| plan.is_among_tasks)) {
            (Some(task), _) => format!("Task {} ({} of {} done): {what}", code(&task.id.0), counts.done, counts.total),
            (None, true) => format!("Between tasks: {what}"),
            (None, false) => format!("Round {round} of {most}: {what}"),
        }
    };
    match build.next() {
        Some(Step::Screen { .. } | Step::Git(GitStep::Sync(_))) => "Reading the repository".into(),
        Some(Step::Check(Check::Baseline)) => "Running the gate on the base".into(),
        Some(Step::Check(Check::Proposal(_))) => "Trying the environment that the setup agent proposes".into(),
        Some(Step::Git(GitStep::Settle(_))) => in_round("going back to the finished work"),
        Some(Step::Check(Check::Presence { .. })) => in_round("looking for its files"),
        Some(Step::Check(Check::Gate { .. } | Check::NoWorse { .. })) => in_round("running the gate"),
        Some(Step::Check(Check::Journey { is_whole: true, .. })) => in_round("running the whole journey"),
        Some(Step::Check(Check::Journey { .. })) => in_round("running its step of the journey"),
        Some(Step::Check(Check::RedFirst { .. })) => in_round("running the tests without the code"),
        Some(Step::Check(Check::Lock { .. })) => in_round("comparing the tests with those agreed"),
        Some(Step::Check(Check::Mutation(_))) => in_round("mutating the changed lines"),
        Some(Step::Check(Check::TestAudit(_))) => in_round("running the new tests on the base"),
        Some(Step::Check(Check::Repro { .. })) => in_round("reproducing a finding"),
        Some(Step::Agent(turn)) => match turn.job {
            Job::Choose => "Picking from the backlog".into(),
            Job::SetUp { .. } => "Asking the setup agent how the tests are run".into(),
            Job::Shape { .. } => "Working out the acceptance criteria".into(),
            Job::Implement { repair_reason: Some(RepairReason::RedGate(_)), .. } => in_round("repairing a red gate"),
            Job::Implement { repair_reason: Some(RepairReason::RedJourney { .. }), .. } => {
                in_round("repairing the journey")
            }
            Job::Implement { repair_reason: Some(RepairReason::Breaches(_)), .. } => {
                in_round("undoing changes that break a rule")
            }
            Job::Implement { repair_reason: Some(RepairReason::Survivors(_)), .. } => {
                in_round("strengthening the tests")
            }
            Job::Implement { repair_reason: Some(RepairReason::Conflicts(_)), .. } => in_round("resolving conflicts"),
            Job::Plan { role: Role::Planner, .. } => "Planning the tasks".into(),
            Job::Plan { role: Role::Redefiner, .. } => "Redefining the plan".into(),
            Job::Plan { role, .. } => format!("Asking the {role} for polish"),
            Job::Steward { .. } => "Asking the steward to agree to the plan".into(),
            Job::WriteTests { .. } => in_round("writing the tests"),
            Job::Agree { .. } => in_round("checking the tests"),
            Job::Implement { .. } => in_round("implementing"),
            Job::Review { .. } => in_round("reviewing"),
            Job::Judge { finding, .. } => in_round(&format!("a judge is ruling on {}", finding.id)),
        },
        Some(Step::Git(GitStep::Commit { .. }) | Step::Publish(_)) => "Delivering".into(),
        Some(Step::Wait(_)) => "Waiting".into(),
        Some(Step::Abort(_)) => "Stopping".into(),
        None => "Done".into(),
    }
}

/// What has happened so far, one line each. A later view only ever adds lines.
pub fn progress(view: &View) -> Vec<String> {
    let Some((attempt, baseline)) = view.build.attempt().and_then(|attempt| Some((attempt, attempt.baseline?))) else {
        return Vec::new();
    };
    let colour = |passed: bool| if passed { "green" } else { "red" };
    let criteria = counted(attempt.spec.criteria.len(), "criterion", "criteria");
    let mut lines = vec![
        match attempt.spec.criteria[..] {
            [] => "Spec: the plan".into(),
            _ => format!("Spec: {criteria}, {}", spec::origin(attempt.spec)),
        },
        format!("Base: the gate is {}", colour(baseline.passed)),
    ];
    if view.request.change.is_some() {
        return lines.split_off(1);
    }
    for number in 1..=attempt.round {
        for TaskRun { task: id, status, .. } in attempt.plan.task_log.iter().filter(|run| run.round == number) {
            let title = attempt.plan.item(id).map_or("", |item| &item.spec.title);
            let status = if *status == TaskStatus::Done { "done" } else { "blocked" };
            lines.push(one_line(&format!("Task {id} is {status}: {title}"), 200));
        }
        // A green gate is followed by one run of the journey, where there is one.
        let mut journey_runs = attempt.journey_runs.iter().filter(|run| run.round == number);
        for RoundEvidence { evidence: gate, .. } in attempt.gates.iter().filter(|gate| gate.round == number) {
            lines.push(format!("Round {number}: the gate {} on {}", gate_state(view, gate), short(&gate.tree)));
            let journey_run = gate.passed.then(|| journey_runs.next()).flatten();
            lines.extend(
                journey_run.map(|run| format!("Round {number}: the journey is {}", colour(run.evidence.passed))),
            );
        }
        lines.extend(review_line(view, attempt, number));
    }
    lines
}

fn review_line(view: &View, attempt: AttemptView, number: u8) -> Option<String> {
    let round = attempt.rounds.get(usize::from(number) - 1)?;
    let is_settled = number < attempt.round || view.build.ending().is_some();
    is_settled.then(|| format!("Round {number}: {}", rounds::verdict(attempt, round)))
}

//! The one comment that follows a build, and the same story as lines for a terminal.

use super::text::code;
use super::{View, cost, counted, document, escalation, gate, rounds, short, spec};
use crate::build::{Attempt, Check, GitStep, Job, Setback, Status, Step};

pub fn history(view: &View) -> String {
    let (build, attempt) = (&view.build, view.build.attempt());
    let branch = build.pushed().map(|(branch, _)| format!("The work is on {}.", code(branch))).unwrap_or_default();
    let (title, lead) = match (build.status(), build.stop(), build.park()) {
        (_, _, Some(park)) => ("⏸️ Waiting".into(), escalation::parked(view, park)),
        (status, Some(stop), _) => {
            let mark = if status == Status::Cancelled { "⏹️" } else { "🛑" };
            (format!("{mark} {}", escalation::title(stop)), branch)
        }
        (Status::Approved, ..) => ("✅ Pull request opened".into(), build.pull_request().unwrap_or_default().into()),
        _ => (format!("⏳ {}", doing(view)), format!("Remove the {} label to cancel.", code(&view.label))),
    };
    document([
        format!("## {title}"),
        lead,
        spec::criteria(build.spec()),
        rounds::rounds(view),
        gate::gate(view, attempt.and_then(|attempt| attempt.gates().last()).map(|(_, evidence)| evidence)),
        gate::notes(view),
        cost::by_stage(view),
    ])
}

/// The step that is under way.
pub fn doing(view: &View) -> String {
    let in_round = |what: &str| {
        let (round, most) = view.build.attempt().map_or((1, 1), |attempt| (attempt.round(), attempt.max_rounds()));
        format!("Round {round} of {most}: {what}")
    };
    match view.build.next() {
        Some(Step::Git(GitStep::ReadBase)) => "Reading the repository".into(),
        Some(Step::Check(Check::Baseline)) => "Running the gate on the base".into(),
        Some(Step::Check(Check::Gate { .. })) => in_round("running the gate"),
        Some(Step::Check(Check::Trial { .. })) => in_round("running the tests without the code"),
        Some(Step::Check(Check::Lock { .. })) => in_round("comparing the tests with those agreed"),
        Some(Step::Check(Check::Mutation(_))) => in_round("mutating the changed lines"),
        Some(Step::Check(Check::Examination(_))) => in_round("running the new tests on the base"),
        Some(Step::Check(Check::Repro { .. })) => in_round("reproducing a finding"),
        Some(Step::Agent(turn)) => match turn.job {
            Job::Shape => "Working out the acceptance criteria".into(),
            Job::Implement { setback: Some(Setback::RedGate(_)), .. } => in_round("repairing a red gate"),
            Job::Implement { setback: Some(Setback::Breaches(_)), .. } => in_round("undoing changes that break a rule"),
            Job::Implement { setback: Some(Setback::Survivors(_)), .. } => in_round("strengthening the tests"),
            Job::WriteTests { .. } => in_round("writing the tests"),
            Job::Agree { .. } => in_round("checking the tests"),
            Job::Implement { .. } => in_round("implementing"),
            Job::Review { .. } => in_round("reviewing"),
            Job::Judge { finding, .. } => in_round(&format!("a judge is ruling on {}", finding.id)),
        },
        Some(Step::Git(GitStep::Commit { .. }) | Step::Publish(_)) => "Delivering".into(),
        Some(Step::Wait(_)) => "Waiting".into(),
        None => "Done".into(),
    }
}

/// What has happened so far, one line each. A later view only ever adds lines.
pub fn progress(view: &View) -> Vec<String> {
    let Some((attempt, baseline)) = view.build.attempt().and_then(|attempt| Some((attempt, attempt.baseline()?)))
    else {
        return Vec::new();
    };
    let colour = |passed: bool| if passed { "green" } else { "red" };
    let criteria = counted(attempt.spec().criteria.len(), "criterion", "criteria");
    let mut lines = vec![
        format!("Spec: {criteria}, {}", spec::origin(attempt.spec())),
        format!("Base: the gate is {}", colour(baseline.passed)),
    ];
    for number in 1..=attempt.round() {
        let gates = attempt.gates().iter().filter(|(round, _)| *round == number);
        lines.extend(
            gates.map(|(_, gate)| {
                format!("Round {number}: the gate is {} on {}", colour(gate.passed), short(&gate.tree))
            }),
        );
        lines.extend(review_line(view, attempt, number));
    }
    lines
}

fn review_line(view: &View, attempt: &Attempt, number: u8) -> Option<String> {
    let round = attempt.rounds().get(usize::from(number) - 1)?;
    let is_settled = number < attempt.round() || view.build.ending().is_some();
    is_settled.then(|| format!("Round {number}: {}", rounds::verdict(attempt, round)))
}

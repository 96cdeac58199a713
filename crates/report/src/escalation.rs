//! Why a build stopped, and what a person can do about it.

use agent_build_analysis::brief::Mode;
use agent_build_analysis::config::REPOSITORY_CONFIG;
use agent_build_core::{Breach, Cap, Diagnosis, Objection, Stop, UNASKED_FOLLOW_UPS, WaitReason};

use super::built::{built, shown_tree};
use super::notes::notes;
use super::stop::{are_conflicts, problem, title};
use super::text::{code, fenced, inline, quote};
use super::{View, budget, bullets, cost, document, feature, gate, pick, rounds, section, share, spec, tasks, trigger};

const MAX_LISTED: usize = 30;

pub fn escalation(view: &View) -> String {
    let (build, attempt) = (&view.build, view.build.attempt());
    if let Some(Stop::NothingReady { reason }) = build.stop() {
        return pick::nothing_ready(view, reason);
    }
    let (title, cause, next) = match (build.stop(), build.park()) {
        (Some(stop), _) => (title(stop), cause(view, stop), next_step(view, stop)),
        (None, Some(park)) => ("Waiting".into(), budget::parked(view, park), String::new()),
        (None, None) => ("Interrupted".into(), "Run the same command again to carry on.".into(), String::new()),
    };
    let reviewed =
        attempt.and_then(|attempt| attempt.rounds.last()).filter(|round| Some(round.proof.tree()) == shown_tree(build));
    let unfinished =
        if matches!(build.stop(), Some(Stop::TasksBlocked | Stop::MaxIterations)) { attempt } else { None };
    document([
        format!("## {title}"),
        trigger::nothing_pushed(build),
        cause,
        section("What to do next", next, 4_000),
        tasks::blocked(view),
        rounds::unresolved(view),
        tasks::checklist(view),
        feature::contract(view),
        section("What was built", built(view), 8_000),
        tasks::files(view),
        unfinished.map(|attempt| gate::gate(view, attempt.plan.interim_gate)).unwrap_or_default(),
        reviewed.map_or_else(|| spec::criteria(build.spec()), |round| spec::assessed(build.spec(), round)),
        reviewed.and(view.reviewed()).map(|reviewed| reviewed.look("⚠️ Flagged on this tree")).unwrap_or_default(),
        notes(view),
        cost::by_stage(view),
        format!("<sub>Reason: `{}`</sub>", build.reason().unwrap_or("none")),
    ])
}

pub fn cause(view: &View, stop: &Stop) -> String {
    let said = |lead: &str, words: &str| document([lead.into(), quote(words, 4_000)]);
    match stop {
        Stop::NeedsSpec { questions } if questions.is_empty() => {
            "No testable acceptance criteria could be worked out.".into()
        }
        Stop::NeedsSpec { questions } => {
            let room = share(8_000, questions.len());
            let list = (1..).zip(questions).map(|(number, question)| format!("{number}. {}\n", inline(question, room)));
            document(["Nothing is built without a spec, and the pm agent asks:".into(), list.collect()])
        }
        Stop::NeedsApproval => {
            "The pm agent wrote the criteria below, and this repository wants them approved first.".into()
        }
        Stop::Rivals(urls) => {
            document(["Nothing was built, so as not to compete with:".into(), bullets(urls.iter().cloned())])
        }
        Stop::TooManyFollowUps => {
            format!(
                "{UNASKED_FOLLOW_UPS} reviews were taken up with no command between them, so another bot may be writing them."
            )
        }
        Stop::NoChanges { summary } if summary.is_empty() => "The tree is as it is on the base.".into(),
        Stop::Config { problem } | Stop::BadPlan { problem } => fenced(problem, 4_000),
        Stop::PlanDone => "No model was called, and nothing was changed.".into(),
        Stop::TasksBlocked => "No more tasks can run. The work of the blocked ones was rolled back.".into(),
        Stop::MaxIterations => "As many tasks were started as `max_iterations` allows.".into(),
        Stop::Absent(record) => format!("It is to modify {}.", super::listed(view.records.absent(*record))),
        Stop::NoGate => document([
            "No command that tests this repository was found, and nothing is delivered unchecked.".into(),
            super::environment::refused_proposals(view),
        ]),
        Stop::Environment(diagnosis) => document([problem(diagnosis), super::environment::refused_proposals(view)]),
        Stop::Undeliverable(diagnosis) => problem(diagnosis),
        Stop::Blocked { summary } => said("It cannot go on without a person:", summary),
        Stop::NoChanges { summary } => said("The implementer left the tree as it is on the base, and says:", summary),
        Stop::GateRed(record) => {
            let failure = view.records.gate(*record).map(gate::failure).unwrap_or_default();
            document(["It was red three times in a row. The last time:".into(), failure])
        }
        Stop::RedAsOnBase(evidence) => {
            let base = view.baseline().zip(view.records.gate(evidence.record));
            let run = base.and_then(|(base, record)| record.failure_from(base));
            document([
                "A command fails on this change just as it does on the untouched base. Its failures cannot be compared \
                 test by test, or they keep a later step from running, so a new one could hide behind them."
                    .into(),
                run.map(gate::failed_run).unwrap_or_default(),
            ])
        }
        Stop::JourneyRed(record) => feature::failure(view, *record),
        Stop::PlanNotAgreed(problems) => {
            document(["The plan went back to the planner twice, and the steward still holds:".into(), listed(problems)])
        }
        Stop::Breaches(breaches) => document(["The work went back twice, and still:".into(), broken_rules(breaches)]),
        Stop::TestsNotAgreed(objection) => {
            document(["The tests went back twice, and still:".into(), objections(view, objection)])
        }
        Stop::SameTree => "The implementer handed in a tree that was already reviewed, and disputed nothing.".into(),
        Stop::SameFindings => "Two reviews in a row were blocked by the same findings.".into(),
        Stop::MaxRounds => "Blocking findings remain after the last review.".into(),
        Stop::AgentFailed { problem, .. } => {
            document(["It was tried twice. The second time:".into(), fenced(problem, 4_000)])
        }
        Stop::Budget { cap, limit } => budget::reached(view, *cap, limit),
        Stop::Cancelled(_) | Stop::NothingReady { .. } => String::new(),
    }
}

fn broken_rules(breaches: &[Breach]) -> String {
    bullets(breaches.iter().take(MAX_LISTED).map(|breach| format!("{} {}", code(&breach.path), breach.rule)))
}

fn listed(problems: &[String]) -> String {
    bullets(problems.iter().take(MAX_LISTED).map(|problem| inline(problem, share(8_000, problems.len()))))
}

fn objections(view: &View, objection: &Objection) -> String {
    match objection {
        Objection::Breaches(breaches) => broken_rules(breaches),
        Objection::Problems(problems) => listed(problems),
        Objection::RedFirstCheck(record) => {
            let unfit = view
                .records
                .red_first_check(*record)
                .into_iter()
                .flat_map(|red_first_check| &red_first_check.objections);
            bullets(unfit.take(MAX_LISTED).map(|one| format!("{} {}", code(&one.subject), one.why)))
        }
    }
}

/// Why a build ends that would have to wait, where no service would take it up again.
pub fn cannot_wait(view: &View) -> Diagnosis {
    match (view.build.obstacle(), view.build.park()) {
        (Some(WaitReason::Issues(blockers)), _) => {
            Diagnosis::new(format!("This issue is blocked by {}.", blockers.join(", ")), "Wait until that is closed.")
        }
        (Some(WaitReason::RedBase(base)), _) => Diagnosis::new(
            format!("`{}` is failing.", base.branch),
            format!("Wait until it is green, or add the label `{}` if this issue is what fixes it.", base.label),
        ),
        (_, Some(park)) => {
            let remedy = format!("Wait until {}.", budget::end_of(park));
            Diagnosis { output: park.said.clone(), ..Diagnosis::new(format!("{}.", budget::cause_of(park)), remedy) }
        }
        (None, None) => Diagnosis::new("GitHub or the network is not available for now.", "Wait a while."),
    }
}

/// Where nobody hears a reply, only the label starts anything.
fn next_step_with_label(view: &View, stop: &Stop) -> String {
    let first = match stop {
        Stop::Cancelled(_) => return String::new(),
        Stop::Rivals(_) => "To build it all the same, close them or unlink them from this issue.".into(),
        Stop::PlanDone => "To build more, add tasks to the plan.".into(),
        Stop::MaxIterations => "Raise `max_iterations`, and mark the finished tasks as done.".into(),
        Stop::NeedsSpec { .. } => "Answer in a comment, or in the issue's text.".into(),
        _ => remedy(view, stop),
    };
    format!(
        "{first} Adding the {} label again starts a new build, which reads maintainers' comments.",
        code(&view.label)
    )
}

pub fn next_step(view: &View, stop: &Stop) -> String {
    if view.request.mode == Some(Mode::OneOff) {
        return next_step_with_label(view, stop);
    }
    let on_issue = view.request.issue().is_some();
    let first = match stop {
        Stop::NeedsSpec { .. } if on_issue => {
            return "Answer in a comment, and the build goes on. An answer by a reporter without write access counts once \
                    someone who has it replies `/agent-build retry`."
                .into();
        }
        Stop::NeedsApproval if on_issue => {
            return "Reply `/agent-build build` to go ahead, or `/agent-build retry` and what should change.".into();
        }
        Stop::Rivals(_) => return "Reply `/agent-build build` to build it all the same.".into(),
        Stop::TooManyFollowUps => {
            return "Reply `/agent-build retry` to take this one up. Until then, later reviews get no answer.".into();
        }
        Stop::PlanDone if on_issue => {
            return "To build more, add tasks to the plan, and reply `/agent-build retry --reset`.".into();
        }
        Stop::Budget { cap: Cap::Build, .. } if on_issue && !view.request.is_pick() => {
            return budget::ask_for_more(view);
        }
        Stop::TasksBlocked if !on_issue => {
            return after_editing_plan("mend the blocked tasks, set them to pending and remove any `redefinitionPass`");
        }
        Stop::MaxIterations if !on_issue => return after_editing_plan("see that the finished tasks are marked done"),
        Stop::Cancelled(_) | Stop::NothingReady { .. } | Stop::PlanDone => return String::new(),
        _ => remedy(view, stop),
    };
    let again = match (on_issue, view.build.pull()) {
        (false, _) => "To start a new build, run agent-build again.",
        // A retry here would build the issue on which the pick was asked for.
        _ if view.request.is_pick() => "Reply `/agent-build next` to have an issue picked again.",
        (true, None) if view.request.pull.is_none() => {
            "Reply `/agent-build retry`, with any guidance, to carry on, or `/agent-build retry --reset` to start over."
        }
        (true, _) => "Reply `/agent-build retry`, with any guidance, to carry on.",
    };
    format!("{first} {again}")
}

/// What a person can do about the cause.
pub fn remedy(view: &View, stop: &Stop) -> String {
    let on_issue = view.request.issue().is_some();
    let tell = if on_issue { "" } else { " in the spec" };
    match stop {
        Stop::NeedsSpec { .. } | Stop::NeedsApproval => {
            "Put the answers in the spec, or a list under the heading `Acceptance criteria`.".into()
        }
        Stop::Config { .. } | Stop::BadPlan { .. } => "Correct the file and commit it to the base.".into(),
        Stop::MaxIterations => "A retry has as many iterations again.".into(),
        Stop::TasksBlocked | Stop::Absent(_) => {
            format!("Clear the way, or say{tell} how to get around it. Blocked tasks then run again.")
        }
        Stop::NoGate => format!("Commit `{REPOSITORY_CONFIG}` to the base, with a line such as `gate: make test`."),
        Stop::Environment(diagnosis) | Stop::Undeliverable(diagnosis) => inline(&diagnosis.remedy, 1_500),
        Stop::Breaches(breaches) if are_conflicts(breaches) => {
            format!("Resolve them by hand, or say{tell} what each side needs.")
        }
        Stop::Blocked { .. } => format!("Clear the way, or say{tell} how to get around it."),
        Stop::NoChanges { .. } => format!("If something is still missing, say what{tell}."),
        Stop::Breaches(_) => {
            format!("Make that part by hand, or change `scope`, `unprotected` or `test_keys` in `{REPOSITORY_CONFIG}`.")
        }
        Stop::GateRed(_) | Stop::JourneyRed(_) | Stop::SameTree | Stop::SameFindings | Stop::MaxRounds if on_issue => {
            "Finish the work by hand, or say what to do differently.".into()
        }
        Stop::GateRed(_) | Stop::JourneyRed(_) | Stop::SameTree | Stop::SameFindings | Stop::MaxRounds => {
            "Finish the work by hand, or give guidance in the spec.".into()
        }
        Stop::PlanNotAgreed(_) => format!("Settle these points{tell}, or write the plan and its contract yourself."),
        Stop::TestsNotAgreed(_) => format!("Say{tell} how the criteria can be tested, or make them more exact."),
        Stop::AgentFailed { .. } => "If this recurs, the operator should check the agent and its model.".into(),
        Stop::Budget { cap, .. } => {
            format!("Finish the work by hand, ask for less, or have the operator raise `{}`.", budget::setting(*cap))
        }
        Stop::RedAsOnBase(_) => format!(
            "Mend the base first. Or set `gate` in `{REPOSITORY_CONFIG}` to one entry for each step, with test runners that \
             name their failures and run to the end: tests that fail on the base then block nothing."
        ),
        Stop::Cancelled(_) | Stop::NothingReady { .. } | Stop::PlanDone | Stop::Rivals(_) | Stop::TooManyFollowUps => {
            String::new()
        }
    }
}

fn after_editing_plan(change: &str) -> String {
    format!("To go on, check out the branch, if there is one, {change} in the plan, and run it again.")
}

//! The pull request, and its commits.

use agent_build_analysis::brief::Request;
use agent_build_analysis::proof::Receipt;
use agent_build_core::outline::{TaskId, TaskStatus};
use agent_build_core::{AttemptView, FindingState};

use super::headline::{Headline, gate_state, headline};
use super::notes::notes;
use super::proof::{LOOK, Reviewed};
use super::text::{inline, plain, plain_lines, quote};
use super::{
    View, bullets, cost, counted, document, feature, folded, gate, proof, rounds, section, share, short, spec,
    task_name, tasks, text,
};

const PLACE: &str = "this branch's tree";
const TASK_TRAILER: &str = "Task: ";

pub fn pull_request_title(view: &View) -> String {
    let plan = view.build.attempt().map(|attempt| attempt.plan);
    let earlier = plan.into_iter().flat_map(|plan| plan.milestones).flat_map(|milestone| &milestone.proposed_commits);
    let proposed_commits = earlier.chain(plan.into_iter().flat_map(|plan| plan.proposed_commits));
    let own: Vec<&str> = proposed_commits.map(|proposed_commit| proposed_commit.message.as_str()).collect();
    let title = subject(&view.request.title, 200);
    view.base.as_ref().map(|base| base.conventions.conform(&title, &own)).unwrap_or(title)
}

pub fn commit_message(message: &str, request: &Request) -> String {
    let (first, rest) = message.trim().split_once('\n').unwrap_or((message, ""));
    let cites = request.issue().map(|issue| format!("Refs #{}", issue.number)).unwrap_or_default();
    document([subject(first, 100), plain_lines(rest.trim(), 4_000), cites])
}

pub fn task_trailer(id: &TaskId) -> String {
    format!("{TASK_TRAILER}{id}\n")
}

/// Agents' words come before our trailers, so the last paragraph is ours where it is one of trailers.
pub fn task_of(message: &str) -> Option<TaskId> {
    let (_, trailers) = message.trim_end().rsplit_once("\n\n")?;
    Some(TaskId(trailers.lines().next()?.strip_prefix(TASK_TRAILER)?.into()))
}

/// For a local build that was asked to go without a review.
pub fn unreviewed(view: &View) -> String {
    let Some((attempt, green)) = view.build.attempt().and_then(|it| Some((it, it.last_gate()?))) else {
        return String::new();
    };
    let lead = match view.proof_records() {
        Some(proof_records) => headline(&proof_records, PLACE).text,
        None => format!("**The gate {}** on {PLACE}, {}", gate_state(view, green), short(&green.tree)),
    };
    document([
        format!("{lead}. **Nobody has reviewed it**, as `--no-judge` asks."),
        view.proof_records().map(|records| proof::look(&records, &view.flags(), LOOK)).unwrap_or_default(),
        tasks::table(view),
        spec::criteria(attempt.spec),
        section("What changed, in the implementer's words", summaries(attempt), 6_000),
        gate::gate(view, Some(green)),
        feature::journeys(view),
        notes(view),
        cost::by_stage(view),
    ])
}

fn subject(text: &str, max_chars: usize) -> String {
    Some(plain(text, max_chars))
        .filter(|line| !line.trim().is_empty())
        .unwrap_or_else(|| "Make the requested change".into())
}

pub fn pull_request(view: &View) -> String {
    document([closing(view), report(view, |_| false)])
}

pub fn closing(view: &View) -> String {
    let Some(issue) = view.request.issue() else { return String::new() };
    if let Some(pull) = &view.request.pull {
        return format!(
            "For #{}. Merging this adds the change to its branch, {}.",
            issue.number,
            text::code(&pull.branch)
        );
    }
    let other_base = view.base.as_ref().filter(|base| !base.is_default).and_then(|base| base.branch.as_deref());
    // Sub-issues that were closed before need no closing.
    let given = view.base.iter().flat_map(|base| &base.plan).flat_map(|plan| &plan.outline.tasks);
    let built = given.filter(|task| task.status != TaskStatus::Done && other_base.is_none());
    let parts: String = built
        .filter_map(|task| task_name::issue_of(view, &task.id))
        .map(|number| format!(", closes #{number}"))
        .collect();
    closing_line(issue.number, other_base) + &parts
}

/// `other_base` is the base, unless that is the default branch.
pub fn closing_line(issue: u64, other_base: Option<&str>) -> String {
    match other_base {
        None => format!("Closes #{issue}"),
        Some(base) => format!(
            "Refs #{issue}. Merging this will not close it, since {} is not the default branch.",
            text::code(base)
        ),
    }
}

/// `is_told` says whether the summary is in the body already.
pub fn report(view: &View, is_told: impl Fn(&str) -> bool) -> String {
    let Some(reviewed) = view.reviewed() else { return String::new() };
    let summary = Some(summaries(reviewed.attempt)).filter(|summary| !is_told(summary)).unwrap_or_default();
    document([
        receipt(&reviewed),
        tasks::table(view),
        section("What changed, in the implementer's words", summary, 6_000),
        notes(view),
        details(view, &reviewed),
        cost::by_stage(view),
    ])
}

/// What a person needs to decide.
pub fn receipt(reviewed: &Reviewed) -> String {
    document([verdict(reviewed), reviewed.look(LOOK), reviewed.table(&spec::title(reviewed.attempt.spec))])
}

pub fn details(view: &View, reviewed: &Reviewed) -> String {
    let Reviewed { attempt, round, .. } = reviewed;
    let room = share(4_000, round.exercised.len());
    let exercised = bullets(round.exercised.iter().map(|line| inline(line, room)));
    let review = [
        spec::assessed(attempt.spec, round),
        section("What the reviewer says it exercised", exercised, 6_000),
        rounds::rounds(view),
        feature::journeys(view),
    ];
    let findings = counted(attempt.findings.len(), "finding", "findings");
    document([
        folded(
            &format!("The review: {}, {findings}", counted(attempt.rounds.len(), "round", "rounds")),
            &document(review),
        ),
        proof::details(&reviewed.proof_records, &reviewed.flags()),
        folded("The gate, command by command", &gate::gate(view, attempt.proof.map(|proof| &proof.green.gate))),
    ])
}

impl View {
    pub fn receipt(&self) -> Option<Receipt> {
        Some(Receipt::new(self.base.as_ref()?, &self.reviewed()?.proof_records))
    }
}

pub fn verdict(Reviewed { attempt, round, proof_records, .. }: &Reviewed) -> String {
    let (number, most) = (attempt.rounds.len(), attempt.max_rounds);
    let Headline { text: gate, is_green, .. } = headline(proof_records, PLACE);
    if round.proof.tree() != &proof_records.gate.tree {
        let ruled = if round.approved {
            ""
        } else {
            " That approval rested on a ruling against the reviewer, so read it first."
        };
        let earlier = short(round.proof.tree());
        return format!(
            "{gate}. **The approval is carried** from {earlier}: the base was merged in without a conflict, and the patch is the same.{ruled}"
        );
    }
    if round.approved {
        let joint = if is_green { ", and **a" } else { ". **A" };
        return format!("{gate}{joint} fresh reviewer approved it** in round {number} of {most}.");
    }
    let overruled = attempt.findings.iter().filter(|finding| finding.state == FindingState::Overruled);
    let ids = overruled.map(|finding| finding.id.to_string()).collect::<Vec<_>>().join(", ");
    let who = rounds::overrulers(*attempt, "a judge", |_| true);
    format!(
        "{gate}. **The reviewer did not approve it**: {who} overruled {ids}, and nothing else blocked. Read that ruling first."
    )
}

pub fn summaries(attempt: AttemptView) -> String {
    if attempt.summaries.is_empty() { String::new() } else { quote(&attempt.summaries.join("\n\n"), 5_000) }
}

//! The pull request, and its commits.

use super::proof::Reviewed;
use super::text::{self, inline, plain, plain_lines, quote};
use super::{View, bullets, cost, counted, document, folded, gate, rounds, section, share, short, spec};
use crate::brief::Request;
use crate::build::{Attempt, Standing};
use crate::proof::Receipt;

pub fn pull_request_title(view: &View) -> String {
    let concerns = view.build.attempt().into_iter().flat_map(Attempt::concerns);
    let own: Vec<&str> = concerns.map(|concern| concern.message.as_str()).collect();
    let title = subject(&view.request.title, 200);
    view.base.as_ref().map(|base| base.customs.conform(&title, &own)).unwrap_or(title)
}

pub fn commit_message(message: &str, request: &Request) -> String {
    let (first, rest) = message.trim().split_once('\n').unwrap_or((message, ""));
    let cites = request.issue().map(|issue| format!("Refs #{}", issue.number)).unwrap_or_default();
    document([subject(first, 100), plain_lines(rest.trim(), 4_000), cites])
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
    closing_line(
        issue.number,
        view.base.as_ref().filter(|base| !base.is_default).and_then(|base| base.branch.as_deref()),
    )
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
        section("What changed, in the implementer's words", summary, 6_000),
        gate::notes(view),
        details(view, &reviewed),
        cost::by_stage(view),
    ])
}

/// What a person needs to decide.
pub fn receipt(reviewed: &Reviewed) -> String {
    document([
        verdict(reviewed),
        reviewed.look("⚠️ Look at this first"),
        reviewed.table(&spec::title(reviewed.attempt.spec())),
    ])
}

pub fn details(view: &View, reviewed: &Reviewed) -> String {
    let Reviewed { attempt, round, .. } = reviewed;
    let room = share(4_000, round.exercised.len());
    let exercised = bullets(round.exercised.iter().map(|line| inline(line, room)));
    let review = [
        spec::assessed(attempt.spec(), round),
        section("What the reviewer says it exercised", exercised, 6_000),
        rounds::rounds(view),
    ];
    let findings = counted(attempt.findings().len(), "finding", "findings");
    document([
        folded(
            &format!("The review: {}, {findings}", counted(attempt.rounds().len(), "round", "rounds")),
            &document(review),
        ),
        reviewed.details(),
        folded("The gate, command by command", &gate::gate(view, attempt.proof().map(|proof| &proof.green.gate))),
    ])
}

impl View {
    pub fn receipt(&self) -> Option<Receipt> {
        Some(Receipt::new(self.base.as_ref()?, &self.reviewed()?.dossier))
    }
}

pub fn verdict(Reviewed { attempt, round, dossier, .. }: &Reviewed) -> String {
    let (tree, number, most) = (short(&dossier.gate.tree), attempt.rounds().len(), attempt.max_rounds());
    let green = format!("**The gate is green** on this branch's tree, {tree}");
    if round.proof.tree() != &dossier.gate.tree {
        let ruled = if round.approved {
            ""
        } else {
            " That approval rested on a ruling against the reviewer, so read it first."
        };
        let earlier = short(round.proof.tree());
        return format!(
            "{green}. **The approval is carried** from {earlier}: the base was merged in without a conflict, and the patch is the same.{ruled}"
        );
    }
    if round.approved {
        return format!("{green}, and **a fresh reviewer approved it** in round {number} of {most}.");
    }
    let overruled = attempt.findings().iter().filter(|finding| finding.standing == Standing::Overruled);
    let ids = overruled.map(|finding| finding.id.to_string()).collect::<Vec<_>>().join(", ");
    let who = rounds::overrulers(attempt, "a judge", |_| true);
    format!(
        "{green}. **The reviewer did not approve it**: {who} overruled {ids}, and nothing else blocked. Read that ruling first."
    )
}

pub fn summaries(attempt: &Attempt) -> String {
    if attempt.summaries().is_empty() { String::new() } else { quote(&attempt.summaries().join("\n\n"), 5_000) }
}

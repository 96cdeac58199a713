//! The pull request, and its commits.

use super::text::{inline, plain, plain_lines, quote};
use super::{View, bullets, cost, document, gate, rounds, section, share, short, spec};
use crate::brief::Request;
use crate::build::{Attempt, Round, Standing};

pub fn pull_request_title(view: &View) -> String {
    subject(&view.request.title, 200)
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
    let Some((attempt, round)) = view.build.attempt().and_then(|attempt| Some((attempt, attempt.rounds().last()?)))
    else {
        return String::new();
    };
    let room = share(4_000, round.exercised.len());
    document([
        view.request.issue().map(|issue| format!("Closes #{}", issue.number)).unwrap_or_default(),
        verdict(attempt, round),
        section("What changed, in the implementer's words", summaries(attempt), 6_000),
        spec::assessed(attempt.spec(), round),
        rounds::rounds(attempt),
        gate::gate(view, Some(&round.gate)),
        section(
            "What the reviewer says it exercised",
            bullets(round.exercised.iter().map(|line| inline(line, room))),
            6_000,
        ),
        gate::notes(view),
        cost::by_stage(view),
    ])
}

fn verdict(attempt: &Attempt, round: &Round) -> String {
    let (tree, number, most) = (short(&round.gate.tree), attempt.rounds().len(), attempt.max_rounds());
    let green = format!("**The gate is green** on this branch's tree, {tree}");
    if round.approved {
        return format!("{green}, and **a fresh reviewer approved it** in round {number} of {most}.");
    }
    let overruled = attempt.findings().iter().filter(|finding| finding.standing == Standing::Overruled);
    let ids = overruled.map(|finding| finding.id.to_string()).collect::<Vec<_>>().join(", ");
    format!(
        "{green}. **The reviewer did not approve it**: a judge overruled {ids}, and nothing else blocked. Read that ruling first."
    )
}

pub fn summaries(attempt: &Attempt) -> String {
    if attempt.summaries().is_empty() { String::new() } else { quote(&attempt.summaries().join("\n\n"), 5_000) }
}

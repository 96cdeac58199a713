//! The round history, and its findings.

use agent_build_analysis::proof::Records;
use agent_build_core::{AttemptView, Finding, FindingState, Reproduction, Round, Severity};

use super::text::{code, inline};
use super::{View, counted, section, share, short};

const MAX_BYTES: usize = 16_000;
const PERSON: &str = "the person who ran the build";

pub fn rounds(view: &View) -> String {
    let Some(attempt) = view.build.attempt() else { return String::new() };
    let room = share(MAX_BYTES / 3, attempt.findings.len());
    let mut body = String::new();
    for (number, round) in (1..).zip(attempt.rounds) {
        let reds = attempt.gates.iter().filter(|gate| gate.round == number && !gate.evidence.passed).count();
        let repairs =
            if reds == 0 { String::new() } else { format!(" after {}", counted(reds, "red run", "red runs")) };
        let has_failures =
            view.records.gate(round.proof.green.gate.record).is_some_and(|gate| !gate.tolerated().is_empty());
        body += &format!(
            "**Round {number}**, tree {}: {}{repairs}; {}.\n\n",
            short(round.proof.tree()),
            if has_failures { "no new failures" } else { "gate green" },
            verdict(attempt, round)
        );
        let mut raised: Vec<&Finding> = attempt.findings.iter().filter(|finding| finding.raised_in == number).collect();
        raised.sort_by_key(|finding| finding.claim.severity);
        for finding in &raised {
            body += &format!("- {}{}\n", headline(finding, room), fate(view, attempt, finding, room));
        }
        if !raised.is_empty() {
            body += "\n";
        }
    }
    section("Rounds", body, MAX_BYTES)
}

pub fn verdict(attempt: AttemptView, round: &Round) -> String {
    let ids = |overruled: bool| -> Vec<String> {
        let ruled_out =
            |finding: &Finding| round.judged.contains(&finding.id) && finding.state == FindingState::Overruled;
        let blockers = attempt.findings.iter().filter(|finding| round.blockers.contains(&finding.id));
        blockers.filter(|finding| ruled_out(finding) == overruled).map(|finding| finding.id.to_string()).collect()
    };
    let (ever, now) = (
        overrulers(attempt, "a judge", |_| true),
        overrulers(attempt, "the judge", |finding| round.judged.contains(&finding.id)),
    );
    match (ids(false).join(", ").as_str(), ids(true).join(", ").as_str()) {
        _ if round.approved => "approved".into(),
        ("", "") => format!("approved, since the reviewer held only what {ever} had overruled"),
        ("", overruled) => format!("approved, since {now} overruled {overruled}"),
        (upheld, "") => format!("changes requested for {upheld}"),
        (upheld, overruled) => format!("changes requested for {upheld}; {now} overruled {overruled}"),
    }
}

/// Who overruled the findings that `counts`.
pub fn overrulers(attempt: AttemptView, judge: &str, counts: impl Fn(&Finding) -> bool) -> String {
    let overruled = attempt.findings.iter().filter(|one| one.state == FindingState::Overruled && counts(one));
    let by_person: Vec<bool> = overruled.filter_map(|one| Some(one.ruling.as_ref()?.is_by_person)).collect();
    match (by_person.contains(&true), by_person.contains(&false)) {
        (true, true) => format!("{PERSON} and {judge}"),
        (true, false) => PERSON.into(),
        (false, _) => judge.into(),
    }
}

/// The findings that still block, with their evidence.
pub fn unresolved(view: &View) -> String {
    let Some(attempt) = view.build.attempt() else { return String::new() };
    let open: Vec<&Finding> = attempt.findings.iter().filter(|finding| finding.state == FindingState::Open).collect();
    let room = share(MAX_BYTES / 4, open.len());
    let mut body = String::new();
    for finding in open {
        body += &format!("- {}\n", headline(finding, room));
        if let Some(evidence) = &finding.claim.evidence {
            body += &format!("  - Evidence: {}\n", inline(evidence, room));
        }
        body.extend(
            reproductions(view, finding).into_iter().chain(contest(finding, room)).map(|step| format!("  - {step}\n")),
        );
    }
    section("Unresolved findings", body, MAX_BYTES)
}

fn headline(finding: &Finding, room: usize) -> String {
    let claim = &finding.claim;
    let severity = if claim.severity == Severity::Blocking { "blocking" } else { "minor" };
    let place = match (claim.path.as_str(), claim.line) {
        ("", _) => String::new(),
        (path, None) => format!(", {}", code(path)),
        (path, Some(line)) => format!(", {}", code(&format!("{path}:{line}"))),
    };
    format!("**{}** ({severity}{place}) {}", finding.id, inline(&claim.problem, room))
}

/// What its command did, tree by tree.
pub fn reproductions(view: &View, finding: &Finding) -> Option<String> {
    let command = finding.claim.repro.as_ref().or(finding.reproductions.last().map(|run| &run.command))?;
    let runs = finding.reproductions.iter().filter(|run| run.command == *command);
    let runs: Vec<_> =
        runs.map(|run| (view.records.reproduces(run.evidence.record), short(&run.evidence.tree))).collect();
    let told = runs.chunk_by(|one, next| one.0 == next.0).map(|alike| {
        let result = match alike[0].0 {
            None => "could not be run",
            Some(true) => "failed",
            Some(false) => "passed",
        };
        format!("{result} on {}", alike.iter().map(|(_, tree)| tree.as_str()).collect::<Vec<_>>().join(" and "))
    });
    let told = told.collect::<Vec<_>>().join(", then ");
    let told = match &runs[..] {
        [] => "was not run".into(),
        _ if runs.iter().all(|run| run.0 == Some(false)) => told + ", so it does not show the problem",
        _ => told,
    };
    Some(format!("To reproduce: {}. It {told}.", code(command)))
}

/// The last run of a finding's command, if it failed on a later tree than the one that it was raised on.
pub fn lingering<'a>(records: &Records, finding: &'a Finding) -> Option<&'a Reproduction> {
    let [_, .., last] = &finding.reproductions[..] else { return None };
    records.reproduces(last.evidence.record)?.then_some(last)
}

/// The implementer's dispute and the judge's ruling, where there are any.
fn contest(finding: &Finding, room: usize) -> Vec<String> {
    let mut steps = Vec::new();
    steps.extend(finding.dispute.as_ref().map(|evidence| format!("Disputed: {}", inline(evidence, room))));
    steps.extend(finding.ruling.as_ref().map(|ruling| {
        format!(
            "{} by {}: {}",
            if ruling.upheld { "Upheld" } else { "Overruled" },
            if ruling.is_by_person { PERSON } else { "the judge" },
            inline(&ruling.reason, room)
        )
    }));
    steps
}

fn fate(view: &View, attempt: AttemptView, finding: &Finding, room: usize) -> String {
    let tree_of = |round: u8| Some(attempt.rounds.get(usize::from(round).checked_sub(1)?)?.proof.tree());
    let was_disputed = finding.dispute.is_some() && finding.ruling.is_none();
    let lingers = lingering(&view.records, finding).is_some();
    let mut steps = contest(finding, room);
    steps.extend(reproductions(view, finding));
    match finding.state {
        FindingState::Cleared(round) if was_disputed || lingers || tree_of(round) == tree_of(round - 1) => {
            steps.push(format!("Dropped: the reviewer of round {round} did not find it."));
        }
        FindingState::Cleared(round) => steps.push(format!("Fixed in round {round}.")),
        FindingState::Open => steps.push("Open.".into()),
        FindingState::Noted if attempt.rounds.iter().any(|round| round.blockers.contains(&finding.id)) => {
            steps.push("It blocked at first; a later reviewer restated it as minor, in these words.".into());
        }
        FindingState::Noted | FindingState::Overruled => {}
    }
    steps.into_iter().map(|step| format!("\n  - {step}")).collect()
}

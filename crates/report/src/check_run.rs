//! The receipt again, as a check run on the head commit.

use agent_build_core::FindingState;

use super::headline::headline;
use super::text::plain_lines;
use super::{View, counted, document, pull_request};

/// What GitHub takes in one request.
const MAX_ANNOTATIONS: usize = 50;
const MAX_MESSAGE_BYTES: usize = 2_000;

pub struct CheckRun {
    pub has_flags: bool,
    pub title: String,
    pub summary: String,
    pub annotations: Vec<Annotation>,
}

pub struct Annotation {
    pub path: String,
    pub line: u32,
    pub is_warning: bool,
    pub title: String,
    pub message: String,
}

pub fn check_run(view: &View) -> Option<CheckRun> {
    let reviewed = view.reviewed()?;
    let minor = reviewed.attempt.findings.iter().filter(|finding| finding.state == FindingState::Noted);
    let minor = minor.filter(|finding| !finding.claim.path.is_empty()).map(|finding| Annotation {
        path: finding.claim.path.clone(),
        line: finding.claim.line.unwrap_or(1).max(1),
        is_warning: false,
        title: format!("{}, a minor finding", finding.id),
        message: plain_lines(&finding.claim.problem, MAX_MESSAGE_BYTES),
    });
    let survivors = reviewed.proof_records.mutation.into_iter().flat_map(|mutation| mutation.unproven());
    let survivors = survivors.map(|survivor| Annotation {
        path: survivor.path.clone(),
        line: survivor.line.max(1),
        is_warning: true,
        title: "The tests leave this line unproven".into(),
        message: format!("The tests still pass with this change: {}", plain_lines(&survivor.change, MAX_MESSAGE_BYTES)),
    });
    let flags = reviewed.flags().len();
    let headline = headline(&reviewed.proof_records, "this tree");
    let verdict = match (reviewed.round.approved, headline.is_green) {
        (true, true) => "Green and approved".into(),
        (true, false) => format!("{}, and approved", headline.title),
        (false, _) => format!("{}, and approved by a judge's ruling", headline.title),
    };
    Some(CheckRun {
        has_flags: flags > 0 || !headline.is_green,
        title: match flags {
            0 => format!("{verdict}, with nothing flagged"),
            _ => format!("{verdict}, with {} to look at", counted(flags, "thing", "things")),
        },
        summary: document([pull_request::receipt(&reviewed), pull_request::details(view, &reviewed)]),
        annotations: minor.take(MAX_ANNOTATIONS / 2).chain(survivors).take(MAX_ANNOTATIONS).collect(),
    })
}

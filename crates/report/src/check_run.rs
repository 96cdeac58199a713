//! The receipt again, as a check run on the head commit.

use agent_build_core::{FindingState, Stop};
use serde::Serialize;

use super::headline::headline;
use super::text::plain_lines;
use super::{View, counted, document, proved, pull_request, stop};

/// What GitHub takes in one request.
const MAX_ANNOTATIONS: usize = 50;
const MAX_MESSAGE_BYTES: usize = 2_000;

pub struct CheckRun {
    pub conclusion: Conclusion,
    pub title: String,
    pub summary: String,
    pub annotations: Vec<Annotation>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Success,
    /// There is something to look at, or there is no verdict.
    Neutral,
    Failure,
}

pub struct Annotation {
    pub path: String,
    pub line: u32,
    pub is_warning: bool,
    pub title: String,
    pub message: String,
}

pub fn check_run(view: &View) -> Option<CheckRun> {
    if view.request.change.is_some() { of_proof(view) } else { of_build(view) }
}

fn of_build(view: &View) -> Option<CheckRun> {
    let reviewed = view.reviewed()?;
    let minor = reviewed.attempt.findings.iter().filter(|finding| finding.state == FindingState::Noted);
    let minor = minor.filter(|finding| !finding.claim.path.is_empty()).map(|finding| Annotation {
        path: finding.claim.path.clone(),
        line: finding.claim.line.unwrap_or(1).max(1),
        is_warning: false,
        title: format!("{}, a minor finding", finding.id),
        message: plain_lines(&finding.claim.problem, MAX_MESSAGE_BYTES),
    });
    let flags = reviewed.flags().len();
    let headline = headline(&reviewed.proof_records, "this tree");
    let verdict = match (reviewed.round.approved, headline.is_green) {
        (true, true) => "Green and approved".into(),
        (true, false) => format!("{}, and approved", headline.title),
        (false, _) => format!("{}, and approved by a judge's ruling", headline.title),
    };
    Some(CheckRun {
        conclusion: if flags == 0 && headline.is_green { Conclusion::Success } else { Conclusion::Neutral },
        title: with_flags(&verdict, flags),
        summary: document([pull_request::receipt(&reviewed), pull_request::details(view, &reviewed)]),
        annotations: minor.take(MAX_ANNOTATIONS / 2).chain(unproven(view)).take(MAX_ANNOTATIONS).collect(),
    })
}

fn of_proof(view: &View) -> Option<CheckRun> {
    let (conclusion, title) = match view.build.stop() {
        Some(Stop::JourneyRed(_)) => (Conclusion::Failure, "The journey is red".into()),
        Some(stop) if stop.is_failed_proof() => (Conclusion::Failure, "The gate is red".into()),
        Some(stop) => (Conclusion::Neutral, stop::title(stop)),
        None => {
            let (headline, flags) = (headline(&view.proof_records()?, "this tree"), view.flags().len());
            let conclusion = if flags == 0 && headline.is_green { Conclusion::Success } else { Conclusion::Neutral };
            (conclusion, with_flags(headline.title, flags))
        }
    };
    let annotations = unproven(view).into_iter().take(MAX_ANNOTATIONS).collect();
    Some(CheckRun { conclusion, title, summary: proved::proved(view), annotations })
}

fn with_flags(verdict: &str, flags: usize) -> String {
    match flags {
        0 => format!("{verdict}, with nothing flagged"),
        _ => format!("{verdict}, with {} to look at", counted(flags, "thing", "things")),
    }
}

fn unproven(view: &View) -> Vec<Annotation> {
    let mutation = view.proof_records().and_then(|records| records.mutation);
    let annotations = mutation.into_iter().flat_map(|mutation| mutation.unproven()).map(|survivor| Annotation {
        path: survivor.path.clone(),
        line: survivor.line.max(1),
        is_warning: true,
        title: "The tests leave this line unproven".into(),
        message: format!("The tests still pass with this change: {}", plain_lines(&survivor.change, MAX_MESSAGE_BYTES)),
    });
    annotations.collect()
}

impl Annotation {
    /// The line by which a job of GitHub Actions makes it.
    pub fn workflow_command(&self) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let (level, path) = (if self.is_warning { "warning" } else { "notice" }, property(&self.path));
        format!("::{level} file={path},line={},title={}::{}\n", self.line, property(&self.title), data(&self.message))
    }
}

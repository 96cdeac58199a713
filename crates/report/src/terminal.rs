//! What `run` shows around its questions, as plain text.
//!
//! Others' words are kept to one line behind a label of ours, so they can neither steer the terminal nor pass for a prompt.

use agent_build_analysis::brief::Request;
use agent_build_core::{Finding, Spec};

use super::text::one_line;
use super::{View, counted, rounds};

const MAX_CHARS: usize = 2_000;
const MAX_LINES: usize = 40;

pub const NO_CRITERIA: &str = "\nThe pm agent could work out no testable acceptance criteria. \
                               Say what should hold when this is built, or press Enter to stop.";

pub fn line(text: &str) -> String {
    one_line(text, MAX_CHARS)
}

/// For a program's output: all but the first line are indented.
pub fn lines(text: &str) -> String {
    text.lines().take(MAX_LINES).map(line).collect::<Vec<_>>().join("\n  ")
}

pub fn issue(name: &str, request: &Request) -> String {
    let comments = match request.comments.len() {
        0 => String::new(),
        count => format!(" (with {})", counted(count, "maintainer's comment", "maintainers' comments")),
    };
    format!("Issue {}: {}{comments}", line(name), line(&request.title))
}

pub fn picked(file: &str, title: &str, reason: &str) -> String {
    format!("Picked from {}: {}\nThe pm agent says: {}", line(file), line(title), line(reason))
}

pub fn questions(count: usize) -> String {
    let questions = counted(count, "question", "questions");
    format!("\nThe pm agent has {questions}. Enter skips one, and with no answer at all the build stops.")
}

pub fn criteria(spec: &Spec) -> String {
    let list: String = spec.criteria.iter().map(|one| format!("  {}: {}\n", one.id, line(&one.text))).collect();
    format!("\nThe pm agent wrote these criteria, and this repository wants them approved first:\n{list}")
}

/// `unmet` are the criteria that rest on the finding.
pub fn dispute(view: &View, finding: &Finding, unmet: &[String]) -> String {
    let claim = &finding.claim;
    let place = match (claim.path.as_str(), claim.line) {
        ("", _) => String::new(),
        (path, None) => format!(", in {}", line(path)),
        (path, Some(number)) => format!(", in {}:{number}", line(path)),
    };
    let mut sides = vec![format!("The reviewer: {}", line(&claim.problem))];
    sides.extend(claim.evidence.iter().map(|evidence| format!("Its evidence: {}", line(evidence))));
    sides.extend(rounds::reproductions(view, finding));
    sides.extend(unmet.iter().map(|criterion| format!("It also holds unmet {}", line(criterion))));
    sides.extend(finding.dispute.iter().map(|evidence| format!("The implementer: {}", line(evidence))));
    let sides: String = sides.iter().map(|side| format!("  {side}\n")).collect();
    format!("\nThe implementer disputes {}{place}.\n{sides}", finding.id)
}

/// Nothing when the remote base has all of HEAD.
pub fn unpushed(commits: usize, base: &str, repository: &str) -> String {
    if commits == 0 {
        return String::new();
    }
    let (commits, base, repository) = (counted(commits, "commit", "commits"), line(base), line(repository));
    format!(
        "\nHEAD has {commits} that {base} on {repository} lacks. \
         The push would publish that work too, and the pull request would hold it unreviewed."
    )
}

pub fn offer(branch: &str, repository: &str, base: &str) -> String {
    format!("Push {branch} to {} and open a pull request against {}? [y/N]", line(repository), line(base))
}

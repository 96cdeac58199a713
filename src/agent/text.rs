//! Makes use of an agent's free text.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

const ACTIVITY_CHARS: usize = 160;
const QUOTE_CHARS: usize = 500;

/// A line for a person who is watching.
pub fn activity(text: &str) -> String {
    one_line(text, ACTIVITY_CHARS)
}

/// The agent's words, for an error message.
pub fn quote(text: &str) -> String {
    one_line(text, QUOTE_CHARS)
}

/// Control characters go, since the line may reach a terminal.
fn one_line(text: &str, max_chars: usize) -> String {
    let text = agent_build_core::text::without_escapes(text);
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut chars = words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut line: String = chars.by_ref().take(max_chars).collect();
    if chars.next().is_some() {
        line.push('…');
    }
    line
}

/// Shortens a path that lies in the work tree.
pub fn relative<'a>(path: &'a str, work_dir: &Path) -> &'a str {
    Path::new(path).strip_prefix(work_dir).ok().and_then(Path::to_str).unwrap_or(path)
}

/// The report in an agent's final message: its last JSON object, fenced or not.
pub fn report_in(message: &str) -> Result<Value, String> {
    last_object(message).ok_or_else(|| no_report(message))
}

pub fn no_report(last_message: &str) -> String {
    match quote(last_message) {
        said if said.is_empty() => "the agent finished without a report".into(),
        said => format!("the agent finished without a report; it said: {said}"),
    }
}

/// Goes on from where each try stopped, which keeps the time linear.
fn last_object(text: &str) -> Option<Value> {
    let mut last = None;
    let mut rest = text.as_bytes();
    while let Some(start) = rest.iter().position(|&byte| byte == b'{') {
        let candidate = &rest[start..];
        rest = candidate;
        match Map::deserialize(&mut serde_json::Deserializer::from_reader(&mut rest)) {
            Ok(object) => last = Some(Value::Object(object)),
            // The byte that broke this object may open the next.
            Err(_) => rest = &candidate[(candidate.len() - rest.len()).saturating_sub(1).max(1)..],
        }
    }
    last
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_report_is_the_last_whole_object_in_the_message() {
        let report = json!({"summary": "a } and a ``` fence", "findings": [{"path": "é"}]});
        for message in [
            format!("{report}"),
            format!("Done.\n```json\n{report:#}\n```\nThat is all."),
            format!("I changed fn main() {{ run() }} and {{\"draft\": 1}}.\n{report}"),
            format!("{{{report} and then {{"),
        ] {
            assert_eq!(report_in(&message), Ok(report.clone()), "{message}");
        }
    }

    #[test]
    fn part_of_an_object_that_was_cut_off_is_no_report() {
        assert!(report_in(r#"{"findings": [{"path": "a"}], "verdict": "appr"#).is_err());
        assert!(report_in(&"{\"a\":".repeat(10_000)).is_err());
    }

    #[test]
    fn a_missing_report_quotes_the_agent_on_one_short_line() {
        assert_eq!(no_report("I\n\x1b[2Jgive  up"), "the agent finished without a report; it said: I give up");
        assert_eq!(activity(&"é".repeat(1_000)).chars().count(), ACTIVITY_CHARS + 1);
    }
}

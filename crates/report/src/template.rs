//! Fills the repository's pull request template with what code knows. It ticks no box.

use std::ops::Range;
use std::sync::LazyLock;

use agent_build_core::text::regex;
use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use super::{View, document, gate, pull_request, text};

const MAX_BYTES: usize = 12_000;

type Pattern = LazyLock<Regex>;

/// With an example's number too, which would close a real issue.
static PLACEHOLDER: Pattern = Pattern::new(|| {
    regex(concat!(
        r"(?i)^\s*(?:[-*+]\s+)?[*_]*(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*_:\s]*[(\[]?#\s*",
        r"(?:\([^()]*\)|<[^<>]*>|\[[^\[\]]*\]|\{.*\}|[\w?.…-]*|issue[ \w]{0,12})[)\].*_\s]*$",
    ))
});
static BOLD_LINE: Pattern = Pattern::new(|| regex(r"^\*\*[^*]+\*\*:?\s*$"));
/// The better first.
static DESCRIPTION: [Pattern; 2] = [
    Pattern::new(|| regex(r"(?i)\b(?:description|describe|summary|overview)\b")),
    Pattern::new(|| regex(r"(?i)\b(?:what|changes)\b")),
];
static TESTING: Pattern = Pattern::new(|| regex(r"(?i)\b(?:test(?:s|ed|ing)?|verif\w+|validat\w+|qa)\b"));
/// Headings that ask something else in the same words.
static OTHER: Pattern = Pattern::new(|| {
    regex(r"(?i)\b(?:types?|kind|breaking|user.facing|check ?list|release|screenshots?|issues?|current|problem)\b")
});

pub fn filled(view: &View) -> String {
    let template = view.base.as_ref().and_then(|base| base.conventions.template.as_deref());
    let Some((template, reviewed)) = template.zip(view.reviewed()) else { return String::new() };
    let summary = Some(pull_request::summaries(reviewed.attempt)).filter(|summary| !summary.is_empty());
    let summary = summary.map(|summary| format!("In the implementer's words:\n\n{summary}")).unwrap_or_default();
    fill(template, &summary, &gate::at_opening(view, reviewed.proof_records.gate))
}

fn fill(template: &str, summary: &str, testing: &str) -> String {
    let template = text::fit(tidied(template), MAX_BYTES);
    let headings: Vec<(&str, usize)> = headings(&template).filter(|(words, _)| !OTHER.is_match(words)).collect();
    let describes =
        |pattern: &Pattern| headings.iter().find(|(words, _)| pattern.is_match(words) && !TESTING.is_match(words));
    let tests = headings.iter().find(|(words, _)| TESTING.is_match(words));
    let answers = [(DESCRIPTION.iter().find_map(describes), summary), (tests, testing)];
    let mut answers: Vec<(usize, &str)> =
        answers.into_iter().filter_map(|(heading, answer)| Some((heading?.1, answer))).collect();
    answers.sort_unstable();

    let (mut blocks, mut done) = (Vec::new(), 0);
    for (end, answer) in answers {
        blocks.extend([&template[done..end], answer]);
        done = end;
    }
    blocks.push(&template[done..]);
    document(blocks.into_iter().map(|block| block.trim_start_matches('\n').into()))
}

/// Without placeholders for the issue, and without the gaps that they and the comments leave.
fn tidied(template: &str) -> String {
    let is_code =
        |(event, range): (Event, Range<usize>)| matches!(event, Event::Start(Tag::CodeBlock(_))).then_some(range);
    let mut code = Parser::new(template).into_offset_iter().filter_map(is_code).peekable();
    let (mut kept, mut end) = (String::new(), 0);
    for line in template.split_inclusive('\n') {
        let start = end;
        end += line.len();
        while code.next_if(|block| block.end <= start).is_some() {}
        if code.peek().is_some_and(|block| block.start < end) {
            kept += line;
        } else if line.trim().is_empty() {
            kept += if kept.is_empty() || kept.ends_with("\n\n") { "" } else { "\n" };
        } else if !PLACEHOLDER.is_match(line) {
            kept += line;
        }
    }
    kept
}

/// Each with where it ends. A line in bold at the start of a paragraph counts too.
fn headings(template: &str) -> impl Iterator<Item = (&str, usize)> {
    let mut depth = 0_usize;
    Parser::new(template).into_offset_iter().filter_map(move |(event, range)| {
        let tag = match event {
            Event::Start(tag) => tag,
            Event::End(_) => {
                depth -= 1;
                return None;
            }
            _ => return None,
        };
        depth += 1;
        let source = &template[range.clone()];
        let first = source.lines().next().unwrap_or_default();
        match tag {
            Tag::Heading { .. } if depth == 1 => Some((source, range.end)),
            Tag::Paragraph if depth == 1 && BOLD_LINE.is_match(first) => Some((first, range.start + first.len())),
            _ => None,
        }
    })
}

/// The comment on a pull request for which GitHub refused labels or reviewers, each given with the reason.
pub fn unmet_settings(labels: &[(String, String)], reviewers: &[(String, String)]) -> Option<String> {
    let line =
        |what: &str, (name, why): &(String, String)| format!("{what} {}: {}", text::code(name), text::inline(why, 300));
    let labels = labels.iter().map(|one| line("The label", one));
    let lines = super::bullets(labels.chain(reviewers.iter().map(|one| line("The reviewer", one))));
    (!lines.is_empty()).then(|| document(["These entries of the `pull_request` setting had no effect:".into(), lines]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answered(template: &str) -> String {
        fill(template, "SUMMARY", "GATE")
    }

    #[test]
    fn answers_go_under_the_headings_that_ask_for_them() {
        let cases = [
            (
                "## Type of changes\n- [ ] Fix\n## Describe your tests\n## What\n## Summary\nSay why.",
                "## Type of changes\n- [ ] Fix\n## Describe your tests\n\nGATE\n\n## What\n## Summary\n\nSUMMARY\n\nSay why.\n",
            ),
            ("**What this does**:\nBe brief.\n", "**What this does**:\n\nSUMMARY\n\nBe brief.\n"),
            ("Test plan\n---\n- [x] Ran it\n", "Test plan\n---\n\nGATE\n\n- [x] Ran it\n"),
            (
                "## Testing checklist\n> # Summary\n```\n# Summary\n```\n",
                "## Testing checklist\n> # Summary\n```\n# Summary\n```\n",
            ),
        ];
        for (template, expected) in cases {
            assert_eq!(answered(template), expected);
        }
    }

    #[test]
    fn placeholders_for_the_issue_are_dropped_and_nothing_else() {
        for line in ["Closes #", "Fixes # (issue)", "- Resolves: #<number>", "**Fixes** #123.", "closes #issue number"]
        {
            assert_eq!(answered(&format!("One\n\n{line}\n\n\nTwo\n")), "One\n\nTwo\n", "{line}");
        }
        for kept in ["- [ ] Closes #\n", "Fixes # of items in the cart\n", "```\nCloses #\n\n\n```\n"] {
            assert_eq!(answered(kept), kept);
        }
    }

    #[test]
    fn a_long_template_is_cut_and_its_answers_are_not() {
        let filled = answered(&format!("## Summary\n\n{}", "A line of advice.\n".repeat(2_000)));

        assert!(filled.len() < MAX_BYTES + 20 && filled.contains("SUMMARY") && filled.ends_with("cut to fit._\n"));
    }
}

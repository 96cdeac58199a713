//! A review's inline comments, as agents are given them.

use agent_build_analysis::spec;
use agent_build_core::{QuotedFinding, Suggestion, Thread};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::github::{ApiError, LineRange, PullReview, ReviewComment};
use crate::intake::discussion::Writers;

const MAX_THREADS: usize = 100;
/// For each of a thread's parts: its words, its finding and its suggestion.
const MAX_PART_BYTES: usize = 8_000;
const MAX_HUNK_BYTES: usize = 4_000;

const CUT: &str = "[...]";
const EDITED: &str = "[Left out: it was edited after the maintainer had answered it.]";

/// Each thread that the review opens or adds to, with what writers have said in it.
pub(super) async fn threads_of(
    review: &PullReview,
    comments: &[ReviewComment],
    writers: &mut Writers<'_>,
) -> Result<Vec<Thread>, ApiError> {
    let mut threads: Vec<Thread> = Vec::new();
    for own in comments.iter().filter(|comment| comment.pull_request_review_id == Some(review.id)) {
        let id = own.thread();
        if threads.len() == MAX_THREADS || threads.iter().any(|thread| thread.comment == id) {
            continue;
        }
        let (mut said, mut suggestion, mut finding) = (Vec::new(), None, None);
        for comment in comments.iter().filter(|comment| comment.thread() == id) {
            match writers.among(comment.user.as_ref()).await? {
                Some(author) => {
                    let words = spec::visible(&comment.body);
                    suggestion = last_suggestion(&words).or(suggestion);
                    said.push(format!("{author}: {words}"));
                }
                None if comment.id == id => finding = Some(quoted(comment, own)),
                None => {}
            }
        }
        let first = comments.iter().find(|comment| comment.id == id).unwrap_or(own);
        let LineRange { start, end, starts_on_base, ends_on_base, is_outdated } = first.range();
        threads.push(Thread {
            comment: id,
            path: first.path.clone(),
            start_line: start,
            line: end,
            starts_on_base,
            ends_on_base,
            is_outdated,
            hunk: ending(&spec::without_invisible(&first.diff_hunk), MAX_HUNK_BYTES),
            text: ending(&said.join("\n\n"), MAX_PART_BYTES),
            finding,
            // Part of a replacement would be a wrong one.
            suggestion: suggestion.filter(|one| end.is_some() && one.text.len() <= MAX_PART_BYTES),
        });
    }
    Ok(threads)
}

/// Only what the writer could have read counts. A bot keeps its comments up to date, and an admin has installed it.
fn quoted(finding: &ReviewComment, answer: &ReviewComment) -> QuotedFinding {
    let is_bot = finding.user.as_ref().is_some_and(|user| user.is_bot());
    let is_as_read = is_bot || finding.updated_at <= answer.created_at;
    let mut text = if is_as_read { spec::visible(&finding.body) } else { EDITED.into() };
    if text.len() > MAX_PART_BYTES {
        text = format!("{}\n{CUT}", &text[..text.floor_char_boundary(MAX_PART_BYTES)]);
    }
    let author = finding.user.as_ref().map_or("A deleted account", |user| &user.login).into();
    QuotedFinding { author, text }
}

fn ending(text: &str, bytes: usize) -> String {
    match text.len().saturating_sub(bytes) {
        0 => text.into(),
        excess => format!("{CUT}\n{}", &text[text.ceil_char_boundary(excess)..]),
    }
}

/// One in a quote is only talk about a suggestion.
fn last_suggestion(markdown: &str) -> Option<Suggestion> {
    let (mut quotes, mut open, mut last) = (0_usize, None::<String>, None);
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::BlockQuote(_)) => quotes += 1,
            Event::End(TagEnd::BlockQuote(_)) => quotes -= 1,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if quotes == 0 => {
                open = info.trim().eq_ignore_ascii_case("suggestion").then(String::new);
            }
            Event::Text(lines) => open.iter_mut().for_each(|text| text.push_str(&lines)),
            Event::End(TagEnd::CodeBlock) => last = open.take().or(last),
            _ => {}
        }
    }
    last.map(|text| Suggestion { text })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggestion_is_read_as_people_type_it() {
        for (comment, expected) in [
            ("Shorter:\r\n```suggestion\r\n    a\r\n\tb\r\n```\r\n", Some("    a\n\tb\n")),
            ("```Suggestion \n<!-- a -->\n```", Some("<!-- a -->\n")),
            ("````suggestion\n```sh\na\n```\n````", Some("```sh\na\n```\n")),
            ("```suggestion\n```", Some("")),
            ("```suggestion\na\n```\nOr:\n```suggestion\nb\n```\n```sh\nc\n```", Some("b\n")),
            ("> ```suggestion\n> a\n> ```\n\nNo.", None),
            ("<!--\n```suggestion\na\n```\n-->", None),
        ] {
            let found = last_suggestion(&spec::visible(comment));
            assert_eq!(found.as_ref().map(|one| one.text.as_str()), expected, "{comment}");
        }
    }
}

//! `Blocked by #12` in an issue's text.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const MAX_BLOCKERS: usize = 20;

/// The first group is what makes it no claim about this issue as it is now.
static CLAIM: Pattern = pattern!(
    r"(?i)(\b(?:not|never|no longer|was|previously|formerly)\s+|n['’]t\s+|#[0-9]+\s+is\s+)?",
    r"\bblocked[\s-]+(?:by|on)\b",
);
static REFERENCE: Pattern = pattern!(
    r"(?i)^(?:[\s,;:&+|(/–—-]|and\b|both\b|issues?\b|PRs?\b|pull requests?\b)*",
    r"(?:https?://[^/\s]+/([\w.-]+/[\w.-]+)/(?:issues|pull)/|([\w.-]+/[\w.-]+)?#|GH-)([0-9]{1,9})\b",
    r"(?:[/#][a-z][\w-]*)?(?:\s*\([^()#]{0,200}\))?",
);

#[derive(Debug, Clone, PartialEq)]
pub struct Blocker {
    /// `owner/name`, where the text gives one.
    repository: Option<String>,
    number: u64,
}

#[derive(Default)]
struct Line {
    text: String,
    is_item: bool,
}

impl Blocker {
    /// `None` when it is in another repository.
    pub fn number_in(&self, repository: &str) -> Option<u64> {
        self.repository.as_ref().is_none_or(|named| named.eq_ignore_ascii_case(repository)).then_some(self.number)
    }
}

/// What `body` says that it is blocked by, outside code and quotes: in the same line, or listed below it.
pub fn blockers(body: &str) -> Vec<Blocker> {
    let (mut found, mut is_listing) = (Vec::new(), false);
    for Line { text, is_item } in lines(body).iter().filter(|line| !line.text.trim().is_empty()) {
        is_listing = is_listing && (take_references(text, &mut found).len() < text.len() || *is_item);
        for claim in CLAIM.captures_iter(text).filter(|claim| claim.get(1).is_none()) {
            let after = &text[claim.get_match().end()..];
            let rest = take_references(after, &mut found);
            is_listing = match rest.trim() {
                "" | ":" => rest.len() == after.len(),
                ending => ["and", ",", ", and"].contains(&ending),
            };
        }
    }
    found
}

/// Returns what follows the references at the start of `text`.
fn take_references<'a>(mut text: &'a str, found: &mut Vec<Blocker>) -> &'a str {
    while let Some(reference) = REFERENCE.captures(text) {
        let repository = reference.get(1).or(reference.get(2)).map(|name| name.as_str().into());
        let blocker = reference[3].parse().ok().map(|number| Blocker { repository, number });
        found.extend(blocker.filter(|blocker| found.len() < MAX_BLOCKERS && !found.contains(blocker)));
        text = &text[reference.get_match().end()..];
    }
    text
}

fn lines(body: &str) -> Vec<Line> {
    let (mut lines, mut line, mut hidden) = (Vec::new(), Line::default(), 0_usize);
    for event in Parser::new_ext(body, Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_) | Tag::Strikethrough) => hidden += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::BlockQuote(_) | TagEnd::Strikethrough) => hidden -= 1,
            Event::Text(text) if hidden == 0 => line.text += &text,
            Event::Code(_) => line.text += "…",
            Event::Start(Tag::Item) => {
                lines.push(std::mem::replace(&mut line, Line { text: String::new(), is_item: true }))
            }
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item) => {
                lines.push(std::mem::take(&mut line))
            }
            _ => {}
        }
    }
    lines
}

#[cfg(test)]
mod tests;

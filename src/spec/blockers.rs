//! `Blocked by #12` in an issue's text.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::{Pattern, pattern};

const MAX_BLOCKERS: usize = 20;

static CLAIM: Pattern =
    pattern!(r"(?i)(\bnot\s+|\bno longer\s+|\bwas\s+)?\bblocked[ -]by:?((?:(?:[\s,&]|and)*#[0-9]{1,9}\b)+)");

/// The numbers that `body` says it is blocked by, outside code and quotes.
pub fn blockers(body: &str) -> Vec<u64> {
    if !body.to_lowercase().contains("blocked") {
        return Vec::new();
    }
    let (mut prose, mut hidden) = (String::new(), 0_usize);
    for event in
        Parser::new_ext(body, pulldown_cmark::Options::ENABLE_STRIKETHROUGH | pulldown_cmark::Options::ENABLE_TASKLISTS)
    {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_) | Tag::Strikethrough) => hidden += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::BlockQuote(_) | TagEnd::Strikethrough) => hidden -= 1,
            Event::Text(text) if hidden == 0 => prose += &text,
            Event::Code(_) => prose += "…",
            _ => prose += " ",
        }
    }
    let claims = CLAIM.captures_iter(&prose).filter(|claim| claim.get(1).is_none());
    let numbers = |list: &str| {
        list.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect::<Vec<u64>>()
    };
    claims.flat_map(|claim| numbers(&claim[2])).take(MAX_BLOCKERS).collect()
}

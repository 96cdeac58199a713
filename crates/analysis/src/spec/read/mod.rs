//! Reads acceptance criteria from visible Markdown, in stages:
//!
//! 1. `tidy` rewrites HTML and stray indentation as plain Markdown.
//! 2. `parse` flattens that into lines, with `inline` for their text and `marker` for their bullets.
//! 3. `outline` tells labels, items and prose apart, and `gherkin` makes each scenario one item.
//! 4. `section` finds the items that stand under a criteria label, with `table` for rows.
//! 5. `nesting` turns items into criteria, and `filler` drops those that state nothing.

mod dialect;
mod filler;
mod gherkin;
mod inline;
mod label;
mod line;
mod marker;
mod nesting;
mod outline;
mod parse;
mod section;
mod table;
mod tidy;
mod words;

use std::collections::HashSet;

use label::Meaning;
use line::{Kind, Rank};

/// A longer list is not one issue's spec.
const MAX_CRITERIA: usize = 200;

/// The body may hold criteria that were not read, or what was read may not be criteria.
pub(super) struct Unsure;

pub(super) fn criteria(markdown: &str) -> Result<Vec<String>, Unsure> {
    let lines = gherkin::join_scenarios(outline::outline(parse::lines(&tidy::tidy(markdown))));
    let mut texts = Vec::new();
    for items in section::criteria_sections(lines)? {
        texts.extend(nesting::criteria(items)?);
    }
    let mut seen = HashSet::new();
    texts.retain(|text| !filler::is_filler(text) && seen.insert(text.clone()));
    let is_unfinished = texts.iter().any(|text| filler::has_placeholder(text));
    if texts.len() > MAX_CRITERIA || is_unfinished { Err(Unsure) } else { Ok(texts) }
}

/// The line that says best what the document is about.
pub(super) fn opening_line(markdown: &str) -> Option<String> {
    let mut lines = parse::lines(&tidy::tidy(markdown));
    lines.retain(|line| !line.key.is_empty());
    let heading = lines.first().filter(|line| matches!(line.kind, Kind::Label(Rank::Heading(_))));
    let prose = lines.iter().filter(|line| line.kind == Kind::Prose);
    let items = lines.iter().filter(|line| line.kind == Kind::Item);
    let mut candidates = heading.into_iter().chain(prose).chain(items);
    let line = candidates.find(|line| !matches!(label::meaning(&line.text), Meaning::Criteria | Meaning::Done))?;
    Some(inline::without_struck(&line.text))
}

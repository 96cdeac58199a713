//! The `- [ ]` items of a Markdown file, outside code, comments and quotes.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::visible;

/// A deeper item is only text of those around it.
const MAX_DEPTH: usize = 8;

#[derive(Debug, PartialEq)]
pub struct ChecklistItem {
    pub is_ticked: bool,
    /// The Markdown after its box, with all that is nested under it, moved to the margin.
    pub text: String,
    /// The items among that, also those under a bullet that has no box.
    pub children: Vec<ChecklistItem>,
}

/// An item as a place in its source.
pub(super) struct Boxed {
    pub is_ticked: bool,
    /// From after its box to the end of all that is nested under it.
    pub text: Range<usize>,
    pub children: Vec<Boxed>,
}

pub fn checklist(markdown: &str) -> Vec<ChecklistItem> {
    fn item(source: &str, boxed: &Boxed) -> ChecklistItem {
        let text = at_margin(source.get(boxed.text.clone()).unwrap_or_default());
        let children = boxed.children.iter().map(|child| item(source, child)).collect();
        ChecklistItem { is_ticked: boxed.is_ticked, text, children }
    }
    let source = visible(markdown);
    boxes(&source).iter().map(|boxed| item(&source, boxed)).collect()
}

/// `source` is visible Markdown.
pub(super) fn boxes(source: &str) -> Vec<Boxed> {
    // Each open list item, and whether it is in `open`.
    let mut bullets: Vec<(Range<usize>, bool)> = Vec::new();
    let (mut items, mut open, mut quotes) = (Vec::new(), Vec::<Boxed>::new(), 0_usize);
    for (event, range) in Parser::new_ext(source, Options::ENABLE_TASKLISTS).into_offset_iter() {
        match event {
            Event::Start(Tag::BlockQuote(_)) => quotes += 1,
            Event::End(TagEnd::BlockQuote(_)) => quotes -= 1,
            Event::Start(Tag::Item) => bullets.push((range, false)),
            Event::TaskListMarker(is_ticked) if quotes == 0 && open.len() < MAX_DEPTH => {
                if let Some((bullet, has_box @ false)) = bullets.last_mut() {
                    *has_box = true;
                    let text = range.end..bullet.end;
                    open.push(Boxed { is_ticked, text, children: Vec::new() });
                }
            }
            Event::End(TagEnd::Item) => {
                if let Some(item) = bullets.pop().filter(|(_, has_box)| *has_box).and_then(|_| open.pop()) {
                    open.last_mut().map_or(&mut items, |parent| &mut parent.children).push(item);
                }
            }
            _ => {}
        }
    }
    items
}

/// The outermost items that are not ticked, in the order of the file.
pub fn unticked(items: &[ChecklistItem]) -> Vec<&ChecklistItem> {
    items.iter().flat_map(|item| if item.is_ticked { unticked(&item.children) } else { vec![item] }).collect()
}

pub(super) fn at_margin(text: &str) -> String {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = rest.lines().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    let lines = rest.lines().map(|line| line.get(margin..).unwrap_or_default());
    [first].into_iter().chain(lines).collect::<Vec<_>>().join("\n").trim().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open_texts(markdown: &str) -> Vec<String> {
        unticked(&checklist(markdown)).into_iter().map(|item| item.text.clone()).collect()
    }

    #[test]
    fn every_kind_of_bullet_and_line_end_is_read() {
        let markdown = "\u{feff}- [ ] a\r\n* [ ] b\r\n\r\n+ [X] done\r\n\r\n1. [ ] c\r\n\r\n2) [ ] d\r\n- plain\r\n";
        assert_eq!(open_texts(markdown), ["a", "b", "c", "d"]);
    }

    #[test]
    fn code_comments_and_quotes_hold_no_items() {
        let markdown = "    - [ ] indented\n\n```\n- [ ] fenced\n```\n<!--\n- [ ] hidden\n-->\n> - [ ] quoted\n\n\
                        - `[ ]` spanned\n- [ ] real<!-- aside -->\n";
        assert_eq!(open_texts(markdown), ["real"]);
    }

    #[test]
    fn an_item_keeps_what_is_nested_under_it() {
        let markdown = "- [ ] a\n  more\n  - [x] b\n  - plain\n    - [ ] c\n\n  ```\n  code\n  ```\n\
                        - [x] done\n\t- [ ] left\n\t\t- over\n- plain\n  - [ ] inner\n\nProse.";
        let whole = "a\nmore\n- [x] b\n- plain\n  - [ ] c\n\n```\ncode\n```";
        assert_eq!(open_texts(markdown), [whole, "left\n- over", "inner"]);
        let leaf = |is_ticked, text: &str| ChecklistItem { is_ticked, text: text.into(), children: Vec::new() };
        assert_eq!(checklist(markdown)[0].children, [leaf(true, "b"), leaf(false, "c")]);
    }

    #[test]
    fn items_past_the_deepest_level_are_only_text() {
        let markdown: String = (0..100).map(|depth| format!("{}- [ ] level {depth}\n", "  ".repeat(depth))).collect();
        let items = checklist(&markdown);
        let nest: Vec<_> = std::iter::successors(items.first(), |item| item.children.first()).collect();
        assert_eq!(nest.len(), MAX_DEPTH);
        assert!(nest[MAX_DEPTH - 1].text.ends_with("level 99"));
    }
}

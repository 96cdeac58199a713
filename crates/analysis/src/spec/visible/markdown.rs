//! Finds what Markdown's own syntax hides.

use std::collections::HashSet;
use std::ops::Range;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::excerpt::Excerpt;
use super::html::Html;
use super::maths::Prose;
use super::unicode::is_invisible;
use super::{Cut, diagram};

/// What could end an address or be read as markup when the address is written out again.
const UNSAFE_IN_ADDRESS: &AsciiSet =
    &CONTROLS.add(b' ').add(b'(').add(b')').add(b'<').add(b'>').add(b'\\').add(b'|').add(b'`');

pub(super) fn hidden(source: &str) -> Vec<Cut> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_TASKLISTS;
    let mut scan = Scan { source, ..Scan::default() };
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        scan.definitions_before(&event, &range);
        scan.link(&event, &range);
        scan.drawing(&event, &range);
        scan.block(event, range);
    }
    scan.finish()
}

#[derive(Default)]
struct Scan<'a> {
    source: &'a str,
    cuts: Vec<Cut>,
    html: Html,
    /// The end of the last source that produced anything.
    rendered_to: usize,
    links: Vec<Link>,
    last_cell_end: usize,
    code: Vec<Range<usize>>,
    footnotes: Vec<(String, Range<usize>)>,
    cited: HashSet<String>,
    prose: Prose,
    /// The language and the content so far of the code block that is being read.
    listing: Option<(String, Excerpt)>,
}

struct Link {
    text_end: usize,
    has_content: bool,
    /// What replaces everything after the text, when that holds a title or a reference's label.
    tail: Option<String>,
}

impl Scan<'_> {
    /// The parser reports no event for a link definition, so definitions are what lies between events.
    fn definitions_before(&mut self, event: &Event, range: &Range<usize>) {
        match event {
            Event::Start(Tag::List(_) | Tag::Item | Tag::BlockQuote(_)) | Event::End(_) => {}
            Event::Start(Tag::FootnoteDefinition(_)) => {
                self.definitions_up_to(range.start);
                let label = self.source[range.clone()].find("]:").map_or(0, |at| at + 2);
                self.rendered_to = self.rendered_to.max(range.start + label);
            }
            _ => {
                self.definitions_up_to(range.start);
                self.rendered_to = self.rendered_to.max(range.end);
            }
        }
    }

    fn definitions_up_to(&mut self, end: usize) {
        static CONTAINER_MARKERS: Pattern = pattern!(r"^(?:[ \t>]|(?:[-+*]|[0-9]{1,9}[.)])(?:[ \t]|$))*");
        let Some(gap) = self.source.get(self.rendered_to..end).filter(|gap| gap.contains("]:")) else { return };
        let mut start = self.rendered_to;
        for line in gap.split('\n') {
            let markers = CONTAINER_MARKERS.find(line).map_or(0, |found| found.end());
            if !matches!(&line[markers..], "" | "\\") {
                self.cuts.push(Cut::remove(start + markers..start + line.len()));
            }
            start += line.len() + 1;
        }
    }

    /// Reference links become inline links, so that every definition can go.
    fn link(&mut self, event: &Event, range: &Range<usize>) {
        match event {
            Event::Start(
                tag @ (Tag::Link { link_type, dest_url, title, .. } | Tag::Image { link_type, dest_url, title, .. }),
            ) => {
                let plain =
                    title.is_empty() && matches!(link_type, LinkType::Inline | LinkType::Autolink | LinkType::Email);
                let tail = format!("]({})", utf8_percent_encode(dest_url, UNSAFE_IN_ADDRESS));
                let is_image = matches!(tag, Tag::Image { .. });
                if is_image && !(plain && self.source[range.clone()].starts_with("![]")) {
                    self.cuts.push(Cut { range: range.start + 1..range.end, replacement: format!("[{tail}") });
                }
                let tail = (!plain && !is_image).then_some(tail);
                self.links.push(Link { text_end: range.start + 1, has_content: is_image, tail });
                if *link_type == LinkType::Collapsed && self.source[range.end..].starts_with("[]") {
                    self.cuts.push(Cut::remove(range.end..range.end + 2));
                }
                return;
            }
            Event::End(TagEnd::Link | TagEnd::Image) => match self.links.pop() {
                Some(Link { has_content: false, .. }) => self.cuts.push(Cut::remove(range.clone())),
                Some(Link { text_end, tail: Some(replacement), .. }) => {
                    self.cuts.push(Cut { range: text_end..range.end, replacement });
                }
                _ => {}
            },
            _ => {}
        }
        if let Some(link) = self.links.last_mut() {
            link.text_end = link.text_end.max(range.end);
            link.has_content |= match event {
                Event::Text(text) => text.chars().any(|c| !c.is_whitespace() && !is_invisible(c)),
                Event::InlineHtml(html) => !html.starts_with("<!") && !html.starts_with("<?"),
                Event::Code(_) | Event::End(TagEnd::Image) => true,
                _ => false,
            };
        }
    }

    /// GitHub draws maths and diagrams from the text that Markdown leaves.
    fn drawing(&mut self, event: &Event, range: &Range<usize>) {
        match (event, &mut self.listing) {
            (Event::Start(Tag::CodeBlock(kind)), _) => {
                let info = if let CodeBlockKind::Fenced(info) = kind { &**info } else { "" };
                self.listing = Some((info.split_whitespace().next().unwrap_or_default().into(), Excerpt::default()));
                self.cuts.extend(self.prose.end());
            }
            (Event::Text(text), Some((_, content))) => content.push(self.source, text, range),
            (Event::End(TagEnd::CodeBlock), Some((language, content))) => {
                self.cuts.extend(diagram::hidden(language, content));
                self.listing = None;
            }
            _ => self.cuts.extend(self.prose.read(self.source, event, range)),
        }
    }

    fn block(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Html(_) => self.html.add_line(self.source, range),
            Event::End(TagEnd::HtmlBlock) => self.html.end_block(),
            Event::InlineHtml(html) => self.html.inline(&html, range),
            Event::Code(_) => self.code.push(range),
            Event::Start(Tag::CodeBlock(kind)) => {
                if matches!(kind, CodeBlockKind::Fenced(_)) {
                    self.words_after_language(&range);
                }
                self.code.push(range);
            }
            Event::End(TagEnd::TableCell) => self.last_cell_end = range.end,
            Event::End(TagEnd::TableRow) => self.surplus_cells(range.end),
            Event::Start(Tag::FootnoteDefinition(label)) => self.footnotes.push((label.to_lowercase(), range)),
            Event::FootnoteReference(label) => {
                let in_footnote = self.footnotes.last().is_some_and(|(_, note)| note.contains(&range.start));
                if !in_footnote && self.links.is_empty() && !self.html.is_hiding() {
                    self.cited.insert(label.to_lowercase());
                }
            }
            _ => {}
        }
    }

    fn words_after_language(&mut self, block: &Range<usize>) {
        static INFO: Pattern = pattern!(r"^[ \t]*(?:`+|~+)[ \t]*[^ \t\n`~][^ \t\n]*([ \t]+[^ \t\n][^\n]*)");
        if let Some(words) = INFO.captures(&self.source[block.clone()]).and_then(|found| found.get(1)) {
            self.cuts.push(Cut::remove(block.start + words.start()..block.start + words.end()));
        }
    }

    /// A row shows no more cells than its header has.
    fn surplus_cells(&mut self, row_end: usize) {
        let rest = self.source.get(self.last_cell_end..row_end).unwrap_or_default().trim_end();
        if rest.contains(|c: char| c != '|' && !c.is_whitespace()) {
            let range = self.last_cell_end..self.last_cell_end + rest.len();
            self.cuts.push(Cut { range, replacement: "|".to_owned() });
        }
    }

    /// Entities for invisible characters become those characters, which are then judged by their neighbours.
    fn invisible_entities(&mut self) {
        static ENTITY: Pattern = pattern!(r"&(?:#[xX][0-9a-fA-F]+;?|#[0-9]+;?|[A-Za-z]{2,24};)");
        let mut code = self.code.iter().peekable();
        for entity in ENTITY.find_iter(self.source) {
            while code.next_if(|span| span.end <= entity.start()).is_some() {}
            let in_code = code.peek().is_some_and(|span| span.contains(&entity.start()));
            if let Some(character) = decode(entity.as_str()).filter(|&c| !in_code && is_invisible(c)) {
                self.cuts.push(Cut { range: entity.range(), replacement: character.to_string() });
            }
        }
    }

    fn finish(mut self) -> Vec<Cut> {
        self.definitions_up_to(self.source.len());
        self.invisible_entities();
        for (label, range) in self.footnotes {
            // Taking the label out leaves a second definition of it uncited.
            if !self.cited.remove(&label) {
                let length = self.source[range.clone()].trim_end().len();
                self.cuts.push(Cut::remove(range.start..range.start + length));
            }
        }
        self.cuts.extend(self.html.finish(self.source.len()));
        self.cuts
    }
}

fn decode(entity: &str) -> Option<char> {
    let Some(number) = entity.trim_end_matches(';').strip_prefix("&#") else {
        return Parser::new(entity).find_map(|event| match event {
            Event::Text(text) => text.chars().next(),
            _ => None,
        });
    };
    let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |digits| (digits, 16));
    char::from_u32(u32::from_str_radix(digits, radix).ok()?)
}

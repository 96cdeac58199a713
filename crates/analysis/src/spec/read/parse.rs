//! Flattens Markdown into lines. Quoted text is left out.

use std::ops::Range;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::inline::Inline;
use super::label::Meaning;
use super::line::{Kind, Line, Marker, Rank};
use super::{label, marker};

static LINE_BREAK: Pattern = pattern!(r"(?i)^<br\s*/?>$");

pub(super) fn lines(source: &str) -> Vec<Line> {
    let mut parse = Parse::new(source);
    for (event, range) in
        Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter()
    {
        parse.event(event, range);
    }
    parse.lines
}

struct Parse<'a> {
    source: &'a str,
    /// One for each source line.
    margins: Vec<Margin>,
    inline: Inline<'a>,
    lines: Vec<Line>,
    /// Where the line being read began.
    start: Option<usize>,
    glued: bool,
    lists: Vec<Marker>,
    /// The marker and offset of an item that has had no text yet.
    item: Option<(Marker, usize)>,
    /// The table or code block being read.
    block: Option<Line>,
    quotes: usize,
    in_summary: bool,
}

#[derive(Clone, Copy, Default)]
struct Margin {
    line_start: usize,
    indent: usize,
}

impl<'a> Parse<'a> {
    fn new(source: &'a str) -> Self {
        let mut offset = 0;
        let margins = source.split('\n').map(|line| {
            let indent = line.bytes().map_while(|byte| [(b' ', 1), (b'\t', 4)].into_iter().find(|(b, _)| *b == byte));
            let line_start = offset;
            offset += line.len() + 1;
            Margin { line_start, indent: indent.map(|(_, width)| width).sum() }
        });
        Self {
            source,
            margins: margins.collect(),
            inline: Inline::new(source),
            lines: Vec::new(),
            start: None,
            glued: false,
            lists: Vec::new(),
            item: None,
            block: None,
            quotes: 0,
            in_summary: false,
        }
    }

    fn event(&mut self, event: Event, range: Range<usize>) {
        if self.block.is_some() {
            return self.inside_block(event, range);
        }
        match event {
            Event::SoftBreak | Event::HardBreak => self.end_line(None),
            Event::InlineHtml(html) if LINE_BREAK.is_match(&html) => self.end_line(None),
            Event::InlineHtml(html) if &*html == "</details>" => self.push(Line::of(Kind::DetailsEnd)),
            Event::Html(html) => self.html(html.trim(), range),
            Event::Rule => self.push(Line::of(Kind::Rule)),
            Event::Start(Tag::Strong | Tag::Emphasis | Tag::Strikethrough | Tag::Link { .. } | Tag::Image { .. })
            | Event::End(TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image)
            | Event::Text(_)
            | Event::Code(_)
            | Event::InlineHtml(_) => {
                self.start.get_or_insert(range.start);
                self.inline.add(&event, &range);
            }
            Event::Start(tag) => self.start_block(tag, range.start),
            Event::End(tag) => self.end_block(tag),
            _ => {}
        }
    }

    fn start_block(&mut self, tag: Tag, at: usize) {
        if self.start.is_some() {
            self.end_line(None);
        }
        self.glued = false;
        match tag {
            Tag::List(first) => self.lists.push(if first.is_some() { Marker::Number } else { Marker::Bullet }),
            Tag::Item => {
                // After a tab, the parser may start an item at the end of the line before.
                let blank = self.source[at..].bytes().take_while(u8::is_ascii_whitespace).count();
                self.item = self.lists.last().map(|&marker| (marker, at + blank));
            }
            Tag::BlockQuote(_) => self.quotes += 1,
            Tag::Table(_) => self.block = Some(Line::of(Kind::Table(Vec::new()))),
            Tag::CodeBlock(kind) => {
                let language = if let CodeBlockKind::Fenced(info) = kind { info.to_lowercase() } else { String::new() };
                let indent = if self.lists.is_empty() { 0 } else { self.margin(at).indent };
                self.block = Some(Line { indent, ..Line::of(Kind::Code { language, body: String::new() }) });
            }
            _ => {}
        }
    }

    fn end_block(&mut self, tag: TagEnd) {
        self.end_line(if let TagEnd::Heading(level) = tag { Some(level as u8) } else { None });
        self.inline.end_block();
        self.glued = false;
        match tag {
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::BlockQuote(_) => self.quotes = self.quotes.saturating_sub(1),
            _ => {}
        }
    }

    /// One in a quote is only talk, and is dropped.
    fn end_table_or_code(&mut self) {
        let block = self.block.take();
        if self.quotes == 0 {
            self.lines.extend(block);
        }
    }

    fn inside_block(&mut self, event: Event, range: Range<usize>) {
        let Some(block) = &mut self.block else { return };
        match (event, &mut block.kind) {
            (Event::End(TagEnd::Table | TagEnd::CodeBlock), _) => self.end_table_or_code(),
            (Event::Text(text), Kind::Code { body, .. }) => body.push_str(&text),
            // A line glued to the foot of a table is a row to Markdown, but not to its writer.
            (Event::Start(Tag::TableRow), _) if !self.source[range.clone()].contains('|') => self.end_table_or_code(),
            (Event::Start(Tag::TableHead | Tag::TableRow), Kind::Table(rows)) => rows.push(Vec::new()),
            (Event::End(TagEnd::TableCell), Kind::Table(rows)) => {
                if let Some(row) = rows.last_mut() {
                    row.push(self.inline.take().0);
                }
                self.inline.end_block();
            }
            (Event::InlineHtml(html), _) if LINE_BREAK.is_match(&html) => {
                self.inline.add(&Event::Text(" ".into()), &range)
            }
            (event, _) => self.inline.add(&event, &range),
        }
    }

    /// `tidy` has left these tags alone on their lines. Other raw lines are read as they are.
    fn html(&mut self, html: &str, range: Range<usize>) {
        let indent = self.margin(range.start).indent;
        match html {
            "<details>" | "</details>" => {
                self.in_summary = false;
                let kind = if html == "<details>" { Kind::DetailsStart } else { Kind::DetailsEnd };
                self.push(Line { indent, ..Line::of(kind) });
            }
            "<summary>" | "</summary>" => self.in_summary = html == "<summary>",
            "<blockquote>" => self.quotes += 1,
            "</blockquote>" => self.quotes = self.quotes.saturating_sub(1),
            _ => {
                self.start.get_or_insert(range.start);
                self.inline.add(&Event::Text(html.into()), &range);
                self.end_line(None);
            }
        }
    }

    fn push(&mut self, line: Line) {
        self.end_line(None);
        if self.quotes == 0 {
            self.lines.push(line);
        }
    }

    fn margin(&self, at: usize) -> Margin {
        let following = self.margins.partition_point(|margin| margin.line_start <= at);
        self.margins.get(following.saturating_sub(1)).copied().unwrap_or_default()
    }

    fn end_line(&mut self, heading: Option<u8>) {
        let (text, light) = self.inline.take();
        let start = self.start.take();
        if text.is_empty() {
            return;
        }
        let Some(start) = start else { return };
        let item = self.item.take();
        let Margin { line_start, indent } = self.margin(item.map_or(start, |(_, at)| at));
        let glued = std::mem::replace(&mut self.glued, true);
        if self.quotes > 0 {
            // A label glued to the foot of a quote is not part of it.
            let is_label = matches!(label::meaning(&text), Meaning::Criteria | Meaning::Done | Meaning::Aside);
            if !(glued && is_label && line_start == start) {
                return;
            }
        }
        let is_atx = self.source[line_start..].starts_with('#');
        let line = Line { indent, glued, bold: is_all_bold(&text, &light), ..Line::default() };
        let split = marker::split(&text);
        // Dashes under a pasted list make a heading of its last line.
        let heading = if is_atx || !glued || split.marker.is_none() { heading } else { None };
        if self.in_summary {
            self.lines.push(Line { kind: Kind::Label(Rank::Summary), ..line }.with_text(&text));
        } else if let (Some(level), None) = (heading, item) {
            self.lines.push(match marker::after_id(&text) {
                Some(rest) => Line { kind: Kind::Item, marker: Some(Marker::Id), bold: true, ..line }.with_text(rest),
                None => Line { kind: Kind::Label(Rank::Heading(level)), bold: true, ..line }.with_text(&text),
            });
        } else if text.len() >= 3 && text.chars().all(|c| matches!(c, '=' | '-' | '—' | '─')) {
            self.lines.push(Line::of(Kind::Rule));
        } else {
            self.text_line(line, item.map(|(marker, _)| marker), &text);
        }
    }

    fn text_line(&mut self, line: Line, listed: Option<Marker>, text: &str) {
        // Pasting can run a whole list into one line.
        let run_together = listed.is_none() && text.starts_with('•');
        let split = marker::split(text);
        // After a real marker, "5 - 3 gives 2" is text and not a second marker.
        let keeps_text = listed.is_some() && !split.boxed && split.marker == Some(Marker::Number);
        let text = if keeps_text { text } else { split.text };
        let marker = listed.or(split.marker);
        let line = Line {
            kind: if marker.is_some() { Kind::Item } else { Kind::Prose },
            indent: line.indent + if split.second_level { 2 } else { 0 },
            boxed: split.boxed,
            marker,
            ..line
        };
        let parts = text.splitn(if run_together { usize::MAX } else { 1 }, " • ");
        self.lines.extend(parts.map(|part| line.clone().with_text(part)));
    }
}

/// Markers, punctuation and a remark in brackets may stand outside the bold part.
fn is_all_bold(text: &str, light: &str) -> bool {
    let outside = marker::split(light.trim()).text.split(['(', '（']).next().unwrap_or_default();
    light.trim().len() < text.len() && !outside.contains(char::is_alphabetic) && !text.contains(super::inline::STRUCK)
}

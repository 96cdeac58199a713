//! Decides which lines are labels, and joins wrapped lines to their items.

use super::label::Meaning;
use super::line::{Kind, Line, Marker, Rank};
use super::{dialect, label, marker};

/// The most words in a label that nothing but its place marks as one.
const MAX_BARE_WORDS: usize = 4;
const MAX_BOLD_WORDS: usize = 12;

pub(super) fn outline(lines: Vec<Line>) -> Vec<Line> {
    let mut outline = Outline::default();
    let mut lines = lines.into_iter().peekable();
    while let Some(line) = lines.next() {
        match line.kind {
            Kind::Item => outline.item(line, lines.peek()),
            Kind::Prose => outline.prose(line, lines.peek()),
            Kind::Code { .. } | Kind::Table(_) => outline.push_owned(line),
            Kind::DetailsStart | Kind::DetailsEnd | Kind::Label(Rank::Summary) if outline.is_in_list(&line) => {
                outline.lines.push(line);
            }
            _ => outline.end_list(line),
        }
    }
    outline.lines
}

#[derive(Default)]
struct Outline {
    lines: Vec<Line>,
    /// The indent of the list being read.
    list: Option<usize>,
    /// What follows an `AC1` line belongs to it without being indented.
    owner: Option<Owner>,
    /// The body numbers its labels, as in "2. Acceptance criteria".
    numbered_labels: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    /// Owns lists and scenarios.
    Statement,
    /// Owns paragraphs as well.
    Title,
}

impl Outline {
    fn item(&mut self, mut line: Line, next: Option<&Line>) {
        let meaning = label::meaning(&line.text);
        let opens = matches!(meaning, Meaning::Criteria | Meaning::Done);
        let known = opens || meaning == Meaning::Aside;
        let has_children = next.is_some_and(|next| next.is_nested_under(line.indent));
        let heads_other_list = !has_children && next.is_some_and(|next| next.marker != line.marker || next.boxed);
        let is_label = match line.marker {
            _ if line.boxed || self.is_in_list(&line) => false,
            Some(Marker::Emoji) => known,
            Some(Marker::Number) => {
                heads_other_list && (opens || (known || self.numbered_labels) && is_short_name(&line))
            }
            _ => opens && !has_children && (line.bold || line.ends_with_colon()),
        };
        if is_label {
            self.numbered_labels |= line.marker == Some(Marker::Number);
            self.end_list(as_label(line));
        } else if opens && has_children {
            self.end_list(Line { kind: Kind::Label(Rank::Parent(line.indent)), ..line });
        } else if line.marker == Some(Marker::Id) {
            self.owner = Some(if line.bold || line.text.is_empty() { Owner::Title } else { Owner::Statement });
            self.list = Some(line.indent);
            self.lines.push(line);
        } else {
            line.indent += self.owned_indent();
            self.list = Some(self.list.map_or(line.indent, |indent| indent.min(line.indent)));
            self.lines.push(line);
        }
    }

    fn prose(&mut self, mut line: Line, next: Option<&Line>) {
        if let Some(label) = trailing_label(&line)
            && !line.bold
        {
            return self.end_list(Line::of(Kind::Label(Rank::Plain)).with_text(label));
        }
        let continues_item = self.lines.last().is_some_and(|last| last.kind == Kind::Item);
        if self.is_label(&line, continues_item && line.glued, next) {
            return self.end_list(as_label(line));
        }
        let leading = label::leading(&line.text);
        if let Some((Meaning::Criteria | Meaning::Done, label, rest)) = leading {
            let split = marker::split(rest);
            let kind = if split.marker.is_some() { Kind::Item } else { Kind::Prose };
            self.end_list(Line::of(Kind::Label(Rank::Plain)).with_text(label));
            let rest = Line { marker: split.marker, boxed: split.boxed, ..Line::of(kind) };
            return self.lines.push(rest.with_text(split.text));
        }
        let is_remark = matches!(leading, Some((Meaning::Aside, ..))) && !self.is_in_list(&line);
        let is_step = dialect::starts_step(&line.key);
        if is_step || self.owner == Some(Owner::Title) && !is_remark {
            line.indent += self.owned_indent();
        }
        let in_list = self.is_in_list(&line);
        match self.lines.last_mut() {
            Some(item) if continues_item && !is_remark && (line.glued || in_list && !is_step) => item.append(&line),
            _ if in_list || is_step => self.lines.push(line),
            _ => self.end_list(line),
        }
    }

    fn is_label(&self, line: &Line, glued_to_item: bool, next: Option<&Line>) -> bool {
        let marked = line.bold || line.ends_with_colon();
        let meaning = if marked { label::meaning_of_label(&line.text) } else { label::meaning(&line.text) };
        let wrapped = line.glued && line.starts_lowercase() && !marked;
        let heads_list = next.is_some_and(|next| next.kind == Kind::Item);
        match meaning {
            Meaning::Criteria | Meaning::Done => {
                marked || !line.ends_sentence() && (!wrapped || heads_list && !glued_to_item)
            }
            _ if self.is_in_list(line) => false,
            Meaning::Aside => !wrapped && !line.ends_sentence(),
            _ if dialect::is_scenario_title(&line.key) => true,
            _ if dialect::starts_step(&line.key) => false,
            _ if line.bold => line.word_count() <= MAX_BOLD_WORDS && !line.ends_sentence(),
            _ if glued_to_item => marked && heads_list && !line.starts_lowercase(),
            _ => marked || !line.glued && heads_list && is_short_name(line),
        }
    }

    fn is_in_list(&self, line: &Line) -> bool {
        self.list.is_some_and(|indent| line.is_nested_under(indent))
    }

    fn owned_indent(&self) -> usize {
        if self.owner.is_some() { 2 } else { 0 }
    }

    fn push_owned(&mut self, line: Line) {
        self.lines.push(Line { indent: line.indent + self.owned_indent(), ..line });
    }

    fn end_list(&mut self, line: Line) {
        (self.list, self.owner) = (None, None);
        self.lines.push(line);
    }
}

fn as_label(line: Line) -> Line {
    Line { kind: Kind::Label(if line.bold { Rank::Bold } else { Rank::Plain }), marker: None, ..line }
}

fn is_short_name(line: &Line) -> bool {
    line.word_count() <= MAX_BARE_WORDS && !line.ends_sentence()
}

/// The criteria label that ends a paragraph, as in "It is slow. Done when:".
fn trailing_label(line: &Line) -> Option<&str> {
    let (_, last) = line.text.rsplit_once(['.', '!', '?', '。'])?;
    (line.ends_with_colon() && matches!(label::meaning(last), Meaning::Criteria | Meaning::Done)).then_some(last)
}

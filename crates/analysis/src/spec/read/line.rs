//! The unit that every stage works on.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Debug, Clone, Default)]
pub(super) struct Line {
    pub kind: Kind,
    pub text: String,
    /// `text` as `key` folds it.
    pub key: String,
    pub indent: usize,
    pub marker: Option<Marker>,
    pub boxed: bool,
    /// All of it is bold, or it is a heading.
    pub bold: bool,
    /// It follows the line before with no blank line between.
    pub glued: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) enum Kind {
    #[default]
    Prose,
    Item,
    Label(Rank),
    /// Rows of cells, the header first.
    Table(Vec<Vec<String>>),
    Code {
        language: String,
        body: String,
    },
    /// A line of fenced Gherkin that is not yet part of a scenario.
    Step,
    Rule,
    DetailsStart,
    DetailsEnd,
}

/// How prominent a label is, the most prominent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Summary,
    Heading(u8),
    Bold,
    Plain,
    /// A list item at this indent, which labels the items below it.
    Parent(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Marker {
    Bullet,
    Number,
    Emoji,
    /// `AC1:` and the like, with no bullet before it.
    Id,
    Scenario,
}

impl Line {
    pub fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    pub fn with_text(self, text: &str) -> Self {
        Self { text: text.trim().to_owned(), key: key(text), ..self }
    }

    pub fn append(&mut self, other: &Line) {
        for (mine, theirs) in [(&mut self.text, &other.text), (&mut self.key, &other.key)] {
            if !mine.is_empty() && !theirs.is_empty() {
                mine.push(' ');
            }
            mine.push_str(theirs);
        }
    }

    pub fn ends_with_colon(&self) -> bool {
        self.text.ends_with([':', '：'])
    }

    pub fn ends_sentence(&self) -> bool {
        self.text.ends_with(['.', '!', '。', '！', ',', ';'])
    }

    pub fn starts_lowercase(&self) -> bool {
        self.text.starts_with(char::is_lowercase)
    }

    /// Roughly, for scripts that have no spaces.
    pub fn word_count(&self) -> usize {
        let unspaced = self.text.chars().filter(|&c| is_unspaced(c)).count();
        self.text.split_whitespace().count().max(unspaced.div_ceil(3))
    }

    /// One column is a slip of the hand, not nesting.
    pub fn is_nested_under(&self, indent: usize) -> bool {
        self.indent >= indent + 2
    }
}

/// Lower-case words with single spaces between, and no accents, emoji or punctuation.
pub(super) fn key(text: &str) -> String {
    let mut key = String::with_capacity(text.len());
    for character in text.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase) {
        match character {
            'ı' => key.push('i'),
            'đ' => key.push('d'),
            'ł' => key.push('l'),
            'ø' => key.push('o'),
            'ß' => key.push_str("ss"),
            _ if character.is_alphanumeric() => key.push(character),
            _ if key.is_empty() || key.ends_with(' ') => {}
            _ => key.push(' '),
        }
    }
    key.truncate(key.trim_end().len());
    key
}

/// Thai, kana and Han.
pub(super) fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}')
}

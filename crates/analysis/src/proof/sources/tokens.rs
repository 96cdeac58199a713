//! A parsed file as words, literals, signs and comments, alike for every language.

use std::borrow::Cow;
use std::ops::Range;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among, without_bom};

use super::paths::Language;
use crate::proof::grammars::{Leaf, Parsed};

/// Between strings and comments. The grammars cut signs and names each in its own way, so their tokens are not used.
static PIECE: Pattern =
    pattern!(r"\\\r?\n|`[^`\r\n]*`|[0-9]\w*(?:\.[0-9]\w*)?|\w+|===|!==|[=!<>:]=|=>|->|::|&&|\|\||\.\.|\S");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    Text,
    Sign,
    Comment,
    /// A bracket, or the start of an indented block, which reads as `{`.
    Open,
    Close,
    /// The end of a statement, written or implied.
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub class: Class,
    /// A string is given in double quotes, and a number without separators, however they were written.
    pub text: Cow<'a, str>,
    pub bytes: Range<usize>,
    pub line: u32,
    /// The indentation, if the token is the first on its line.
    pub indent: Option<usize>,
    /// The index of the matching bracket; for any other token, its own.
    pub partner: usize,
    /// A formatter may add or remove it.
    pub is_layout: bool,
}

/// `parsed` is of `text`.
pub fn tokens<'a>(text: &'a str, parsed: &Parsed) -> Vec<Token<'a>> {
    let mut tokens =
        Tokens { text, all: Vec::new(), at: text.len() - without_bom(text).len(), line: 1, indent: Some(0) };
    for (leaf, bytes) in parsed.leaves() {
        // Text in markup has the blanks around it, and a comment may have its line's end.
        let Some(raw) = text.get(bytes.clone()).filter(|raw| bytes.start >= tokens.at && !raw.trim().is_empty()) else {
            continue;
        };
        let start = bytes.end - raw.trim_start().len();
        tokens.add_code(start);
        tokens.add(if leaf == Leaf::Text { Class::Text } else { Class::Comment }, start..start + raw.trim().len());
    }
    tokens.add_code(text.len());
    tokens.all
}

/// C and Python join strings that follow each other, and a formatter cuts a long one anywhere.
pub fn with_strings_joined(mut tokens: Vec<Token>, language: Language) -> Vec<Token> {
    let mut depth = 0_usize;
    tokens.dedup_by(|next, first| {
        match &*next.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        let starts_statement = language == Language::Python && depth == 0 && next.indent.is_some();
        let is_joined = first.class == Class::Text && next.class == Class::Text && !starts_statement;
        if is_joined {
            let text = first.text.to_mut();
            text.pop();
            text.push_str(next.text.strip_prefix('"').unwrap_or_default());
            first.bytes.end = next.bytes.end;
        }
        is_joined
    });
    tokens
}

/// `60 * 60` reads as `3600`, so that another way to write a number changes no expectation.
pub fn with_products_folded(tokens: Vec<Token>) -> Vec<Token> {
    let mut folded: Vec<Token> = Vec::with_capacity(tokens.len());
    for (at, token) in tokens.iter().enumerate() {
        let text = |offset: usize| tokens.get(at + offset).map_or("", |next| &*next.text);
        let binds_tighter = text(1) == "." || (text(1) == "*" && text(2) == "*");
        match product(&folded, token) {
            Some(product) if !binds_tighter => {
                folded.pop();
                if let Some(factor) = folded.last_mut() {
                    (factor.text, factor.bytes.end) = (product.to_string().into(), token.bytes.end);
                }
            }
            _ => folded.push(token.clone()),
        }
    }
    folded
}

/// Of `last` and the whole number that `earlier` multiplies it with, where no other operator could take that first.
fn product(earlier: &[Token], last: &Token) -> Option<u64> {
    let [before @ .., factor, sign] = earlier else { return None };
    let before = before.split_last().filter(|(last, _)| last.text == "-").map_or(before, |(_, rest)| rest);
    let starts_operand = before.last().is_some_and(|start| among(&start.text, "( [ { , : = == === return"));
    // A leading zero may mean octal.
    let whole = |token: &Token| if token.text.starts_with('0') { None } else { token.text.parse::<u64>().ok() };
    if sign.text == "*" && starts_operand { whole(factor)?.checked_mul(whole(last)?) } else { None }
}

struct Tokens<'a> {
    text: &'a str,
    all: Vec<Token<'a>>,
    /// How far the text has been read, and the line there.
    at: usize,
    line: u32,
    /// The blanks so far, if the line has had no code yet.
    indent: Option<usize>,
}

impl Tokens<'_> {
    fn add_code(&mut self, end: usize) {
        let start = self.at;
        for piece in PIECE.find_iter(&self.text[start..end]) {
            let bytes = start + piece.start()..start + piece.end();
            match piece.as_str().chars().next() {
                // A line that is continued starts no statement.
                _ if piece.as_str().ends_with('\n') => {
                    self.pass_blanks(bytes.start);
                    (self.at, self.line) = (bytes.end, self.line.saturating_add(1));
                }
                // Kotlin names its tests so.
                Some('`') if bytes.len() > 1 => self.add(Class::Text, bytes),
                Some('0'..='9') => self.add(Class::Number, bytes),
                Some(first) if first.is_alphanumeric() || first == '_' => self.add(Class::Word, bytes),
                _ => self.add(Class::Sign, bytes),
            }
        }
    }

    fn pass_blanks(&mut self, end: usize) {
        for blank in self.text[self.at..end].chars() {
            match blank {
                '\n' => (self.line, self.indent) = (self.line.saturating_add(1), Some(0)),
                _ => self.indent = self.indent.map(|width| width + 1),
            }
        }
    }

    fn add(&mut self, class: Class, bytes: Range<usize>) {
        self.pass_blanks(bytes.start);
        let (raw, line, indent) = (&self.text[bytes.clone()], self.line, self.indent);
        let text = match class {
            Class::Text => requoted(raw).into(),
            Class::Number if raw.contains('_') => raw.replace('_', "").into(),
            _ => raw.into(),
        };
        self.at = bytes.end;
        self.line = line.saturating_add(u32::try_from(raw.matches('\n').count()).unwrap_or(u32::MAX));
        if class != Class::Comment {
            self.indent = None;
        }
        self.all.push(Token { class, text, bytes, line, indent, partner: 0, is_layout: false });
    }
}

fn requoted(raw: &str) -> String {
    let raw = raw.replace('\r', "");
    let quoted = raw.trim_start_matches(|c: char| c.is_ascii_alphabetic()).trim_matches('#');
    if !quoted.starts_with(['"', '\'', '`', '/']) {
        // Text in markup, or a here-document, which a formatter may wrap and indent.
        return format!("\"{}\"", raw.split_whitespace().collect::<Vec<_>>().join(" "));
    }
    let width = if quoted.len() >= 6 && (quoted.starts_with("\"\"\"") || quoted.starts_with("'''")) { 3 } else { 1 };
    let inside = quoted.get(width..quoted.len().saturating_sub(width)).unwrap_or(quoted);
    let inside = inside.replace("\\'", "'").replace("\\\"", "\"");
    // The quotes inside a format string's holes are swapped along with its own.
    format!("\"{}\"", if raw.starts_with('f') { inside.replace('\'', "\"") } else { inside })
}

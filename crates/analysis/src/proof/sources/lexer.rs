//! Text -> words, literals, signs and comments. It accepts anything: broken code gives odd tokens, never an error.

use std::borrow::Cow;
use std::ops::Range;

use agent_build_core::text::{among, without_bom};

use super::paths::Language;

/// A longer regular expression is read as code, which keeps the search for its end linear.
const MAX_REGEX_BYTES: usize = 400;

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
    /// A string is given in double quotes, however it was written.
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

pub fn lex(text: &str, language: Language) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut at = text.len() - without_bom(text).len();
    let (mut line, mut indent, mut after_value) = (1u32, Some(0), false);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        if let Some(joint) = ["\\\n", "\\\r\n"].iter().find(|joint| first == '\\' && rest.starts_with(**joint)) {
            (at, line) = (at + joint.len(), line.saturating_add(1));
            continue;
        }
        if first.is_whitespace() {
            at += first.len_utf8();
            match first {
                '\n' => (line, indent) = (line.saturating_add(1), Some(0)),
                _ => indent = indent.map(|width| width + 1),
            }
            continue;
        }
        let is_attached = tokens.last().is_some_and(|last| last.bytes.end == at);
        let (class, length) = next(rest, first, language, after_value, is_attached);
        let raw = &rest[..length];
        let value = if class == Class::Text { requoted(raw).into() } else { raw.trim_end().into() };
        tokens.push(Token { class, text: value, bytes: at..at + length, line, indent, partner: 0, is_layout: false });
        if class != Class::Comment {
            indent = None;
            after_value = if class == Class::Sign { matches!(raw, ")" | "]" | "}" | "<") } else { raw != "return" };
        }
        if matches!(class, Class::Text | Class::Comment) {
            line = line.saturating_add(u32::try_from(raw.matches('\n').count()).unwrap_or(u32::MAX));
        }
        at += length;
    }
    tokens
}

fn next(rest: &str, first: char, language: Language, after_value: bool, is_attached: bool) -> (Class, usize) {
    use Language::*;
    let is_comment = match language {
        Shell => first == '#' && !is_attached,
        Python | Ruby => first == '#',
        _ => rest.starts_with("//"),
    };
    if is_comment {
        return (Class::Comment, rest.find('\n').unwrap_or(rest.len()));
    }
    if !language.is_indented() && rest.starts_with("/*") {
        return (Class::Comment, block_comment(rest.as_bytes(), language == Rust));
    }
    if first.is_alphanumeric() || first == '_' {
        let length = word(rest);
        if first.is_ascii_digit() {
            let fraction =
                rest[length..].strip_prefix('.').filter(|tail| tail.starts_with(|c: char| c.is_ascii_digit()));
            return (Class::Number, length + fraction.map_or(0, |tail| 1 + word(tail)));
        }
        let (prefix, tail) = rest.split_at(length);
        let literal = match language {
            Rust if matches!(prefix, "r" | "br" | "cr") => raw_string(tail),
            Python if tail.starts_with(['"', '\'']) && among(prefix, "r b f u rb br rf fr") => string(tail, language),
            _ => None,
        };
        return literal.map_or((Class::Word, length), |literal| (Class::Text, length + literal));
    }
    let literal = match first {
        '"' | '\'' | '`' => string(rest, language),
        '/' if matches!(language, Script | Ruby) && !after_value && !rest.starts_with("/>") => regex(rest.as_bytes()),
        _ => None,
    };
    if let Some(length) = literal {
        return (Class::Text, length);
    }
    if first == '\\' && rest[1..].starts_with(['"', '\'', '\\']) {
        return (Class::Sign, 2);
    }
    const SIGNS: [&str; 13] = ["===", "!==", "==", "!=", "<=", ">=", "=>", "->", "::", ":=", "&&", "||", ".."];
    (Class::Sign, SIGNS.iter().find(|sign| rest.starts_with(**sign)).map_or(first.len_utf8(), |sign| sign.len()))
}

fn word(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())
}

fn block_comment(bytes: &[u8], nests: bool) -> usize {
    let (mut at, mut depth) = (2, 1usize);
    while let Some(pair) = bytes.get(at..at + 2) {
        match pair {
            b"*/" if depth == 1 => return at + 2,
            b"*/" => (at, depth) = (at + 2, depth - 1),
            b"/*" if nests => (at, depth) = (at + 2, depth + 1),
            _ => at += 1,
        }
    }
    bytes.len()
}

fn raw_string(text: &str) -> Option<usize> {
    let hashes = text.len() - text.trim_start_matches('#').len();
    let inside = text[hashes..].strip_prefix('"')?;
    let closing = format!("\"{}", &text[..hashes]);
    Some(inside.find(&closing).map_or(text.len(), |end| hashes + 1 + end + closing.len()))
}

/// The length of the string at the start of `text`. None for a lifetime or a stray apostrophe.
fn string(text: &str, language: Language) -> Option<usize> {
    use Language::*;
    let bytes = text.as_bytes();
    let quote = *bytes.first()?;
    if language == Rust && quote != b'"' {
        let mut inside = text.chars().skip(1);
        if quote == b'`' || (inside.next()? != '\\' && inside.next()? != '\'') {
            return None;
        }
    }
    let is_triple = matches!(language, Python | Jvm) && bytes.starts_with(&[quote; 3]);
    let closing = &bytes[..if is_triple { 3 } else { 1 }];
    let spans_lines = is_triple || matches!((language, quote), (Rust, b'"') | (Script | Go, b'`'));
    let has_escapes = !matches!((language, quote), (Go, b'`') | (Shell, b'\''));
    let (mut at, mut holes) = (closing.len(), 0usize);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' if has_escapes => at += if bytes[at + 1..].starts_with(b"\r\n") { 2 } else { 1 },
            b'\n' if !spans_lines => return None,
            b'{' if language == Script && quote == b'`' && (holes > 0 || bytes[at - 1] == b'$') => holes += 1,
            b'}' if holes > 0 => holes -= 1,
            _ if byte == quote && holes == 0 && bytes[at..].starts_with(closing) => return Some(at + closing.len()),
            _ => {}
        }
        at += 1;
    }
    spans_lines.then_some(text.len())
}

fn regex(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut in_class) = (1, false);
    while at < MAX_REGEX_BYTES {
        match bytes.get(at)? {
            b'\n' => return None,
            b'\\' if bytes.get(at + 1) != Some(&b'\n') => at += 1,
            b'[' => in_class = true,
            b']' => in_class = false,
            b'/' if !in_class => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
    None
}

fn requoted(raw: &str) -> String {
    let raw = raw.replace('\r', "");
    let quoted = raw.trim_start_matches(|c: char| c.is_ascii_alphabetic()).trim_matches('#');
    let width = if quoted.len() >= 6 && (quoted.starts_with("\"\"\"") || quoted.starts_with("'''")) { 3 } else { 1 };
    let inside = quoted.get(width..quoted.len().saturating_sub(width)).unwrap_or(quoted);
    let inside = inside.replace("\\'", "'").replace("\\\"", "\"");
    // The quotes inside a format string's holes are swapped along with its own.
    format!("\"{}\"", if raw.starts_with('f') { inside.replace('\'', "\"") } else { inside })
}

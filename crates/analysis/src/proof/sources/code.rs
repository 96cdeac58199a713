//! Tokens with their brackets matched and their statements ended, alike for every language.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use agent_build_core::text::among;

use super::captures::Captures;
use super::paths::{Language, is_test_file, may_have_inline_tests};
use super::tokens::{Class, Token, tokens, with_products_folded, with_strings_joined};
use crate::proof::grammars::{Grammar, Parsed};

/// Deeper brackets and blocks are plain signs. This bounds all recursion over code, and how often a token is visited.
const MAX_DEPTH: usize = 48;
const MAX_EXCERPT_CHARS: usize = 120;

/// A range of token indexes.
pub type Span = Range<usize>;

/// A hash that is equal for two pieces of code that differ only in formatting and comments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shape(u64);

impl Shape {
    pub fn of<T: Hash>(parts: impl IntoIterator<Item = T>) -> Self {
        let mut hasher = DefaultHasher::new();
        parts.into_iter().for_each(|part| part.hash(&mut hasher));
        Self(hasher.finish())
    }
}

pub struct SourceCode<'a> {
    pub text: &'a str,
    pub language: Language,
    pub tokens: Vec<Token<'a>>,
    pub comments: Vec<Token<'a>>,
    /// Empty for a file that cannot hold tests.
    pub captures: Captures,
    /// The first line that does not parse. From there on, the tokens may be wrong.
    pub first_error: Option<u32>,
}

impl<'a> SourceCode<'a> {
    /// `None` for a language that is not known.
    pub fn new(path: &str, text: &'a str) -> Option<Self> {
        let (language, grammar) = (Language::of(path)?, Grammar::of(path)?);
        let parsed = Parsed::new(grammar, text);
        let (comments, raw) = tokens(text, &parsed).into_iter().partition(|token| token.class == Class::Comment);
        let raw =
            if matches!(language, Language::C | Language::Python) { with_strings_joined(raw, language) } else { raw };
        let mut nesting = Nesting { language, tokens: Vec::new(), open: Vec::new(), is_in_directive: false };
        with_products_folded(raw).into_iter().for_each(|token| nesting.add(token));
        while !nesting.open.is_empty() {
            nesting.imply(Class::Close, "}");
        }
        let (captures, first_error) = (Captures::default(), parsed.first_error());
        let mut code = Self { text, language, tokens: nesting.tokens, comments, captures, first_error };
        (0..code.tokens.len()).for_each(|at| code.mark_layout(at));
        if is_test_file(path) || may_have_inline_tests(path) {
            code.captures = Captures::new(&code, &parsed, grammar.test_query()?);
        }
        Some(code)
    }

    pub fn all(&self) -> Span {
        0..self.tokens.len()
    }

    /// The token's text; empty out of range.
    pub fn at(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.text)
    }

    pub fn before(&self, at: usize) -> &str {
        self.at(at.wrapping_sub(1))
    }

    pub fn is(&self, at: usize, class: Class) -> bool {
        self.tokens.get(at).is_some_and(|token| token.class == class)
    }

    /// Whether a token is not written, but stands for a line's end or its indentation.
    pub fn is_implied(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.bytes.is_empty())
    }

    pub fn reads(&self, at: usize, texts: &[&str]) -> bool {
        texts.iter().enumerate().all(|(offset, text)| self.at(at + offset) == *text)
    }

    pub fn line(&self, at: usize) -> u32 {
        self.tokens.get(at).map_or(1, |token| token.line)
    }

    /// The index after this token, or after the whole group that it opens.
    pub fn past(&self, at: usize) -> usize {
        self.tokens.get(at).map_or(at, |token| token.partner.max(at)) + 1
    }

    pub fn inside(&self, open: usize) -> Span {
        open + 1..(self.past(open) - 1).max(open + 1)
    }

    /// The tokens of a span that no bracket within it encloses; a group is given by its opening.
    pub fn level(&self, span: Span) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(span.start), |&at| Some(self.past(at))).take_while(move |&at| at < span.end)
    }

    pub fn find(&self, span: Span, texts: &str) -> Option<usize> {
        self.level(span).find(|&at| among(self.at(at), texts))
    }

    pub fn mentions(&self, mut span: Span, texts: &str) -> bool {
        span.any(|at| among(self.at(at), texts))
    }

    /// The pieces between separators, without empty ones.
    pub fn split(&self, span: Span, separators: &str) -> Vec<Span> {
        let cuts = self.level(span.clone()).filter(|&at| among(self.at(at), separators)).chain([span.end]);
        let mut start = span.start;
        cuts.map(|cut| std::mem::replace(&mut start, cut + 1)..cut).filter(|piece| !piece.is_empty()).collect()
    }

    /// The tokens that carry meaning.
    pub fn solid(&self, span: impl IntoIterator<Item = usize>) -> impl Iterator<Item = &Token<'a>> {
        span.into_iter().filter_map(|at| self.tokens.get(at)).filter(|token| !token.is_layout)
    }

    pub fn words(&self, span: Span) -> impl Iterator<Item = &str> {
        self.solid(span).filter(|token| token.class == Class::Word).map(|token| &*token.text)
    }

    pub fn shape(&self, span: impl IntoIterator<Item = usize>) -> Shape {
        Shape::of(self.solid(span).map(|token| &token.text))
    }

    pub fn bytes(&self, span: Span) -> Range<usize> {
        match self.tokens.get(span) {
            Some([first, .., last]) => first.bytes.start..last.bytes.end,
            Some([only]) => only.bytes.clone(),
            _ => 0..0,
        }
    }

    pub fn source(&self, span: Span) -> &'a str {
        self.text.get(self.bytes(span)).unwrap_or_default()
    }

    pub fn excerpt(&self, span: Span) -> String {
        excerpt(self.source(span))
    }

    /// The source line on which a token starts; of a minified line, the part around it.
    pub fn line_text(&self, at: usize) -> &'a str {
        const REACH: usize = 60;
        let line = self.line(at);
        let start = self.tokens.partition_point(|token| token.line < line).max(at.saturating_sub(REACH));
        self.source(start..self.tokens.partition_point(|token| token.line <= line).min(at + REACH))
    }

    pub fn is_literal(&self, at: usize) -> bool {
        self.is(at, Class::Text)
            || self.is(at, Class::Number)
            || among(self.at(at), "true false True False None null nil")
    }

    fn mark_layout(&mut self, at: usize) {
        if self.language == Language::Rust && self.at(at) == "{" {
            // An arm of a `match` has a comma or braces, as its length decides.
            let commas: Vec<_> = self.level(self.inside(at)).filter(|&at| self.at(at) == ",").collect();
            commas.into_iter().for_each(|at| self.tokens[at].is_layout = true);
        }
        let (previous, end) = (self.before(at), self.past(at));
        let is_layout = match self.at(at) {
            ";" => true,
            "," => self.is(at + 1, Class::Close),
            "(" if self.is(at, Class::Open) => {
                let holds = |signs| self.find(self.inside(at), signs).is_some();
                let ends_operand = matches!(self.at(end), "" | ";" | "," | ":" | "=>") || self.is(end, Class::Close);
                let wraps = among(previous, "assert return = => in , ( [ : if")
                    || (previous == "==" && !holds("or and || && if ?"));
                (self.at(end) == "=>" && end == at + 3) || (wraps && ends_operand && end > at + 2 && !holds(", for"))
            }
            "{" if self.language == Language::Rust => {
                among(previous, "| || =>") && self.find(self.inside(at), ";").is_none()
            }
            _ => {
                let is_alone = matches!(previous, "" | ";" | "{") && matches!(self.at(end), "" | ";" | "}");
                let is_in_block = previous != "{" || self.is_implied(at - 1);
                self.language == Language::Python && self.is(at, Class::Text) && is_alone && is_in_block
            }
        };
        if is_layout {
            self.tokens[at].is_layout = true;
            self.tokens[end - 1].is_layout = true;
        }
    }
}

/// Source text as one short line.
pub fn excerpt(text: &str) -> String {
    let mut chars = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let mut line: String = chars.by_ref().take(MAX_EXCERPT_CHARS).collect();
    line.extend(chars.next().map(|_| '…'));
    line
}

struct OpenGroup {
    first_token: usize,
    /// Only an indented block has one.
    indent: Option<usize>,
}

struct Nesting<'a> {
    language: Language,
    tokens: Vec<Token<'a>>,
    open: Vec<OpenGroup>,
    /// In a line for C's preprocessor, which is one statement whatever signs it holds.
    is_in_directive: bool,
}

impl<'a> Nesting<'a> {
    fn add(&mut self, mut token: Token<'a>) {
        if self.language == Language::C && token.indent.is_some() {
            let was_in_directive = std::mem::replace(&mut self.is_in_directive, token.text == "#");
            if was_in_directive || self.is_in_directive {
                self.imply(Class::End, ";");
            }
        }
        if self.is_in_directive {
            if token.text == ";" {
                token.text = ",".into();
            }
            return self.push(token);
        }
        let bracket =
            self.open.last().filter(|group| group.indent.is_none()).map(|group| &*self.tokens[group.first_token].text);
        let has_room = self.language != Language::Shell && self.open.len() < MAX_DEPTH;
        token.class = match (bracket, &*token.text) {
            (_, "(" | "[" | "{") if has_room => Class::Open,
            (Some("("), ")") | (Some("["), "]") | (Some("{"), "}") => Class::Close,
            // Formatted Go has a semicolon only inside the head of an `if` or `for`.
            (_, ";") if self.language == Language::Go => {
                token.text = ",".into();
                Class::Sign
            }
            (_, ";") => Class::End,
            _ => token.class,
        };
        match (bracket, token.indent) {
            (None, Some(indent)) if self.language.is_indented() => self.start_line(indent),
            (None | Some("{"), _) if self.starts_statement(&token) => self.imply(Class::End, ";"),
            _ => {}
        }
        self.push(token);
    }

    fn start_line(&mut self, indent: usize) {
        let current = |open: &[OpenGroup]| open.last().and_then(|group| group.indent).unwrap_or(0);
        if indent > current(&self.open) && self.open.len() < MAX_DEPTH {
            self.imply(Class::Open, "{");
            if let Some(block) = self.open.last_mut() {
                block.indent = Some(indent);
            }
            return;
        }
        while indent < current(&self.open) {
            self.imply(Class::Close, "}");
        }
        self.imply(Class::End, ";");
    }

    fn starts_statement(&self, token: &Token) -> bool {
        let Some(last) = self.tokens.last() else { return false };
        let begins = token.class == Class::Word || matches!(&*token.text, "#" | "@");
        if !begins || self.language == Language::Python {
            return false;
        }
        let ends = match self.language {
            Language::Rust => {
                let opener = |back| self.tokens.get(last.partner.wrapping_sub(back)).map_or("", |token| &*token.text);
                last.text == "}" || (last.text == "]" && opener(1) == "!" && opener(2) == "#")
            }
            Language::C => last.text == "}",
            Language::Shell => false,
            _ => {
                let ends_import = last.text == "*" && self.tokens.iter().nth_back(1).is_some_and(|it| it.text == ".");
                token.indent.is_some() && (ends_import || !matches!(last.class, Class::Sign | Class::Open | Class::End))
            }
        };
        ends && !among(&token.text, "else catch finally as in extends implements throws instanceof")
    }

    fn imply(&mut self, class: Class, text: &'static str) {
        let (end, line) = self.tokens.last().map_or((0, 1), |last| (last.bytes.end, last.line));
        self.push(Token {
            class,
            text: text.into(),
            bytes: end..end,
            line,
            indent: None,
            partner: 0,
            is_layout: false,
        });
    }

    fn push(&mut self, mut token: Token<'a>) {
        let at = self.tokens.len();
        token.partner = at;
        if token.class == Class::Open {
            self.open.push(OpenGroup { first_token: at, indent: None });
        } else if token.class == Class::Close
            && let Some(OpenGroup { first_token: open, .. }) = self.open.pop()
        {
            self.tokens[open].partner = at;
            token.partner = open;
        }
        self.tokens.push(token);
    }
}

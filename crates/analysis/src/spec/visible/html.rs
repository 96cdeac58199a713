//! Finds what raw HTML hides: comments, declarations, attributes and elements whose content is not drawn.

use std::ops::Range;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use super::{Cut, diagram};

/// The longest unknown tag that is kept as a type or placeholder, such as `Box<dyn Error>`.
const MAX_UNKNOWN_TAG: usize = 32;
const UNDRAWN: [&str; 7] = ["template", "noscript", "svg", "math", "video", "audio", "rp"];

static KNOWN_ELEMENT: Pattern = pattern!(
    "^(?:a|abbr|b|blockquote|br|code|dd|del|details|div|dl|dt|em|h[1-6]|hr|i|img|ins|kbd|li|ol|p|picture|pre|q|s|",
    "samp|source|span|strike|strong|sub|summary|sup|table|tbody|td|tfoot|th|thead|tr|tt|u|ul|var|video)$",
);

/// A template's blank, such as `<describe the message>`, reads as a tag. Its words are hidden, but its place is kept.
static OPENS_BLANK: Pattern = pattern!("^(?:describe|desired|enter|expected|fill|insert|name|some|specify|type|your)$");
const BLANK: &str = "<…>";

#[derive(Default)]
pub(super) struct Html {
    cuts: Vec<Cut>,
    /// The current block, with quote and list prefixes blanked so that offsets match the source.
    block: String,
    block_start: usize,
    /// Where an unclosed comment or quoted attribute began, and what closes it. It runs on past its block.
    unclosed: Option<(usize, &'static str)>,
    undrawn: Option<(usize, String)>,
}

impl Html {
    pub fn add_line(&mut self, source: &str, line: Range<usize>) {
        if self.block.is_empty() {
            self.block_start = line.start;
        }
        let prefix = line.start.saturating_sub(self.block_start + self.block.len());
        self.block.extend(std::iter::repeat_n(' ', prefix));
        self.block.push_str(&source[line]);
    }

    pub fn end_block(&mut self) {
        static OPENER: Pattern = pattern!(r"<[!?/a-zA-Z]");
        let (block, base) = (std::mem::take(&mut self.block), self.block_start);
        let block = block.trim_end();
        let Some(mut at) = self.resume(block, base) else { return };
        while let Some(opener) = OPENER.find_at(block, at) {
            let start = opener.start();
            match construct_length(&block[start..]) {
                Ok(length) => {
                    at = start + length;
                    self.construct(&block[start..at], base + start..base + at);
                }
                Err(closer) => {
                    self.unclosed = closer.map(|closer| (base + start, closer));
                    self.cuts.push(Cut::remove(base + start..base + block.len()));
                    return;
                }
            }
        }
    }

    pub fn inline(&mut self, html: &str, range: Range<usize>) {
        if self.unclosed.is_none() {
            self.construct(html, range);
        } else if let Some((start, _)) = self.unclosed.take_if(|(_, closer)| html.contains(*closer)) {
            self.cuts.push(Cut::remove(start..range.end));
        }
    }

    pub fn is_hiding(&self) -> bool {
        self.unclosed.is_some()
    }

    pub fn finish(mut self, end: usize) -> Vec<Cut> {
        self.cuts.extend(self.unclosed.map(|(start, _)| Cut::remove(start..end)));
        if let Some((start, _)) = self.undrawn.filter(|(start, name)| name == "pre" && *start < end) {
            self.cuts.push(Cut::remove(start..end));
        }
        self.cuts
    }

    /// Where shown text starts in `block`, if it does.
    fn resume(&mut self, block: &str, base: usize) -> Option<usize> {
        let Some((start, closer)) = self.unclosed else { return Some(0) };
        let closed = block.find(closer)?;
        let end = closed + block[closed..].find('>')? + 1;
        self.cuts.push(Cut::remove(start..base + end));
        self.unclosed = None;
        Some(end)
    }

    fn construct(&mut self, html: &str, range: Range<usize>) {
        static TAG: Pattern = pattern!(r"^<(/?)([a-zA-Z][^\s/>]*)");
        static LANGUAGE: Pattern = pattern!(r#"(?i)lang\s*=\s*["']?([a-z]+)"#);
        let Some((head, [slash, name])) = TAG.captures(html).map(|found| found.extract()) else {
            return self.cuts.push(Cut::remove(range));
        };
        let name = name.to_ascii_lowercase();
        let is_drawing = name == "pre" && LANGUAGE.captures_iter(html).any(|found| diagram::is_drawn(&found[1]));
        if slash.is_empty() && (is_drawing || UNDRAWN.contains(&name.as_str())) {
            self.undrawn.get_or_insert((range.end, name.clone()));
        } else if let Some((start, _)) = self.undrawn.take_if(|(_, open)| *open == name)
            && start < range.start
        {
            self.cuts.push(Cut::remove(start..range.start));
        }
        if KNOWN_ELEMENT.is_match(&name) {
            self.attributes(head, &html[head.len()..], range);
        } else if html.len() > MAX_UNKNOWN_TAG || html.trim_end_matches(['/', '>']).split_whitespace().count() > 2 {
            let replacement = if OPENS_BLANK.is_match(&name) { BLANK } else { "" };
            self.cuts.push(Cut { range, replacement: replacement.into() });
        }
    }

    /// Only an address is worth keeping.
    fn attributes(&mut self, head: &str, rest: &str, range: Range<usize>) {
        static ADDRESS: Pattern = pattern!(r#"(?i)\s((?:href|src)=(?:"[^"\s<>]*"|'[^'\s<>]*'))"#);
        let address = ADDRESS.captures(rest).map(|found| format!(" {}", &found[1])).unwrap_or_default();
        if !matches!(rest.strip_prefix(&address).unwrap_or(rest).trim_start(), ">" | "/>" | "open>") {
            self.cuts.push(Cut { range, replacement: format!("{head}{address}>") });
        }
    }
}

/// The length of the comment, declaration or tag that `html` starts with. An unclosed one gives what would close it,
/// if it swallows the blocks that follow.
fn construct_length(html: &str) -> Result<usize, Option<&'static str>> {
    let through = |closer: &str| html.find(closer).map(|at| at + closer.len());
    if html.starts_with("<!--") {
        through("-->").ok_or(Some("-->"))
    } else if html.starts_with("<![CDATA[") {
        through("]]>").ok_or(None)
    } else if html.starts_with("<?") {
        through("?>").ok_or(None)
    } else {
        tag_length(html)
    }
}

fn tag_length(html: &str) -> Result<usize, Option<&'static str>> {
    let (mut quote, mut after_equals) = (None, false);
    for (at, byte) in html.bytes().enumerate() {
        match (quote, byte) {
            (Some("\""), b'"') | (Some("'"), b'\'') => quote = None,
            (None, b'>') => return Ok(at + 1),
            (None, b'"') if after_equals => quote = Some("\""),
            (None, b'\'') if after_equals => quote = Some("'"),
            _ => {}
        }
        after_equals = byte == b'=' || after_equals && byte.is_ascii_whitespace();
    }
    Err(quote)
}

//! The words of a line: emphasis and link addresses go, inline code and things like `Vec<String>` stay.

use std::collections::HashSet;
use std::ops::Range;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, single_spaced};
use pulldown_cmark::{Event, Tag, TagEnd};

/// Stands where words were struck out. It is invisible, so visible text never holds one.
pub(super) const STRUCK: char = '\u{2063}';

pub(super) struct Inline<'a> {
    source: &'a str,
    /// Formatting tags that are closed somewhere. Any other is a word of the text, as in `Option<u>`.
    paired: HashSet<&'a str>,
    text: String,
    /// The part of `text` that is not bold.
    light: String,
    bold: usize,
    struck: usize,
}

impl<'a> Inline<'a> {
    pub fn new(source: &'a str) -> Self {
        static CLOSER: Pattern = pattern!(
            r"</((?i:b|strong|u|i|em|s|del|strike|ins|a|span|font|kbd|sub|sup|code|tt|mark|small|p|ul|ol|li|",
            r"details|summary))>",
        );
        let paired = CLOSER.captures_iter(source).filter_map(|found| Some(found.get(1)?.as_str())).collect();
        Self { source, paired, text: String::new(), light: String::new(), bold: 0, struck: 0 }
    }

    pub fn add(&mut self, event: &Event, range: &Range<usize>) {
        match event {
            Event::Text(text) => self.push(text),
            Event::Code(code) => {
                let ticks = "`".repeat(self.source[range.clone()].bytes().take_while(|&byte| byte == b'`').count());
                let pad = if code.starts_with('`') || code.ends_with('`') { " " } else { "" };
                self.push(&format!("{ticks}{pad}{code}{pad}{ticks}"));
            }
            Event::InlineHtml(html) | Event::Html(html) => self.tag(html.trim_end()),
            Event::Start(Tag::Strong) => self.emphasis(range, 2, true),
            Event::End(TagEnd::Strong) => self.emphasis(range, 2, false),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => self.emphasis(range, 1, false),
            Event::Start(Tag::Strikethrough) => self.struck += 1,
            Event::End(TagEnd::Strikethrough) => self.struck = self.struck.saturating_sub(1),
            _ => {}
        }
    }

    /// The text so far, and the part of it that is not bold.
    pub fn take(&mut self) -> (String, String) {
        (single_spaced(&std::mem::take(&mut self.text)), std::mem::take(&mut self.light))
    }

    pub fn end_block(&mut self) {
        (self.bold, self.struck) = (0, 0);
    }

    fn push(&mut self, text: &str) {
        if self.struck > 0 {
            if !self.text.ends_with(STRUCK) {
                self.text.push(STRUCK);
            }
            return;
        }
        self.text.push_str(text);
        if self.bold == 0 {
            self.light.push_str(text);
        }
    }

    fn emphasis(&mut self, range: &Range<usize>, width: usize, opens: bool) {
        if self.is_accidental(range) {
            self.push(self.source.get(range.start..range.start + width).unwrap_or_default());
        } else if width == 2 {
            self.bold = step(self.bold, opens);
        }
    }

    /// Markdown sees emphasis in `__init__`, `2*3*4` and `src/*/a/*.rs`, where the writer meant none.
    fn is_accidental(&self, range: &Range<usize>) -> bool {
        static DUNDER: Pattern = pattern!(r"^__[a-z][a-z_]{0,30}__$");
        let in_word = |c: char| c.is_ascii_alphanumeric() || c == '/';
        self.source[..range.start].ends_with(in_word) || DUNDER.is_match(&self.source[range.clone()])
    }

    fn tag(&mut self, html: &str) {
        let opens = !html.starts_with("</");
        let name = html.trim_start_matches(['<', '/']).split([' ', '>', '/']).next().unwrap_or_default();
        match name.to_ascii_lowercase().as_str() {
            "img" if html.contains("src=") => {}
            _ if !self.paired.contains(name) => self.push(html),
            "b" | "strong" | "u" => self.bold = step(self.bold, opens),
            "s" | "del" | "strike" => self.struck = step(self.struck, opens),
            "code" | "tt" => self.push("`"),
            "p" | "li" | "summary" => self.push(" "),
            _ => {}
        }
    }
}

fn step(depth: usize, opens: bool) -> usize {
    if opens { depth + 1 } else { depth.saturating_sub(1) }
}

/// What stands of `text`. Nothing does when it opens struck out and goes on only to say why.
pub(super) fn without_struck(text: &str) -> String {
    static REMARK: Pattern = pattern!(
        r"(?i)^[(\[—–:,.;-]|^(?:dropped|removed|moved|descoped|deferred|postponed|cancell?ed|obsolete|superseded|",
        r"replaced|withdrawn|duplicate|done|covered|tracked|split|see|not|no|won.?t|out of scope|n/a|edit|update)\b",
    );
    let unstruck = single_spaced(&text.replace(STRUCK, ""));
    if !text.starts_with(STRUCK) {
        return unstruck;
    }
    match ["→", "->", "=>"].iter().find_map(|arrow| unstruck.strip_prefix(arrow)).map(str::trim_start) {
        Some(replacement) if !REMARK.is_match(replacement) => replacement.to_owned(),
        None if !REMARK.is_match(&unstruck) => unstruck,
        _ => String::new(),
    }
}

//! What a guideline's Markdown holds besides its rules: front matter, comments and imports.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

static COMMENT: Pattern = pattern!(r"(?s)<!--.*?-->");
static IMPORT: Pattern = pattern!(r"(?:^|\s)@((?:\\ |[^\s\\])+)");

/// The globs that a rule is for, and the text below its front matter. Unquoted globs are common and are not YAML, so
/// the lines are read as they stand.
pub fn front_matter(text: &str) -> (Option<String>, &str) {
    let opened = text.trim_start().strip_prefix("---");
    let Some((matter, rest)) = opened.and_then(|rest| rest.split_once("\n---")) else { return (None, text) };
    let mut lines = matter.lines();
    let globs = lines.find_map(|line| line.strip_prefix("paths:").or(line.strip_prefix("applyTo:"))).map(|first| {
        let items = lines.map(str::trim).filter(|line| !line.is_empty()).map_while(|line| line.strip_prefix("- "));
        let globs = [first].into_iter().chain(items).map(|glob| glob.trim().replace(['"', '\''], ""));
        globs.filter(|glob| !glob.is_empty()).collect::<Vec<_>>().join(", ")
    });
    (globs.filter(|globs| !globs.is_empty()), rest)
}

/// Comments on lines of their own are notes for people. Those in code are examples, and stay.
pub fn without_comments(text: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for (event, range) in Parser::new(text).into_offset_iter() {
        if event == Event::Start(Tag::HtmlBlock) && range.start >= from {
            kept += &text[from..range.start];
            from = range.end;
            kept += &COMMENT.replace_all(&text[range], "");
        }
    }
    kept + &text[from..]
}

/// What follows each `@` that starts a word outside code, without a `#heading` or the sentence's punctuation.
pub fn imports(text: &str) -> Vec<String> {
    let (mut names, mut is_in_code) = (Vec::new(), false);
    for event in TextMergeStream::new(Parser::new(text)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_code = true,
            Event::End(TagEnd::CodeBlock) => is_in_code = false,
            Event::Text(words) if !is_in_code => {
                for found in IMPORT.captures_iter(&words) {
                    let name = found[1].split('#').next().unwrap_or_default();
                    names.push(name.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']).replace("\\ ", " "));
                }
            }
            _ => {}
        }
    }
    names
}

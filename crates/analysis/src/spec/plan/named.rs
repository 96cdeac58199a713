//! `Plan: path` in an issue's text.

use agent_build_core::outline::leaves_repository;
use agent_build_core::pattern;
use agent_build_core::text::{Pattern, quoted};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag};

use super::Format;
use crate::spec::visible;

/// The value is on the same line, or on the next one, as an issue form puts it.
static LINE: Pattern = pattern!(
    r"(?im)(?:^|[.!?]\p{Zs})[\t\p{Zs}]*(?:(?:[-*+]|[0-9]+[.)]|#{1,6})[\t\p{Zs}]+)?(?<open>[*_`]*)plan(?: file)?[*_]*",
    r"(?:\p{Zs}?[:：](?:[*_]+\s)?|[\t ]*$)\s*(?:see\s+)?(?<value>.*)",
);
static VALUE: Pattern = pattern!(
    r#"^\*{0,2}(?:\[[^\]]*\]\(<?(?<link>[^)>]+)>?\)|`+(?<code>[^`]+)`+|["“'‘](?<quoted>[^"”'’]+)["”'’]|<(?<angled>[^>\s]+)>|"#,
    r"(?<spaced>[^\s/]*/[^\s]*(?: [^\s.,;(]+){0,3} [^\s.,;(]+\.(?:md|json))|(?<bare>[^\s*`]+?))",
    r"[*`]{0,2}(?:[.,;]?\s*$|[.,;]\s|\s+[(–—-])",
);

static REMARK: Pattern = pattern!(r"\s[(–—-]");

/// The path from the repository's root.
pub fn named_in(body: &str) -> Result<Option<String>, String> {
    let source = visible(body);
    let is_aside = |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_)));
    let mut asides = Parser::new(&source).into_offset_iter().filter(|(event, _)| is_aside(event)).peekable();
    let (mut named, mut from) = (None::<String>, 0);
    while let Some(line) = LINE.captures_at(&source, from) {
        let (Some(label), Some(value)) = (line.name("open"), line.name("value")) else { break };
        from = label.end() + "plan".len();
        while asides.next_if(|(_, range)| range.end <= label.start()).is_some() {}
        if asides.peek().is_some_and(|(_, range)| range.start <= value.start()) {
            continue;
        }
        // Below a heading, a path with a remark is more likely the first step of a plan in prose.
        let is_below = source[label.end()..value.start()].contains('\n');
        let has_remark = REMARK.is_match(value.as_str());
        if is_below && has_remark {
            continue;
        }
        let Some(path) = path_in(value.as_str()) else { continue };
        if leaves_repository(&path) || path.contains(char::is_control) {
            return Err(format!("The plan {} is not in the repository. Give its path from the root.", quoted(&path)));
        }
        if let Some(first) = named.as_ref().filter(|first| **first != path) {
            return Err(format!("Two plans are named, {} and {}. Keep one.", quoted(first), quoted(&path)));
        }
        named = Some(path);
    }
    Ok(named)
}

fn path_in(value: &str) -> Option<String> {
    static ON_GITHUB: Pattern =
        pattern!(r"^(?:https?://[^/]+/[^/]+/[^/]+|\.\.|/[^/]+/[^/]+)/(?:blob|tree|raw)/(?:refs/heads/)?[^/]+/(.+)");
    static WORDS: Pattern = pattern!(r"(?i)^(?:\w(?:/\w)+|[0-9/.-]+|(?:tb[acd]|todo|none|yes|and)/\w+)$");
    static LEADING: Pattern = pattern!(r"(?i)^(?:`([^`\s]+\.(?:md|json))`|([^\s/`\[<]+/\S+\.(?:md|json)))\s");
    let found = LEADING.captures(value.trim()).or_else(|| VALUE.captures(value.trim()))?;
    let written = found.iter().skip(1).flatten().next()?.as_str().trim();
    let path = match ON_GITHUB.captures(written) {
        Some(address) => decoded(&address[1]),
        None if written.contains("://") => return None,
        None if found.name("link").is_some() => decoded(written),
        None => written.split('#').next()?.replace("\\_", "_").replace('\\', "/"),
    };
    let is_folder = path.contains('/') && !path.contains(' ') && !WORDS.is_match(&path);
    let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    (!parts.is_empty() && (is_folder || Format::of(&path).is_some())).then(|| parts.join("/"))
}

fn decoded(address: &str) -> String {
    percent_decode_str(address.split(['#', '?']).next().unwrap_or_default()).decode_utf8_lossy().into_owned()
}

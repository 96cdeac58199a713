//! Markdown of several lines. No result ends in a line break; set each apart with blank lines.

use agent_build_core::text::regex;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::clean::{Pattern, backtick_runs, head, longest_fitting, single_spaced, visible};
use super::line;

const CUT_NOTICE: &str = "_The rest was cut to fit._";
/// Room for the line that says how much of a log was left out.
const GAP_BYTES: usize = 48;

/// GitHub lets 255 backticks close a fence of any length, so long runs are shortened instead of outgrown.
static LONG_RUN: Pattern = Pattern::new(|| regex("(`{16})`+"));
static OPENING_FENCE: Pattern = Pattern::new(|| regex(r"^\s*(`{3,})[^`]*$"));
static DETAILS: Pattern = Pattern::new(|| regex(r"(?i)</?details[\s>]"));

/// A blockquote of at most `max_bytes` that keeps the writer's line breaks, `-` bullets and fenced code.
pub fn quote(text: &str, max_bytes: usize) -> String {
    let text = visible(text);
    let text = text.trim();
    longest_fitting(text, max_bytes, |start| {
        if start.len() == text.len() { quoted(start) } else { quoted(&format!("{}…", start.trim_end())) }
    })
}

fn quoted(text: &str) -> String {
    let mut rendered: Vec<String> = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if let Some(fence) = OPENING_FENCE.captures(line).and_then(|found| found.get(1)) {
            let closes = |line: &str| line.len() >= fence.len() && line.chars().all(|c| c == '`');
            let code: Vec<&str> = lines.by_ref().take_while(|line| !closes(line.trim())).collect();
            rendered.extend(enclose(&LONG_RUN.replace_all(&code.join("\n"), "$1…")).lines().map(str::to_owned));
            continue;
        }
        let line = single_spaced(line);
        match line.strip_prefix("- ") {
            Some(item) => rendered.push(format!("- {}", line::render(item))),
            None if line.is_empty() && rendered.last().is_none_or(String::is_empty) => {}
            None => rendered.push(line::render(&line)),
        }
    }
    rendered.iter().map(|line| format!("> {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

/// A log as a fenced block of at most `max_bytes`, or nothing if even the fences do not fit. A long log keeps its start
/// and more of its end, where failures are summed up.
pub fn fenced(text: &str, max_bytes: usize) -> String {
    let text = visible(text);
    let text = LONG_RUN.replace_all(text.trim_end().trim_start_matches('\n'), "$1…");
    let whole = enclose(&text);
    if whole.len() <= max_bytes {
        return whole;
    }
    let Some(room) = max_bytes.checked_sub(whole.len() - text.len() + GAP_BYTES) else { return String::new() };

    // Whole lines are preferred, unless that would give up half of the room.
    let start = head(&text, room / 5);
    let start = start.rfind('\n').filter(|&at| at >= start.len() / 2).map_or(start, |at| &start[..at]);
    let end = &text[text.ceil_char_boundary(text.len() - (room - start.len()))..];
    let end = end.find('\n').filter(|&at| at < end.len() / 2).map_or(end, |at| &end[at + 1..]);
    let left_out = text.len() - start.len() - end.len();
    enclose(format!("{start}\n[… {left_out} bytes left out …]\n{end}").trim_matches('\n'))
}

/// The language is always ours: GitHub draws `math` and `mermaid` blocks.
fn enclose(code: &str) -> String {
    let fence = "`".repeat(backtick_runs(code).max().unwrap_or(0).max(2) + 1);
    format!("{fence}text\n{code}\n{fence}")
}

/// The last resort for a whole body: keeps the lines that fit in `max_bytes`, closes what they leave open, and says so.
/// A marker that must survive belongs at the start.
pub fn fit(markdown: String, max_bytes: usize) -> String {
    if markdown.len() <= max_bytes {
        return markdown;
    }
    longest_fitting(&markdown, max_bytes, |start| match start.rsplit_once('\n') {
        Some((lines, _)) => format!("{lines}{}\n\n{CUT_NOTICE}", closers(lines)),
        None => CUT_NOTICE.to_owned(),
    })
}

fn closers(lines: &str) -> String {
    // A fence is open if it takes in the paragraph that follows.
    let probe = format!("{lines}\n\n{CUT_NOTICE}");
    let mut fence = String::new();
    let mut open_details = 0_usize;
    for (event, range) in Parser::new_ext(&probe, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) if range.end == probe.len() => {
                let opening = probe[range].trim_start();
                fence = format!("\n{}", opening.chars().take_while(|&c| opening.starts_with(c)).collect::<String>());
            }
            Event::Html(html) | Event::InlineHtml(html) => {
                for tag in DETAILS.find_iter(&html) {
                    let closes = tag.as_str().starts_with("</");
                    open_details = if closes { open_details.saturating_sub(1) } else { open_details + 1 };
                }
            }
            _ => {}
        }
    }
    fence + &"\n\n</details>".repeat(open_details)
}

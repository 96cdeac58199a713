//! Markdown without the parts that GitHub does not show, so that agents read what the person who labelled saw.
//!
//! Some unseen text stays because it carries meaning: link addresses, a fence's language, short unknown tags as in
//! `Vec<String>`, the inside of `<details>`, and the syntax and names in maths and diagrams.

mod colour;
mod diagram;
mod excerpt;
mod html;
mod markdown;
mod maths;
#[cfg(test)]
mod tests;
mod unicode;

use std::ops::Range;

use agent_build_core::text::without_bom;
pub use unicode::without_invisible;

const MAX_ESCAPE_PASSES: usize = 4;

/// A stretch of source that is not shown, and what to write in its place.
struct Cut {
    range: Range<usize>,
    replacement: String,
}

impl Cut {
    fn remove(range: Range<usize>) -> Self {
        Self { range, replacement: String::new() }
    }
}

/// The text as GitHub shows it, still as Markdown, with `\n` line ends. Applying it twice changes nothing.
pub fn visible(markdown: &str) -> String {
    let source = without_bom(markdown).replace("\r\n", "\n").replace('\r', "\n");
    // What is hidden is decided once, on the source as written, so no removal can bring hidden text to light.
    let mut text = without_invisible(&apply(&source, markdown::hidden(&source)));
    // Everything left was shown. Where its pieces now join into something hidden, escaping keeps them shown.
    for _ in 0..MAX_ESCAPE_PASSES {
        let assembled = markdown::hidden(&text);
        if assembled.is_empty() {
            return text;
        }
        let escapes = assembled.iter().filter_map(|cut| escape(&text, cut.range.start)).collect();
        text = without_invisible(&apply(&text, escapes));
    }
    as_code_block(&text)
}

/// A cut that starts inside an earlier one only extends it.
fn apply(source: &str, mut cuts: Vec<Cut>) -> String {
    cuts.sort_by_key(|cut| (cut.range.start, std::cmp::Reverse(cut.range.end)));
    let mut text = String::with_capacity(source.len());
    let mut done = 0;
    for cut in cuts {
        if let Some(kept) = source.get(done..cut.range.start) {
            text.push_str(kept);
            text.push_str(&cut.replacement);
        }
        done = done.max(cut.range.end);
    }
    text + source.get(done..).unwrap_or_default()
}

fn escape(text: &str, at: usize) -> Option<Cut> {
    let replacement = match text.as_bytes().get(at)? {
        b'<' => "&lt;",
        b'&' => "&amp;",
        b'[' => "&#91;",
        b']' => "&#93;",
        _ => return None,
    };
    Some(Cut { range: at..at + 1, replacement: replacement.to_owned() })
}

/// The last resort: nothing is hidden inside a fence.
fn as_code_block(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{text}\n{fence}\n")
}

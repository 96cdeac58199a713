//! Finds a box of the visible text again in the file as it was saved, by a mark that travels with it.

use std::ops::Range;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use crate::spec::plan::edited;
use crate::spec::title::without_front_matter;
use crate::spec::visible;

/// A noncharacter, which Unicode sets aside for a program's own use.
const MARK: char = '\u{fdd0}';

static MARKED: Pattern = pattern!(r"\x{FDD0}([0-9]+)-([0-9]+)\x{FDD0}");

/// The visible text without front matter. Each box, also one typed as `-[]`, is well formed and has a mark after it.
pub fn marked(text: &str) -> String {
    static BOX: Pattern = pattern!(
        r"(?mR)^\x{FEFF}?([\t\p{Zs}]*)((?:[-*+]|[0-9]{1,9}[.)])[\t\p{Zs}]*|[•–]\p{Zs}*)",
        r"\[(\p{Zs}*[xX✓✔~/]?\p{Zs}*)\](?:[\t\p{Zs}]+|$|(?<word>[\p{L}`*]))",
    );
    static HEADING: Pattern = pattern!(r"(?mR)(^\x{FEFF}?#{1,6})\x{A0}");
    // Replacements of the same length, so that offsets hold.
    let text = HEADING.replace_all(text, "$1  ").replace(MARK, "\u{fffd}");
    let start = text.len() - without_front_matter(&text).len();
    let boxes = BOX.captures_iter(&text).filter(|found| found.get_match().start() >= start).filter_map(|found| {
        let (whole, inside) = (found.get_match(), found.get(3)?);
        let spaced = |text: &str| text.replace(|c: char| c != '\t' && c.is_whitespace(), " ").replace(['•', '–'], "-");
        let gap = if found[2].ends_with(char::is_whitespace) { "" } else { " " };
        let tick = if matches!(inside.as_str().trim(), "" | "~" | "/") { ' ' } else { 'x' };
        let mark = format!("{MARK}{}-{}{MARK}", inside.start(), inside.end());
        let end = found.name("word").map_or(whole.end(), |word| word.start());
        Some((whole.start()..end, format!("{}{}{gap}[{tick}] {mark}", spaced(&found[1]), spaced(&found[2]))))
    });
    visible(&edited(&text, [(0..start, String::new())].into_iter().chain(boxes).collect()))
}

/// Where the inside of the box is that `text` follows.
pub fn place(text: &str) -> Option<Range<usize>> {
    let found = Some(text.trim_start()).filter(|text| text.starts_with(MARK)).and_then(|text| MARKED.captures(text))?;
    Some(found[1].parse().ok()?..found[2].parse().ok()?)
}

pub fn unmarked(text: &str) -> String {
    MARKED.replace_all(text, "").into_owned()
}

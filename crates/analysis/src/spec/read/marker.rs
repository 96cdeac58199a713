//! The bullets, boxes and ids that Markdown does not know as list markers.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use super::line::Marker;

pub(super) struct Split<'a> {
    pub marker: Option<Marker>,
    pub boxed: bool,
    /// Word processors mark the second level by its bullet, and the indent is lost in pasting.
    pub second_level: bool,
    pub text: &'a str,
}

// Where a pattern has a group, the text starts at that group: it is a look-ahead.
static BULLET: Pattern =
    pattern!(r"^(?:[•◦‣⁃∙·・●○■▪▫◆◇▸▹►➢➤\x{F0B7}\x{F0A7}]|[-*+–—−→](?:\s|$)|[-*+–—]([\[\p{Lu}\p{Lo}])|o\s(\p{Lu}))");
static NUMBER: Pattern = pattern!(
    r"^(?:[0-9]{1,3}(?:\.[0-9]{1,3})*(?:[.)]|\s?[-–])(?:\s|$)|[0-9]{1,3}(?:\.[0-9]{1,3})+\s(\p{Lu})|[0-9]{1,3}[.)](\p{L})|",
    r"[0-9０-９]{1,3}[、．）]|[(（][0-9０-９]{1,3}[)）]|\(?[a-zA-Z]\)\s|(?:[a-h]|[ivx]{1,4})\.\s|[①-⑳]|[0-9]\x{FE0F}?\x{20E3})",
);
static EMOJI: Pattern = pattern!(r"^[✅✔✓❌✗➡👉🔹🔸▶]\x{FE0F}?");
static BOX: Pattern = pattern!(r"^(?:\[\s?[xX✓✔]?\s?\]|\[[-~/]\]|[☐☑☒□⬜🔲◻]\x{FE0F}?)");
static ID: Pattern = pattern!(
    r"^(?:(?i:AC|CA|AK|criteri(?:on|a|o))[-_ ]?#?[0-9]{1,3}(?:\.[0-9]{1,3})*[a-z]?\s?(?:[:：)]|[.–—-](?:\s|$)|$)|",
    r"AC-?[0-9]{1,3}(?:\.[0-9]{1,3})*\s([^\p{Ll}])|[\[(]AC[- ]?[0-9]{1,3}[\])]:?)",
);

pub(super) fn split(line: &str) -> Split<'_> {
    let kinds = [(&BULLET, Marker::Bullet), (&NUMBER, Marker::Number), (&EMOJI, Marker::Emoji)];
    let found = kinds.into_iter().find_map(|(pattern, marker)| Some((marker, after(pattern, line)?)));
    let rest = found.map_or(line, |(_, rest)| rest);
    let unboxed = after(&BOX, rest);
    let rest = unboxed.unwrap_or(rest);
    let without_id = after_id(rest);
    Split {
        marker: found.map(|(marker, _)| marker).or(unboxed.map(|_| Marker::Bullet)).or(without_id.map(|_| Marker::Id)),
        boxed: unboxed.is_some(),
        second_level: found.is_some() && line.starts_with(['◦', '○', 'o', '▫']),
        text: without_id.unwrap_or(rest),
    }
}

/// The text after a leading id. Criteria are numbered afresh, so the writer's own ids would mislead.
pub(super) fn after_id(text: &str) -> Option<&str> {
    after(&ID, text)
}

fn after<'a>(marker: &Pattern, text: &'a str) -> Option<&'a str> {
    let found = marker.captures(text)?;
    let look_ahead = found.iter().skip(1).flatten().next();
    Some(text[look_ahead.map_or(found.get_match().end(), |group| group.start())..].trim_start())
}

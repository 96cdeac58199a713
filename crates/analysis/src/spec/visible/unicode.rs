//! Characters that take no room on screen.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use regex::Captures;

static INVISIBLE_RUN: Pattern = pattern!(r"[[\p{Default_Ignorable_Code_Point}\p{Cc}\x{FFF9}-\x{FFFB}]--\s]+");
static PICTURE: Pattern = pattern!(r"[\p{Extended_Pictographic}\p{Emoji_Modifier}]");
static NEEDS_JOINERS: Pattern = pattern!(
    r"[\p{Arabic}\p{Syriac}\p{Nko}\p{Mongolian}\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Gujarati}\p{Oriya}\p{Tamil}",
    r"\p{Telugu}\p{Kannada}\p{Malayalam}\p{Sinhala}\p{Tibetan}\p{Myanmar}\p{Khmer}\x{64B}-\x{655}]",
);

/// The only tag sequences that are drawn: the flags of England, Scotland and Wales.
const FLAG_TAGS: [&str; 3] = [
    "\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];

/// Plain text without invisible characters, except the few that shape an emoji or a script that needs them.
pub fn without_invisible(text: &str) -> String {
    let keep_needed = |found: &Captures| {
        let run = found.get_match();
        let before = text[..run.start()].chars().next_back().unwrap_or(' ');
        let after = text[run.end()..].chars().next().unwrap_or(' ');
        if shapes_neighbours(before, run.as_str(), after) { run.as_str().to_owned() } else { String::new() }
    };
    INVISIBLE_RUN.replace_all(text, keep_needed).into_owned()
}

pub(super) fn is_invisible(character: char) -> bool {
    is(&INVISIBLE_RUN, character)
}

fn shapes_neighbours(before: char, run: &str, after: char) -> bool {
    let joins_pictures = || is(&PICTURE, before) && is(&PICTURE, after);
    match run {
        "\u{fe0e}" | "\u{fe0f}" => is(&PICTURE, before) || after == '\u{20e3}',
        "\u{fe0f}\u{200d}" => joins_pictures(),
        "\u{200d}" => joins_pictures() || is(&NEEDS_JOINERS, before),
        "\u{200c}" => is(&NEEDS_JOINERS, before),
        _ => before == '🏴' && FLAG_TAGS.contains(&run),
    }
}

fn is(class: &Pattern, character: char) -> bool {
    class.is_match(character.encode_utf8(&mut [0; 4]))
}

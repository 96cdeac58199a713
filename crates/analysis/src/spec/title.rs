//! A short title for a spec that has none of its own.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use super::{read, visible, without_invisible};

const MAX_CHARS: usize = 80;

/// The leading heading unless it announces criteria, else the first line of prose, else the first list item.
pub fn title(markdown: &str) -> Option<String> {
    read::opening_line(&visible(without_front_matter(markdown))).map(|line| shortened(&without_invisible(&line)))
}

pub(super) fn without_front_matter(markdown: &str) -> &str {
    static FRONT_MATTER: Pattern = pattern!(r"(?s)\A\x{FEFF}?---\r?\n[A-Za-z_-]+:.*?\n---\r?\n");
    FRONT_MATTER.find(markdown).map_or(markdown, |found| &markdown[found.end()..])
}

fn shortened(line: &str) -> String {
    let Some((limit, next)) = line.char_indices().nth(MAX_CHARS) else { return line.to_owned() };
    let head = &line[..limit];
    let end = if next == ' ' { limit } else { head.rfind(' ').unwrap_or(limit) };
    head[..end].trim_end_matches([',', ';', ':']).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_title_is_the_leading_heading_or_the_first_prose() {
        for (markdown, expected) in [
            ("<!-- note -->\n# Add **bold** `Vec<u8>`\n\nText", "Add bold `Vec<u8>`"),
            ("Add slugs\n=========\nText", "Add slugs"),
            ("Add slugs\nto posts\n\n## Details", "Add slugs"),
            ("---\nstatus: draft\n---\n# Add slugs", "Add slugs"),
            ("## Acceptance criteria\n- Slugs are unique\n\nPosts need slugs.", "Posts need slugs."),
            ("**Done when:**\n- [ ] Slugs are unique", "Slugs are unique"),
            ("```\ncode\n```\nFix this", "Fix this"),
        ] {
            assert_eq!(title(markdown).as_deref(), Some(expected));
        }
    }

    #[test]
    fn text_with_nothing_to_read_has_no_title() {
        for markdown in ["", " \n", "<!-- note -->", "## Acceptance criteria", "#"] {
            assert_eq!(title(markdown), None, "{markdown}");
        }
    }

    #[test]
    fn a_long_title_is_cut_between_words_when_it_has_any() {
        assert_eq!(title(&"seventy ".repeat(20)), Some(["seventy"; 10].join(" ")));
        assert_eq!(title(&"eighteen ".repeat(20)), Some(["eighteen"; 9].join(" ")));
        assert_eq!(title(&"語".repeat(100)), Some("語".repeat(80)));
    }
}

//! Renders generated text and looks at it as GitHub's filters do.

use agent_build_core::text::regex;
use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::clean::{Pattern, visible};
use super::*;

const MARKER: &str = "<!-- agent-build";
#[rustfmt::skip]
const PIECES: &[&str] = &[
    " ", " ", " ", "\n", "\n", "\r", "\t", "    ", "\u{a0}", "\u{200b}", "\x1b[1m", "a", "b", "é", "3", "1.", "`", "`",
    "``", "```", "~~~", "~", "*", "**", "_", "\\", "|", "-", "- ", "---", "=", "+", ":", "#", ">", "<", "!", "[", "]",
    "(", ")", "[x]", "[^1]", "[!NOTE]", "](x)", "$", "&", ";", "&#64;", "&commat;", "@", "@reader", "#3", "GH-", "GH-3",
    "<b>", "<!--", " agent-build", "-->", "<details>", "</details>", "Vec<String>", "http://example.com/", "www.",
    "/issues/3", "[skip ci]", "[skip", "ci]", "Signed-off-by", "Signed-off-by:",
];

static ACTS: Pattern = Pattern::new(|| regex(r"(^|[[:^word:]])@[a-zA-Z0-9]|#\d|(^|[[:^word:]])GH-\d|://\S*/issues/\d"));
/// An autolink that would swallow an escape or a delimiter.
static GREEDY_LINK: Pattern = Pattern::new(|| regex(r"(://|www\.)\S*[\\`]"));
static SKIPS_OR_SIGNS: Pattern = Pattern::new(|| regex(r"\[skip ci\]|(?m)^\s*Signed-off-by[ \t]*:"));

fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..24).prop_map(|pieces| pieces.concat())
}

#[derive(Default)]
struct Page {
    /// Every element other than text, code spans and line breaks.
    elements: Vec<String>,
    shown: String,
    /// What is shown outside code.
    prose: String,
    /// The Markdown, with each code span reduced to its opening backtick.
    source: String,
}

fn render(markdown: &str) -> Page {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_GFM;
    let (mut page, mut in_block, mut copied) = (Page::default(), false, 0);
    for (event, range) in Parser::new_ext(markdown, options).into_offset_iter() {
        match event {
            Event::Text(text) => {
                page.shown += &text;
                page.prose += if in_block { "" } else { &text };
            }
            Event::Code(code) => {
                page.shown += &code;
                page.prose.push('\n');
                page.source += &format!("{}` ", &markdown[copied..range.start]);
                copied = range.end;
            }
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::End(_) | Event::SoftBreak => page.prose.push('\n'),
            Event::Start(tag) => {
                in_block = matches!(tag, Tag::CodeBlock(_));
                page.prose.push('\n');
                page.elements.push(format!("{tag:?}"));
            }
            other => page.elements.push(format!("{other:?}")),
        }
    }
    page.source += &markdown[copied..];
    page
}

fn ink(text: &str) -> String {
    text.chars().filter(|&c| !c.is_whitespace() && c != '`').collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1000))]

    #[test]
    fn inline_text_is_only_text_wherever_it_is_put(text in text(), max in prop_oneof![1..40_usize, Just(999)]) {
        let line = inline(&text, max);
        prop_assume!(!line.is_empty());
        prop_assert!(!line.contains(MARKER) && !line.contains('\n'));
        prop_assert!(!GREEDY_LINK.is_match(&render(&line).source), "{line}");
        for place in ["%", "x\n%\ny", "- %\n- y", "## %", "x % y `z`", "| h | i |\n|-|-|\n| % | y |"] {
            let page = render(&place.replace('%', &line));
            let harmless = render(&place.replace('%', "WORD"));
            prop_assert_eq!(&page.elements, &harmless.elements, "{}", line);
            prop_assert!(!ACTS.is_match(&page.prose), "{line}");
            if max == 999 {
                prop_assert_eq!(ink(&page.shown), ink(&harmless.shown.replace("WORD", &visible(&text))), "{}", line);
            }
        }
    }

    #[test]
    fn inline_text_holds_no_math(text in text()) {
        static MATH_END: Pattern = Pattern::new(|| regex(r"\$($|[^a-zA-Z0-9])"));
        prop_assert!(!MATH_END.is_match(&render(&inline(&text, 999)).prose));
    }

    #[test]
    fn code_is_one_span_in_a_paragraph_and_in_a_cell(text in text()) {
        for (place, span) in [("%", code(&text)), ("| h | i |\n|-|-|\n| % | y |", code_cell(&text))] {
            let page = render(&place.replace('%', &span));
            let harmless = render(&place.replace('%', "`WORD`"));
            prop_assert!(!span.contains(MARKER));
            prop_assert_eq!((&page.elements, &page.prose), (&harmless.elements, &harmless.prose), "{}", span);
            prop_assert_eq!(ink(&page.shown), ink(&harmless.shown.replace("WORD", &visible(&text))), "{}", span);
        }
    }

    #[test]
    fn a_quote_stays_one_quote_within_its_size(text in text(), max in 0..200_usize) {
        let quote = quote(&text, max);
        prop_assert!(quote.len() <= max && !quote.contains(MARKER));
        prop_assert!(quote.lines().all(|line| line.starts_with('>')));
        let page = render(&quote);
        prop_assert!(!ACTS.is_match(&page.prose), "{quote}");
        for element in page.elements.iter().skip(1) {
            let allowed = ["Paragraph", "List(None)", "Item", "CodeBlock(Fenced(Borrowed(\"text\")))"];
            prop_assert!(allowed.contains(&element.as_str()), "{element} in {quote}");
        }
    }

    #[test]
    fn a_log_stays_in_its_fence_and_within_its_size(text in text(), times in 1..9_usize, max in 100..300_usize) {
        let block = fenced(&text.repeat(times), max);
        prop_assert!(block.len() <= max && !block.contains(MARKER) && !block.contains('\x1b'));
        let page = render(&format!("{block}\n\nafter"));
        prop_assert_eq!((page.elements.len(), page.prose.trim()), (2, "after"));
    }

    #[test]
    fn commit_text_does_nothing_and_stays_within_its_size(text in text(), max in 0..120_usize) {
        let (subject, body) = (plain(&text, max), plain_lines(&text, max));
        prop_assert!(subject.chars().count() <= max && !subject.contains('\n') && body.len() <= max);
        for text in [subject, body] {
            prop_assert!(!ACTS.is_match(&text) && !SKIPS_OR_SIGNS.is_match(&text) && !text.contains(MARKER), "{text}");
        }
    }

    #[test]
    fn a_fitted_body_ends_outside_every_block(text in text(), max in 0..400_usize) {
        let (log, quote) = (fenced(&text, 200), quote(&text, 200));
        let body = format!("<details>\n<summary>Log</summary>\n\n{log}\n\n{quote}\n\n</details>\n\n").repeat(9);
        let fitted = fit(body, max);
        prop_assert!(fitted.len() <= max);
        let page = render(&fitted);
        let count = |tag| page.elements.iter().filter(|element| element.contains(tag)).count();
        prop_assert_eq!(count("<details>"), count("</details>"));
        prop_assert!(max < 30 || page.prose.trim_end().ends_with("The rest was cut to fit."), "{fitted}");
    }
}

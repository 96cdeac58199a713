//! Our reports as HTML. They keep others' words inert already; this does not count on it.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use pulldown_cmark::{Alignment, CowStr, Event, HeadingLevel, Options, Parser, Tag, TagEnd, html};

static OUR_TAGS: Pattern = pattern!("</?(?:details|summary|sub)>|<br>");

/// Links and images are reduced to their text, and all tags but a few to plain characters.
pub fn to_html(markdown: &str) -> String {
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS);
    let tamed = events.flat_map(|event| match event {
        Event::Html(raw) | Event::InlineHtml(raw) => with_our_tags(&raw),
        Event::Start(Tag::Link { .. } | Tag::Image { .. }) | Event::End(TagEnd::Link | TagEnd::Image) => Vec::new(),
        Event::Start(Tag::Heading { .. }) => {
            vec![Event::Start(Tag::Heading { level: HeadingLevel::H2, id: None, classes: vec![], attrs: vec![] })]
        }
        Event::End(TagEnd::Heading(_)) => vec![Event::End(TagEnd::Heading(HeadingLevel::H2))],
        // An alignment would be a `style` attribute, which the pages forbid.
        Event::Start(Tag::Table(columns)) => vec![Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))],
        event => vec![event],
    });
    let mut page = String::new();
    html::push_html(&mut page, tamed);
    page
}

fn with_our_tags(raw: &str) -> Vec<Event<'static>> {
    let owned = |text: &str| CowStr::from(text.to_owned());
    let mut tags = OUR_TAGS.find_iter(raw).map(|tag| Event::InlineHtml(owned(tag.as_str())));
    OUR_TAGS.split(raw).flat_map(|text| [Some(Event::Text(owned(text))), tags.next()]).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::to_html;

    #[test]
    fn only_our_own_tags_stay_tags() {
        for (markdown, html) in [
            ("<details><summary>a<b></summary>", "<details><summary>a&lt;b&gt;</summary>"),
            ("<details open ontoggle=x>", "&lt;details open ontoggle=x&gt;"),
            ("a <img src=x> b", "<p>a &lt;img src=x&gt; b</p>\n"),
            ("[a](javascript:x) ![b](https://example.com/c)", "<p>a b</p>\n"),
        ] {
            assert_eq!(to_html(markdown), html);
        }
    }
}

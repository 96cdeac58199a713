//! The images and files that people put in what they write to a build.

#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::Path;

use agent_build_core::text::Pattern;
use agent_build_core::{Build, Trigger, pattern};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, TextMergeStream};
use serde::{Deserialize, Serialize};

use super::Request;

const MB: usize = 1024 * 1024;
pub const MAX_FILES: usize = 20;
pub const MAX_FILE_BYTES: usize = 10 * MB;
pub const MAX_TOTAL_BYTES: usize = 30 * MB;
const MAX_NAME_CHARS: usize = 60;
const MAX_SHOWN_CHARS: usize = 200;

static IN_TAG: Pattern = pattern!(r#"(?i)<(img|a)\s(?:[^<>]*?\s)?(?:src|href)\s*=\s*["']?([^"'\s<>]+)"#);
static BARE: Pattern = pattern!(r#"https?://[^\s<>"]*[^\s<>"'.,:;!?)]"#);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Uploads {
    pub files: Vec<Upload>,
    pub unread: Vec<Unread>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    pub url: String,
    /// The name of the file that agents are given.
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unread {
    pub url: String,
    pub obstacle: UploadError,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum UploadError {
    #[error("it is not an upload to GitHub, and nothing else is fetched")]
    Elsewhere,
    #[error("GitHub redirected to an address that is not its storage")]
    Redirected,
    #[error("it is gone or private, and of a private repository's uploads GitHub gives an App only the images")]
    Denied,
    #[error("GitHub did not deliver it")]
    Unavailable,
    #[error("it is larger than {} MB", MAX_FILE_BYTES / MB)]
    TooLarge,
    #[error("it is past the limit of {MAX_FILES} files and {} MB in all", MAX_TOTAL_BYTES / MB)]
    TooMuch,
    #[error("it is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image")]
    Unreadable,
}

#[derive(Debug, PartialEq)]
pub struct Link {
    pub url: String,
    pub is_image: bool,
}

impl Uploads {
    /// A line for each, for a prompt. `dir` is where agents find the files.
    pub fn listed(&self, dir: &Path) -> Vec<String> {
        let files = self.files.iter().map(|file| (&file.url, dir.join(&file.name).display().to_string()));
        let unread = self.unread.iter().take(MAX_FILES).map(|one| (&one.url, format!("not read: {}", one.obstacle)));
        files.chain(unread).map(|(url, fate)| format!("{} -> {fate}", shown(url))).collect()
    }
}

/// Without its query, which may be a signature.
pub fn shown(url: &str) -> String {
    url.chars().take_while(|c| *c != '?').filter(|c| !c.is_control()).take(MAX_SHOWN_CHARS).collect()
}

/// The images and links in all that agents are shown of people's words, each once.
pub fn links(request: &Request, build: &Build) -> Vec<Link> {
    let comments = request.comments.iter().chain(build.discussion()).map(|comment| &comment.body);
    let feedback = if let Trigger::Feedback(feedback) = build.trigger() { Some(&feedback.text) } else { None };
    let threads = build.trigger().threads().iter().map(|thread| &thread.text);
    distinct([&request.title, &request.body].into_iter().chain(comments).chain(feedback).chain(threads))
}

fn distinct(texts: impl Iterator<Item = impl AsRef<str>>) -> Vec<Link> {
    let mut links: Vec<Link> = texts.flat_map(|text| links_in(text.as_ref())).collect();
    // An image is often wrapped in a link to itself.
    let images: HashSet<String> = links.iter().filter(|link| link.is_image).map(|link| link.url.clone()).collect();
    let mut seen = HashSet::new();
    links.retain(|link| !link.url.is_empty() && seen.insert(link.url.clone()));
    links.into_iter().map(|link| Link { is_image: images.contains(&link.url), ..link }).collect()
}

fn links_in(markdown: &str) -> Vec<Link> {
    let (mut links, mut is_code, mut html) = (Vec::new(), false, String::new());
    for event in TextMergeStream::new(Parser::new_ext(markdown, Options::ENABLE_TABLES)) {
        match event {
            Event::Start(Tag::Image { dest_url, .. }) => links.push(Link { url: dest_url.into(), is_image: true }),
            Event::Start(Tag::Link { dest_url, .. }) => links.push(Link { url: dest_url.into(), is_image: false }),
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(text) if !is_code => {
                links.extend(BARE.find_iter(&text).map(|url| Link { url: url.as_str().into(), is_image: false }));
            }
            Event::InlineHtml(tag) => links.extend(links_in_html(&tag)),
            Event::Html(line) => html.push_str(&line),
            Event::End(TagEnd::HtmlBlock) => links.extend(links_in_html(&std::mem::take(&mut html))),
            _ => {}
        }
    }
    links
}

pub fn links_in_html(html: &str) -> impl Iterator<Item = Link> {
    let tags = IN_TAG.captures_iter(html).map(|found| found.extract().1);
    tags.map(|[tag, url]| Link { url: url.replace("&amp;", "&"), is_image: tag.eq_ignore_ascii_case("img") })
}

/// A name that is safe anywhere and tells what the content is. `number` keeps it apart from the others.
pub fn file_name(number: usize, url: &str, content: &[u8]) -> Result<String, UploadError> {
    let image = match content {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => Some("png"),
        [0xff, 0xd8, 0xff, ..] => Some("jpg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("webp"),
        _ => None,
    };
    if let Some(extension) = image {
        return Ok(format!("{number}-image.{extension}"));
    }
    if content.contains(&0) || str::from_utf8(content).is_err() {
        return Err(UploadError::Unreadable);
    }
    let last = url.split(['?', '#']).next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    let last = percent_decode_str(last).decode_utf8_lossy();
    let safe = |part: &str| slug::slugify(part).chars().take(MAX_NAME_CHARS).collect::<String>();
    // Agents' tools go by the extension, and a model's API refuses text that is sent as an image.
    let is_fit = |extension: &str| !["", "png", "jpg", "jpeg", "gif", "webp", "pdf"].contains(&extension);
    Ok(match last.rsplit_once('.').map(|(stem, extension)| (safe(stem), safe(extension))) {
        Some((stem, extension)) if is_fit(&extension) => format!("{number}-{stem}.{extension}"),
        _ => format!("{number}-text.txt"),
    })
}

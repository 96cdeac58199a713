//! Attachments, and the signed URLs from which they and job logs are fetched.
//!
//! GitHub documents none of this for attachments. Many users report that a private repository's attachment answers
//! 404 to an installation token, that `body_html` holds a URL for each image which is signed for five minutes, and
//! that an App has no way to other files. Reports differ on personal tokens, which work here.

use bytes::Bytes;
use jiff::{SignedDuration, Timestamp};
use percent_encoding::utf8_percent_encode;
use serde_json::Value;
use uuid::Uuid;

use super::caller::Caller;
use super::people::Person;
use super::render::SEGMENT;
use super::reply::Reply;
use super::server::{Request, Shared};
use super::state::{RepoKey, State};
use super::{GitHub, faults};

/// The `GET` of an attachment's own URL, of either shape.
pub const ATTACHMENT: &str = "/user-attachments/{kind}/{id}";
/// The `GET` of a signed URL. It is on the git host here, and on hosts of their own at github.com.
pub const DOWNLOAD: &str = "/storage/{name}";

const ATTACHMENT_LIFE: SignedDuration = SignedDuration::from_mins(5);
const LOG_LIFE: SignedDuration = SignedDuration::from_mins(1);
const IMAGES: [(&str, &str); 6] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("svg", "image/svg+xml"),
];

#[derive(Clone)]
pub struct File {
    /// Its name in storage. An image's holds the UUID of its own URL.
    name: String,
    content_type: &'static str,
    content: Bytes,
}

pub struct Download {
    file: File,
    expires_at: Timestamp,
    /// GitHub sends the caller to it from the API's host, and no token may follow.
    is_log: bool,
}

impl State {
    pub fn sign_log(&mut self, text: String) -> String {
        self.sign(File { name: "job-logs.txt".to_owned(), content_type: "text/plain", content: text.into() }, true)
    }

    fn sign(&mut self, file: File, is_log: bool) -> String {
        let (parameter, life) = if is_log { ("sig", LOG_LIFE) } else { ("jwt", ATTACHMENT_LIFE) };
        let url = format!("{}/storage/{}?{parameter}={}", self.urls.web, file.name, Uuid::new_v4().simple());
        self.downloads.insert(url.clone(), Download { file, expires_at: Timestamp::now() + life, is_log });
        url
    }

    /// An attachment belongs to the repositories whose issues or comments name it.
    fn may_download(&self, caller: &Caller, url: &str) -> bool {
        let caller = if caller.is_app() { &Caller::Anonymous } else { caller };
        let seen = (0..self.repos.len()).map(RepoKey).filter(|repo| self.sees(caller, *repo));
        seen.flat_map(|repo| self.repo(repo).threads.values()).any(|thread| {
            let reviews = thread.pull.iter().flat_map(|pull| &pull.reviews);
            let reviews = reviews.flat_map(|it| it.comments.iter().map(|comment| &comment.body).chain([&it.body]));
            let comments = thread.comments.iter().map(|comment| &comment.body);
            comments.chain(reviews).chain([&thread.body]).any(|text| text.contains(url))
        })
    }

    /// Gives each `body` in a reply as the `full` or the `html` media type does.
    pub fn render_bodies(&mut self, accept: &str, reply: &mut Value) {
        let keeps_source = accept.contains(".full");
        if !keeps_source && !accept.contains(".html") {
            return;
        }
        match reply {
            Value::Array(items) => items.iter_mut().for_each(|item| self.render_bodies(accept, item)),
            Value::Object(fields) => {
                let Some(source) = fields.get("body").and_then(Value::as_str).map(str::to_owned) else { return };
                fields
                    .insert("body_html".to_owned(), source.lines().map(|it| self.html(it)).collect::<String>().into());
                if keeps_source {
                    fields.insert("body_text".to_owned(), source.into());
                } else {
                    fields.remove("body");
                }
            }
            _ => {}
        }
    }

    /// No Markdown is rendered: a line becomes the attachments that it names, or else its own text.
    fn html(&mut self, line: &str) -> String {
        let mut named: Vec<_> = self.attachments.clone().into_iter().filter(|(url, _)| line.contains(url)).collect();
        named.sort_by_key(|(url, _)| line.find(url));
        if named.is_empty() {
            return format!("<p>{}</p>\n", line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"));
        }
        let element = |(url, file): (String, File)| {
            if !file.content_type.starts_with("image/") {
                return format!("<a href=\"{url}\">{}</a>", file.name);
            }
            let signed = self.sign(file, false);
            format!("<a target=\"_blank\" href=\"{signed}\"><img src=\"{signed}\" alt=\"Image\"></a>")
        };
        format!("<p>{}</p>\n", named.into_iter().map(element).collect::<String>())
    }
}

/// `None` for a request that is for neither.
pub async fn answer(shared: &Shared, request: &Request) -> Option<Reply> {
    let (route, serve): (_, fn(&mut State, &Request, &str) -> Reply) = match request.uri.path().split('/').nth(1) {
        Some("user-attachments") if request.method == "GET" => (ATTACHMENT, redirect),
        Some("storage") if request.method == "GET" => (DOWNLOAD, download),
        _ => return None,
    };
    let url = format!("{}{}", shared.state().urls.web, request.uri);
    Some(faults::around(shared, request, route, async { serve(&mut shared.state(), request, &url) }).await)
}

fn redirect(state: &mut State, request: &Request, url: &str) -> Reply {
    let caller = request.credentials(&["bearer", "token"]).and_then(|token| state.caller(token));
    match state.attachments.get(url).filter(|_| state.may_download(&caller.unwrap_or(Caller::Anonymous), url)) {
        Some(file) => Reply::found(&state.sign(file.clone(), false)),
        None => Reply::bytes(404, "text/plain", "Not Found"),
    }
}

fn download(state: &mut State, request: &Request, url: &str) -> Reply {
    match state.downloads.get(url).filter(|download| download.expires_at > Timestamp::now()) {
        Some(download) if download.is_log && request.header("authorization").is_some() => {
            state.violations.push("a token was sent to the storage of job logs".to_owned());
            Reply::bytes(401, "text/plain", "InvalidAuthenticationInfo")
        }
        Some(Download { file, .. }) => Reply::bytes(200, file.content_type, file.content.clone()),
        None => Reply::bytes(403, "text/plain", "The signature is wrong or has expired."),
    }
}

impl Person {
    /// Uploads a file, and gives the URL to put in an issue or a comment. Its extension says if it is an image.
    pub fn attaches(&self, name: &str, content: impl Into<Vec<u8>>) -> String {
        let mut state = self.shared.state();
        let (id, uuid, name) = (state.next_id(), Uuid::new_v4(), utf8_percent_encode(name, SEGMENT).to_string());
        let extension = name.rsplit('.').next().unwrap_or_default().to_lowercase();
        let (path, name, content_type) = match IMAGES.into_iter().find(|(known, _)| *known == extension) {
            Some((_, image)) => (format!("assets/{uuid}"), format!("{id}-{uuid}.{extension}"), image),
            None => {
                let is_text = matches!(extension.as_str(), "txt" | "log" | "md" | "csv");
                (format!("files/{id}/{name}"), name, if is_text { "text/plain" } else { "application/octet-stream" })
            }
        };
        let url = format!("{}/user-attachments/{path}", state.urls.web);
        state.attachments.insert(url.clone(), File { name, content_type, content: content.into().into() });
        url
    }
}

impl GitHub {
    /// Every signed URL given out so far stops working.
    pub fn expire_downloads(&self) {
        self.shared.state().downloads.clear();
    }
}

//! Someone who asks for pages without a browser, and follows no redirect.

use reqwest::header::{COOKIE, LOCATION, ORIGIN, SET_COOKIE};
use reqwest::{Client, RequestBuilder};

use super::secret;
use crate::world::*;

#[derive(Clone)]
pub struct Visitor {
    client: Client,
    url: String,
    pub cookie: String,
}

pub struct Seen {
    pub status: u16,
    pub headers: reqwest::header::HeaderMap,
    pub html: String,
}

impl Visitor {
    pub fn of(url: &str) -> Self {
        let client = Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none());
        Self { client: client.pool_max_idle_per_host(0).build().unwrap(), url: url.into(), cookie: String::new() }
    }

    pub async fn logged_in(world: &World) -> Self {
        let stranger = Self::of(&world.serve().await);
        stranger.with_cookie_of(&stranger.post("/login", &[("password", &secret(world, "dashboard-password"))]).await)
    }

    pub fn with_cookie_of(&self, seen: &Seen) -> Self {
        Self { cookie: seen.header(SET_COOKIE).split(';').next().unwrap().into(), ..self.clone() }
    }

    /// `place` is a path of the service, or a whole URL.
    pub fn request(&self, method: reqwest::Method, place: &str) -> RequestBuilder {
        let url = if place.starts_with('/') { format!("{}{place}", self.url) } else { place.into() };
        self.client.request(method, url).header(COOKIE, &self.cookie)
    }

    pub async fn get(&self, place: &str) -> Seen {
        Seen::of(self.request(reqwest::Method::GET, place)).await
    }

    pub async fn post(&self, place: &str, fields: &[(&str, &str)]) -> Seen {
        let form = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let request = self.request(reqwest::Method::POST, place).header(ORIGIN, &self.url);
        Seen::of(request.header("content-type", "application/x-www-form-urlencoded").body(form)).await
    }

    /// With the token that this login's pages have.
    pub async fn press(&self, path: &str, fields: &[(&str, &str)]) -> Seen {
        let csrf = self.get("/retro").await.attribute(r#"name="csrf" value"#);
        self.post(path, &[fields, &[("csrf", &csrf)]].concat()).await
    }
}

impl Seen {
    pub async fn of(request: RequestBuilder) -> Self {
        let answer = request.send().await.unwrap();
        Self { status: answer.status().as_u16(), headers: answer.headers().clone(), html: answer.text().await.unwrap() }
    }

    #[track_caller]
    pub fn header(&self, name: impl reqwest::header::AsHeaderName) -> &str {
        self.headers.get(name).unwrap_or_else(|| panic!("{}: {}", self.status, self.text())).to_str().unwrap()
    }

    #[track_caller]
    pub fn location(&self) -> &str {
        self.header(LOCATION)
    }

    /// The value that follows `lead="`.
    #[track_caller]
    pub fn attribute(&self, lead: &str) -> String {
        let (_, rest) =
            self.html.split_once(&format!("{lead}=\"")).unwrap_or_else(|| panic!("no {lead}: {}", self.text()));
        unescaped(rest.split('"').next().unwrap())
    }

    /// What a person reads, on one line.
    pub fn text(&self) -> String {
        let markup = regex::Regex::new("(?s)<style>.*</style>|<script .*</script>|<[^>]*>").unwrap();
        unescaped(&markup.replace_all(&self.html, " ").split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

fn unescaped(html: &str) -> String {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#x27;", "'"), ("&#x2f;", "/"), ("&amp;", "&")];
    entities.into_iter().fold(html.into(), |text, (entity, character)| text.replace(entity, character))
}

//! Fetches what people upload to GitHub. No token goes with a download, and no request to any host but GitHub's.

use std::time::Duration;

use agent_build_analysis::brief::uploads::{Link, MAX_FILE_BYTES, UploadError, links_in_html};
use backon::{ExponentialBuilder, Retryable};
use http::{Method, StatusCode, header};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;
use uuid::Uuid;

use super::transport::{all_pages, send_accepting};
use super::{Answer, Issue, transport};

const MAX_REDIRECTS: usize = 4;
const TIMEOUT: Duration = Duration::from_secs(60);

const USER_IMAGES: &str = "user-images.githubusercontent.com";
const SIGNED_IMAGES: &str = "private-user-images.githubusercontent.com";
/// It relays any address on the web.
const IMAGE_PROXY: &str = "camo.githubusercontent.com";
/// In full, since anyone can give a bucket a name that only looks like these.
const BUCKETS: [&str; 2] = [
    "github-production-user-asset-6210df.s3.amazonaws.com",
    "github-production-repository-file-5c1aeb.s3.amazonaws.com",
];

/// The addresses at which the GitHub at this URL keeps uploads.
struct Hosts(Url);

impl Hosts {
    /// The host of an address that belongs to github.com's own storage, if that is the GitHub in use.
    fn dotcom_host<'a>(&self, url: &'a Url) -> Option<&'a str> {
        if self.0.domain() == Some("github.com") && url.scheme() == "https" && url.port().is_none() {
            url.domain()
        } else {
            None
        }
    }

    fn is_upload(&self, url: &Url) -> bool {
        let path: Vec<&str> = url.path_segments().into_iter().flatten().collect();
        let is_number = |part: &str| part.parse::<u64>().is_ok();
        let is_upload_path = match path[..] {
            ["user-attachments", _, _, ..] => true,
            [_, _, "assets" | "files", id, _] | ["assets" | "files", id, _] => is_number(id),
            _ => false,
        };
        (url.origin() == self.0.origin() && is_upload_path)
            || self.dotcom_host(url) == Some(USER_IMAGES)
            || self.is_signed_storage(url)
    }

    /// Where GitHub alone chooses the names.
    fn is_signed_storage(&self, url: &Url) -> bool {
        // Enterprise Server has a `media` host where it isolates subdomains.
        let is_media = url.domain().and_then(|host| host.strip_prefix("media.")).is_some_and(|rest| {
            (Some(rest), url.scheme(), url.port()) == (self.0.domain(), self.0.scheme(), self.0.port())
        });
        is_media
            || (url.origin() == self.0.origin() && url.path().starts_with("/storage/"))
            || self.dotcom_host(url) == Some(SIGNED_IMAGES)
    }

    fn may_fetch(&self, url: &Url) -> bool {
        let is_storage =
            |host: &str| BUCKETS.contains(&host) || (host.ends_with(".githubusercontent.com") && host != IMAGE_PROXY);
        url.username().is_empty()
            && url.password().is_none()
            && (self.is_upload(url) || self.dotcom_host(url).is_some_and(is_storage))
    }
}

pub struct Downloader {
    hosts: Hosts,
    connections: reqwest::Client,
}

impl Downloader {
    pub fn new(git_url: &str) -> anyhow::Result<Self> {
        Ok(Self { hosts: Hosts(git_url.parse()?), connections: transport::connections()? })
    }

    /// Any other link is only a link.
    pub fn is_attached(&self, link: &Link) -> bool {
        link.is_image || link.url.parse().is_ok_and(|url| self.hosts.is_upload(&url))
    }

    pub fn may_fetch(&self, url: &str) -> bool {
        url.parse().is_ok_and(|url| self.hosts.may_fetch(&url))
    }

    /// The one among `signed` that stands for the image at `url`.
    pub fn signed_form<'a>(&self, url: &str, signed: &'a [String]) -> Option<&'a String> {
        let id = asset_id(url)?;
        let stands_for_it = |url: Url| self.hosts.is_signed_storage(&url) && url.path().contains(&id);
        signed.iter().find(|candidate| candidate.parse().is_ok_and(stands_for_it))
    }

    pub async fn fetch(&self, url: &str) -> Result<Vec<u8>, UploadError> {
        let url = url.parse().ok().filter(|url| self.hosts.may_fetch(url)).ok_or(UploadError::Elsewhere)?;
        let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_max_times(2);
        (|| self.follow(Url::clone(&url))).retry(backoff).when(|obstacle| *obstacle == UploadError::Unavailable).await
    }

    async fn follow(&self, mut url: Url) -> Result<Vec<u8>, UploadError> {
        for _ in 0..=MAX_REDIRECTS {
            let request = self.connections.get(url.clone()).header(header::USER_AGENT, "agent-build").timeout(TIMEOUT);
            let response = request.send().await.map_err(|_| UploadError::Unavailable)?;
            let location =
                response.headers().get(header::LOCATION).and_then(|value| url.join(value.to_str().ok()?).ok());
            url = match (response.status(), location) {
                (StatusCode::OK, _) => return read(response).await,
                (status, Some(next)) if status.is_redirection() && self.hosts.may_fetch(&next) => next,
                // The page for signing in.
                (_, Some(next)) if next.origin() == self.hosts.0.origin() => return Err(UploadError::Denied),
                (_, Some(_)) => return Err(UploadError::Redirected),
                (StatusCode::TOO_MANY_REQUESTS, _) => return Err(UploadError::Unavailable),
                (status, _) if status.is_client_error() => return Err(UploadError::Denied),
                _ => return Err(UploadError::Unavailable),
            };
        }
        Err(UploadError::Redirected)
    }
}

async fn read(mut response: reqwest::Response) -> Result<Vec<u8>, UploadError> {
    let mut content = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|_| UploadError::Unavailable)? {
        if content.len() + chunk.len() > MAX_FILE_BYTES {
            return Err(UploadError::TooLarge);
        }
        content.extend_from_slice(&chunk);
    }
    Ok(content)
}

/// The UUID in an image's address. Other files have none.
pub fn asset_id(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    let name = url.path_segments()?.next_back()?;
    let stem = name.split('.').next()?;
    let id = stem.get(stem.len().checked_sub(uuid::fmt::Hyphenated::LENGTH)?..)?;
    Uuid::parse_str(id).is_ok().then(|| id.into())
}

#[derive(Deserialize)]
struct Rendered {
    body_html: Option<String>,
}

impl Issue {
    /// The images on the issue and its pull request as GitHub renders them: a private one's address is then signed
    /// for a few minutes.
    pub async fn rendered_images(&self, pull: Option<u64>) -> Answer<Vec<String>> {
        let mut texts: Vec<Rendered> = vec![self.rendered(&format!("/issues/{}", self.number)).await?.0];
        let of_pull = pull
            .map(|n| [format!("/issues/{n}/comments"), format!("/pulls/{n}/reviews"), format!("/pulls/{n}/comments")]);
        for list in [format!("/issues/{}/comments", self.number)].iter().chain(of_pull.iter().flatten()) {
            let page = |page| async move { self.rendered::<Vec<Rendered>>(&format!("{list}?{page}")).await };
            texts.extend(all_pages(page).await?);
        }
        let links = texts.iter().filter_map(|text| text.body_html.as_deref()).flat_map(links_in_html);
        Ok(links.filter(|link| link.is_image).map(|link| link.url).collect())
    }

    /// With whether there is a next page.
    async fn rendered<T: DeserializeOwned>(&self, path: &str) -> Answer<(T, bool)> {
        let (place, token) = self.repo.repository.access(&self.repo.app).await?;
        let path = &format!("/repos/{}{path}", place.name);
        let call = |client| async move {
            send_accepting("application/vnd.github.full+json", &client, Method::GET, path, None, None).await
        };
        let reply = place.installation.call_with(&self.repo.app.0.rest, &token, Method::GET, call).await?;
        Ok((reply.json()?, reply.next.is_some()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: &str = "0b0e7c52-6f0e-4c0b-9a55-3d1f6a1c2e44";

    fn allows(github: &str, url: &str) -> bool {
        Hosts(github.parse().unwrap()).may_fetch(&url.parse().unwrap())
    }

    #[test]
    fn only_the_upload_paths_and_the_storage_of_github_com_pass() {
        let cases = [
            ("https://github.com/user-attachments/files/1/a.log", true),
            ("https://github.com/acme/shop/assets/12/name", true),
            ("https://github.com/acme/shop/files/12/a.log", true),
            ("https://user-images.githubusercontent.com/1/a.png", true),
            ("https://objects.githubusercontent.com/a", true),
            ("https://github-production-user-asset-6210df.s3.amazonaws.com/a", true),
            ("https://github-production-user-asset-other.s3.amazonaws.com/a", false),
            ("https://camo.githubusercontent.com/a/b", false),
            ("https://github.com/login", false),
            ("https://github.com/user-attachments/../acme/shop", false),
            ("http://github.com/user-attachments/files/1/a.log", false),
            ("https://github.com:8443/user-attachments/files/1/a.log", false),
            ("https://name@github.com/user-attachments/files/1/a.log", false),
            ("https://github.com.example.test/user-attachments/files/1/a.log", false),
            ("https://notgithubusercontent.com/a.png", false),
        ];
        for (url, expected) in cases {
            assert_eq!(allows("https://github.com", url), expected, "{url}");
        }
    }

    #[test]
    fn an_enterprise_server_has_hosts_of_its_own() {
        let cases = [
            ("https://git.example.test/user-attachments/assets/a", true),
            ("https://git.example.test/storage/user/1/files/a", true),
            ("https://media.git.example.test/user/1/files/a", true),
            ("https://other.git.example.test/user/1/files/a", false),
            ("https://github.com/user-attachments/assets/a", false),
            ("https://user-images.githubusercontent.com/1/a.png", false),
        ];
        for (url, expected) in cases {
            assert_eq!(allows("https://git.example.test", url), expected, "{url}");
        }
    }

    #[test]
    fn nobody_can_pass_another_image_off_as_the_signed_one() {
        let signed = [
            format!("https://raw.githubusercontent.com/reader/fork/main/{ID}.png"),
            format!("https://{SIGNED_IMAGES}/1/other.png?{ID}"),
            format!("https://{SIGNED_IMAGES}/1/2-{ID}.png?jwt=a"),
        ];
        let downloader = Downloader::new("https://github.com").unwrap();

        let found = downloader.signed_form(&format!("https://github.com/user-attachments/assets/{ID}"), &signed);

        assert_eq!(found, signed.last());
        assert_eq!(asset_id("https://github.com/user-attachments/files/1/a.log"), None);
    }
}

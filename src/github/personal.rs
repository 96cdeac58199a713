//! GitHub as the person at the terminal, with their own token if they have one.

use std::collections::HashMap;

use agent_build_analysis::brief::GivenChange;
use agent_build_core::{Comment, CommitId, Opened};
use anyhow::Result;
use backon::Retryable;
use http::{Method, StatusCode};
use octocrab::Octocrab;
use secrecy::SecretString;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use url::Url;

use super::family::descend;
use super::pulls::GitCommit;
use super::transport::{Reply, all_pages, escaped, send};
use super::{Answer, ApiError, Family, IssueLinks, PullRequest, User, app, transport};
use crate::config::{GitHubSettings, PERSONAL_TOKENS};
use crate::git::{AccessToken, REFUSAL_PAUSES, Remote};

/// The associations that usually have write access, for when GitHub will not say who has.
const INSIDERS: [&str; 3] = ["OWNER", "MEMBER", "COLLABORATOR"];

pub struct Personal {
    pub(super) client: Octocrab,
    pub(super) token: Option<SecretString>,
    git_url: String,
    /// `owner/name`
    repository: String,
}

/// An issue or a pull request, as people name one: `12`, `#12` or its URL.
#[derive(Debug, PartialEq)]
pub struct Numbered {
    pub repository: Option<String>,
    pub number: u64,
    pub url: Option<String>,
}

#[derive(Deserialize)]
pub struct IssueText {
    #[serde(flatten)]
    pub links: IssueLinks,
    pub title: String,
    pub body: Option<String>,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Remark {
    user: Option<User>,
    body: Option<String>,
    #[serde(default)]
    author_association: String,
}

impl IssueText {
    pub fn is_pull_request(&self) -> bool {
        self.pull_request.is_some()
    }
}

/// Whether a page's or a git remote's address is on `site`, which is the URL of a GitHub.
pub fn is_same_site(address: &str, site: &str) -> bool {
    let address =
        if address.contains("://") { address.into() } else { format!("ssh://{}", address.replacen(':', "/", 1)) };
    let (Ok(address), Ok(site)) = (Url::parse(&address), Url::parse(site)) else { return false };
    let (Some(host), Some(ours)) = (address.host_str().map(str::to_lowercase), site.host_str()) else { return false };
    let is_our_host = ["", "www.", "ssh."].iter().any(|prefix| host.strip_prefix(prefix) == Some(ours));
    is_our_host && (!address.scheme().starts_with("http") || address.port() == site.port())
}

impl Numbered {
    /// `kind` is the word before the number in its URL.
    pub fn parse(text: &str, kind: &str) -> Option<Self> {
        if let Ok(number) = text.trim_start_matches('#').parse() {
            return Some(Self { repository: None, number, url: None });
        }
        let url = Url::parse(text).ok()?;
        match url.path_segments()?.collect::<Vec<_>>()[..] {
            [owner, name, word, number, ..] if word == kind => Some(Self {
                repository: Some(format!("{owner}/{name}")),
                number: number.parse().ok()?,
                url: Some(text.into()),
            }),
            _ => None,
        }
    }
}

impl Personal {
    pub fn new(settings: &GitHubSettings, repository: &str) -> Result<Self> {
        let token = Self::token_variable().and_then(|name| std::env::var(name).ok());
        let token = token.map(|token| SecretString::from(token.trim()));
        let client = transport::client(&settings.api_url, transport::connections()?, None)?;
        Ok(Self {
            client: token.clone().map_or(Ok(client.clone()), |token| client.user_access_token(token))?,
            token,
            git_url: settings.git_url.trim_end_matches('/').into(),
            repository: repository.into(),
        })
    }

    /// The variable that holds the person's token.
    pub fn token_variable() -> Option<&'static str> {
        PERSONAL_TOKENS.into_iter().find(|name| std::env::var(name).is_ok_and(|token| !token.trim().is_empty()))
    }

    async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Answer<Reply> {
        send(&self.client, method, &format!("/repos/{}{path}", self.repository), body, None).await
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, path: &str) -> Answer<T> {
        self.call(Method::GET, path, None).await?.json()
    }

    /// `path` ends where a parameter can follow.
    async fn list<T: DeserializeOwned>(&self, path: &str) -> Answer<Vec<T>> {
        all_pages(|page| async move {
            let reply = self.call(Method::GET, &format!("{path}{page}"), None).await?;
            Ok((reply.json()?, reply.next.is_some()))
        })
        .await
    }

    pub async fn default_branch(&self) -> Answer<String> {
        #[derive(Deserialize)]
        struct Described {
            default_branch: String,
        }
        Ok(self.get::<Described>("").await?.default_branch)
    }

    pub async fn issue(&self, number: u64) -> Answer<IssueText> {
        self.get(&format!("/issues/{number}")).await
    }

    pub async fn family(&self, own: &IssueLinks) -> Answer<Family> {
        descend(own, |path| async move { self.list(&path).await }).await
    }

    /// Oldest first.
    pub async fn writers_comments(&self, number: u64) -> Answer<Vec<Comment>> {
        let remarks: Vec<Remark> = self.list(&format!("/issues/{number}/comments?")).await?;
        let (mut comments, mut writers, mut may_ask) = (Vec::new(), HashMap::new(), self.token.is_some());
        for Remark { user, body, author_association } in remarks {
            let (Some(User { login, .. }), Some(body)) = (user.filter(|user| !user.is_bot()), body) else { continue };
            if may_ask && !writers.contains_key(&login) {
                match self.get::<Value>(&format!("/collaborators/{}/permission", escaped(&login))).await {
                    Ok(answer) => {
                        writers.insert(login.clone(), matches!(answer["permission"].as_str(), Some("admin" | "write")));
                    }
                    // Not finding one account says nothing about the others.
                    Err(ApiError::Refused { status, .. }) => may_ask = status == StatusCode::NOT_FOUND,
                    Err(error) => return Err(error),
                }
            }
            if *writers.entry(login.clone()).or_insert(INSIDERS.contains(&author_association.as_str())) {
                comments.push(Comment { author: login, body, confirmed_by: None });
            }
        }
        Ok(comments)
    }

    pub async fn open_pull_request(
        &self,
        branch: &str,
        base: &str,
        title: &str,
        body: &str,
        is_draft: bool,
    ) -> Answer<Opened> {
        let request = json!({"head": branch, "base": base, "title": title, "body": body, "draft": is_draft});
        let open = || self.call(Method::POST, "/pulls", Some(&request));
        match open.retry(REFUSAL_PAUSES.into_iter()).when(ApiError::misses_the_push).await {
            Ok(reply) => Ok(reply.json::<PullRequest>()?.opened()),
            // A write that seemed to fail may have landed.
            Err(error) => match self.pull_request_from(branch).await {
                Ok(Some(found)) if found.is_open() => Ok(found.opened()),
                _ => Err(error),
            },
        }
    }

    pub async fn pull_request(&self, number: u64) -> Answer<PullRequest> {
        self.get(&format!("/pulls/{number}")).await
    }

    pub async fn change(&self, commit: &CommitId) -> Answer<GivenChange> {
        Ok(self.get::<GitCommit>(&format!("/git/commits/{commit}")).await?.into_change(commit))
    }

    /// The newest one.
    pub async fn pull_request_from(&self, branch: &str) -> Answer<Option<PullRequest>> {
        let head = escaped(&format!("{}:{branch}", app::owner(&self.repository)));
        Ok(self.get::<Vec<PullRequest>>(&format!("/pulls?state=all&head={head}")).await?.into_iter().next())
    }

    pub fn remote(&self) -> Remote {
        Remote {
            url: format!("{}/{}.git", self.git_url, self.repository),
            token: self.token.clone().map(AccessToken::long_held),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_same_site;

    #[test]
    fn a_site_is_known_by_its_host_in_every_form_of_address() {
        for (address, expected) in [
            ("https://example.com/acme/shop/issues/1", true),
            ("https://reader:secret@www.example.com:443/acme/shop.git", true),
            ("git@Example.com:acme/shop.git", true),
            ("ssh://git@ssh.example.com:443/acme/shop", true),
            ("https://example.com:8443/acme/shop", false),
            ("https://example.com@example.org/acme/shop", false),
            ("git@example.com.example.org:acme/shop", false),
            ("/srv/example.com/acme/shop", false),
        ] {
            assert_eq!(is_same_site(address, "https://example.com"), expected, "{address}");
        }
    }
}

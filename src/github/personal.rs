//! GitHub as the person at the terminal, with their own token if they have one.

use anyhow::Result;
use http::Method;
use octocrab::Octocrab;
use secrecy::SecretString;
use serde::de::DeserializeOwned;

use super::transport::{self, escaped, send};
use super::{Answer, PullRequest, app};
use crate::config::GitHubSettings;
use crate::git::Remote;

pub struct Personal {
    client: Octocrab,
    token: Option<SecretString>,
    git_url: String,
    /// `owner/name`
    repository: String,
}

/// An issue or a pull request, as people name one: `12`, `#12` or its URL.
#[derive(Debug, PartialEq)]
pub struct Numbered {
    pub repository: Option<String>,
    pub number: u64,
}

impl Numbered {
    /// `kind` is the word before the number in its URL.
    pub fn parse(text: &str, kind: &str) -> Option<Self> {
        if let Ok(number) = text.trim_start_matches('#').parse() {
            return Some(Self { repository: None, number });
        }
        let url = url::Url::parse(text).ok()?;
        match url.path_segments()?.collect::<Vec<_>>()[..] {
            [owner, name, word, number, ..] if word == kind => {
                Some(Self { repository: Some(format!("{owner}/{name}")), number: number.parse().ok()? })
            }
            _ => None,
        }
    }
}

impl Personal {
    pub fn new(settings: &GitHubSettings, repository: &str) -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|token| !token.trim().is_empty());
        let token = variable("GH_TOKEN").or(variable("GITHUB_TOKEN")).map(|token| SecretString::from(token.trim()));
        let client = transport::client(&settings.api_url, transport::connections()?, None)?;
        Ok(Self {
            client: token.clone().map_or(Ok(client.clone()), |token| client.user_access_token(token))?,
            token,
            git_url: settings.git_url.trim_end_matches('/').into(),
            repository: repository.into(),
        })
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Answer<T> {
        send(&self.client, Method::GET, &format!("/repos/{}{path}", self.repository), None, None).await?.json()
    }

    pub async fn pull_request(&self, number: u64) -> Answer<PullRequest> {
        self.get(&format!("/pulls/{number}")).await
    }

    /// The newest one.
    pub async fn pull_request_from(&self, branch: &str) -> Answer<Option<PullRequest>> {
        let head = escaped(&format!("{}:{branch}", app::owner(&self.repository)));
        Ok(self.get::<Vec<PullRequest>>(&format!("/pulls?state=all&head={head}")).await?.into_iter().next())
    }

    pub fn remote(&self) -> Remote {
        Remote { url: format!("{}/{}.git", self.git_url, self.repository), token: self.token.clone() }
    }
}

//! What the App needs, and GitHub's flow for creating it from that.

use std::collections::BTreeMap;

use anyhow::Result;
use http::Method;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::transport;
use super::transport::{escaped, send};
use crate::config::{GitHubSettings, PublicUrl};

const LONGEST_NAME: usize = 34;

/// GitHub wants an address even for a webhook that is off, and refuses one on this machine.
const NO_WEBHOOK: &str = "https://example.com/webhook";

#[derive(Deserialize)]
pub struct Manifest {
    name: String,
    description: String,
    public: bool,
    pub default_events: Vec<String>,
    pub default_permissions: Permissions,
}

pub type Permissions = BTreeMap<String, Access>;

/// Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    Write,
    Admin,
}

/// What a person's browser is to post to GitHub.
#[derive(Serialize)]
pub struct Application {
    action: String,
    manifest: String,
}

pub struct Applicant<'a> {
    /// Without one, the App is the person's own.
    pub organization: Option<&'a str>,
    /// Without one, the webhook is off.
    pub public_url: Option<&'a PublicUrl>,
    /// GitHub hands it back with the code.
    pub state: &'a str,
    pub after_creation: String,
    pub after_installation: String,
}

#[derive(Deserialize)]
pub struct CreatedApp {
    pub id: u64,
    pub html_url: String,
    pub pem: SecretString,
    pub webhook_secret: Option<String>,
}

impl Manifest {
    pub fn read() -> Result<Self> {
        Ok(serde_saphyr::from_str(include_str!("../../app-manifest.yml"))?)
    }

    /// The permissions that `held` lacks, each as `name: level`.
    pub fn lacking(&self, held: &Permissions) -> Vec<String> {
        let lacking = self.default_permissions.iter().filter(|(name, needed)| held.get(*name) < Some(needed));
        lacking.map(|(name, needed)| format!("{name}: {}", format!("{needed:?}").to_lowercase())).collect()
    }

    pub fn application(&self, github: &GitHubSettings, applicant: Applicant) -> Application {
        let Applicant { organization, public_url, state, after_creation, after_installation } = applicant;
        let site = github.git_url.trim_end_matches('/');
        let account = organization.map(|name| format!("/organizations/{}", escaped(name))).unwrap_or_default();
        // A name is unique on all of GitHub. The person can still change it there.
        let chance = uuid::Uuid::new_v4().simple().to_string();
        let name = format!("{}-{}", self.name, organization.unwrap_or(&chance[..6]));
        let manifest = json!({
            "name": name[..name.floor_char_boundary(LONGEST_NAME)],
            "description": self.description,
            "url": public_url.map_or(site.into(), ToString::to_string),
            "hook_attributes": {
                "url": public_url.map_or(NO_WEBHOOK.into(), |url| format!("{url}/webhook")),
                "active": public_url.is_some(),
            },
            "redirect_url": after_creation,
            "setup_url": after_installation,
            "public": self.public,
            "default_events": self.default_events,
            "default_permissions": self.default_permissions,
        });
        let action = format!("{site}{account}/settings/apps/new?state={}", escaped(state));
        Application { action, manifest: manifest.to_string() }
    }
}

impl CreatedApp {
    /// A code works once, within an hour.
    pub async fn redeem(github: &GitHubSettings, code: &str) -> Result<Self> {
        let client = transport::client(&github.api_url, transport::connections()?, None)?;
        let path = format!("/app-manifests/{}/conversions", escaped(code));
        Ok(send(&client, Method::POST, &path, None, None).await?.json()?)
    }
}

pub fn installation_page(app_page: &str) -> String {
    format!("{app_page}/installations/new")
}

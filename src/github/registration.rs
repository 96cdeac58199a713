//! How the App is set up on GitHub at this moment.

use agent_build_analysis::brief::RepoRef;
use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::installation::Listed;
use super::issue::unless_absent;
use super::transport::{all_pages, escaped, send};
use super::{Answer, App, Permissions};
use crate::config::PublicUrl;

#[derive(Deserialize)]
pub struct Registration {
    pub slug: String,
    pub html_url: String,
    pub permissions: Permissions,
    pub events: Vec<String>,
}

/// The App on one account.
#[derive(Deserialize)]
pub struct Grant {
    pub id: u64,
    account: Option<Account>,
    pub html_url: String,
    pub permissions: Permissions,
    pub suspended_at: Option<Timestamp>,
}

/// An enterprise has no login.
#[derive(Deserialize)]
struct Account {
    login: Option<String>,
}

impl Grant {
    pub fn login(&self) -> Option<&str> {
        self.account.as_ref()?.login.as_deref()
    }
}

impl App {
    pub async fn registration(&self) -> Answer<Registration> {
        self.get("/app").await?.json()
    }

    pub async fn grants(&self) -> Answer<Vec<Grant>> {
        let grants = all_pages(|page| async move {
            let reply = self.get(&format!("/app/installations?{page}")).await?;
            Ok((reply.json()?, reply.next.is_some()))
        })
        .await?;
        self.0.troubles.note_installations(&grants);
        Ok(grants)
    }

    /// No call turns the webhook on or off. That is done on the App's page.
    pub async fn point_webhook_at(&self, public_url: &PublicUrl, secret: &str) -> Answer<()> {
        let config = json!({"url": format!("{public_url}/webhook"), "content_type": "json", "secret": secret});
        send(&self.0.rest, Method::PATCH, "/app/hook/config", Some(&config), None).await.map(drop)
    }

    /// `None` when the App is not installed on a repository of that name.
    pub async fn find_repository(&self, owner: &str, name: &str) -> Answer<Option<(RepoRef, Listed)>> {
        let path = format!("/repos/{}/{}", escaped(owner), escaped(name));
        let found = self.get(&format!("{path}/installation")).await;
        let Some(reply) = unless_absent(found)? else { return Ok(None) };
        let installation = self.installation(reply.json::<Grant>()?.id).await;
        let listed = installation.read(path).await?.json()?;
        Ok(Some((installation.place_of(&listed), listed)))
    }
}

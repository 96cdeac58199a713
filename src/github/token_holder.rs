//! The holder of a token in the App's place: a workflow, another App or a person.

use std::sync::Arc;

use agent_build_analysis::brief::RepoRef;
use anyhow::{Context, Result};
use http::Method;
use serde_json::{Value, json};

use super::app::{Identity, Owner, owner};
use super::installation::Listed;
use super::transport::send;
use super::{ApiError, App, Personal, User, WriteLog};
use crate::config::GitHubSettings;
use crate::git::AccessToken;

/// No installation of an App has this id.
const NO_INSTALLATION: u64 = 0;

impl Personal {
    /// All of the App's calls about this repository, made with the token.
    pub async fn as_app(&self, settings: &GitHubSettings, writes: Arc<dyn WriteLog>) -> Result<(App, RepoRef)> {
        let token = self.token.clone().context("that needs a token in GH_TOKEN or GITHUB_TOKEN")?;
        let Listed { id, full_name, .. } = self.get("").await?;
        let (slug, is_person) = match send(&self.client, Method::GET, "/user", None, None).await {
            Ok(reply) => (reply.json::<User>()?.login, true),
            Err(ApiError::Refused { .. }) => {
                (self.bot_name(&App::connect(settings, writes.clone(), None, None)?).await?, false)
            }
            Err(error) => return Err(error.into()),
        };
        let owner = Some(Owner { login: Some(owner(&full_name).into()) });
        let identity = Identity { slug, html_url: String::new(), owner, is_person };
        let app = App::connect(settings, writes, None, Some((AccessToken::long_held(token), identity)))?;
        Ok((app, RepoRef { installation: NO_INSTALLATION, id, name: full_name }))
    }

    /// Only GraphQL tells a bot who it is.
    async fn bot_name(&self, nobody: &App) -> Result<String> {
        let graphql = nobody.0.graphql.user_access_token(self.token.clone().unwrap_or_default())?;
        let question = json!({"query": "query { viewer { login } }"});
        let answer: Value = send(&graphql, Method::POST, "/graphql", Some(&question), None).await?.json()?;
        let login = answer["data"]["viewer"]["login"].as_str().context("GitHub does not say whose token it is")?;
        Ok(login.trim_end_matches("[bot]").into())
    }
}

//! The rulesets that hold for a branch. The App cannot read classic branch protection.

use serde::Deserialize;

use super::transport::escaped;
use super::{Answer, ApiError, RepoClient};

#[derive(Deserialize)]
pub struct Rule {
    #[serde(rename = "type")]
    pub kind: String,
    ruleset_id: Option<u64>,
}

impl RepoClient {
    /// The branch need not exist.
    pub async fn rules(&self, branch: &str) -> Answer<Vec<Rule>> {
        match self.poll_all(&format!("/rules/branches/{}?", escaped(branch)), Ok).await {
            // Some plans, and older servers, have no rulesets.
            Err(ApiError::Refused { .. }) => Ok(Vec::new()),
            rules => rules,
        }
    }

    pub async fn requires_signatures(&self, branch: &str) -> Answer<bool> {
        Ok(self.rules(branch).await?.iter().any(|rule| rule.kind == "required_signatures"))
    }

    pub async fn may_bypass(&self, rule: &Rule) -> Answer<bool> {
        #[derive(Deserialize)]
        struct Ruleset {
            current_user_can_bypass: Option<String>,
        }
        let Some(id) = rule.ruleset_id else { return Ok(false) };
        match self.get::<Ruleset>(&format!("/rulesets/{id}")).await {
            Err(ApiError::Refused { .. }) => Ok(false),
            ruleset => Ok(matches!(ruleset?.current_user_can_bypass.as_deref(), Some("always" | "exempt"))),
        }
    }
}

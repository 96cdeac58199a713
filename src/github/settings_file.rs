//! A repository's settings, for what must be decided before there is a build to fetch them.

use agent_build_analysis::config::{OTHER_SPELLING, REPOSITORY_CONFIG};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use super::issue::unless_absent;
use super::transport::escaped;
use super::{Answer, ApiError, RepoClient};

#[derive(Deserialize)]
struct File {
    /// Base64, in lines.
    #[serde(default)]
    content: String,
}

impl RepoClient {
    pub async fn settings_file(&self, branch: &str) -> Answer<Option<Vec<u8>>> {
        for path in [REPOSITORY_CONFIG, OTHER_SPELLING] {
            let asked = self.poll(&format!("/contents/{}?ref={}", escaped(path), escaped(branch))).await;
            if let Some(reply) = unless_absent(asked)? {
                let content = reply.json::<File>()?.content.replace('\n', "");
                return BASE64_STANDARD.decode(content).map(Some).map_err(ApiError::passing);
            }
        }
        Ok(None)
    }
}

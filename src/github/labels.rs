//! A repository's own list of labels.

use http::{Method, StatusCode};
use serde_json::json;

use super::issue::unless_absent;
use super::transport::escaped;
use super::{Answer, RepoClient};

impl RepoClient {
    /// Takes room for one write, unless the last hour has had `most`.
    pub async fn take_room_under(&self, most: usize) -> bool {
        self.repository.place().await.installation.pace.write_if_under(most).await
    }

    /// One that is there already stays as it is.
    pub async fn create_label(&self, name: &str, color: &str, description: &str) -> Answer<()> {
        let label = json!({"name": name, "color": color, "description": description});
        match self.call(Method::POST, "/labels", Some(label)).await {
            Err(error) if error.status() == Some(StatusCode::UNPROCESSABLE_ENTITY) && error.says("already_exists") => {
                Ok(())
            }
            answer => answer.map(drop),
        }
    }

    pub async fn repository_has_label(&self, name: &str) -> Answer<bool> {
        Ok(unless_absent(self.call(Method::GET, &format!("/labels/{}", escaped(name)), None).await)?.is_some())
    }
}

//! A new pull request's labels and reviewers. Asking twice does no harm.

use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::app::owner;
use super::pulls::Pulls;
use super::{Answer, ApiError, User};

impl Pulls<'_> {
    pub async fn label_pull_request(self, number: u64, labels: &[String]) -> Answer<()> {
        self.repo
            .call(Method::POST, &format!("/issues/{number}/labels"), Some(json!({"labels": labels})))
            .await
            .map(drop)
    }

    /// Each name is a login or `organisation/team`, with or without `@`. One that is refused may refuse them all.
    pub async fn request_reviews(self, number: u64, names: &[String]) -> Answer<()> {
        #[derive(Deserialize)]
        struct Asked {
            requested_reviewers: Option<Vec<User>>,
        }
        let (repository, mut people, mut teams) = (self.repo.present_name().await?, Vec::new(), Vec::new());
        for name in names.iter().map(|name| name.trim().trim_start_matches('@')) {
            match name.split_once('/') {
                None => people.push(name),
                Some((of, team)) if of.eq_ignore_ascii_case(owner(&repository)) => teams.push(team),
                // GitHub takes only the team's own name, and would ask a namesake.
                Some(_) => return Err(refused(number, "The team belongs to another organisation.")),
            }
        }
        let (path, request) =
            (format!("/pulls/{number}/requested_reviewers"), json!({"reviewers": people, "team_reviewers": teams}));
        let asked = self.repo.call(Method::POST, &path, Some(request)).await?.json::<Asked>()?.requested_reviewers;
        let is_asked = |name: &&str| asked.iter().flatten().any(|user| user.login.eq_ignore_ascii_case(name));
        if people.iter().all(is_asked) { Ok(()) } else { Err(refused(number, "GitHub passed over the name.")) }
    }
}

fn refused(number: u64, message: &str) -> ApiError {
    let call = format!("POST /pulls/{number}/requested_reviewers");
    ApiError::Refused { call, status: http::StatusCode::UNPROCESSABLE_ENTITY, message: message.into(), needs: None }
}

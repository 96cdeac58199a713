//! The one comment in which a pull request has its newest proof.

use agent_build_report as report;
use agent_build_report::View;

use super::{GitHubHost, Unwritten};

impl GitHubHost<'_> {
    pub(super) async fn show_proof(&self, view: &View) -> Result<(), Unwritten> {
        // Every proof of the pull request has this marker, so that each takes the place of the last.
        let marker = report::marker("proof", "newest");
        let body = format!("{marker}\n{}", self.postable(&report::proof_comment(view)));
        let mut shown = self.shown.lock().await;
        if *shown == body {
            return Ok(());
        }
        let found = self.issue.find_comments(&marker).await?;
        let is_edited = match found.first() {
            Some(id) => self.paced().await?.edit_comment(*id, &body).await?,
            None => false,
        };
        if !is_edited {
            self.add_comment(&body).await?;
        }
        // A write that seemed to fail may have landed since.
        for id in found.into_iter().skip(1) {
            self.held().await?.delete_comment(id).await?;
        }
        *shown = body;
        Ok(())
    }
}

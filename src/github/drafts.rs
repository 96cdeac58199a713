//! Who last made a pull request a draft or marked it ready.

use jiff::Timestamp;
use serde::Deserialize;

use super::pulls::Pulls;
use super::{Answer, PullRequest, User};

const TO_READY: &str = "ready_for_review";
const TO_DRAFT: &str = "convert_to_draft";

#[derive(Deserialize)]
struct HistoryEntry {
    event: String,
    actor: Option<User>,
    created_at: Timestamp,
}

#[derive(Deserialize)]
struct Commit {
    committer: Committer,
}

#[derive(Deserialize)]
struct Committer {
    date: Timestamp,
}

impl Pulls<'_> {
    /// Whether someone else marked it ready at its present head. GitHub does not say when a commit was pushed, so the
    /// commit's own time stands in. That is earlier, which errs toward leaving the mark.
    pub async fn is_marked_ready(self, number: u64, pull: &PullRequest) -> Answer<bool> {
        let Some(marked_at) = self.others_last_change(number, TO_READY).await? else { return Ok(false) };
        let head: Commit = self.repo.get(&format!("/git/commits/{}", pull.head.sha)).await?;
        Ok(marked_at >= head.committer.date)
    }

    /// Whether it was someone else who last made it a draft.
    pub async fn is_marked_draft(self, number: u64) -> Answer<bool> {
        Ok(self.others_last_change(number, TO_DRAFT).await?.is_some())
    }

    /// The time of the last change between draft and ready, if that is `event` and not ours.
    async fn others_last_change(self, number: u64, event: &str) -> Answer<Option<Timestamp>> {
        let history: Vec<HistoryEntry> = self.repo.poll_all(&format!("/issues/{number}/events?"), Ok).await?;
        match history.into_iter().rfind(|entry| [TO_READY, TO_DRAFT].contains(&entry.event.as_str())) {
            Some(last) if last.event == event && !self.repo.app.is_us(last.actor.as_ref()).await? => {
                Ok(Some(last.created_at))
            }
            _ => Ok(None),
        }
    }
}

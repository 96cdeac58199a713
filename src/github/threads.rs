//! Inline comments on a pull request's diff.

use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::pulls::Pulls;
use super::{Answer, User};

#[derive(Deserialize)]
pub struct ReviewComment {
    pub id: u64,
    in_reply_to_id: Option<u64>,
    pub pull_request_review_id: Option<u64>,
    pub user: Option<User>,
    pub path: String,
    pub body: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// It ends with the last line that the comment is on.
    #[serde(default)]
    pub diff_hunk: String,
    subject_type: Option<String>,
    start_line: Option<u32>,
    line: Option<u32>,
    original_start_line: Option<u32>,
    original_line: Option<u32>,
    start_side: Option<String>,
    side: Option<String>,
}

/// The lines that a comment is on.
#[derive(Default)]
pub struct LineRange {
    /// `None` for a single line.
    pub start: Option<u32>,
    /// `None` for a whole file.
    pub end: Option<u32>,
    pub starts_on_base: bool,
    pub ends_on_base: bool,
    /// The lines have changed since, so the numbers are those of the commit that was reviewed.
    pub is_outdated: bool,
}

impl ReviewComment {
    /// The id of the comment that opens its thread.
    pub fn thread(&self) -> u64 {
        self.in_reply_to_id.unwrap_or(self.id)
    }

    pub fn range(&self) -> LineRange {
        if self.subject_type.as_deref() == Some("file") {
            return LineRange::default();
        }
        let is_outdated = self.line.is_none();
        let (start, end) =
            if is_outdated { (self.original_start_line, self.original_line) } else { (self.start_line, self.line) };
        let ends_on_base = self.side.as_deref() == Some("LEFT");
        let starts_on_base = start.and(self.start_side.as_deref()).map_or(ends_on_base, |side| side == "LEFT");
        let is_one_line = start == end && starts_on_base == ends_on_base;
        LineRange { start: if is_one_line { None } else { start }, end, starts_on_base, ends_on_base, is_outdated }
    }
}

impl Pulls<'_> {
    /// Oldest first.
    pub async fn review_comments(self, number: u64) -> Answer<Vec<ReviewComment>> {
        self.repo.poll_all(&format!("/pulls/{number}/comments?"), Ok).await
    }

    /// The threads in which a reply of ours starts with `marker`.
    pub async fn answered_threads(self, number: u64, marker: &str) -> Answer<Vec<u64>> {
        let mut threads = Vec::new();
        for comment in self.review_comments(number).await? {
            if comment.body.starts_with(marker) && self.repo.app.is_us(comment.user.as_ref()).await? {
                threads.extend(comment.in_reply_to_id);
            }
        }
        Ok(threads)
    }

    pub async fn reply_in_thread(self, number: u64, comment: u64, body: &str) -> Answer<()> {
        let path = format!("/pulls/{number}/comments/{comment}/replies");
        self.repo.call(Method::POST, &path, Some(json!({"body": body}))).await.map(drop)
    }
}

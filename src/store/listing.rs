//! Builds as people look through them.

use agent_build_analysis::brief::{IssueRef, Request};
use agent_build_core::money::Spend;
use agent_build_core::{Build, BuildId, Status};
use agent_build_report::Delay;
use serde::{Deserialize, Serialize};

use super::listed_state::ListedState;
use super::rows::{Contents, RawBuild, builds_where};
use super::sql::{Sql, sql};
use super::{Store, StoreError, Stores};

/// Each build matches exactly one.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ListFilter {
    NeedsPerson,
    Active,
    /// Its pull request is open.
    InReview,
    Finished,
}

pub enum Listing {
    Readable(Box<Listed>),
    Unreadable(UnreadableBuild),
}

pub struct Listed {
    pub id: BuildId,
    pub request: Request,
    /// As it will be once it has taken the inputs that wait for it.
    pub build: Build,
    pub state: ListedState,
    pub spend: Spend,
    /// Whether it waits for GitHub's limit on writes.
    pub is_paced: bool,
    pub is_issue_closed: bool,
    pub is_settled: bool,
    pub needs_person: bool,
    pub created_at: i64,
    pub changed_at: i64,
}

/// What the plain columns say of a build whose state, request, base or input cannot be read.
pub struct UnreadableBuild {
    pub id: BuildId,
    pub repository: String,
    pub issue: Option<u64>,
    pub title: String,
    pub problem: String,
    pub spend: Spend,
    /// Whether it could go on, and so can be cancelled.
    pub is_open: bool,
    pub is_cancelled: bool,
    pub created_at: i64,
    pub changed_at: i64,
}

impl Listed {
    pub fn delay(&self) -> Option<Delay> {
        match self.state {
            ListedState::Queued => Some(Delay::Worker),
            ListedState::Waiting if self.is_paced => Some(Delay::WriteLimit),
            _ => None,
        }
    }
}

impl Listing {
    pub fn id(&self) -> BuildId {
        match self {
            Self::Readable(listed) => listed.id,
            Self::Unreadable(build) => build.id,
        }
    }
}

impl ListFilter {
    /// The most urgent first.
    pub const ALL: [Self; 4] = [Self::NeedsPerson, Self::Active, Self::InReview, Self::Finished];

    pub fn name(self) -> &'static str {
        match self {
            Self::NeedsPerson => "needs_person",
            Self::Active => "active",
            Self::InReview => "in_review",
            Self::Finished => "finished",
        }
    }
}

/// A statement with the filter's condition between two parts.
macro_rules! on_list_filter {
    ($list_filter:expr, $head:expr, $tail:literal) => {
        match $list_filter {
            ListFilter::NeedsPerson => concat!($head, "needs_person = 1", $tail),
            ListFilter::Active => concat!($head, "settled_at IS NULL AND needs_person = 0", $tail),
            ListFilter::InReview => {
                concat!($head, "fate = 'open' AND settled_at IS NOT NULL AND needs_person = 0", $tail)
            }
            ListFilter::Finished => {
                concat!($head, "COALESCE(fate, '') <> 'open' AND settled_at IS NOT NULL AND needs_person = 0", $tail)
            }
        }
    };
}

#[derive(Clone, Copy)]
pub struct Lists<'a> {
    pub(super) store: &'a Store,
}

impl Lists<'_> {
    /// From the newest on, or from the one `before` which the last page ended.
    pub async fn page(self, list_filter: ListFilter, before: Option<BuildId>, limit: u64) -> Stores<Vec<Listing>> {
        let select = on_list_filter!(list_filter, builds_where!(), " AND id < $1 ORDER BY id DESC LIMIT $2");
        self.list(sql!(select, before.map_or(i64::MAX, |id| id.0), limit)).await
    }

    /// It stops counting at `most`.
    pub async fn count_on(self, list_filter: ListFilter, most: u64) -> Stores<u64> {
        let count =
            on_list_filter!(list_filter, "SELECT COUNT(*) FROM (SELECT id FROM builds WHERE ", " LIMIT $1) AS few");
        Ok(self.store.db.one::<(i64,)>(sql!(count, most)).await?.0.unsigned_abs())
    }

    pub async fn listed(self, id: BuildId) -> Stores<Option<Listing>> {
        Ok(self.list(sql!(concat!(builds_where!(), "id = $1"), id.0)).await?.pop())
    }

    /// A stopped build no longer counts as needing a person. It can still be retried.
    pub async fn dismiss(self, id: BuildId) -> Stores<()> {
        let dismiss = "UPDATE builds SET needs_person = 0 WHERE id = $1 AND settled_at IS NOT NULL";
        self.store.db.execute(sql!(dismiss, id.0)).await.map(drop)
    }

    /// Its stopped builds need nobody, and cannot be retried.
    pub async fn note_closed(self, issue: &IssueRef) -> Stores<()> {
        let note = "UPDATE builds SET is_issue_closed = 1, needs_person = CASE WHEN settled_at IS NULL THEN needs_person ELSE 0 END
                    WHERE repository = $1 AND subject = $2";
        self.store.db.execute(sql!(note, issue.repository_key(), issue.number.to_string())).await.map(drop)
    }

    pub async fn is_noted_closed(self, issue: &IssueRef) -> Stores<bool> {
        let select = "SELECT id FROM builds WHERE repository = $1 AND subject = $2 AND is_issue_closed = 1 LIMIT 1";
        Ok(self
            .store
            .db
            .first::<(i64,)>(sql!(select, issue.repository_key(), issue.number.to_string()))
            .await?
            .is_some())
    }

    pub async fn note_open(self, issue: &IssueRef) -> Stores<()> {
        let note = "UPDATE builds SET is_issue_closed = 0 WHERE repository = $1 AND subject = $2";
        self.store.db.execute(sql!(note, issue.repository_key(), issue.number.to_string())).await.map(drop)
    }

    pub(super) async fn list(self, select: Sql) -> Stores<Vec<Listing>> {
        let rows: Vec<RawBuild> = self.store.db.fetch(select).await?;
        let spends = self.store.ledger().spent_by_each(&rows.iter().map(|row| row.id).collect::<Vec<_>>()).await?;
        let mut found = Vec::new();
        for row in rows {
            let spend = spends.get(&row.id).copied().unwrap_or_default();
            found.push(self.listing(row, spend).await?);
        }
        Ok(found)
    }

    async fn listing(self, row: RawBuild, spend: Spend) -> Stores<Listing> {
        let (id, created_at, changed_at) = (BuildId(row.id), row.created_at, row.changed_at);
        match self.store.quarantine().contents(&row).await.map(Contents::with_inputs_taken) {
            Ok(Contents { request, build, .. }) => Ok(Listing::Readable(Box::new(Listed {
                id,
                state: state_of(&row, &build),
                request,
                build,
                spend,
                is_paced: row.is_paced,
                is_issue_closed: row.is_issue_closed != 0,
                is_settled: row.place == "settled",
                needs_person: row.needs_person != 0,
                created_at,
                changed_at,
            }))),
            Err(StoreError::Unreadable { problem, .. }) => Ok(Listing::Unreadable(UnreadableBuild {
                id,
                issue: row.subject.parse().ok(),
                title: row.title().unwrap_or_else(|| format!("Build {id}")),
                problem,
                spend,
                is_open: row.is_open(),
                is_cancelled: row.was_cancelled_unread(),
                repository: row.repository_name,
                created_at,
                changed_at,
            })),
            Err(error) => Err(error),
        }
    }
}

/// A cancel shows before a worker has taken it.
fn state_of(row: &RawBuild, build: &Build) -> ListedState {
    match ListedState::named(&row.listed_state).unwrap_or(ListedState::Done) {
        ListedState::Queued | ListedState::Running | ListedState::Waiting if build.status() == Status::Cancelled => {
            ListedState::Cancelled
        }
        state => state,
    }
}

/// For when the subject gets another build.
pub(super) fn dismiss_earlier(repository: &str, subject: &str) -> Sql {
    let dismiss = "UPDATE builds SET needs_person = 0
                   WHERE repository = $1 AND subject = $2 AND needs_person = 1 AND settled_at IS NOT NULL";
    sql!(dismiss, repository, subject)
}

//! Builds as people look through them.

use serde::{Deserialize, Serialize};

use super::sql::{Sql, sql};
use super::{Store, Stores};
use crate::brief::Request;
use crate::build::{Build, BuildId};
use crate::money::Spend;

/// Each build is on one.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shelf {
    NeedsPerson,
    Active,
    /// Its pull request is open.
    InReview,
    Finished,
}

pub struct Listed {
    pub id: BuildId,
    pub request: Request,
    pub build: Build,
    pub spend: Spend,
    /// Whether it waits for a worker.
    pub is_queued: bool,
    pub is_settled: bool,
    pub needs_person: bool,
    pub created_at: i64,
    pub changed_at: i64,
}

impl Shelf {
    /// The most urgent first.
    pub const ALL: [Self; 4] = [Self::NeedsPerson, Self::Active, Self::InReview, Self::Finished];
}

/// A statement with the shelf's condition between two parts.
macro_rules! on_shelf {
    ($shelf:expr, $head:expr, $tail:literal) => {
        match $shelf {
            Shelf::NeedsPerson => concat!($head, "needs_person = 1", $tail),
            Shelf::Active => concat!($head, "settled_at IS NULL AND needs_person = 0", $tail),
            Shelf::InReview => concat!($head, "fate = 'open' AND settled_at IS NOT NULL AND needs_person = 0", $tail),
            Shelf::Finished => {
                concat!($head, "COALESCE(fate, '') <> 'open' AND settled_at IS NOT NULL AND needs_person = 0", $tail)
            }
        }
    };
}

macro_rules! listed {
    () => {
        "SELECT id, request, state, place, needs_person, created_at, changed_at FROM builds WHERE "
    };
}

impl Store {
    /// From the newest on, or from the one `before` which the last page ended.
    pub async fn shelf(&self, shelf: Shelf, before: Option<BuildId>, limit: u64) -> Stores<Vec<Listed>> {
        let select = on_shelf!(shelf, listed!(), " AND id < $1 ORDER BY id DESC LIMIT $2");
        self.list(sql!(select, before.map_or(i64::MAX, |id| id.0), limit)).await
    }

    /// It stops counting at `most`.
    pub async fn count_on(&self, shelf: Shelf, most: u64) -> Stores<u64> {
        let count = on_shelf!(shelf, "SELECT COUNT(*) FROM (SELECT id FROM builds WHERE ", " LIMIT $1) AS few");
        Ok(self.db.one::<(i64,)>(sql!(count, most)).await?.0.unsigned_abs())
    }

    pub async fn listed(&self, id: BuildId) -> Stores<Option<Listed>> {
        Ok(self.list(sql!(concat!(listed!(), "id = $1"), id.0)).await?.pop())
    }

    /// The subject's stopped builds no longer count as needing a person. They can still be retried.
    pub async fn dismiss(&self, repository: &str, subject: &str) -> Stores<()> {
        self.db.execute(dismiss(repository, subject)).await.map(drop)
    }

    async fn list(&self, select: Sql) -> Stores<Vec<Listed>> {
        let rows: Vec<(i64, String, String, String, i64, i64, i64)> = self.db.fetch(select).await?;
        let spends = self.spent_by_each(&rows.iter().map(|row| row.0).collect::<Vec<_>>()).await?;
        let mut found = Vec::new();
        for (id, request, state, place, needs_person, created_at, changed_at) in rows {
            found.push(Listed {
                id: BuildId(id),
                request: serde_json::from_str(&request)?,
                build: serde_json::from_str(&state)?,
                spend: spends.get(&id).copied().unwrap_or_default(),
                is_queued: ["waiting", "queued"].contains(&place.as_str()),
                is_settled: place == "settled",
                needs_person: needs_person != 0,
                created_at,
                changed_at,
            });
        }
        Ok(found)
    }
}

pub(super) fn dismiss(repository: &str, subject: &str) -> Sql {
    let dismiss = "UPDATE builds SET needs_person = 0
                   WHERE repository = $1 AND subject = $2 AND needs_person = 1 AND settled_at IS NOT NULL";
    sql!(dismiss, repository, subject)
}

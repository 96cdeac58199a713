//! Webhook deliveries, on disk before they are acknowledged.
//!
//! Each adding of the trigger label is a row among the deliveries, under a key made from GitHub's id for it. A webhook
//! and a sweep that meet the same labelling therefore meet at the same row, and only one can finish it.

use agent_build_analysis::brief::IssueRef;
use serde::de::DeserializeOwned;

use super::formats::{Column, decode};
use super::sql::{Sql, persistently, sql};
use super::{Store, Stores, now};

/// How long a delivery is left to whoever took it, before it is taken again.
const LEASE_SECONDS: i64 = 12;

/// From this age on, a labelling's time can be compared with ours although the clocks differ.
const LONG_AGO_SECONDS: i64 = 600;

pub struct Delivery<E> {
    pub guid: String,
    pub event: E,
    pub tries: u32,
}

#[derive(Clone, Copy)]
pub struct Deliveries<'a> {
    pub(super) store: &'a Store,
}

impl Deliveries<'_> {
    /// One that cannot be read is put aside, and the next is taken.
    pub async fn take<E: DeserializeOwned>(self) -> Stores<Option<Delivery<E>>> {
        let take = "UPDATE deliveries SET due_at = $2, tries = tries + 1
                    WHERE due_at <= $1 AND sequence = (
                        SELECT sequence FROM deliveries WHERE due_at IS NOT NULL AND due_at <= $1 ORDER BY sequence LIMIT 1
                    )
                    RETURNING guid, event, tries";
        loop {
            let row: Option<(String, String, i64)> =
                self.store.db.first(sql!(take, now(), now() + LEASE_SECONDS)).await?;
            let Some((guid, text, tries)) = row else { return Ok(None) };
            match decode(Column::Event, &text) {
                Ok(event) => return Ok(Some(Delivery { guid, event, tries: tries.try_into().unwrap_or(u32::MAX) })),
                Err(problem) => self.store.quarantine().put_delivery_aside(&guid, &problem, &text).await?,
            }
        }
    }

    pub async fn defer(self, guid: &str, seconds: u64) -> Stores<()> {
        let due = now().saturating_add_unsigned(seconds);
        let defer = "UPDATE deliveries SET due_at = $2 WHERE guid = $1 AND due_at IS NOT NULL";
        self.store.db.execute(sql!(defer, guid, due)).await.map(drop)
    }

    pub async fn finish(self, guid: &str) -> Stores<()> {
        self.store.db.execute(mark_finished(guid)).await.map(drop)
    }

    pub async fn has(self, guid: &str) -> Stores<bool> {
        Ok(self.store.db.first::<(String,)>(sql!("SELECT guid FROM deliveries WHERE guid = $1", guid)).await?.is_some())
    }

    /// Lets the delivery `guid` go on under `key`, in its own place in the line, and leaves it to the caller for
    /// `seconds`. False when that key was known already.
    pub async fn take_as(self, guid: &str, key: &str, seconds: u64) -> Stores<bool> {
        let rename = "UPDATE deliveries SET guid = $2, due_at = $3, tries = 1
                      WHERE guid = $1 AND due_at IS NOT NULL AND NOT EXISTS (SELECT 1 FROM deliveries WHERE guid = $2)";
        persistently(|| async {
            let mut tx = self.store.db.begin().await?;
            let is_taken = tx.execute(sql!(rename, guid, key, now().saturating_add_unsigned(seconds))).await? > 0;
            tx.execute(insert_finished(guid)).await?;
            tx.commit().await.map(|()| is_taken)
        })
        .await
    }

    /// Makes a key known as having had its answer, unless it is known already.
    pub async fn note_answered(self, key: &str) -> Stores<()> {
        self.store.db.execute(insert_finished(key)).await.map(drop)
    }

    /// Defers a delivery without counting the try, so that its first real failure is retried soon.
    pub async fn put_back(self, guid: &str, seconds: u64) -> Stores<()> {
        let update = "UPDATE deliveries SET due_at = $2, tries = tries - 1
                      WHERE guid = $1 AND due_at IS NOT NULL AND tries > 0";
        self.store.db.execute(sql!(update, guid, now().saturating_add_unsigned(seconds))).await.map(drop)
    }

    pub async fn unfinished_events<E: DeserializeOwned>(self) -> Stores<Vec<E>> {
        self.events(sql!("SELECT event FROM deliveries WHERE due_at IS NOT NULL")).await
    }

    /// The unfinished events that arrived before the delivery `guid`.
    pub async fn unfinished_events_before<E: DeserializeOwned>(self, guid: &str) -> Stores<Vec<E>> {
        let earlier = "SELECT event FROM deliveries
                       WHERE due_at IS NOT NULL AND sequence < (SELECT sequence FROM deliveries WHERE guid = $1)";
        self.events(sql!(earlier, guid)).await
    }

    async fn events<E: DeserializeOwned>(self, select: Sql) -> Stores<Vec<E>> {
        let rows: Vec<(String,)> = self.store.db.fetch(select).await?;
        Ok(rows.iter().filter_map(|(event,)| decode(Column::Event, event).ok()).collect())
    }

    /// Whether the labelling made at `time` has had its build or its refusal. Builds outlast pruned deliveries.
    pub async fn is_answered(self, key: &str, issue: &IssueRef, time: i64) -> Stores<bool> {
        let row: Option<(Option<i64>,)> =
            self.store.db.first(sql!("SELECT due_at FROM deliveries WHERE guid = $1", key)).await?;
        if row.is_some() || now().saturating_sub(time) < LONG_AGO_SECONDS {
            return Ok(row == Some((None,)));
        }
        let later = "SELECT id FROM builds WHERE repository = $1 AND subject = $2 AND created_at >= $3 LIMIT 1";
        let later = sql!(later, issue.repository_key(), issue.number.to_string(), time);
        Ok(self.store.db.first::<(i64,)>(later).await?.is_some())
    }
}

/// Changes no row when the delivery was finished before.
pub(super) fn mark_finished(guid: &str) -> Sql {
    sql!("UPDATE deliveries SET due_at = NULL WHERE guid = $1 AND due_at IS NOT NULL", guid)
}

fn insert_finished(guid: &str) -> Sql {
    sql!(
        "INSERT INTO deliveries (guid, event, received_at) VALUES ($1, '', $2) ON CONFLICT (guid) DO NOTHING",
        guid,
        now()
    )
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroUsize;

    use agent_build_analysis::brief::{Origin, Request};

    use super::*;
    use crate::store::NewBuild;

    #[tokio::test]
    async fn a_labelling_stays_answered_after_its_delivery_is_pruned() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path(), None, NonZeroUsize::MIN).await.unwrap();
        let issue = IssueRef { installation: 1, repository_id: 2, repository: "acme/shop".into(), number: 3 };
        let request = Request::new(Origin::Issue(issue.clone()), "Greet", "", Vec::new());
        let (labelled, day) = (now() - 40 * 24 * 3600, 24 * 3600);
        store.deliveries().receive("webhook", &()).await.unwrap();
        assert!(store.deliveries().take_as("webhook", "first", 12).await.unwrap());
        assert!(!store.deliveries().is_answered("first", &issue, labelled).await.unwrap());
        store
            .builds()
            .admit(NewBuild { request: &request, subject: "3", delivery: Some("first"), told_by: None })
            .await
            .unwrap();

        store.db.execute(sql!("UPDATE builds SET created_at = $1", labelled + 1)).await.unwrap();
        store.db.execute(sql!("DELETE FROM deliveries")).await.unwrap();

        assert!(store.deliveries().is_answered("first", &issue, labelled).await.unwrap());
        assert!(!store.deliveries().is_answered("second", &issue, labelled + day).await.unwrap());
    }
}

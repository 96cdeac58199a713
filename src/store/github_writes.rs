//! The writes that all workers have made to GitHub, and the builds that wait for room among them.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

use super::leases::{Lease, Leases};
use super::sql::{Sql, sql};
use super::{Store, Stores};
use crate::github::{Limits, Room, WriteLog};

const HOUR_MILLIS: i64 = 3_600_000;

fn last_hours(installation: u64, now: i64) -> Sql {
    let select = "SELECT at_millis FROM github_writes WHERE installation = $1 AND at_millis > $2 ORDER BY 1 DESC";
    sql!(select, installation, now - HOUR_MILLIS)
}

/// Another machine's clock may be ahead.
fn ages(times: Vec<(i64,)>, now: i64) -> Vec<Duration> {
    times.into_iter().map(|(at,)| Duration::from_millis(u64::try_from(now - at).unwrap_or(0))).collect()
}

impl Store {
    async fn add_write(self, installation: u64, limits: Limits) -> Stores<Room> {
        let mut tx = self.db.begin().await?;
        let now = Timestamp::now().as_millisecond();
        let room = limits.room(&ages(tx.fetch(last_hours(installation, now)).await?, now));
        if room.is_ok() {
            let forget = "DELETE FROM github_writes WHERE installation = $1 AND at_millis <= $2";
            tx.execute(sql!(forget, installation, now - HOUR_MILLIS)).await?;
            tx.execute(sql!("INSERT INTO github_writes (installation, at_millis) VALUES ($1, $2)", installation, now))
                .await?;
        }
        tx.commit().await.map(|()| room)
    }
}

#[async_trait]
impl WriteLog for Store {
    async fn room(&self, installation: u64, limits: Limits) -> anyhow::Result<Room> {
        let now = Timestamp::now().as_millisecond();
        Ok(limits.room(&ages(self.db.fetch(last_hours(installation, now)).await?, now)))
    }

    async fn add_within(&self, installation: u64, limits: Limits) -> anyhow::Result<Room> {
        // In a task of its own, since a caller that gives up must not leave the transaction open.
        Ok(tokio::spawn(self.clone().add_write(installation, limits)).await??)
    }
}

impl Leases<'_> {
    /// Tells the lists whether the build waits for GitHub's limit on writes.
    pub async fn note_paced(self, lease: Lease, is_paced: bool) -> Stores<()> {
        let note = "UPDATE builds SET paced_epoch = CASE WHEN $3 = 1 THEN epoch END WHERE id = $1 AND epoch = $2";
        self.store.db.fenced(sql!(note, lease.id.0, lease.epoch, i64::from(is_paced))).await
    }
}

//! Who holds a build, and whose turn it is.
//!
//! A repository has a few slots, and only a build with one is in the queue. However many more are waiting,
//! another repository's build therefore has only those few ahead of it.

use std::time::Duration;

use agent_build_core::BuildId;

use super::queue::{self, Wake};
use super::sql::{Arg, Tx, persistently, sql};
use super::timeline::note_change;
use super::{Store, StoreError, Stores, now};

const PULSE: Duration = Duration::from_secs(1);

/// How long a holder's pulse must stand still before its build is taken. It is timed by the one who
/// watches, so neither clocks that differ nor a database that was away make a live holder look dead.
const SILENCE: Duration = Duration::from_secs(4);

const LOOK_AGAIN_SECONDS: i64 = 5;

const UNREAD: &str =
    "SELECT inputs.id FROM inputs JOIN builds ON builds.id = build WHERE build = $1 AND inputs.id > last_input";

/// The right to write one build.
#[derive(Debug, Clone, Copy)]
pub struct Lease {
    pub id: BuildId,
    pub epoch: i64,
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Waiting,
    Resting,
    /// Driven by `run`, and never queued.
    Local,
}

impl From<Place> for Arg {
    fn from(place: Place) -> Self {
        Self::from(match place {
            Place::Waiting => "waiting",
            Place::Resting => "resting",
            Place::Local => "local",
        })
    }
}

impl Store {
    /// `None` when the wake-up is out of date, the build must wait for a slot, or its holder lives.
    pub async fn claim(&self, wake: Wake) -> Stores<Option<Lease>> {
        let look = "SELECT place, pulse, repository FROM builds WHERE id = $1 AND wake = $2 AND settled_at IS NULL";
        let take = "UPDATE builds SET epoch = epoch + 1, pulse = pulse + 1, place = CASE place WHEN 'local' THEN place ELSE 'held' END,
                        seconds_in_line = seconds_in_line + $4 - COALESCE(in_line_at, $4), in_line_at = NULL
                    WHERE id = $1 AND wake = $2 AND pulse = $3 AND settled_at IS NULL RETURNING epoch";
        let row: Option<(String, i64, String)> = self.db.first(sql!(look, wake.build.0, wake.number)).await?;
        let Some((place, pulse, repository)) = row else { return Ok(None) };
        match place.as_str() {
            "waiting" => return Ok(None),
            "resting" => return self.line_up(wake, &repository).await.map(|()| None),
            "held" => self.listen_for_pulse(wake.build, pulse).await?,
            _ => {}
        }
        // Not tried again: after an outage the holder must first get its chance to show that it lives.
        let mut tx = self.db.begin().await?;
        let taken = tx.first(sql!(take, wake.build.0, wake.number, pulse, now())).await?;
        tx.commit().await?;
        if taken.is_none() {
            self.watch_over(wake).await?;
        }
        Ok(taken.map(|(epoch,)| Lease { id: wake.build, epoch }))
    }

    /// Ends when the pulse has moved, or has been silent for long enough. An outage starts the count again.
    async fn listen_for_pulse(&self, build: BuildId, pulse: i64) -> Stores<()> {
        let unmoved = sql!("UPDATE builds SET pulse = pulse WHERE id = $1 AND pulse = $2", build.0, pulse);
        for _ in 0..SILENCE.as_secs() / PULSE.as_secs() {
            tokio::time::sleep(PULSE).await;
            if self.db.execute_once(unmoved.clone()).await? == 0 {
                break;
            }
        }
        Ok(())
    }

    /// Leaves a wake-up in the queue for a build that someone else holds, in case that one dies.
    pub async fn watch_over(&self, wake: Wake) -> Stores<()> {
        persistently(|| async {
            let mut tx = self.db.begin().await?;
            queue::push(&mut tx, wake, now() + LOOK_AGAIN_SECONDS).await?;
            tx.commit().await
        })
        .await
    }

    pub async fn has_unread_input(&self, build: BuildId) -> Stores<bool> {
        Ok(self.db.first::<(i64,)>(sql!(UNREAD, build.0)).await?.is_some())
    }

    pub async fn keep_pulse(&self, lease: Lease) -> std::convert::Infallible {
        let beat = sql!("UPDATE builds SET pulse = pulse + 1 WHERE id = $1 AND epoch = $2", lease.id.0, lease.epoch);
        loop {
            tokio::time::sleep(PULSE).await;
            self.db.execute_once(beat.clone()).await.ok();
        }
    }

    /// Hands the build back until `until`, or until it has an input.
    pub async fn rest(&self, lease: Lease, until: i64) -> Stores<()> {
        let rest = "UPDATE builds SET wake = wake + 1, epoch = epoch + 1, place = $3, starts = 0,
                        in_line_at = CASE WHEN $3 = 'waiting' THEN $4 END
                    WHERE id = $1 AND epoch = $2 RETURNING wake, repository";
        persistently(|| async {
            let mut tx = self.db.begin().await?;
            // An input that cannot be acted on for now must not make the build spin.
            let has_input = tx.first::<(i64,)>(sql!(UNREAD, lease.id.0)).await?.is_some();
            let due = if has_input { until.min(now() + LOOK_AGAIN_SECONDS) } else { until };
            let place = if due > now() { Place::Resting } else { Place::Waiting };
            let rested: Option<(i64, String)> = tx.first(sql!(rest, lease.id.0, lease.epoch, place, now())).await?;
            let (number, repository) = rested.ok_or(StoreError::Fenced)?;
            if matches!(place, Place::Resting) {
                queue::push(&mut tx, Wake { build: lease.id, number }, due).await?;
            }
            self.commit_and_fill_slots(tx, &repository).await
        })
        .await
    }

    /// The build has nothing to do, and its subject is free for another. False when an input has come meanwhile.
    pub async fn settle(&self, lease: Lease, may_go_on: bool) -> Stores<bool> {
        let settle =
            "UPDATE builds SET settled_at = $3, place = 'settled', may_go_on = $4, needs_person = needs_person * $4
                      WHERE id = $1 AND epoch = $2 RETURNING repository";
        persistently(|| async {
            let mut tx = self.db.begin().await?;
            if tx.first::<(i64,)>(sql!(UNREAD, lease.id.0)).await?.is_some() {
                return Ok(false);
            }
            let settled: Option<(String,)> =
                tx.first(sql!(settle, lease.id.0, lease.epoch, now(), i64::from(may_go_on))).await?;
            let (repository,) = settled.ok_or(StoreError::Fenced)?;
            tx.execute(note_change(lease.id)).await?;
            if !may_go_on {
                tx.execute(sql!("DELETE FROM keepsakes WHERE build = $1", lease.id.0)).await?;
            }
            self.commit_and_fill_slots(tx, &repository).await.map(|()| true)
        })
        .await
    }

    pub(super) async fn line_up(&self, wake: Wake, repository: &str) -> Stores<()> {
        let line_up =
            "UPDATE builds SET place = 'waiting', in_line_at = $3 WHERE id = $1 AND wake = $2 AND place = 'resting'";
        persistently(|| async {
            let mut tx = self.db.begin().await?;
            tx.execute(sql!(line_up, wake.build.0, wake.number, now())).await?;
            self.commit_and_fill_slots(tx, repository).await
        })
        .await
    }

    /// Gives the repository's free slots to the oldest builds that wait for one.
    pub(super) async fn commit_and_fill_slots(&self, mut tx: Tx, repository: &str) -> Stores<()> {
        let taken =
            "SELECT COUNT(*) FROM builds WHERE repository = $1 AND place IN ('queued', 'held') AND settled_at IS NULL";
        let grant = "UPDATE builds SET place = 'queued', wake = wake + 1 WHERE id IN (
                         SELECT id FROM builds WHERE repository = $1 AND place = 'waiting' AND settled_at IS NULL
                         ORDER BY id LIMIT $2
                     ) RETURNING id, wake";
        let (taken,): (i64,) = tx.first(sql!(taken, repository)).await?.unwrap_or_default();
        let free = self.slots.saturating_sub(taken.unsigned_abs());
        for (id, number) in tx.fetch(sql!(grant, repository, free)).await? {
            queue::push(&mut tx, Wake { build: BuildId(id), number }, now()).await?;
        }
        tx.commit().await?;
        self.queued.send_replace(());
        Ok(())
    }
}

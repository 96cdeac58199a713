//! Who holds a build, and whose turn it is: all that apalis cannot do for us.
//!
//! - **Epochs.** apalis hands the job of a paused worker to another, and cannot stop the first. So each claim raises the
//!   build's epoch, and each write of the holder is refused unless it names the newest.
//! - **A second look.** After an outage of the database every worker looks dead to apalis. So a build is taken from its
//!   holder only if that worker's heartbeat goes on standing still.
//! - **Slots.** apalis has no limit by key. A repository has a few slots, and only a build with one is in the queue, so
//!   another repository's build has only those few ahead of it.
//! - **Pruning.** apalis has no call for that on PostgreSQL, and on SQLite its `vacuum` rewrites our whole database. So
//!   these deletions are the only statements of ours on its tables.

use std::time::Duration;

use agent_build_core::BuildId;
use apalis_core::backend::RunningWorker;

use super::queue::{Wake, WorkerName};
use super::sql::{Arg, Db, Pool, Sql, Tx, persistently, sql};
use super::timeline::note_change;
use super::{Store, StoreError, Stores, now, queue};

/// How long a heartbeat must stand still before a build is taken from its worker. It is timed by the one who watches,
/// so neither clocks that differ nor a database that was away make a live worker look dead.
const SILENCE: Duration = Duration::from_millis(5500);
const LISTEN_EVERY: Duration = Duration::from_millis(500);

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

impl Lease {
    /// Finds a row for as long as this is the build's newest lease.
    pub(super) fn still_held(self) -> Sql {
        sql!("SELECT id FROM builds WHERE id = $1 AND epoch = $2", self.id.0, self.epoch)
    }
}

impl Db {
    /// Runs a write of a build's holder. Its `WHERE` must name the epoch, so that no row means a lost lease.
    pub(super) async fn fenced(&self, write: Sql) -> Stores<()> {
        if self.execute(write).await? == 0 { Err(StoreError::Fenced) } else { Ok(()) }
    }
}

#[derive(Clone, Copy)]
pub struct Leases<'a> {
    pub(super) store: &'a Store,
}

impl Leases<'_> {
    /// `None` when the wake-up is out of date, the build must wait for a slot, or its holder lives.
    pub async fn claim(self, wake: Wake, worker: &WorkerName) -> Stores<Option<Lease>> {
        let look =
            "SELECT place, epoch, holder, repository FROM builds WHERE id = $1 AND wake = $2 AND settled_at IS NULL";
        let take = "UPDATE builds SET epoch = epoch + 1, holder = $5, place = CASE place WHEN 'local' THEN place ELSE 'held' END,
                        seconds_in_line = seconds_in_line + $4 - COALESCE(in_line_at, $4), in_line_at = NULL
                    WHERE id = $1 AND wake = $2 AND epoch = $3 AND settled_at IS NULL RETURNING epoch";
        let row: Option<(String, i64, String, String)> =
            self.store.db.first(sql!(look, wake.build.0, wake.number)).await?;
        let Some((place, epoch, holder, repository)) = row else { return Ok(None) };
        match place.as_str() {
            "waiting" => return Ok(None),
            "resting" => return self.line_up(wake, &repository).await.map(|()| None),
            "held" if holder != worker.as_str() && self.is_beating(&holder, wake.build).await? => {
                return self.watch_over(wake).await.map(|()| None);
            }
            _ => {}
        }
        // Not tried again: after an outage the holder must first get its chance to show that it lives.
        let mut tx = self.store.db.begin().await?;
        let taken = tx.first(sql!(take, wake.build.0, wake.number, epoch, now(), worker.as_str())).await?;
        tx.commit().await?;
        if taken.is_none() {
            self.watch_over(wake).await?;
        }
        Ok(taken.map(|(epoch,)| Lease { id: wake.build, epoch }))
    }

    /// Whether the worker has a heartbeat within [`SILENCE`]. An outage is an error, so the count starts again.
    async fn is_beating(self, name: &str, build: BuildId) -> Stores<bool> {
        let beat = |workers: &[RunningWorker]| workers.iter().find(|it| it.id == name).map(|it| it.last_heartbeat);
        let workers = self.store.queue().workers().await?;
        let (first, oldest) = (beat(&workers), workers.last().map(|oldest| oldest.last_heartbeat));
        for _ in 0..SILENCE.as_millis() / LISTEN_EVERY.as_millis() {
            tokio::time::sleep(LISTEN_EVERY).await;
            // A write, so that whatever keeps the holder from beating holds up the watcher too.
            self.store.db.execute_once(sql!("UPDATE builds SET epoch = epoch WHERE id = $1", build.0)).await?;
            let has_moved = match (first, beat(&self.store.queue().workers().await?)) {
                (Some(first), Some(latest)) => latest != first,
                // One that was not in the list was no newer than its end.
                (None, latest) => latest > oldest,
                (Some(_), None) => false,
            };
            if has_moved {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Fails when the build has passed to another worker.
    pub async fn check(self, lease: Lease) -> Stores<()> {
        self.store.db.first::<(i64,)>(lease.still_held()).await?.map(drop).ok_or(StoreError::Fenced)
    }

    /// Leaves a wake-up in the queue for a build that someone else holds, in case that one dies.
    pub async fn watch_over(self, wake: Wake) -> Stores<()> {
        persistently(|| async {
            let mut tx = self.store.db.begin().await?;
            queue::push(&mut tx, wake, now() + LOOK_AGAIN_SECONDS).await?;
            tx.commit().await
        })
        .await
    }

    pub async fn has_unread_input(self, build: BuildId) -> Stores<bool> {
        Ok(self.store.db.first::<(i64,)>(sql!(UNREAD, build.0)).await?.is_some())
    }

    /// Hands the build back until `until`, or until it has an input.
    pub async fn rest(self, lease: Lease, until: i64) -> Stores<()> {
        let rest = "UPDATE builds SET wake = wake + 1, epoch = epoch + 1, place = $3, starts = 0,
                        in_line_at = CASE WHEN $3 = 'waiting' THEN $4 END
                    WHERE id = $1 AND epoch = $2 RETURNING wake, repository";
        persistently(|| async {
            let mut tx = self.store.db.begin().await?;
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
    pub async fn settle(self, lease: Lease, may_go_on: bool) -> Stores<bool> {
        let settle =
            "UPDATE builds SET settled_at = $3, place = 'settled', may_go_on = $4, needs_person = needs_person * $4
                      WHERE id = $1 AND epoch = $2 RETURNING repository";
        persistently(|| async {
            let mut tx = self.store.db.begin().await?;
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

    pub(super) async fn line_up(self, wake: Wake, repository: &str) -> Stores<()> {
        let line_up =
            "UPDATE builds SET place = 'waiting', in_line_at = $3 WHERE id = $1 AND wake = $2 AND place = 'resting'";
        persistently(|| async {
            let mut tx = self.store.db.begin().await?;
            tx.execute(sql!(line_up, wake.build.0, wake.number, now())).await?;
            self.commit_and_fill_slots(tx, repository).await
        })
        .await
    }

    /// Gives the repository's free slots to the oldest builds that wait for one.
    pub(super) async fn commit_and_fill_slots(self, mut tx: Tx, repository: &str) -> Stores<()> {
        let taken =
            "SELECT COUNT(*) FROM builds WHERE repository = $1 AND place IN ('queued', 'held') AND settled_at IS NULL";
        let grant = "UPDATE builds SET place = 'queued', wake = wake + 1 WHERE id IN (
                         SELECT id FROM builds WHERE repository = $1 AND place = 'waiting' AND settled_at IS NULL
                         ORDER BY id LIMIT $2
                     ) RETURNING id, wake";
        let (taken,): (i64,) = tx.first(sql!(taken, repository)).await?.unwrap_or_default();
        let free = self.store.slots.saturating_sub(taken.unsigned_abs());
        for (id, number) in tx.fetch(sql!(grant, repository, free)).await? {
            queue::push(&mut tx, Wake { build: BuildId(id), number }, now()).await?;
        }
        tx.commit().await?;
        self.store.queued.send_replace(());
        Ok(())
    }

    /// Finished jobs, and workers that have been gone for a day.
    pub(super) fn queue_pruning(self) -> [Sql; 2] {
        match self.store.db.writers {
            Pool::Sqlite(_) => [
                sql!("DELETE FROM Jobs WHERE status IN ('Done', 'Killed')"),
                sql!(
                    "DELETE FROM Workers WHERE last_seen < unixepoch() - 86400
                     AND NOT EXISTS (SELECT 1 FROM Jobs WHERE lock_by = Workers.id)"
                ),
            ],
            Pool::Postgres(_) => [
                sql!("DELETE FROM apalis.jobs WHERE status IN ('Done', 'Killed')"),
                sql!(
                    "DELETE FROM apalis.workers WHERE last_seen < NOW() - INTERVAL '1 day'
                     AND NOT EXISTS (SELECT 1 FROM apalis.jobs WHERE lock_by = workers.id)"
                ),
            ],
        }
    }
}

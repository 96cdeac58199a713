//! What becomes of rows that cannot be read. Each is put aside with its text, until it can be read or is cancelled.

use agent_build_core::{Build, BuildId, RecordId};
use serde::Serialize;

use super::leases::Lease;
use super::queue::Wake;
use super::sql::{persistently, sql};
use super::timeline::note_change;
use super::{Store, Stores, now, queue};

/// The `reason` of such a build.
pub const UNREADABLE: &str = "unreadable";

/// A newer version, or the operator, may have made it readable by then.
const LOOK_AGAIN_SECONDS: u64 = 300;

const MOST_LISTED: i64 = 100;

/// A delivery, or the record of a check.
#[derive(Serialize)]
pub struct UnreadableRow {
    pub name: String,
    pub problem: String,
}

#[derive(Clone, Copy)]
pub struct Quarantine<'a> {
    pub(super) store: &'a Store,
}

impl Quarantine<'_> {
    /// The build keeps its subject, frees its slot, and needs a person.
    pub async fn put_aside(self, lease: Lease) -> Stores<()> {
        let rest =
            "UPDATE builds SET wake = wake + 1, epoch = epoch + 1, place = 'resting', starts = 0, in_line_at = NULL,
                        changed_at = CASE WHEN reason = $3 THEN changed_at ELSE $4 END,
                        status = 'escalated', reason = $3, needs_person = 1
                    WHERE id = $1 AND epoch = $2 RETURNING wake, repository";
        persistently(|| async {
            let mut tx = self.store.db.begin().await?;
            let rested: Option<(i64, String)> =
                tx.first(sql!(rest, lease.id.0, lease.epoch, UNREADABLE, now())).await?;
            let Some((number, repository)) = rested else { return Ok(()) };
            tx.execute(note_change(lease.id)).await?;
            let due = now().saturating_add_unsigned(LOOK_AGAIN_SECONDS);
            queue::push(&mut tx, Wake { build: lease.id, number }, due).await?;
            self.store.leases().commit_and_fill_slots(tx, &repository).await
        })
        .await
    }

    /// Gives a build that was put aside its own status again.
    pub async fn take_back(self, lease: Lease, build: &Build) -> Stores<()> {
        let is_aside = sql!("SELECT id FROM builds WHERE id = $1 AND reason = $2", lease.id.0, UNREADABLE);
        if self.store.db.first::<(i64,)>(is_aside).await?.is_some() {
            self.store.builds().save(lease, build, None, None).await?;
        }
        Ok(())
    }

    /// Has a worker try the builds that are put aside, at once.
    pub async fn look_at_builds(self) -> Stores<()> {
        let aside = "SELECT id, wake, repository FROM builds WHERE settled_at IS NULL AND reason = $1";
        for (id, number, repository) in self.store.db.fetch::<(i64, i64, String)>(sql!(aside, UNREADABLE)).await? {
            self.store.leases().line_up(Wake { build: BuildId(id), number }, &repository).await?;
        }
        Ok(())
    }

    /// Ends the build for good, without its state. False when it had ended so already.
    pub async fn cancel_build(self, build: BuildId) -> Stores<bool> {
        let end =
            "UPDATE builds SET wake = wake + 1, epoch = epoch + 1, place = 'settled', settled_at = $3, changed_at = $3,
                       in_line_at = NULL, may_go_on = 0, needs_person = 0, status = 'cancelled', reason = $2,
                       fate = NULLIF(fate, 'open')
                   WHERE id = $1 AND (settled_at IS NULL OR may_go_on = 1) RETURNING repository";
        persistently(|| async {
            let mut tx = self.store.db.begin().await?;
            let ended: Option<(String,)> = tx.first(sql!(end, build.0, UNREADABLE, now())).await?;
            let Some((repository,)) = ended else { return Ok(false) };
            tx.execute(note_change(build)).await?;
            self.store.leases().commit_and_fill_slots(tx, &repository).await.map(|()| true)
        })
        .await
    }

    pub(super) async fn put_delivery_aside(self, guid: &str, problem: &str, text: &str) -> Stores<()> {
        self.note_unreadable(&format!("delivery-{guid}"), Some(guid), problem, text).await?;
        self.store.deliveries().defer(guid, LOOK_AGAIN_SECONDS).await
    }

    pub(super) async fn put_record_aside(self, id: RecordId, problem: &str, text: &str) -> Stores<()> {
        self.note_unreadable(&format!("record-{id}"), None, problem, text).await
    }

    async fn note_unreadable(self, name: &str, delivery: Option<&str>, problem: &str, text: &str) -> Stores<()> {
        let note = "INSERT INTO unreadable_rows (name, delivery, problem, changed_at, text) VALUES ($1, $2, $3, $4, $5)
                    ON CONFLICT (name) DO NOTHING";
        if self.store.db.execute(sql!(note, name, delivery, problem, now(), text)).await? > 0 {
            tracing::error!("{name} cannot be read: {problem}");
        }
        Ok(())
    }

    /// Without those that are cancelled, and the deliveries that were handled after all.
    pub async fn rows(self) -> Stores<Vec<UnreadableRow>> {
        let select = "SELECT name, problem FROM unreadable_rows WHERE is_cancelled = 0 AND (
                          delivery IS NULL OR EXISTS (SELECT 1 FROM deliveries WHERE guid = delivery AND due_at IS NOT NULL)
                      ) ORDER BY changed_at, name LIMIT $1";
        let rows = self.store.db.fetch(sql!(select, MOST_LISTED)).await?;
        Ok(rows.into_iter().map(|(name, problem)| UnreadableRow { name, problem }).collect())
    }

    /// It is no longer listed, and a delivery is given up. False when no row has that name.
    pub async fn cancel_row(self, name: &str) -> Stores<bool> {
        let find = sql!("SELECT delivery FROM unreadable_rows WHERE name = $1", name);
        let Some((delivery,)) = self.store.db.first::<(Option<String>,)>(find).await? else { return Ok(false) };
        let cancel = sql!("UPDATE unreadable_rows SET is_cancelled = 1, changed_at = $2 WHERE name = $1", name, now());
        if let Some(guid) = delivery {
            self.store.deliveries().finish(&guid).await?;
        }
        self.store.db.execute(cancel).await.map(|_| true)
    }
}

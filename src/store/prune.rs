//! Deletes what no active build needs, by age and by size. Builds and the ledger stay.

use std::collections::HashSet;

use super::sql::sql;
use super::{Store, Stores, now};

const DAY: i64 = 24 * 3600;

/// GitHub can redeliver for three days, and a delivery must be known again for that long.
const SHORTEST_DELIVERY_DAYS: i64 = 4;

/// An insight that nobody has given or used for this long is likely out of date.
const INSIGHT_DAYS: i64 = 180;

/// Older deliveries keep only their id.
const WHOLE_DELIVERIES: i64 = 1000;

impl Store {
    /// Logs and records may each take half of `log_bytes`.
    pub async fn prune(&self, days: u32, log_bytes: u64) -> Stores<()> {
        let cutoff = now() - i64::from(days) * DAY;
        let delivered_before = cutoff.min(now() - SHORTEST_DELIVERY_DAYS * DAY);
        let statements = [
            // A `run` that was cut off and never repeated.
            sql!(
                "UPDATE builds SET settled_at = $1, place = 'settled', may_go_on = 0, needs_person = 0,
                     status = 'cancelled', reason = 'cancelled' WHERE settled_at IS NULL AND place = 'local' AND created_at < $2
                 AND NOT EXISTS (SELECT 1 FROM spans WHERE build = builds.id AND started_at >= $2)",
                now(),
                cutoff.min(now() - DAY),
            ),
            sql!(
                "DELETE FROM keepsakes WHERE build NOT IN (
                     SELECT id FROM builds WHERE may_go_on = 1 AND (settled_at IS NULL OR settled_at >= $1)
                     UNION ALL SELECT id FROM builds WHERE status = 'cancelled' AND reason = 'unreadable' AND settled_at >= $1
                 )",
                cutoff,
            ),
            sql!(
                "UPDATE builds SET base = NULL WHERE settled_at < $1 AND base IS NOT NULL
                 AND (may_go_on = 0 OR pull_request IS NULL) AND reason <> 'unreadable'",
                cutoff,
            ),
            sql!(
                "DELETE FROM unreadable_rows WHERE changed_at < $1
                 AND NOT EXISTS (SELECT 1 FROM deliveries WHERE guid = delivery AND due_at IS NOT NULL)",
                cutoff,
            ),
            sql!("DELETE FROM insights WHERE touched_at < $1", now() - INSIGHT_DAYS * DAY),
            sql!("DELETE FROM insight_uses WHERE (SELECT settled_at FROM builds WHERE id = build) < $1", cutoff),
            sql!("DELETE FROM deliveries WHERE due_at IS NULL AND received_at < $1", delivered_before),
            sql!(
                "UPDATE deliveries SET event = '' WHERE due_at IS NULL AND event <> ''
                 AND sequence <= (SELECT MAX(sequence) FROM deliveries) - $1",
                WHOLE_DELIVERIES,
            ),
            sql!(
                "DELETE FROM logs WHERE id IN (
                     SELECT id FROM (
                         SELECT id, at, SUM(OCTET_LENGTH(text)) OVER (ORDER BY id DESC) AS newer FROM logs
                     ) AS sized WHERE at < $1 OR newer > $2
                 )",
                cutoff,
                log_bytes / 2,
            ),
            // An active build can refer only to records that were used since it began.
            sql!(
                "DELETE FROM records WHERE id IN (
                     SELECT id FROM (
                         SELECT id, used_at, SUM(OCTET_LENGTH(record)) OVER (ORDER BY used_at DESC, id DESC) AS newer FROM records
                     ) AS sized WHERE used_at < $1 OR newer > $2
                 ) AND used_at < (SELECT COALESCE(MIN(roused_at), $3) FROM builds WHERE settled_at IS NULL OR settled_at > $3) - 60",
                cutoff,
                log_bytes / 2,
                now() - 60,
            ),
        ];
        for statement in statements.into_iter().chain(self.leases().queue_pruning()) {
            self.db.execute(statement).await?;
        }
        Ok(())
    }

    pub async fn active_keys(&self) -> Stores<HashSet<String>> {
        let keys: Vec<(String,)> = self.db.fetch(sql!("SELECT key FROM builds WHERE settled_at IS NULL")).await?;
        Ok(keys.into_iter().map(|(key,)| key).collect())
    }
}

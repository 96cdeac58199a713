//! The records of checks, and the hosts that a build was refused.

use std::collections::BTreeSet;

use agent_build_analysis::proof::{Record, Records};
use agent_build_core::RecordId;

use super::formats::{Column, decode, encode};
use super::sql::sql;
use super::{Store, StoreError, Stores, now};

#[derive(Clone, Copy)]
pub struct CheckRecords<'a> {
    pub(super) store: &'a Store,
}

impl CheckRecords<'_> {
    /// A record with a key is found again by everyone who asks for that key.
    pub async fn add(self, key: Option<&str>, record: &Record) -> Stores<RecordId> {
        let insert = "INSERT INTO records (key, record, used_at) VALUES ($1, $2, $3) RETURNING id";
        let (id,) = self.store.db.one(sql!(insert, key, encode(record)?, now())).await?;
        Ok(RecordId(id))
    }

    /// The oldest that can be read. With none, the check is run again.
    pub async fn find(self, key: &str) -> Stores<Option<(RecordId, Record)>> {
        let select = "UPDATE records SET used_at = $2 WHERE key = $1 RETURNING id, record";
        let mut rows: Vec<(i64, String)> = self.store.db.fetch(sql!(select, key, now())).await?;
        rows.sort_by_key(|(id, _)| *id);
        for (id, text) in rows {
            if let Some(record) = self.read_record(RecordId(id), &text).await? {
                return Ok(Some((RecordId(id), record)));
            }
        }
        Ok(None)
    }

    /// They stay for the builds that refer to them.
    pub async fn forget(self, key: &str) -> Stores<()> {
        self.store.db.execute(sql!("UPDATE records SET key = NULL WHERE key = $1", key)).await.map(drop)
    }

    pub async fn get(self, id: RecordId) -> Stores<Record> {
        self.get_all(vec![id]).await?.0.remove(&id).ok_or(StoreError::UnreadableRecord(id))
    }

    /// Without those that cannot be read, and those that were pruned, as a build that is taken up again may refer to.
    pub async fn get_all(self, ids: Vec<RecordId>) -> Stores<Records> {
        let mut records = Records::default();
        for id in BTreeSet::from_iter(ids) {
            let row: Option<(String,)> =
                self.store.db.first(sql!("SELECT record FROM records WHERE id = $1", id.0)).await?;
            if let Some((text,)) = row
                && let Some(record) = self.read_record(id, &text).await?
            {
                records.0.insert(id, record);
            }
        }
        Ok(records)
    }

    async fn read_record(self, id: RecordId, text: &str) -> Stores<Option<Record>> {
        match decode(Column::Record, text) {
            Ok(record) => Ok(Some(record)),
            Err(problem) => self.store.quarantine().put_record_aside(id, &problem, text).await.map(|()| None),
        }
    }
}

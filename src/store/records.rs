//! The records of checks, and the hosts that a build was refused.

use std::collections::BTreeSet;

use agent_build_analysis::proof::{Record, Records};
use agent_build_core::{BuildId, RecordId};

use super::formats::{Column, decode, encode};
use super::sql::sql;
use super::{Store, StoreError, Stores, now};

impl Store {
    /// A record with a key is found again by everyone who asks for that key.
    pub async fn add_record(&self, key: Option<&str>, record: &Record) -> Stores<RecordId> {
        let insert = "INSERT INTO records (key, record, used_at) VALUES ($1, $2, $3) RETURNING id";
        let (id,) = self.db.one(sql!(insert, key, encode(record)?, now())).await?;
        Ok(RecordId(id))
    }

    /// The oldest that can be read. With none, the check is run again.
    pub async fn find_record(&self, key: &str) -> Stores<Option<(RecordId, Record)>> {
        let select = "UPDATE records SET used_at = $2 WHERE key = $1 RETURNING id, record";
        let mut rows: Vec<(i64, String)> = self.db.fetch(sql!(select, key, now())).await?;
        rows.sort_by_key(|(id, _)| *id);
        for (id, text) in rows {
            if let Some(record) = self.read_record(RecordId(id), &text).await? {
                return Ok(Some((RecordId(id), record)));
            }
        }
        Ok(None)
    }

    pub async fn record(&self, id: RecordId) -> Stores<Record> {
        self.records(vec![id]).await?.0.remove(&id).ok_or(StoreError::UnreadableRecord(id))
    }

    /// Without those that cannot be read, and those that were pruned, as a build that is taken up again may refer to.
    pub async fn records(&self, ids: Vec<RecordId>) -> Stores<Records> {
        let mut records = Records::default();
        for id in BTreeSet::from_iter(ids) {
            let row: Option<(String,)> = self.db.first(sql!("SELECT record FROM records WHERE id = $1", id.0)).await?;
            if let Some((text,)) = row
                && let Some(record) = self.read_record(id, &text).await?
            {
                records.0.insert(id, record);
            }
        }
        Ok(records)
    }

    async fn read_record(&self, id: RecordId, text: &str) -> Stores<Option<Record>> {
        match decode(Column::Record, text) {
            Ok(record) => Ok(Some(record)),
            Err(problem) => self.put_record_aside(id, &problem, text).await.map(|()| None),
        }
    }

    pub async fn add_blocked_hosts(&self, build: BuildId, hosts: &BTreeSet<String>) -> Stores<()> {
        let insert = "INSERT INTO blocked_hosts (build, host) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        for host in hosts {
            self.db.execute(sql!(insert, build.0, host.as_str())).await?;
        }
        Ok(())
    }

    pub async fn blocked_hosts(&self, build: BuildId) -> Stores<Vec<String>> {
        let select = "SELECT host FROM blocked_hosts WHERE build = $1 ORDER BY host";
        Ok(self.db.fetch::<(String,)>(sql!(select, build.0)).await?.into_iter().map(|(host,)| host).collect())
    }
}

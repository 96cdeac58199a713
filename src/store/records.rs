//! The records of checks, and the hosts that a build was refused.

use std::collections::BTreeSet;

use super::sql::sql;
use super::{Store, Stores, now};
use crate::build::{BuildId, RecordId};
use crate::proof::{Record, Records};

impl Store {
    /// A record with a key is found again by everyone who asks for that key.
    pub async fn add_record(&self, key: Option<&str>, record: &Record) -> Stores<RecordId> {
        let insert = "INSERT INTO records (key, record, used_at) VALUES ($1, $2, $3) RETURNING id";
        let (id,) = self.db.one(sql!(insert, key, serde_json::to_string(record)?, now())).await?;
        Ok(RecordId(id))
    }

    pub async fn find_record(&self, key: &str) -> Stores<Option<(RecordId, Record)>> {
        let select = "UPDATE records SET used_at = $2
                      WHERE id = (SELECT MIN(id) FROM records WHERE key = $1) RETURNING id, record";
        let row: Option<(i64, String)> = self.db.first(sql!(select, key, now())).await?;
        row.map(|(id, record)| Ok((RecordId(id), serde_json::from_str(&record)?))).transpose()
    }

    pub async fn record(&self, id: RecordId) -> Stores<Record> {
        let (record,): (String,) = self.db.one(sql!("SELECT record FROM records WHERE id = $1", id.0)).await?;
        Ok(serde_json::from_str(&record)?)
    }

    /// Without those that were pruned, as a build that is taken up again may refer to.
    pub async fn records(&self, ids: Vec<RecordId>) -> Stores<Records> {
        let mut records = Records::default();
        for id in BTreeSet::from_iter(ids) {
            let row: Option<(String,)> = self.db.first(sql!("SELECT record FROM records WHERE id = $1", id.0)).await?;
            records
                .0
                .extend(row.map(|(record,)| serde_json::from_str(&record)).transpose()?.map(|record| (id, record)));
        }
        Ok(records)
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

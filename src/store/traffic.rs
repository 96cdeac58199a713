//! What a build's sandboxes sent out, and what they were refused.

use std::collections::BTreeSet;

use agent_build_core::BuildId;

use super::Stores;
use super::sql::{Db, sql};

#[derive(Debug, Clone, PartialEq)]
pub struct HostUploads {
    pub host: String,
    pub sent_bytes: u64,
    pub refused: u64,
}

#[derive(Clone, Copy)]
pub struct TrafficTotals<'a> {
    pub(super) db: &'a Db,
}

impl TrafficTotals<'_> {
    /// Adds to the host's sums.
    pub async fn add_uploads(self, build: BuildId, host: &str, sent_bytes: u64, refused: u64) -> Stores<()> {
        let add = "INSERT INTO uploads (build, host, sent_bytes, refused) VALUES ($1, $2, $3, $4)
                   ON CONFLICT (build, host) DO UPDATE SET sent_bytes = uploads.sent_bytes + excluded.sent_bytes,
                       refused = uploads.refused + excluded.refused";
        self.db.execute(sql!(add, build.0, host, sent_bytes, refused)).await.map(drop)
    }

    pub async fn uploads(self, build: BuildId) -> Stores<Vec<HostUploads>> {
        let select = sql!("SELECT host, sent_bytes, refused FROM uploads WHERE build = $1 ORDER BY host", build.0);
        let uploads = |(host, sent_bytes, refused): (String, i64, i64)| HostUploads {
            host,
            sent_bytes: sent_bytes.unsigned_abs(),
            refused: refused.unsigned_abs(),
        };
        Ok(self.db.fetch(select).await?.into_iter().map(uploads).collect())
    }

    pub async fn add_blocked_hosts(self, build: BuildId, hosts: &BTreeSet<String>) -> Stores<()> {
        let insert = "INSERT INTO blocked_hosts (build, host) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        for host in hosts {
            self.db.execute(sql!(insert, build.0, host.as_str())).await?;
        }
        Ok(())
    }

    pub async fn blocked_hosts(self, build: BuildId) -> Stores<Vec<String>> {
        let select = "SELECT host FROM blocked_hosts WHERE build = $1 ORDER BY host";
        Ok(self.db.fetch::<(String,)>(sql!(select, build.0)).await?.into_iter().map(|(host,)| host).collect())
    }
}

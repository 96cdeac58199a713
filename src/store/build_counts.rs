//! The builds that changed in a period, counted in one read. Each counts once, as it stands now, like the list.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use agent_build_analysis::retro::{Count, Day, PullRequests, Rounds};

use super::Stores;
use super::listed_state::listed_state;
use super::sql::{Db, sql};

pub(super) struct BuildCounts {
    groups: Vec<Group>,
}

/// Builds that are alike in all that a retro tells apart.
#[derive(sqlx::FromRow)]
struct Group {
    day: i64,
    status: String,
    listed_state: String,
    fate: Option<String>,
    approved_in: Option<i64>,
    builds: i64,
    /// The builds that wait for a worker again, and so have no outcome yet.
    in_line: i64,
    seconds_in_line: i64,
}

impl BuildCounts {
    pub async fn since(db: &Db, start: i64) -> Stores<Self> {
        // Given the bare `status` to filter or group by, SQLite would walk its index through every build that is stored.
        let select = concat!(
            "SELECT changed_at / 86400 * 86400 AS day, status || '' AS status, ",
            listed_state!(),
            " AS listed_state, fate, approved_in, COUNT(*) AS builds, COUNT(in_line_at) AS in_line,
                CAST(SUM(seconds_in_line) AS BIGINT) AS seconds_in_line
             FROM builds WHERE changed_at >= $1 GROUP BY 1, 2, 3, 4, 5"
        );
        Ok(Self { groups: db.fetch(sql!(select, start)).await? })
    }

    pub fn by_status(&self) -> Vec<Count> {
        commonest_first(self.count_by(|group| Some(&*group.status)))
    }

    pub fn by_state(&self) -> Vec<Count> {
        commonest_first(self.count_by(|group| Some(&*group.listed_state)))
    }

    pub fn rounds_to_approval(&self) -> Vec<Rounds> {
        let counts = self.count_by(|group| group.approved_in);
        counts.into_iter().map(|(rounds, builds)| Rounds { rounds: rounds.unsigned_abs(), builds }).collect()
    }

    pub fn pull_requests(&self) -> PullRequests {
        let counts = self.count_by(|group| group.fate.as_deref());
        let of = |fate: &str| counts.get(fate).copied().unwrap_or(0);
        PullRequests {
            open: of("open"),
            merged_unchanged: of("merged_unchanged"),
            merged_changed: of("merged_changed"),
            closed: of("closed"),
        }
    }

    pub fn seconds_in_line(&self) -> i64 {
        self.groups.iter().map(|group| group.seconds_in_line).sum()
    }

    /// The days on which a build ended, keyed by their first second.
    pub fn outcomes_by_day(&self) -> BTreeMap<i64, Day> {
        let mut days = BTreeMap::<i64, Day>::new();
        for group in self.groups.iter().filter(|group| group.builds > group.in_line) {
            let ended = group.builds.abs_diff(group.in_line);
            match group.status.as_str() {
                "approved" => days.entry(group.day).or_default().approved += ended,
                "escalated" => days.entry(group.day).or_default().escalated += ended,
                "cancelled" => days.entry(group.day).or_default().cancelled += ended,
                _ => {}
            }
        }
        days
    }

    /// Builds with no key are left out.
    fn count_by<'a, Key: Ord>(&'a self, key_of: impl Fn(&'a Group) -> Option<Key>) -> BTreeMap<Key, u64> {
        let mut counts = BTreeMap::new();
        for group in &self.groups {
            if let Some(key) = key_of(group) {
                *counts.entry(key).or_default() += group.builds.unsigned_abs();
            }
        }
        counts
    }
}

fn commonest_first(counts: BTreeMap<&str, u64>) -> Vec<Count> {
    let mut counts: Vec<Count> = counts.into_iter().map(|(name, count)| Count { name: name.into(), count }).collect();
    counts.sort_by_key(|one| Reverse(one.count));
    counts
}

//! Each repository's insights, and the tasks that are using them.

use agent_build_analysis::brief::Origin;
use agent_build_analysis::insight;
use agent_build_analysis::insight::{PER_REPOSITORY, Pending, Score};
use agent_build_core::{BuildId, Insight};
use serde::Serialize;

use super::sql::{Arg, Db, Pool, Tx, persistently, sql};
use super::{Lease, Stores, now};

/// How many insights a search gives, before scores have their say.
const CANDIDATES: u64 = 30;

#[derive(Serialize)]
pub struct Kept {
    pub id: i64,
    /// Its name.
    pub repository: String,
    #[serde(flatten)]
    pub insight: Insight,
    #[serde(flatten)]
    pub score: Score,
    /// The one that gave it first.
    pub build: BuildId,
}

type Row = (i64, String, String, String, i64, i64, i64);

macro_rules! select {
    ($rest:literal $(, $argument:expr)*) => {
        sql!(concat!("SELECT id, repository_name, advice, tags, done, failed, build FROM insights ", $rest) $(, $argument)*)
    };
}

impl From<Row> for Kept {
    fn from((id, repository, content, tags, done, failed, build): Row) -> Self {
        let count = |count: i64| count.try_into().unwrap_or(u32::MAX);
        let insight = Insight { content, tags: tags.split_terminator(',').map(String::from).collect() };
        Self {
            id,
            repository,
            insight,
            score: Score { done: count(done), failed: count(failed) },
            build: BuildId(build),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Insights<'a> {
    pub(super) db: &'a Db,
}

impl Insights<'_> {
    /// They are one of the build's artifacts, and go with those.
    pub async fn pending(self, build: BuildId) -> Stores<Vec<Pending>> {
        let select = sql!("SELECT content FROM keepsakes WHERE build = $1 AND name = 'insights'", build.0);
        let row = self.db.first::<(Vec<u8>,)>(select).await?;
        // Advice that cannot be read is no reason to stop a build.
        Ok(row.and_then(|(json,)| serde_json::from_slice(&json).ok()).unwrap_or_default())
    }

    pub async fn set_pending(self, lease: Lease, pending: &[Pending]) -> Stores<()> {
        let keep = "INSERT INTO keepsakes (build, name, content)
                    SELECT id, 'insights', $3 FROM builds WHERE id = $1 AND epoch = $2
                    ON CONFLICT (build, name) DO UPDATE SET content = excluded.content";
        self.db.fenced(sql!(keep, lease.id.0, lease.epoch, Arg::Bytes(serde_json::to_vec(pending)?))).await
    }

    /// A near-duplicate takes the newer wording, and keeps its score. Doing it twice changes nothing.
    pub async fn remember(self, origin: &Origin, build: BuildId, insight: &Insight) -> Stores<()> {
        let update = "UPDATE insights SET advice = $2, tags = $3, words = $4, repository_name = $5, touched_at = $6 WHERE id = $1";
        let insert = "INSERT INTO insights (repository, advice, tags, words, repository_name, touched_at, build)
                      VALUES ($1, $2, $3, $4, $5, $6, $7)";
        persistently(|| async {
            let mut tx = self.db.begin().await?;
            let known = fetch(&mut tx, select!("WHERE repository = $1 ORDER BY touched_at, id", origin.key())).await?;
            let near = known.iter().find(|known| insight::is_near(&known.insight, insight));
            let merged = insight::tagged(insight.clone(), near.map_or(&[], |near| &near.insight.tags));
            let (text, tags, words) = (merged.content.as_str(), merged.tags.join(","), insight::searchable(&merged));
            if let Some(near) = near {
                tx.execute(sql!(update, near.id, text, tags, words, origin.name(), now())).await?;
                return tx.commit().await;
            }
            let weakest = known.iter().min_by(|one, other| one.score.value().total_cmp(&other.score.value()));
            if let Some(weakest) = weakest
                && known.len() >= PER_REPOSITORY
            {
                tx.execute(sql!("DELETE FROM insights WHERE id = $1", weakest.id)).await?;
            }
            tx.execute(sql!(insert, origin.key(), text, tags, words, origin.name(), now(), build.0)).await?;
            tx.commit().await
        })
        .await
    }

    /// The insights that other builds gave and that have one of `terms`, the most relevant first.
    pub async fn search(self, repository: &str, build: BuildId, terms: &[String]) -> Stores<Vec<Kept>> {
        let search = match self.db.readers {
            _ if terms.is_empty() => return Ok(Vec::new()),
            Pool::Sqlite(_) => select!(
                "JOIN insight_words ON insight_words.rowid = id
                 WHERE repository = $1 AND build <> $2 AND insight_words MATCH $3 ORDER BY rank, id DESC LIMIT $4",
                repository,
                build.0,
                format!("\"{}\"", terms.join("\" OR \"")),
                CANDIDATES
            ),
            Pool::Postgres(_) => select!(
                "WHERE repository = $1 AND build <> $2 AND to_tsvector('english', words) @@ to_tsquery('english', $3)
                 ORDER BY ts_rank(to_tsvector('english', words), to_tsquery('english', $3)) DESC, id DESC LIMIT $4",
                repository,
                build.0,
                terms.join(" | "),
                CANDIDATES
            ),
        };
        Ok(self.db.fetch::<Row>(search).await?.into_iter().map(Kept::from).collect())
    }

    /// `task` is empty for the work as a whole.
    pub async fn note_use(self, insight: i64, build: BuildId, task: &str) -> Stores<()> {
        let insert = "INSERT INTO insight_uses (insight, build, task) SELECT id, $2, $3 FROM insights WHERE id = $1
                      ON CONFLICT DO NOTHING";
        self.db.execute(sql!(insert, insight, build.0, task)).await.map(drop)
    }

    /// Counts the task's end, once, for each insight that it was shown, and prunes those that it proves unhelpful.
    /// An end that says nothing of the work is `None`.
    pub async fn score(self, build: BuildId, task: &str, is_done: Option<bool>) -> Stores<()> {
        let used =
            select!("WHERE id IN (SELECT insight FROM insight_uses WHERE build = $1 AND task = $2)", build.0, task);
        if self.db.first::<Row>(used.clone()).await?.is_none() {
            return Ok(());
        }
        persistently(|| async {
            let mut tx = self.db.begin().await?;
            for Kept { id, score, .. } in fetch(&mut tx, used.clone()).await? {
                let (done, failed) = (u32::from(is_done == Some(true)), u32::from(is_done == Some(false)));
                let score =
                    Score { done: score.done.saturating_add(done), failed: score.failed.saturating_add(failed) };
                let count = "UPDATE insights SET done = $2, failed = $3, touched_at = $4 WHERE id = $1";
                tx.execute(match score.is_unhelpful() {
                    true => sql!("DELETE FROM insights WHERE id = $1", id),
                    false => sql!(count, id, i64::from(score.done), i64::from(score.failed), now()),
                })
                .await?;
            }
            tx.execute(sql!("DELETE FROM insight_uses WHERE build = $1 AND task = $2", build.0, task)).await?;
            tx.commit().await
        })
        .await
    }

    /// The insights of all repositories, or of the one with this name or key.
    pub async fn all(self, repository: Option<&str>) -> Stores<Vec<Kept>> {
        let select = select!(
            "WHERE $1 = '' OR repository = $1 OR LOWER(repository_name) = LOWER($1) ORDER BY repository_name, id",
            repository.unwrap_or_default()
        );
        Ok(self.db.fetch::<Row>(select).await?.into_iter().map(Kept::from).collect())
    }

    pub async fn delete(self, id: i64) -> Stores<()> {
        self.db.execute(sql!("DELETE FROM insights WHERE id = $1", id)).await.map(drop)
    }
}

async fn fetch(tx: &mut Tx, select: super::sql::Sql) -> Stores<Vec<Kept>> {
    Ok(tx.fetch::<Row>(select).await?.into_iter().map(Kept::from).collect())
}

//! Builds as those see them who do not hold them, and the inputs that these send.

use super::queue::{self, Wake};
use super::sql::{Sql, persistently, sql};
use super::{Store, Stores, now};
use crate::brief::{Base, Request};
use crate::build::{Build, BuildId, Input};

pub struct Known {
    pub id: BuildId,
    pub wake: Wake,
    pub subject: String,
    pub request: Request,
    pub base: Option<Base>,
    /// As it will be once it has taken the inputs that wait for it.
    pub build: Build,
    /// Whether no worker has it, or is to get it.
    pub is_settled: bool,
    /// When it was admitted, or last taken up again.
    pub roused_at: i64,
}

impl Known {
    /// Its end is decided, and it is not yet free for what comes next.
    pub fn is_winding_up(&self) -> bool {
        self.build.ending().is_some() && !self.is_settled
    }

    /// Its branch or its pull request is about to change.
    pub fn is_delivering(&self) -> bool {
        self.build.ending().is_some() && !self.build.has_ended()
    }
}

macro_rules! known {
    ($condition:literal $(, $argument:expr)*) => {
        sql!(concat!("SELECT id, wake, subject, request, base, state, settled_at, roused_at, last_input FROM builds WHERE ", $condition) $(, $argument)*)
    };
}

type Row = (i64, i64, String, String, Option<String>, String, Option<i64>, i64, i64);

impl Store {
    pub async fn active_build(&self, repository: &str, subject: &str) -> Stores<Option<Known>> {
        Ok(self
            .known(known!("repository = $1 AND subject = $2 AND settled_at IS NULL", repository, subject))
            .await?
            .pop())
    }

    /// The active one, or else the newest.
    pub async fn latest_build(&self, repository: &str, subject: &str) -> Stores<Option<Known>> {
        let select = known!(
            "repository = $1 AND subject = $2 ORDER BY settled_at IS NULL DESC, id DESC LIMIT 1",
            repository,
            subject
        );
        Ok(self.known(select).await?.pop())
    }

    /// As [`Self::latest_build`], by the name that the repository had then.
    pub async fn latest_build_by_name(&self, repository: &str, issue: u64) -> Stores<Option<Known>> {
        let select = known!(
            "LOWER(repository_name) = LOWER($1) AND subject = $2 ORDER BY settled_at IS NULL DESC, id DESC LIMIT 1",
            repository,
            issue.to_string()
        );
        Ok(self.known(select).await?.pop())
    }

    pub async fn build(&self, id: BuildId) -> Stores<Option<Known>> {
        Ok(self.known(known!("id = $1", id.0)).await?.pop())
    }

    pub async fn build_of_pull(&self, repository: &str, number: u64) -> Stores<Option<Known>> {
        Ok(self.known(known!("repository = $1 AND pull_request = $2 ORDER BY id", repository, number)).await?.pop())
    }

    /// Those with an open pull request, and those that a worker may be opening one for. Oldest first.
    pub async fn followed_builds(&self, repository: &str) -> Stores<Vec<Known>> {
        self.known(known!(
            "repository = $1 AND may_go_on = 1 AND (pull_request IS NOT NULL OR place = 'held') ORDER BY id",
            repository
        ))
        .await
    }

    pub async fn resting_builds(&self) -> Stores<Vec<Known>> {
        self.known(known!("settled_at IS NULL AND place IN ('resting', 'held')")).await
    }

    pub async fn builds_on_red_base(&self, repository: &str) -> Stores<Vec<Known>> {
        self.known(known!("repository = $1 AND settled_at IS NULL AND reason = 'red_base' ORDER BY id", repository))
            .await
    }

    async fn known(&self, select: Sql) -> Stores<Vec<Known>> {
        let mut found = Vec::new();
        for (id, number, subject, request, base, state, settled_at, roused_at, last_input) in
            self.db.fetch::<Row>(select).await?
        {
            let mut build: Build = serde_json::from_str(&state)?;
            if settled_at.is_none() {
                let unread = sql!("SELECT input FROM inputs WHERE build = $1 AND id > $2 ORDER BY id", id, last_input);
                for (input,) in self.db.fetch::<(String,)>(unread).await? {
                    build.take(serde_json::from_str(&input)?);
                }
            }
            found.push(Known {
                id: BuildId(id),
                wake: Wake { build: BuildId(id), number },
                subject,
                request: serde_json::from_str(&request)?,
                base: base.as_deref().map(serde_json::from_str).transpose()?,
                build,
                is_settled: settled_at.is_some(),
                roused_at,
            });
        }
        Ok(found)
    }

    /// A settled build is taken up again, which it cannot be while its subject has another: then this is false.
    /// One that nobody holds is queued ahead of its turn when the input may end it.
    pub async fn append_input(&self, build: BuildId, input: &Input) -> Stores<bool> {
        let look = "SELECT repository, place,
                        EXISTS (SELECT 1 FROM builds AS other WHERE other.id <> builds.id AND other.settled_at IS NULL
                                AND other.repository = builds.repository AND other.subject = builds.subject)
                    FROM builds WHERE id = $1";
        let rouse = "UPDATE builds SET wake = wake + 1, epoch = epoch + 1, place = $2, starts = 0, stuck_since = NULL,
                         roused_at = CASE WHEN settled_at IS NULL THEN roused_at ELSE $3 END, settled_at = NULL,
                         in_line_at = COALESCE(in_line_at, $3)
                     WHERE id = $1 RETURNING wake";
        let insert = sql!("INSERT INTO inputs (build, input) VALUES ($1, $2)", build.0, serde_json::to_string(input)?);
        persistently(|| async {
            let mut tx = self.db.begin().await?;
            let row: Option<(String, String, bool)> = tx.first(sql!(look, build.0)).await?;
            let Some((repository, place, false)) = row else { return Ok(false) };
            tx.execute(insert.clone()).await?;
            if ["waiting", "resting", "settled"].contains(&place.as_str()) {
                let place = if input.interrupts() { "queued" } else { "waiting" };
                let roused: Option<(i64,)> = tx.first(sql!(rouse, build.0, place, now())).await?;
                if let Some((number,)) = roused.filter(|_| place == "queued") {
                    queue::push(&mut tx, Wake { build, number }, now()).await?;
                }
            }
            self.commit_and_fill_slots(tx, &repository).await.map(|()| true)
        })
        .await
    }
}

//! Builds as those see them who do not hold them, and the inputs that these send.

use agent_build_analysis::brief::{Base, IssueRef, Request};
use agent_build_core::{Build, BuildId, Input};

use super::formats::{Column, decode, encode};
use super::queue::Wake;
use super::rows::{Contents, RawBuild, builds_where};
use super::sql::{Sql, persistently, sql};
use super::{Store, StoreError, Stores, now, queue};

pub struct BuildRow {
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

impl BuildRow {
    /// Its end is decided, and it is not yet free for what comes next.
    pub fn is_winding_up(&self) -> bool {
        self.build.ending().is_some() && !self.is_settled
    }

    /// Its branch or its pull request is about to change.
    pub fn is_delivering(&self) -> bool {
        self.build.ending().is_some() && !self.build.has_ended()
    }
}

macro_rules! build_row {
    ($condition:literal $(, $argument:expr)*) => {
        sql!(concat!(builds_where!(), $condition) $(, $argument)*)
    };
}

#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub(super) store: &'a Store,
}

impl Lookup<'_> {
    pub async fn active_build(self, repository: &str, subject: &str) -> Stores<Option<BuildRow>> {
        self.open_or_readable(build_row!(
            "repository = $1 AND subject = $2 AND settled_at IS NULL",
            repository,
            subject
        ))
        .await
    }

    /// The active one, or else the newest.
    pub async fn latest_build(self, repository: &str, subject: &str) -> Stores<Option<BuildRow>> {
        let select = build_row!(
            "repository = $1 AND subject = $2 ORDER BY settled_at IS NULL DESC, id DESC LIMIT 1",
            repository,
            subject
        );
        self.open_or_readable(select).await
    }

    /// As [`Self::latest_build`], by the name that the repository had then.
    pub async fn latest_build_by_name(self, repository: &str, issue: u64) -> Stores<Option<BuildId>> {
        let select = "SELECT id FROM builds WHERE LOWER(repository_name) = LOWER($1) AND subject = $2
                      ORDER BY settled_at IS NULL DESC, id DESC LIMIT 1";
        Ok(self.store.db.first(sql!(select, repository, issue.to_string())).await?.map(|(id,)| BuildId(id)))
    }

    pub async fn build(self, id: BuildId) -> Stores<Option<BuildRow>> {
        let Some(row) = self.store.db.first(build_row!("id = $1", id.0)).await? else { return Ok(None) };
        self.build_row(row).await.map(Some)
    }

    /// `None` when there is no such build. It need not be readable.
    pub async fn is_settled(self, id: BuildId) -> Stores<Option<bool>> {
        let row: Option<(Option<i64>,)> =
            self.store.db.first(sql!("SELECT settled_at FROM builds WHERE id = $1", id.0)).await?;
        Ok(row.map(|(settled_at,)| settled_at.is_some()))
    }

    pub async fn build_of_pull(self, repository: &str, number: u64) -> Stores<Option<BuildRow>> {
        self.open_or_readable(build_row!(
            "repository = $1 AND pull_request = $2 ORDER BY id DESC LIMIT 1",
            repository,
            number
        ))
        .await
    }

    /// The builds with an open pull request, and those that a worker may be opening one for. Oldest first.
    pub async fn followed_builds(self, repository: &str) -> Stores<Vec<BuildRow>> {
        self.all_readable(build_row!(
            "repository = $1 AND may_go_on = 1 AND (pull_request IS NOT NULL OR place = 'held') ORDER BY id",
            repository
        ))
        .await
    }

    pub async fn resting_builds(self) -> Stores<Vec<BuildRow>> {
        self.all_readable(build_row!("settled_at IS NULL AND place IN ('resting', 'held')")).await
    }

    /// The builds with an input that have waited for a worker for a second or more.
    pub async fn queued_with_input(self) -> Stores<Vec<BuildRow>> {
        self.all_readable(build_row!(
            "settled_at IS NULL AND place = 'queued' AND in_line_at < $1
             AND EXISTS (SELECT 1 FROM inputs WHERE build = builds.id AND inputs.id > last_input) ORDER BY id",
            now() - 1
        ))
        .await
    }

    /// The build that has taken this one's place on its issue. It need not be readable.
    pub async fn successor(self, id: BuildId) -> Stores<Option<BuildId>> {
        let select = "SELECT other.id FROM builds JOIN builds AS other USING (repository, subject) WHERE builds.id = $1
                      ORDER BY other.settled_at IS NULL DESC, other.id DESC LIMIT 1";
        Ok(self
            .store
            .db
            .first(sql!(select, id.0))
            .await?
            .map(|(latest,)| BuildId(latest))
            .filter(|latest| *latest != id))
    }

    pub async fn builds_on_red_base(self, repository: &str) -> Stores<Vec<BuildRow>> {
        self.all_readable(build_row!(
            "repository = $1 AND settled_at IS NULL AND reason = 'red_base' ORDER BY id",
            repository
        ))
        .await
    }

    /// A build that cannot be read is an error while it may go on. After that it counts as none.
    async fn open_or_readable(self, select: Sql) -> Stores<Option<BuildRow>> {
        let Some(row) = self.store.db.first::<RawBuild>(select).await? else { return Ok(None) };
        let is_open = row.is_open();
        match self.build_row(row).await {
            Err(StoreError::Unreadable { .. }) if !is_open => Ok(None),
            build_row => build_row.map(Some),
        }
    }

    async fn all_readable(self, select: Sql) -> Stores<Vec<BuildRow>> {
        let mut found = Vec::new();
        for row in self.store.db.fetch(select).await? {
            match self.build_row(row).await {
                Err(error @ StoreError::Unreadable { .. }) => tracing::warn!("{error}"),
                build_row => found.push(build_row?),
            }
        }
        Ok(found)
    }

    async fn build_row(self, row: RawBuild) -> Stores<BuildRow> {
        let Contents { request, base, build, .. } = self.store.quarantine().contents(&row).await?.with_inputs_taken();
        let id = BuildId(row.id);
        Ok(BuildRow {
            id,
            wake: Wake { build: id, number: row.wake },
            subject: row.subject,
            request,
            base,
            build,
            is_settled: row.settled_at.is_some(),
            roused_at: row.roused_at,
        })
    }

    /// A settled build is taken up again, which it cannot be while its subject has another: then this is false.
    /// One that nobody holds is queued ahead of its turn when the input may end it.
    pub async fn append_input(self, build: BuildId, input: &Input) -> Stores<bool> {
        let look = "SELECT repository, place,
                        EXISTS (SELECT 1 FROM builds AS other WHERE other.id <> builds.id AND other.settled_at IS NULL
                                AND other.repository = builds.repository AND other.subject = builds.subject)
                    FROM builds WHERE id = $1";
        let rouse = "UPDATE builds SET wake = wake + 1, epoch = epoch + 1, place = $2, starts = 0, stuck_since = NULL,
                         roused_at = CASE WHEN settled_at IS NULL THEN roused_at ELSE $3 END, settled_at = NULL,
                         in_line_at = COALESCE(in_line_at, $3)
                     WHERE id = $1 RETURNING wake";
        let insert = sql!("INSERT INTO inputs (build, input) VALUES ($1, $2)", build.0, encode(input)?);
        persistently(|| async {
            let mut tx = self.store.db.begin().await?;
            let row: Option<(String, String, bool)> = tx.first(sql!(look, build.0)).await?;
            let Some((repository, place, false)) = row else { return Ok(false) };
            tx.execute(insert.clone()).await?;
            if input.is_from_a_person() {
                tx.execute(sql!("UPDATE builds SET needs_person = 0, is_issue_closed = 0 WHERE id = $1", build.0))
                    .await?;
            }
            if ["waiting", "resting", "settled"].contains(&place.as_str()) {
                let place = if input.interrupts() { "queued" } else { "waiting" };
                let roused: Option<(i64,)> = tx.first(sql!(rouse, build.0, place, now())).await?;
                if let Some((number,)) = roused
                    && place == "queued"
                {
                    queue::push(&mut tx, Wake { build, number }, now()).await?;
                }
            }
            self.store.leases().commit_and_fill_slots(tx, &repository).await.map(|()| true)
        })
        .await
    }
}

impl Lookup<'_> {
    pub async fn issues_being_built(self) -> Stores<Vec<IssueRef>> {
        self.issues(sql!("SELECT request FROM builds WHERE settled_at IS NULL")).await
    }

    pub async fn issues_left_to_people(self) -> Stores<Vec<IssueRef>> {
        self.issues(sql!("SELECT request FROM builds WHERE needs_person = 1 AND settled_at IS NOT NULL")).await
    }

    /// One issue of each repository that has an open pull request of ours.
    pub async fn followed_repositories(self) -> Stores<Vec<IssueRef>> {
        let newest = "SELECT request FROM builds WHERE id IN (
                          SELECT MAX(id) FROM builds WHERE may_go_on = 1 AND pull_request IS NOT NULL GROUP BY repository
                      )";
        self.issues(sql!(newest)).await
    }

    async fn issues(self, select: Sql) -> Stores<Vec<IssueRef>> {
        let rows: Vec<(String,)> = self.store.db.fetch(select).await?;
        let issue = |(request,): &(String,)| decode::<Request>(Column::Request, request).ok()?.issue().cloned();
        Ok(rows.iter().filter_map(issue).collect())
    }
}

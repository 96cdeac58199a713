//! Builds and their inputs. Only the holder of the newest epoch may write a build.

use agent_build_analysis::brief::{Base, Request};
use agent_build_core::{Build, BuildId, Input, Status};

use super::formats::{Column, decode, encode};
use super::leases::{Lease, Place};
use super::rows::{Contents, RawBuild, builds_where};
use super::sql::{Arg, persistently, sql};
use super::timeline::note_change;
use super::{Store, StoreError, Stores, deliveries, listing, now};

pub struct NewBuild<'a> {
    pub request: &'a Request,
    pub subject: &'a str,
    /// The delivery that asks for it. Such a build is queued; any other is driven by its caller.
    pub delivery: Option<&'a str>,
    /// For the log: GitHub's own delivery, where `delivery` is one that we made of it.
    pub told_by: Option<&'a str>,
}

pub struct Stored {
    pub lease: Lease,
    pub key: String,
    /// The one that asked for it.
    pub delivery: Option<String>,
    pub request: Request,
    pub base: Option<Base>,
    pub build: Build,
    /// How often a worker began on the build and died, since it last made progress.
    pub starts: i64,
}

#[derive(Clone, Copy)]
pub struct Builds<'a> {
    pub(super) store: &'a Store,
}

impl Builds<'_> {
    /// Does nothing when the subject has an active build.
    pub async fn admit(self, new: NewBuild<'_>) -> Stores<Option<BuildId>> {
        let NewBuild { request, subject, delivery, told_by } = new;
        let insert = sql!(
            "INSERT INTO builds (key, repository, repository_name, subject, request, state, place,
                                 created_at, roused_at, changed_at, in_line_at, delivery)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8, $8, $8, $9) ON CONFLICT DO NOTHING RETURNING id",
            uuid::Uuid::new_v4().simple().to_string(),
            request.origin.key(),
            request.origin.name(),
            subject,
            encode(request)?,
            encode(&request.build())?,
            if delivery.is_some() { Place::Waiting } else { Place::Local },
            now(),
            told_by,
        );
        persistently(|| async {
            let mut tx = self.store.db.begin().await?;
            if let Some(guid) = delivery
                && tx.execute(deliveries::mark_finished(guid)).await? == 0
            {
                return Ok(None);
            }
            let build = tx.first(insert.clone()).await?.map(|(id,)| BuildId(id));
            if build.is_some() {
                tx.execute(listing::dismiss_earlier(&request.origin.key(), subject)).await?;
            }
            self.store.leases().commit_and_fill_slots(tx, &request.origin.key()).await.map(|()| build)
        })
        .await
    }

    /// The build as it is stored now, whoever holds it.
    pub async fn load(self, lease: Lease) -> Stores<Stored> {
        let row: RawBuild = self.store.db.one(sql!(concat!(builds_where!(), "id = $1"), lease.id.0)).await?;
        let Contents { request, base, build, .. } = self.store.quarantine().contents(&row).await?;
        Ok(Stored { lease, key: row.key, delivery: row.delivery, request, base, build, starts: row.starts })
    }

    pub async fn count_start(self, lease: Lease) -> Stores<()> {
        self.store
            .db
            .fenced(sql!("UPDATE builds SET starts = starts + 1 WHERE id = $1 AND epoch = $2", lease.id.0, lease.epoch))
            .await
    }

    /// Notes that an outage holds the build up, and returns since when.
    pub async fn stuck_since(self, lease: Lease) -> Stores<i64> {
        let note = "UPDATE builds SET stuck_since = COALESCE(stuck_since, $3) WHERE id = $1 AND epoch = $2 RETURNING stuck_since";
        let noted: Option<(i64,)> = self.store.db.first(sql!(note, lease.id.0, lease.epoch, now())).await?;
        Ok(noted.ok_or(StoreError::Fenced)?.0)
    }

    pub async fn count_active_builds(self) -> Stores<u64> {
        Ok(self
            .store
            .db
            .one::<(i64,)>(sql!("SELECT COUNT(*) FROM builds WHERE settled_at IS NULL"))
            .await?
            .0
            .unsigned_abs())
    }

    /// Stores the state, and with it the id of the last input that went into it, or the base that it has moved to.
    pub async fn save(self, lease: Lease, build: &Build, last_input: Option<i64>, base: Option<&Base>) -> Stores<()> {
        let save =
            "UPDATE builds SET state = $3, starts = 1, stuck_since = NULL, last_input = COALESCE($4, last_input),
                 base = COALESCE($5, base), pull_request = $6, status = $7, reason = $8, fate = $9,
                 changed_at = CASE WHEN status = $7 AND reason = $8 AND COALESCE(fate, '') = COALESCE($9, '')
                     THEN changed_at ELSE $10 END,
                 needs_person = CASE WHEN status = $7 AND reason = $8 THEN needs_person * $11 ELSE $11 END,
                 approved_in = COALESCE(approved_in, $12), is_polishing = $13
             WHERE id = $1 AND epoch = $2";
        let (state, base) = (encode(build)?, base.map(encode).transpose()?);
        let pull = Arg::Int(build.pull().and_then(|pull| pull.opened.number.try_into().ok()));
        let is_polishing = build.attempt().is_some_and(|attempt| attempt.is_polishing);
        let is_approved = is_polishing || build.status() == Status::Approved || build.pull().is_some();
        self.store
            .db
            .fenced(sql!(
                save,
                lease.id.0,
                lease.epoch,
                state,
                Arg::Int(last_input),
                base.as_deref(),
                pull,
                build.status().name(),
                build.reason().unwrap_or_default(),
                build.pull().map(|pull| pull.fate().name()),
                now(),
                i64::from(build.needs_person()),
                is_approved.then(|| build.rounds_to_approval() as u64),
                i64::from(is_polishing),
            ))
            .await?;
        self.store.db.execute(note_change(lease.id)).await.map(drop)
    }

    pub async fn history_comment(self, id: BuildId) -> Stores<Option<u64>> {
        let (comment,): (Option<i64>,) =
            self.store.db.one(sql!("SELECT comment_id FROM builds WHERE id = $1", id.0)).await?;
        Ok(comment.map(i64::unsigned_abs))
    }

    pub async fn keep_history_comment(self, lease: Lease, comment: u64) -> Stores<()> {
        let keep = "UPDATE builds SET comment_id = $3 WHERE id = $1 AND epoch = $2";
        self.store.db.fenced(sql!(keep, lease.id.0, lease.epoch, comment)).await
    }

    /// The inputs that the state has not taken yet, oldest first.
    pub async fn inputs(self, lease: Lease) -> Stores<Vec<(i64, Input)>> {
        let select =
            "SELECT inputs.id, input FROM builds LEFT JOIN inputs ON build = builds.id AND inputs.id > last_input
                      WHERE builds.id = $1 AND epoch = $2 ORDER BY inputs.id";
        let rows: Vec<(Option<i64>, Option<String>)> =
            self.store.db.fetch(sql!(select, lease.id.0, lease.epoch)).await?;
        if rows.is_empty() {
            return Err(StoreError::Fenced);
        }
        let unread = rows.into_iter().filter_map(|(id, input)| id.zip(input));
        let unreadable = |problem| StoreError::Unreadable { build: lease.id, problem };
        unread.map(|(id, input)| Ok((id, decode(Column::Input, &input).map_err(unreadable)?))).collect()
    }
}

//! A build's row, and the one place where its JSON is read.

use agent_build_analysis::brief::{Base, Request};
use agent_build_core::{Build, BuildId, Input, Status};

use super::formats::{Column, decode};
use super::sql::sql;
use super::unreadable::{Quarantine, UNREADABLE};
use super::{StoreError, Stores};

/// A statement for [`RawBuild`]s, up to its condition.
macro_rules! builds_where {
    () => {
        concat!(
            "SELECT id, key, delivery, wake, repository_name, subject, place, starts, last_input, may_go_on, status, reason,
                 needs_person, created_at, roused_at, changed_at, settled_at, request, base, state, is_issue_closed,
                 COALESCE(paced_epoch = epoch, FALSE) AS is_paced, ",
            $crate::store::listed_state::listed_state!(),
            " AS listed_state FROM builds WHERE "
        )
    };
}
pub(super) use builds_where;

#[derive(sqlx::FromRow)]
pub(super) struct RawBuild {
    pub id: i64,
    pub key: String,
    pub delivery: Option<String>,
    pub wake: i64,
    pub repository_name: String,
    pub subject: String,
    pub place: String,
    pub starts: i64,
    last_input: i64,
    may_go_on: i64,
    status: String,
    reason: String,
    pub needs_person: i64,
    pub created_at: i64,
    pub roused_at: i64,
    pub changed_at: i64,
    pub settled_at: Option<i64>,
    request: String,
    base: Option<String>,
    state: String,
    pub is_issue_closed: i64,
    pub is_paced: bool,
    pub listed_state: String,
}

pub(super) struct Contents {
    pub request: Request,
    pub base: Option<Base>,
    pub build: Build,
    /// The inputs that the build has yet to take, oldest first.
    pub inputs: Vec<Input>,
}

impl Contents {
    /// Leaves the build as it will be once it has taken the inputs that wait for it.
    pub fn with_inputs_taken(mut self) -> Self {
        for input in self.inputs.drain(..) {
            self.build.take(input);
        }
        self
    }
}

impl RawBuild {
    /// Whether a worker, a retry or a follow-up may still come to it.
    pub fn is_open(&self) -> bool {
        self.settled_at.is_none() || self.may_go_on != 0
    }

    /// Its state does not know that it has ended.
    pub fn was_cancelled_unread(&self) -> bool {
        self.reason == UNREADABLE && self.status == Status::Cancelled.name()
    }

    pub fn title(&self) -> Option<String> {
        decode::<Request>(Column::Request, &self.request).ok().map(|request| request.title)
    }

    fn contents(&self, inputs: &[(String,)]) -> Result<Contents, String> {
        let contents = Contents {
            request: decode(Column::Request, &self.request)?,
            base: self.base.as_deref().map(|base| decode(Column::Base, base)).transpose()?,
            build: decode(Column::State, &self.state)?,
            inputs: inputs.iter().map(|(input,)| decode(Column::Input, input)).collect::<Result<_, _>>()?,
        };
        if self.was_cancelled_unread() {
            return Err("it was cancelled while a part of it was unreadable".into());
        }
        Ok(contents)
    }
}

impl Quarantine<'_> {
    /// Fails with [`StoreError::Unreadable`] unless every part can be read.
    pub(super) async fn contents(self, row: &RawBuild) -> Stores<Contents> {
        let mut inputs = Vec::new();
        if row.settled_at.is_none() {
            let unread = "SELECT input FROM inputs WHERE build = $1 AND id > $2 ORDER BY id";
            inputs = self.store.db.fetch(sql!(unread, row.id, row.last_input)).await?;
        }
        row.contents(&inputs).map_err(|problem| StoreError::Unreadable { build: BuildId(row.id), problem })
    }
}

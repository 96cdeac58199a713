//! Turns stored deliveries into builds, and into inputs for them. An event only says where to look.

mod admission;
mod backlog;
mod changes;
mod commands;
pub mod control;
mod discussion;
mod following;
mod given_command;
mod labels;
mod ordering;
mod others_pulls;
mod pass;
mod recovery;
mod sub_issues;
mod sweep;
mod sweep_queue;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use agent_build_analysis::brief::IssueRef;
use agent_build_analysis::secrets::Redactor;
use agent_build_core::Input;
use futures_util::{FutureExt, StreamExt, stream};
use tokio::sync::{Mutex, Notify};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub use self::admission::request_of_label;
pub use self::discussion::{MAX_COMMENT_BYTES, words};
use self::following::Concerning;
pub use self::sub_issues::plan_of;
use crate::config::Settings;
use crate::github::{ApiError, App, Event, EventKind};
use crate::services::Services;
use crate::store::{BuildRow, Delivery, Store, StoreError};

const POLL: Duration = Duration::from_secs(1);
const LONGEST_DELAY_SECONDS: u64 = 300;

/// Deliveries that are taken at once. Those of one repository go one by one, so a slow one holds up only its own.
const MAX_TAKEN: usize = 256;
const MAX_TRIES_UNTIL_SWEEP: u32 = 7;
const LEASE_SECONDS: u64 = 12;
const RENEW_LEASE: Duration = Duration::from_secs(4);

pub struct Intake {
    pub settings: Settings,
    pub store: Store,
    pub app: App,
    pub redactor: Redactor,
    pub arrived: Arc<Notify>,
    /// The App may have got more repositories, so the next sweep is due.
    pub installed: Arc<Notify>,
}

#[derive(Debug, thiserror::Error)]
enum IntakeError {
    #[error("something else about the issue has to finish first")]
    Busy,
    /// Something has to finish first, where that may take long and the sweep will look again.
    #[error("something has to finish first")]
    NotYet,
    #[error(transparent)]
    GitHub(#[from] ApiError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Intake {
    pub fn new(services: &Services, app: App) -> Self {
        Self {
            settings: services.settings.clone(),
            store: services.store.clone(),
            app,
            redactor: services.secrets.redactor.clone(),
            arrived: Arc::default(),
            installed: Arc::default(),
        }
    }

    pub async fn run(&self, shutdown: CancellationToken) {
        let shutdown = &shutdown;
        let mut lines: HashMap<u64, Arc<Mutex<()>>> = HashMap::new();
        let deliveries = stream::unfold((), |()| async { Some((self.next_delivery(shutdown).await?, ())) }).boxed();
        let handling = deliveries.for_each_concurrent(MAX_TAKEN, |delivery| {
            lines.retain(|_, line| Arc::strong_count(line) > 1);
            let line = lines.entry(delivery.event.issue.repository_id).or_default().clone();
            self.take_up(delivery, line, shutdown).boxed()
        });
        tokio::join!(handling.boxed(), shutdown.run_until_cancelled(recovery::keep_recovering(self)));
    }

    async fn next_delivery(&self, shutdown: &CancellationToken) -> Option<Delivery<Event>> {
        while !shutdown.is_cancelled() {
            self.store.deliveries().give_way().await;
            match self.store.deliveries().take().await {
                Ok(Some(delivery)) => return Some(delivery),
                Ok(None) => {}
                Err(error) => tracing::error!("{error}"),
            }
            shutdown.run_until_cancelled(tokio::time::timeout(POLL, self.arrived.notified())).await;
        }
        None
    }

    async fn take_up(&self, delivery: Delivery<Event>, line: Arc<Mutex<()>>, shutdown: &CancellationToken) {
        let Delivery { guid, event, tries } = delivery;
        let IssueRef { repository, number, .. } = &event.issue;
        let span = tracing::info_span!("delivery", delivery = guid, repository, issue = number);
        let work = async {
            let _first = shutdown.run_until_cancelled(line.lock()).await.ok_or(IntakeError::Busy)?;
            self.handle(&guid, &event).boxed().await
        };
        if let Err(error) = self.see_through(&guid, tries, work).instrument(span.clone()).await {
            span.in_scope(|| tracing::error!("{error}"));
        }
    }

    async fn handle(&self, guid: &str, event: &Event) -> Result<(), IntakeError> {
        let at = &event.issue;
        ordering::wait_for_turn(self, guid, event).boxed().await?;
        match &event.kind {
            EventKind::PullChanged => {
                changes::unblock(self, at).await?;
                changes::look_at_issue(self, at).await?;
                following::follow(self, &at.repo(), Concerning::Number(at.number)).await
            }
            EventKind::PullPushed(head) => others_pulls::pushed(self, guid, event, head).boxed().await,
            EventKind::Checked(commit) => {
                changes::release(self, at, |base| base.commits.contains(commit)).await?;
                following::follow(self, &at.repo(), Concerning::Head(commit)).await
            }
            EventKind::Pushed(branch) => {
                changes::release(self, at, |base| base.branch == *branch).await?;
                following::follow(self, &at.repo(), Concerning::Base(branch)).await
            }
            _ if self.app.is_us(event.sender.as_ref()).await? => Ok(()),
            EventKind::Labelled { .. } | EventKind::Found | EventKind::LeftOn => {
                admission::labelled(self, guid, event).boxed().await
            }
            EventKind::Changed => {
                changes::look_at_closed(self, at).await?;
                changes::look_at_issue(self, at).await
            }
            EventKind::Closed => {
                self.store.lists().note_closed(at).await?;
                changes::unblock(self, at).await?;
                changes::look_at_issue(self, at).await
            }
            EventKind::Commented(comment_event) => commands::commented(self, guid, event, comment_event).boxed().await,
            EventKind::Chosen { title, body, options } => {
                admission::start_chosen(self, guid, at, (title, body), *options).boxed().await
            }
        }
    }

    /// Gives the build an input, unless that would change nothing.
    async fn send(&self, row: &mut BuildRow, input: Input) -> Result<(), IntakeError> {
        if row.build.heeds(&input) {
            if !self.store.lookup().append_input(row.id, &input).await? {
                return Err(IntakeError::NotYet);
            }
            row.build.take(input);
        }
        Ok(())
    }

    /// Keeps a taken delivery from other processes while `work` runs, then finishes it or sets its next try.
    async fn see_through(
        &self,
        guid: &str,
        tries: u32,
        work: impl Future<Output = Result<(), IntakeError>>,
    ) -> Result<(), StoreError> {
        let done = CancellationToken::new();
        let work = async {
            let _done = done.drop_guard_ref();
            work.await
        };
        let renew = async {
            while done.run_until_cancelled(tokio::time::sleep(RENEW_LEASE)).await.is_some() {
                self.store.deliveries().defer(guid, LEASE_SECONDS).await.ok();
            }
        };
        let backoff = 2_u64.saturating_pow(tries.saturating_sub(1)).min(LONGEST_DELAY_SECONDS);
        match tokio::join!(Box::pin(work), renew).0 {
            Err(IntakeError::NotYet) if tries < MAX_TRIES_UNTIL_SWEEP => {
                self.store.deliveries().defer(guid, backoff).await
            }
            Ok(()) | Err(IntakeError::NotYet) => self.store.deliveries().finish(guid).await,
            Err(IntakeError::Busy) => self.store.deliveries().put_back(guid, 1).await,
            Err(IntakeError::GitHub(ApiError::Passing { why, retry_after })) => {
                let seconds = retry_after.map_or(backoff, |wait| wait.as_secs() + 1);
                tracing::warn!("GitHub is not available ({why}); trying again in {seconds} s");
                self.store.deliveries().defer(guid, seconds).await
            }
            Err(IntakeError::GitHub(refusal)) => {
                tracing::error!("nothing starts. {}", refusal.explained());
                self.store.deliveries().finish(guid).await
            }
            // It waits until its build can be read, or is cancelled.
            Err(IntakeError::Store(error @ StoreError::Unreadable { .. })) => {
                tracing::warn!("{error}");
                self.store.deliveries().defer(guid, backoff).await
            }
            Err(IntakeError::Store(error)) => Err(error),
        }
    }

    /// Whether a delivery that may start a build of this issue is waiting, or being handled.
    async fn is_being_admitted(&self, issue: &IssueRef) -> Result<bool, StoreError> {
        Ok(self.store.deliveries().unfinished_events::<Event>().await?.iter().any(|event| {
            (event.issue.repository_id, event.issue.number) == (issue.repository_id, issue.number)
                && matches!(event.kind, EventKind::Labelled { .. } | EventKind::Found)
        }))
    }
}

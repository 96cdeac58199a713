//! Finds what no webhook told us: in GitHub's record of failed deliveries, and by a sweep of labelled issues.
//! What it finds is stored as a delivery, and meets the same checks as any other.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use tracing::Instrument;

use super::{Intake, Unfinished};
use crate::brief::IssueRef;
use crate::github::{AllowList, ApiError, Event, Happening, Installation};

const WITH_WEBHOOKS: Duration = Duration::from_secs(300);
const WITHOUT_WEBHOOKS: Duration = Duration::from_secs(30);
const AFTER_OUTAGE: Duration = Duration::from_secs(60);

/// A newer label is left to its webhook, which has the text as it was when labelled.
const WEBHOOK_GRACE: Duration = Duration::from_secs(15);

const DELIVERIES_KEPT: Duration = Duration::from_secs(3 * 24 * 3600);

/// A delivery is listed a while after its time, and the clocks differ.
const OVERLAP: Duration = Duration::from_secs(600);

const REPOSITORIES_AT_ONCE: usize = 4;

/// What one pass has seen.
#[derive(Default)]
struct Pass {
    /// Repository ids and issue numbers.
    labelled: HashSet<(u64, u64)>,
    has_unripe_label: bool,
    met_outage: bool,
}

impl Pass {
    /// One failure does not end a pass.
    fn note<T>(&mut self, what: &str, result: Result<T, impl Into<Unfinished>>) -> Option<T> {
        match result.map_err(Into::into) {
            Ok(value) => return Some(value),
            Err(Unfinished::Busy) => self.has_unripe_label = true,
            Err(Unfinished::GitHub(error)) => {
                self.met_outage |= matches!(error, ApiError::Passing { .. });
                tracing::warn!("cannot check {what} for missed events. {}", error.explained());
            }
            Err(Unfinished::Store(error)) => {
                self.met_outage = true;
                tracing::warn!("cannot check {what} for missed events: {error}");
            }
        }
        None
    }
}

impl Intake {
    fn interval(&self) -> Duration {
        let default = if self.settings.webhooks { WITH_WEBHOOKS } else { WITHOUT_WEBHOOKS };
        self.settings.sweep_interval.map_or(default, |interval| interval.0)
    }

    pub(super) async fn keep_recovering(&self) {
        let mut since = Timestamp::now() - DELIVERIES_KEPT;
        for passes in 0_u64.. {
            let (mut pass, started) = (Pass::default(), Timestamp::now());
            if self.settings.webhooks && pass.note("past deliveries", self.recover_deliveries(since).await).is_some() {
                since = started - OVERLAP;
            }
            let swept = self.sweep(&mut pass).await;
            pass.note("the App's installations", swept);
            if passes == 0 {
                tracing::info!("checked for missed events, and will every {} s", self.interval().as_secs());
            }
            let sooner = [(pass.has_unripe_label, WEBHOOK_GRACE), (pass.met_outage, AFTER_OUTAGE)];
            let sooner = sooner.into_iter().filter_map(|(applies, wait)| applies.then_some(wait));
            tokio::time::sleep(sooner.fold(self.interval(), Duration::min)).await;
        }
    }

    async fn recover_deliveries(&self, since: Timestamp) -> Result<(), Unfinished> {
        for attempt in self.app.failed_deliveries(since).await? {
            if self.store.has_delivery(&attempt.guid).await? {
                continue;
            }
            match self.app.delivered_event(&attempt, &self.settings.label).await {
                Ok(Some(event)) => self.recovered(&attempt.guid, &event).await?,
                // It has expired since it was listed.
                Ok(None) | Err(ApiError::Refused { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    async fn recovered(&self, guid: &str, event: &Event) -> Result<(), Unfinished> {
        self.store.receive(guid, event).await?;
        self.arrived.notify_one();
        Ok(())
    }

    async fn sweep(&self, pass: &mut Pass) -> Result<(), Unfinished> {
        let being_built = self.store.issues_being_built().await?;
        let allowed = self.app.allow_list(self.settings.allow.as_deref()).await?;
        for installation in self.app.installations(&allowed).await? {
            let swept = self.sweep_installation(&installation, &allowed, pass).await;
            pass.note(&format!("installation {}", installation.id), swept);
        }
        for at in being_built {
            if !pass.labelled.contains(&(at.repository_id, at.number)) {
                let span = tracing::info_span!("sweep", repository = at.repository, issue = at.number);
                pass.note(&name(&at), self.withdrawn(&at).instrument(span).await);
            }
        }
        Ok(())
    }

    async fn sweep_installation(
        &self,
        installation: &Installation,
        allowed: &AllowList,
        pass: &mut Pass,
    ) -> Result<(), Unfinished> {
        let mut repositories = installation.repositories().await?;
        repositories.retain(|it| !it.archived && it.has_issues != Some(false) && allowed.has(&it.full_name));
        let swept = stream::iter(repositories).map(|listed| async move {
            let found = self.sweep_repository(installation, listed.id, &listed.full_name).await;
            (listed.full_name, found)
        });
        for (repository, found) in swept.buffer_unordered(REPOSITORIES_AT_ONCE).collect::<Vec<_>>().await {
            for (at, result) in pass.note(&repository, found).unwrap_or_default() {
                pass.labelled.insert((at.repository_id, at.number));
                pass.note(&name(&at), result);
            }
        }
        Ok(())
    }

    async fn sweep_repository(
        &self,
        installation: &Installation,
        repository_id: u64,
        repository: &str,
    ) -> Result<Vec<(IssueRef, Result<(), Unfinished>)>, ApiError> {
        let mut found = Vec::new();
        for number in installation.labelled_issues(repository, &self.settings.label).await? {
            let at = IssueRef { installation: installation.id, repository_id, repository: repository.into(), number };
            let result = self.sweep_issue(&at).await;
            found.push((at, result));
        }
        Ok(found)
    }

    async fn sweep_issue(&self, at: &IssueRef) -> Result<(), Unfinished> {
        if self.is_being_admitted(at).await?
            || self.store.active_build(&at.repository_key(), &at.number.to_string()).await?.is_some()
        {
            return Ok(());
        }
        let Some(found) = self.look_at(at).await? else { return Ok(()) };
        let time = found.labelling.at;
        if self.settings.webhooks && time > Timestamp::now() - WEBHOOK_GRACE.min(self.interval()) {
            return Err(Unfinished::Busy);
        }
        let (guid, happening) = if self.store.is_answered(&found.key, at, time.as_second()).await? {
            (found.left_on_key(), Happening::LeftOn)
        } else {
            (found.key, Happening::Found)
        };
        self.recovered(&guid, &Event { issue: at.clone(), sender: None, happening }).await
    }
}

fn name(at: &IssueRef) -> String {
    format!("{}#{}", at.repository, at.number)
}

//! Drives one build in this process, and decides what Ctrl-C means.

use std::time::Duration;

use agent_build_analysis::brief::{Checkout, Request};
use agent_build_core::money::Usd;
use agent_build_core::{Cancel, Input, Outcome, Stop};
use agent_build_report as report;
use agent_build_report::View;
use anyhow::{Context, Result, bail};
use tokio_util::sync::CancellationToken;

use super::asked_to_stop;
use crate::github::{App, Personal};
use crate::lock::Lock;
use crate::services::Services;
use crate::store::{BuildRow, Lease, NewBuild, Stored, WorkerName, now};
use crate::worker::{GitHubHost, Host, Interview, LocalHost, ReplayHost, Terminal, Verbosity, drive};

/// A build on an issue waits this long for a quota or for GitHub, since nobody would run it again.
const LONGEST_WAIT_SECONDS: i64 = 600;

pub struct Foreground<'a> {
    pub services: &'a Services,
    pub place: Place<'a>,
}

/// Where the code comes from, and where the results go.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Checkout {
        checkout: &'a Checkout,
        terminal: Option<&'a Terminal>,
        verbosity: Verbosity,
    },
    /// Its code is read from GitHub, and nothing is written there.
    PullRequest {
        checkout: &'a Checkout,
        github: &'a Personal,
    },
    /// The checkout's head is the commit to start from. The build rests once it has spent `allowance`.
    Replay {
        checkout: &'a Checkout,
        allowance: Usd,
    },
    Issue(&'a App),
}

pub struct Driven {
    pub view: View,
    /// A signal came, whether or not in time to change the build.
    pub is_interrupted: bool,
    /// It did not cancel the build, which waits for the same command to be run again.
    pub is_left: bool,
}

impl Foreground<'_> {
    /// The same subject is the same build until that ends, so a run that was killed, parked or left carries on.
    pub async fn drive(&self, request: &Request, subject: &str) -> Result<Driven> {
        let store = &self.services.store;
        let _lock = self.lock(subject)?.context("this spec is being built on this commit already")?;
        store.builds().admit(NewBuild { request, subject, delivery: None, told_by: None }).await?;
        let active =
            store.lookup().active_build(&request.origin.key(), subject).await?.context("the build was not stored")?;
        self.carry_on(&active).await
    }

    /// Lets a cancelled build end, if the `run` that had it is gone. One on another machine cannot be told from that.
    pub async fn wind_up(&self, row: &BuildRow) -> Result<()> {
        let store = &self.services.store;
        if store.is_shared() {
            return Ok(());
        }
        let Some(_lock) = self.lock(&row.subject)? else { return Ok(()) };
        match store.lookup().build(row.id).await?.filter(|row| !row.is_settled) {
            Some(active) => self.carry_on(&active).await.map(drop),
            None => Ok(()),
        }
    }

    fn lock(&self, subject: &str) -> Result<Option<Lock>> {
        Lock::try_acquire(&self.services.settings.data_dir.join("runs").join(subject))
    }

    async fn carry_on(&self, active: &BuildRow) -> Result<Driven> {
        let store = &self.services.store;
        let lease =
            store.leases().claim(active.wake, &WorkerName::fresh()).await?.context("the build cannot be claimed")?;
        let (stop, leave, mut is_interrupted) = (asked_to_stop()?, CancellationToken::new(), false);
        let signals = async {
            stop.await;
            is_interrupted = true;
            if self.leaves_at_signal() {
                leave.cancel();
            } else {
                store.lookup().append_input(active.id, &Input::Cancel(Cancel::Interrupted)).await?;
            }
            asked_to_stop()?.await;
            bail!("interrupted twice; run the same command again to finish cancelling")
        };
        let (view, rests_until) = tokio::select! {
            driven = Box::pin(self.drive_to_rest(lease, &leave)) => driven?,
            failed = signals => return failed,
        };
        let is_left = leave.is_cancelled() && rests_until.is_some();
        if is_left {
            // Or the next start would count this one as a worker's death.
            store.builds().save(lease, &view.build, None, None).await?;
        }
        Ok(Driven { view, is_interrupted, is_left })
    }

    fn leaves_at_signal(&self) -> bool {
        match self.place {
            Place::Checkout { terminal, .. } => terminal.is_some_and(Terminal::dismiss),
            Place::Replay { .. } => true,
            Place::PullRequest { .. } | Place::Issue(_) => false,
        }
    }

    async fn drive_to_rest(&self, lease: Lease, leave: &CancellationToken) -> Result<(View, Option<i64>)> {
        let (builds, mut outcome) = (self.services.store.builds(), Outcome::Woke);
        loop {
            let mut stored = builds.load(lease).await?;
            stored.build.apply(outcome);
            let host = self.host(&stored, leave).await?;
            let (view, rests_until) = drive(self.services, host.as_ref(), stored, leave).await?;
            let (Place::Issue(_), Some(until)) = (self.place, rests_until) else { return Ok((view, rests_until)) };
            builds.save(lease, &view.build, None, None).await?;
            outcome = if until - now() > LONGEST_WAIT_SECONDS && view.build.ending().is_none() {
                Outcome::Stopped(Stop::Environment(report::cannot_wait(&view)))
            } else {
                while now() < until && !builds.inputs(lease).await?.iter().any(|(_, input)| input.interrupts()) {
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
                Outcome::Woke
            };
        }
    }

    async fn host<'h>(&'h self, stored: &Stored, leave: &'h CancellationToken) -> Result<Box<dyn Host + 'h>> {
        let (store, lease) = (&self.services.store, stored.lease);
        Ok(match self.place {
            Place::Checkout { checkout, terminal, verbosity } => {
                let interview = terminal.map(|terminal| Interview { terminal, store, lease, leave });
                Box::new(LocalHost::new(checkout.clone()).with_verbosity(verbosity).with_interview(interview))
            }
            Place::PullRequest { checkout, github } => {
                Box::new(LocalHost::new(checkout.clone()).with_repository(github))
            }
            Place::Replay { checkout, allowance } => Box::new(ReplayHost::new(checkout.clone(), allowance)),
            Place::Issue(app) => {
                let issue = stored.request.issue().context("the build has no issue")?;
                Box::new(GitHubHost::new(self.services, app.issue(issue).await, stored))
            }
        })
    }
}

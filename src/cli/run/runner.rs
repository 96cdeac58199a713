//! Drives one build in this process, and decides what Ctrl-C means.

use agent_build_analysis::brief::{Checkout, Request};
use agent_build_core::{Cancel, Input, Options, Outcome};
use agent_build_report::View;
use anyhow::{Context, Result, bail};
use tokio_util::sync::CancellationToken;

use crate::cli::asked_to_stop;
use crate::lock::Lock;
use crate::services::Services;
use crate::store::{BuildRow, NewBuild, WorkerName};
use crate::worker::{Interview, LocalHost, Terminal, Verbosity, drive};

pub struct Runner<'a> {
    pub services: &'a Services,
    pub checkout: &'a Checkout,
    pub terminal: Option<&'a Terminal>,
    pub verbosity: Verbosity,
    pub options: Options,
}

pub struct Driven {
    pub view: View,
    /// A signal came, whether or not in time to change the build.
    pub is_interrupted: bool,
    /// It came at a prompt, and the build waits for the same command to be run again.
    pub is_left: bool,
}

impl Runner<'_> {
    /// A line of progress.
    pub fn say(&self, text: &str) {
        if self.verbosity != Verbosity::Silent {
            eprintln!("{text}");
        }
    }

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
        let mut stored = store.builds().load(lease).await?;
        stored.build.apply(Outcome::Woke);

        let (stop, leave, mut is_interrupted) = (asked_to_stop()?, CancellationToken::new(), false);
        let signals = async {
            stop.await;
            is_interrupted = true;
            if self.terminal.is_some_and(Terminal::dismiss) {
                leave.cancel();
            } else {
                store.lookup().append_input(active.id, &Input::Cancel(Cancel::Interrupted)).await?;
            }
            asked_to_stop()?.await;
            bail!("interrupted twice; run the same command again to finish cancelling")
        };
        let interview = self.terminal.map(|terminal| Interview { terminal, store, lease, leave: &leave });
        let host = LocalHost::new(self.checkout.clone()).with_verbosity(self.verbosity).with_interview(interview);
        let (view, rests_until) = tokio::select! {
            driven = drive(self.services, &host, stored, &leave) => driven?,
            failed = signals => return failed,
        };
        let is_left = leave.is_cancelled() && rests_until.is_some();
        if is_left {
            // Or the next start would count this one as a worker's death.
            store.builds().save(lease, &view.build, None, None).await?;
        }
        Ok(Driven { view, is_interrupted, is_left })
    }
}

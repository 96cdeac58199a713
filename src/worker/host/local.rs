//! A build on a person's checkout, with its progress on standard error.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use indicatif::{ProgressBar, ProgressStyle};

use super::Host;
use crate::brief::Checkout;
use crate::build::{CommitId, Opened, Pull, Stop, Trouble};
use crate::git::{self, Author, Mirror, Remote};
use crate::report::{self, View};
use crate::worker::Fault;

pub struct LocalHost {
    checkout: Checkout,
    /// Draws only on a terminal.
    spinner: ProgressBar,
    printed: Mutex<usize>,
}

impl LocalHost {
    pub fn new(checkout: Checkout) -> Self {
        let style = ProgressStyle::with_template("{spinner} {prefix} {elapsed:.dim} {wide_msg:.dim}");
        let spinner = ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        Self { checkout, spinner, printed: Mutex::new(0) }
    }
}

impl Drop for LocalHost {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}

#[async_trait]
impl Host for LocalHost {
    async fn fetch_base(&self, mirror: &Mirror) -> Result<(CommitId, Option<String>), Fault> {
        let remote = self.remote().await?;
        Ok((mirror.fetch(&remote, &self.checkout.head.0).await?.map_err(anyhow::Error::from)?, None))
    }

    async fn remote(&self) -> Result<Remote, Fault> {
        Ok(Remote { url: self.checkout.dir.to_string_lossy().into(), token: None })
    }

    async fn author(&self) -> Result<Author, Fault> {
        Ok(Author::local())
    }

    async fn push(&self, mirror: &Mirror, commit: &CommitId, wanted: &str) -> Result<String, Fault> {
        git::local::add_branch(&self.checkout.dir, mirror, commit, wanted).await.map_err(|error| {
            let trouble = Trouble::new(
                "The branch cannot be created in the checkout.",
                "Deal with the cause that git gives above.",
            );
            Fault::Stop(Stop::Undeliverable(trouble.with_output(error.output)))
        })
    }

    /// A branch in the checkout is the person's as soon as it is made, so later work gets another.
    async fn fetch_branch(&self, _: &Mirror, _: &str) -> Result<Option<CommitId>, Fault> {
        Ok(None)
    }

    async fn advance(&self, _: &Mirror, _: &CommitId, _: (&str, &CommitId), _: Option<&Pull>) -> Result<bool, Fault> {
        Ok(false)
    }

    async fn deliver(&self, view: &View) -> Result<Option<Opened>, Fault> {
        if let Some((receipt, head)) = view.receipt().zip(view.build.branch().pushed().map(|pushed| &pushed.head))
            && let Err(error) = git::local::add_note(&self.checkout.dir, head, &receipt.to_comment(str::to_owned)).await
        {
            tracing::warn!("the branch has no receipt for `verify`: {error}");
        }
        Ok(None)
    }

    async fn announce_stop(&self, _: &View) -> Result<(), Fault> {
        Ok(())
    }

    async fn show(&self, view: &View) -> Result<(), Fault> {
        let mut printed = self.printed.lock().unwrap_or_else(PoisonError::into_inner);
        for line in report::progress(view).iter().skip(*printed) {
            self.spinner.suspend(|| eprintln!("{line}"));
            *printed += 1;
        }
        self.spinner.set_prefix(report::doing(&view.build));
        self.spinner.set_message("");
        self.spinner.enable_steady_tick(Duration::from_millis(100));
        Ok(())
    }

    fn activity(&self, line: &str) {
        self.spinner.set_message(line.replace(char::is_control, " "));
    }
}

//! The offer to push an approved branch and open its pull request, as the person at the terminal.

use std::process::ExitCode;

use agent_build_analysis::brief::Checkout;
use agent_build_core::Pushed;
use agent_build_report as report;
use agent_build_report::{Body, View, terminal};
use anyhow::{Context, Result, bail};

use crate::cli::{asked_to_stop, on_github};
use crate::git;
use crate::git::{Mirror, Remote};
use crate::github::Personal;
use crate::lock::Lock;
use crate::services::Services;
use crate::worker::Terminal;

pub struct Proposal<'a> {
    pub services: &'a Services,
    pub checkout: &'a Checkout,
    pub terminal: &'a Terminal,
    pub view: &'a View,
    /// The branch that the checkout was on.
    pub base: Option<String>,
    pub closes: Option<u64>,
}

/// All that is known before the person is asked.
struct Prepared<'a> {
    github: Personal,
    repository: &'a str,
    base: &'a str,
    closing: String,
    /// How many commits of HEAD the remote base lacks.
    unpushed: usize,
    mirror: Mirror,
    _in_use: Lock,
}

impl Proposal<'_> {
    /// Fails only when the person said yes and got no pull request.
    pub async fn offer(&self) -> Result<ExitCode> {
        if self.checkout.on_github().is_none() {
            return Ok(ExitCode::SUCCESS);
        }
        let Some(pushed) = self.view.build.branch().pushed() else {
            return Ok(ExitCode::SUCCESS);
        };
        let by_hand = format!("To push it by hand: git push origin {}", pushed.branch);
        let mut stop = std::pin::pin!(asked_to_stop()?);
        let agreed = tokio::select! {
            agreed = self.agree(pushed) => agreed,
            () = &mut stop => {
                self.terminal.say("");
                Ok(None)
            }
        };
        let prepared = match agreed {
            Ok(Some(prepared)) => prepared,
            Ok(None) => {
                self.terminal.say(&format!("Nothing was pushed. {by_hand}"));
                return Ok(ExitCode::SUCCESS);
            }
            Err(error) => {
                self.terminal.say(&format!("No pull request is offered: {}\n{by_hand}", self.told(&error)));
                return Ok(ExitCode::SUCCESS);
            }
        };
        let opened = tokio::select! {
            opened = self.open(&prepared, pushed) => opened,
            () = stop => Err(anyhow::anyhow!("interrupted, so look on GitHub for what has arrived")),
        };
        match &opened {
            Ok(url) => self.terminal.say(&format!("Opened {}", terminal::line(url))),
            Err(error) => self.terminal.say(&format!("error: {}", self.told(error))),
        }
        Ok(if opened.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn told(&self, error: &anyhow::Error) -> String {
        terminal::lines(&self.redact(&format!("{error:#}")))
    }

    fn redact(&self, text: &str) -> String {
        self.services.secrets.redactor.redact(text)
    }

    async fn agree(&self, pushed: &Pushed) -> Result<Option<Prepared<'_>>> {
        let prepared = self.prepare(pushed).await?;
        let Prepared { repository, base, unpushed, .. } = &prepared;
        self.terminal.say(&terminal::unpushed(*unpushed, base, repository));
        let question = terminal::offer(&pushed.branch, repository, base);
        Ok(self.terminal.choose(&question, &["yes", "no"]).await.filter(|word| *word == "yes").map(|_| prepared))
    }

    async fn prepare(&self, pushed: &Pushed) -> Result<Prepared<'_>> {
        let settings = &self.services.settings.github;
        let origin = on_github::origin(self.services, self.checkout).await;
        let repository = origin.with_context(|| format!("`origin` is not on {}.", settings.git_url))?;
        let base = self.base.as_deref().context("the checkout is on no branch that could be its base.")?;
        if Personal::token_variable().is_none() {
            bail!("that needs GH_TOKEN, set to a token that may write to {repository}.");
        }
        let github = Personal::new(settings, repository)?;
        let default = github.default_branch().await.with_context(|| format!("cannot read {repository}"))?;
        let other_base = Some(base).filter(|base| *base != default);
        let closing = self.closes.map(|number| report::closing_line(number, other_base)).unwrap_or_default();

        // The push starts from the mirror, where none of the checkout's settings can add to it or redirect it.
        let (mirror, _in_use) = self.services.mirror(&self.view.request.origin.key()).await?;
        let here = Remote { url: self.checkout.dir.to_string_lossy().into(), token: None };
        mirror.fetch(&here, &pushed.head.0).await??;
        let remote_base = match mirror.fetch(&github.remote(), &format!("refs/heads/{base}")).await? {
            Err(error) if error.output.contains("couldn't find remote ref") => {
                bail!("its base, {base}, is not on {repository}.")
            }
            fetched => fetched?,
        };
        let unpushed = git::local::commits_beyond(&mirror, &remote_base, &self.checkout.head).await?;
        Ok(Prepared { github, repository, base, closing, unpushed, mirror, _in_use })
    }

    /// Returns the pull request's URL.
    async fn open(&self, prepared: &Prepared<'_>, pushed: &Pushed) -> Result<String> {
        let Prepared { github, repository, base, closing, mirror, .. } = prepared;
        let published = mirror.publish(&github.remote(), &pushed.head, &pushed.branch).await;
        let branch = published.context("the branch was not pushed, and is still in the checkout")?;
        if branch != pushed.branch {
            self.terminal.say(&format!("{repository} has another {}, so this one is {branch} there.", pushed.branch));
        }
        let title = self.redact(&report::pull_request_title(self.view));
        let (view, redact) = (self.view, |text: &str| self.redact(text));
        let body = Body::new(view).under(closing).with_template(view, redact).with_report(view, redact).text();
        let opened = github.open_pull_request(&branch, base, &title, &body, view.rests_on_gate_edit()).await;
        Ok(opened.with_context(|| format!("{branch} is pushed, but its pull request was not opened"))?.url)
    }
}

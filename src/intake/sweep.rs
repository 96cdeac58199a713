//! Looks through the allowed repositories, our builds' issues and our pull requests, one call at a time.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use agent_build_analysis::brief::{IssueRef, digest};
use agent_build_analysis::spec;
use agent_build_report as report;
use agent_build_report::Reply;
use futures_util::FutureExt;
use jiff::Timestamp;
use tracing::Instrument;

use super::following::Concerning;
use super::recovery::{Pass, WEBHOOK_GRACE};
use super::sweep_queue::{Subject, SweepQueue, Visit};
use super::{Intake, Unfinished};
use crate::github::{ApiError, CommentEvent, Event, EventKind, Installation};

/// Each half of a pass gets this long, or the interval if that is longer.
const SHORTEST_SHARE: Duration = Duration::from_secs(30);

/// At two calls of a quarter of a second for each, a round of more takes about a minute or longer.
const MOST_TO_POLL: usize = 100;

impl Intake {
    /// Work in progress has a share of the time for itself, so that a `cancel` does not wait for every other repository.
    pub(super) async fn sweep(&self, sweep_queue: &mut SweepQueue, pass: &mut Pass) -> Result<(), Unfinished> {
        let mut in_progress = Vec::new();
        for (subject, issues) in [
            (Subject::RunningBuild, self.store.issues_being_built().await?),
            (Subject::StoppedBuild, self.store.issues_left_to_people().await?),
            (Subject::PullRequests, self.store.followed_repositories().await?),
        ] {
            in_progress.extend(issues.into_iter().map(|at| Visit { subject, at }));
        }
        let repositories = self.allowed_repositories(pass).await?;
        if !self.settings.webhooks && repositories.len() > MOST_TO_POLL && !sweep_queue.has_advised_webhooks {
            sweep_queue.has_advised_webhooks = true;
            tracing::warn!(
                "polling {} repositories, so a label or a command may wait for minutes. Above {MOST_TO_POLL}, use webhooks",
                repositories.len()
            );
        }
        let busy: HashSet<u64> = in_progress.iter().map(|visit| visit.at.repository_id).collect();
        let (busy, quiet): (Vec<Visit>, Vec<Visit>) =
            repositories.into_iter().partition(|visit| busy.contains(&visit.at.repository_id));
        in_progress.extend(busy);
        self.visit_in_turn(in_progress, sweep_queue, pass).await;
        self.visit_in_turn(quiet, sweep_queue, pass).await;
        Ok(())
    }

    async fn allowed_repositories(&self, pass: &mut Pass) -> Result<Vec<Visit>, ApiError> {
        let (allowed, mut visits) = (self.app.allow_list(self.settings.allow.as_deref()).await?, Vec::new());
        for installation in self.app.installations(&allowed).await? {
            if installation.limited_for().await.is_some() {
                pass.met_outage = true;
                continue;
            }
            let listed = installation.repositories().await;
            for it in pass.note(&format!("installation {}", installation.id), listed).unwrap_or_default() {
                if !it.archived && it.has_issues != Some(false) && allowed.has(&it.full_name) {
                    visits.push(Visit { subject: Subject::Repository, at: installation.place_of(&it) });
                }
            }
        }
        Ok(visits)
    }

    async fn visit_in_turn(&self, visits: Vec<Visit>, sweep_queue: &mut SweepQueue, pass: &mut Pass) {
        let (started, share) = (Instant::now(), self.interval().max(SHORTEST_SHARE));
        for visit in sweep_queue.in_turn(visits) {
            if started.elapsed() > share {
                pass.is_cut_short = true;
                return;
            }
            let installation = self.app.installation(visit.at.installation).await;
            if installation.limited_for().await.is_some() {
                pass.met_outage = true;
                continue;
            }
            installation.wait_to_sweep().await;
            self.visit(&installation, &visit, sweep_queue, pass).boxed().await;
            match installation.limited_for().await {
                Some(_) => sweep_queue.note_interruption(&visit),
                None => sweep_queue.note_visit(&visit),
            }
        }
    }

    async fn visit(&self, installation: &Installation, visit: &Visit, sweep_queue: &mut SweepQueue, pass: &mut Pass) {
        let at = &visit.at;
        let (what, result) = match visit.subject {
            Subject::Repository => {
                (at.repository.clone(), self.sweep_repository(installation, at, sweep_queue, pass).await)
            }
            Subject::RunningBuild => {
                let span = tracing::info_span!("sweep", repository = at.repository, issue = at.number);
                (name(at), self.look_at_issue(at).instrument(span).await)
            }
            Subject::StoppedBuild => (name(at), self.look_at_stopped(at).await),
            Subject::PullRequests => {
                (format!("the pull requests of {}", at.repository), self.follow(at, Concerning::All).await)
            }
        };
        pass.note(&what, result);
    }

    async fn sweep_repository(
        &self,
        installation: &Installation,
        repository: &IssueRef,
        sweep_queue: &mut SweepQueue,
        pass: &mut Pass,
    ) -> Result<(), Unfinished> {
        for number in installation.labelled_issues(&repository.repository, &self.settings.label).await? {
            let at = IssueRef { number, ..repository.clone() };
            installation.wait_to_sweep().await;
            pass.note(&name(&at), self.sweep_issue(&at).await);
        }
        if !self.settings.webhooks {
            let (id, started) = (repository.repository_id, Timestamp::now());
            let swept = self.sweep_comments(installation, repository, sweep_queue.comments_due_since(id)).await;
            if pass.note(&format!("the comments of {}", repository.repository), swept).is_some() {
                sweep_queue.note_comments_read(id, started);
            }
        }
        self.create_labels(repository).await
    }

    async fn sweep_comments(
        &self,
        installation: &Installation,
        repository: &IssueRef,
        since: Timestamp,
    ) -> Result<(), Unfinished> {
        let mut declined = Ok(());
        for comment in installation.comments_since(&repository.repository, since).await? {
            let number = comment.html_url.rsplit('/').next().and_then(|last| last.split('#').next()?.parse().ok());
            let is_edited = comment.is_edited();
            let Some((number, comment_event)) = number.zip(CommentEvent::of(comment, None)) else { continue };
            let (key, issue) = (comment_event.key(repository), IssueRef { number, ..repository.clone() });
            if self.store.has_delivery(&key).await? {
                continue;
            }
            if !is_edited {
                self.recovered(&key, &Event { issue, sender: None, kind: EventKind::Commented(comment_event) }).await?;
            } else if comment_event.at >= since && spec::command(&comment_event.body).is_some() {
                declined = declined.and(self.decline_edited(&issue, &comment_event).await);
            }
        }
        declined
    }

    /// An edit gives no command, as with webhooks. Here the first text was never seen either, so its author is told.
    async fn decline_edited(&self, at: &IssueRef, comment_event: &CommentEvent) -> Result<(), Unfinished> {
        let conversation = self.app.issue(at).await;
        if conversation.can_write(&comment_event.author.login).await? {
            let text = report::reply(&Reply::CommandEdited, &self.settings.label);
            match conversation.notify_once(&report::marker("reply", &digest(&comment_event.id)), &text).await {
                Err(refusal @ ApiError::Refused { .. }) => {
                    tracing::warn!("an edited command has no reply. {}", refusal.explained());
                }
                told => told?,
            }
        }
        Ok(self.store.note_answered(&comment_event.key(at)).await?)
    }

    async fn sweep_issue(&self, at: &IssueRef) -> Result<(), Unfinished> {
        if self.is_being_admitted(at).await? {
            return Ok(());
        }
        if let Some(active) = self.store.active_build(&at.repository_key(), &at.number.to_string()).await? {
            return self.absorb_label(at, &active).await;
        }
        let Some(found) = self.look_at(at).await? else { return Ok(()) };
        let time = found.labelling.at;
        if self.settings.webhooks && time > Timestamp::now() - WEBHOOK_GRACE.min(self.interval()) {
            return Err(Unfinished::Busy);
        }
        let (guid, kind) = if self.store.is_answered(&found.key, at, time.as_second()).await? {
            (found.left_on_key(), EventKind::LeftOn)
        } else {
            (found.key, EventKind::Found)
        };
        self.recovered(&guid, &Event { issue: at.clone(), sender: None, kind }).await
    }
}

fn name(at: &IssueRef) -> String {
    format!("{}#{}", at.repository, at.number)
}

//! Looks through the allowed repositories, our builds' issues and our pull requests, one call at a time.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use agent_build_analysis::brief::{IssueRef, RepoRef, digest};
use agent_build_analysis::spec;
use agent_build_report as report;
use agent_build_report::Reply;
use futures_util::FutureExt;
use jiff::Timestamp;
use tracing::Instrument;

use super::changes::look_at_stopped;
use super::following::Concerning;
use super::labels::create_labels;
use super::pass::{Pass, WEBHOOK_GRACE, interval, recovered};
use super::sweep_queue::{Subject, SweepQueue, Visit};
use super::{Intake, IntakeError, admission, changes, following};
use crate::github::{ApiError, CommentEvent, Event, EventKind, Installation};

/// Each half of a pass gets this long, or the interval if that is longer.
const SHORTEST_SHARE: Duration = Duration::from_secs(30);

/// At two calls of a quarter of a second for each, a round of more takes about a minute or longer.
const MOST_TO_POLL: usize = 100;

/// Work in progress has a share of the time for itself, so that a `cancel` does not wait for every other repository.
pub async fn sweep(intake: &Intake, sweep_queue: &mut SweepQueue, pass: &mut Pass) -> Result<(), IntakeError> {
    let lookup = intake.store.lookup();
    let visit =
        |at: IssueRef, subject: fn(u64) -> Subject| Visit { subject: subject(at.number), repository: at.repo() };
    let mut in_progress = Vec::new();
    in_progress.extend(lookup.issues_being_built().await?.into_iter().map(|at| visit(at, Subject::RunningBuild)));
    in_progress.extend(lookup.issues_left_to_people().await?.into_iter().map(|at| visit(at, Subject::StoppedBuild)));
    in_progress
        .extend(lookup.followed_repositories().await?.into_iter().map(|at| visit(at, |_| Subject::PullRequests)));
    let repositories = allowed_repositories(intake, pass).await?;
    if !intake.settings.webhooks && repositories.len() > MOST_TO_POLL && !sweep_queue.has_advised_webhooks {
        sweep_queue.has_advised_webhooks = true;
        tracing::warn!(
            "polling {} repositories, so a label or a command may wait for minutes. Above {MOST_TO_POLL}, use webhooks",
            repositories.len()
        );
    }
    let busy: HashSet<u64> = in_progress.iter().map(|visit| visit.repository.id).collect();
    let (busy, quiet): (Vec<Visit>, Vec<Visit>) =
        repositories.into_iter().partition(|visit| busy.contains(&visit.repository.id));
    in_progress.extend(busy);
    visit_in_turn(intake, in_progress, sweep_queue, pass).await;
    visit_in_turn(intake, quiet, sweep_queue, pass).await;
    Ok(())
}

async fn allowed_repositories(intake: &Intake, pass: &mut Pass) -> Result<Vec<Visit>, ApiError> {
    let (allowed, mut visits) = (intake.app.allow_list(intake.settings.allow.as_deref()).await?, Vec::new());
    for installation in intake.app.installations(&allowed).await? {
        if installation.limited_for().await.is_some() {
            pass.met_outage = true;
            continue;
        }
        let listed = installation.repositories().await;
        for it in pass.note(&format!("installation {}", installation.id), listed).unwrap_or_default() {
            if !it.archived && it.has_issues != Some(false) && allowed.has(&it.full_name) {
                visits.push(Visit { subject: Subject::Repository, repository: installation.place_of(&it) });
            }
        }
    }
    Ok(visits)
}

async fn visit_in_turn(intake: &Intake, visits: Vec<Visit>, sweep_queue: &mut SweepQueue, pass: &mut Pass) {
    let (started, share) = (Instant::now(), interval(intake).max(SHORTEST_SHARE));
    for visit in sweep_queue.in_turn(visits) {
        if started.elapsed() > share {
            pass.is_cut_short = true;
            return;
        }
        let installation = intake.app.installation(visit.repository.installation).await;
        if installation.limited_for().await.is_some() {
            pass.met_outage = true;
            continue;
        }
        installation.wait_to_sweep().await;
        pay_visit(intake, &installation, &visit, sweep_queue, pass).boxed().await;
        match installation.limited_for().await {
            Some(_) => sweep_queue.note_interruption(&visit),
            None => sweep_queue.note_visit(&visit),
        }
    }
}

async fn pay_visit(
    intake: &Intake,
    installation: &Installation,
    visit: &Visit,
    sweep_queue: &mut SweepQueue,
    pass: &mut Pass,
) {
    let repository = &visit.repository;
    let (what, result) = match visit.subject {
        Subject::Repository => {
            (repository.name.clone(), sweep_repository(intake, installation, repository, sweep_queue, pass).await)
        }
        Subject::RunningBuild(number) => {
            let at = &repository.issue(number);
            let span = tracing::info_span!("sweep", repository = at.repository, issue = at.number);
            (name(at), changes::look_at_issue(intake, at).instrument(span).await)
        }
        Subject::StoppedBuild(number) => {
            let at = &repository.issue(number);
            (name(at), look_at_stopped(intake, at).await)
        }
        Subject::PullRequests => (
            format!("the pull requests of {}", repository.name),
            following::follow(intake, repository, Concerning::All).await,
        ),
    };
    pass.note(&what, result);
}

async fn sweep_repository(
    intake: &Intake,
    installation: &Installation,
    repository: &RepoRef,
    sweep_queue: &mut SweepQueue,
    pass: &mut Pass,
) -> Result<(), IntakeError> {
    for number in installation.labelled_issues(&repository.name, &intake.settings.label).await? {
        let at = repository.issue(number);
        installation.wait_to_sweep().await;
        pass.note(&name(&at), sweep_issue(intake, &at).await);
    }
    if !intake.settings.webhooks {
        let (id, started) = (repository.id, Timestamp::now());
        let swept = sweep_comments(intake, installation, repository, sweep_queue.comments_due_since(id)).await;
        if pass.note(&format!("the comments of {}", repository.name), swept).is_some() {
            sweep_queue.note_comments_read(id, started);
        }
    }
    create_labels(intake, repository).await
}

async fn sweep_comments(
    intake: &Intake,
    installation: &Installation,
    repository: &RepoRef,
    since: Timestamp,
) -> Result<(), IntakeError> {
    let mut declined = Ok(());
    for comment in installation.comments_since(&repository.name, since).await? {
        let number = comment.html_url.rsplit('/').next().and_then(|last| last.split('#').next()?.parse().ok());
        let is_edited = comment.is_edited();
        let Some((number, comment_event)) = number.zip(CommentEvent::of(comment, None)) else { continue };
        let (key, issue) = (comment_event.key(&repository.issue(number)), repository.issue(number));
        if intake.store.deliveries().has(&key).await? {
            continue;
        }
        if !is_edited {
            recovered(intake, &key, &Event { issue, sender: None, kind: EventKind::Commented(comment_event) }).await?;
        } else if comment_event.at >= since && spec::command(&comment_event.body).is_some() {
            declined = declined.and(decline_edited(intake, &issue, &comment_event).await);
        }
    }
    declined
}

/// An edit gives no command, as with webhooks. Here the first text was never seen either, so its author is told.
async fn decline_edited(intake: &Intake, at: &IssueRef, comment_event: &CommentEvent) -> Result<(), IntakeError> {
    let conversation = intake.app.issue(at).await;
    if conversation.repo.can_write(&comment_event.author.login).await? {
        let text = report::reply(&Reply::CommandEdited, &intake.settings.label);
        match conversation.notify_once(&report::marker("reply", &digest(&comment_event.id)), &text).await {
            Err(refusal @ ApiError::Refused { .. }) => {
                tracing::warn!("an edited command has no reply. {}", refusal.explained());
            }
            told => told?,
        }
    }
    Ok(intake.store.deliveries().note_answered(&comment_event.key(at)).await?)
}

async fn sweep_issue(intake: &Intake, at: &IssueRef) -> Result<(), IntakeError> {
    if intake.is_being_admitted(at).await? {
        return Ok(());
    }
    if let Some(active) = intake.store.lookup().active_build(&at.repository_key(), &at.number.to_string()).await? {
        return admission::absorb_label(intake, at, &active).await;
    }
    let Some(found) = admission::look_at(intake, at).await? else { return Ok(()) };
    let time = found.labelling.at;
    if intake.settings.webhooks && time > Timestamp::now() - WEBHOOK_GRACE.min(interval(intake)) {
        return Err(IntakeError::Busy);
    }
    let (guid, kind) = if intake.store.deliveries().is_answered(&found.key, at, time.as_second()).await? {
        (found.left_on_key(), EventKind::LeftOn)
    } else {
        (found.key, EventKind::Found)
    };
    recovered(intake, &guid, &Event { issue: at.clone(), sender: None, kind }).await
}

fn name(at: &IssueRef) -> String {
    format!("{}#{}", at.repository, at.number)
}

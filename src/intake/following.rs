//! Our open pull requests: their reviews, their checks, their end, and a base that moves under them.

use super::discussion::Writers;
use super::{Intake, Unfinished};
use crate::brief::IssueRef;
use crate::build::{Cancel, CommitId, Errand, Feedback, Input, Pull, Sighting, Thread, UpdateCause};
use crate::config::Update;
use crate::github::{ApiError, Checks, Issue, Loss, PullRequest, RedCheck, Review};
use crate::spec::{self, Command, Verb};
use crate::store::Known;

const MAX_EXPLAINED: usize = 5;
const MAX_THREADS: usize = 100;
const MAX_THREAD_BYTES: usize = 8_000;

/// Which of a repository's pull requests an event may concern.
pub(super) enum Concerning<'a> {
    All,
    Number(u64),
    Head(&'a CommitId),
    Base(&'a str),
}

impl Concerning<'_> {
    fn includes(&self, known: &Known) -> bool {
        let (build, pull) = (&known.build, known.build.pull());
        match self {
            Self::All => pull.is_some(),
            Self::Number(number) => pull.is_some_and(|pull| pull.opened.number == *number),
            Self::Head(commit) => {
                let foreign = pull.and_then(|pull| pull.notices().foreign_head.as_ref());
                let ours = build.branch().pushed().map(|pushed| &pushed.head);
                [foreign, ours, build.branch().unpushed()].contains(&Some(commit))
            }
            Self::Base(branch) => {
                (pull.is_some() || known.is_delivering())
                    && known.base.as_ref().is_some_and(|base| base.branch.as_deref() == Some(branch))
            }
        }
    }
}

impl Intake {
    pub(super) async fn follow(&self, repository: &IssueRef, which: Concerning<'_>) -> Result<(), Unfinished> {
        let (mut concerned, others): (Vec<Known>, Vec<Known>) = self
            .store
            .followed_builds(&repository.repository_key())
            .await?
            .into_iter()
            .partition(|one| which.includes(one));
        let is_updating = concerned.iter().chain(&others).any(|known| known.build.is_updating());
        let waits_its_turn = matches!(which, Concerning::Base(_));
        let is_in_flux = !matches!(which, Concerning::All) && concerned.iter().any(Known::is_delivering);
        if is_in_flux || (is_updating && waits_its_turn && !concerned.is_empty()) {
            return Err(Unfinished::Busy);
        }
        // So that one pull request that is left in conflict does not take every turn.
        concerned.sort_by_key(|known| known.build.pull().map(|pull| pull.unasked_updates()));
        let (mut due, mut unfinished) = (Vec::new(), None);
        for (index, known) in concerned.iter_mut().enumerate().filter(|(_, known)| !known.is_delivering()) {
            match self.look_at_pull(known).await {
                Ok(Some(state)) if state.mergeable.is_none() => {
                    unfinished = unfinished.or(waits_its_turn.then_some(Unfinished::NotYet));
                }
                Ok(Some(state)) => due.extend(self.wanted_update(known, &state).await?.map(|errand| (index, errand))),
                Ok(None) => {}
                Err(error) => unfinished = Some(error),
            }
        }
        // A conflict costs model calls, so each move of the base pays for one; the next waits for the next move.
        let is_billed = |base| {
            concerned
                .iter()
                .chain(&others)
                .filter_map(|known| known.build.pull())
                .any(|pull| pull.was_updated_for(base))
        };
        let mut affordable = Vec::new();
        for (index, errand) in &due {
            if !matches!(errand, Errand::Update { cause: UpdateCause::Conflict(base), .. } if is_billed(base)) {
                affordable.push((*index, errand.clone()));
            }
        }
        let has_more = affordable.len() > 1;
        if let Some((index, errand)) = affordable.into_iter().next().filter(|_| !is_updating && unfinished.is_none()) {
            self.send(&mut concerned[index], Input::FollowUp(errand)).await?;
            unfinished = (has_more && waits_its_turn).then_some(Unfinished::Busy);
        }
        unfinished.map_or(Ok(()), Err)
    }

    /// `None` when it is not open.
    async fn look_at_pull(&self, known: &mut Known) -> Result<Option<PullRequest>, Unfinished> {
        let (Some(at), Some(pull), Some(pushed)) =
            (known.request.issue(), known.build.pull(), known.build.branch().pushed())
        else {
            return Ok(None);
        };
        let (issue, number, ours) = (self.app.issue(at).await, pull.opened.number, pushed.head.clone());
        let state = match issue.pull_request(number).await {
            Err(ApiError::Lost(Loss::Uninstalled)) => {
                return self.send(known, Input::Cancel(Cancel::PullClosed)).await.map(|()| None);
            }
            Err(ApiError::Lost(_)) => return Ok(None),
            state => state?,
        };
        if !state.is_open() {
            let is_at_our_head = state.head.sha == ours;
            let cancel = if state.merged { Cancel::PullMerged { is_at_our_head } } else { Cancel::PullClosed };
            return self.send(known, Input::Cancel(cancel)).await.map(|()| None);
        }
        self.take_up_reviews(known, &issue, number).await?;
        let (head, conflicts) = (state.head.sha.clone(), state.mergeable.map(|is_clean| !is_clean));
        let checks = match issue.checks(&head.0).await {
            Err(refusal @ ApiError::Refused { .. }) => {
                tracing::warn!("the pull request's checks cannot be read. {}", refusal.explained());
                Checks::default()
            }
            checks => checks?,
        };
        let was_red = |name: &String| {
            known.build.pull().is_some_and(|pull| pull.notices().red.contains(&self.redactor.redact(name)))
        };
        let is_green = checks.has_results && !checks.is_running && !checks.pending.iter().any(was_red);
        let (inherited, red) = self.red_on_base(known, &issue, checks.red).await?;
        let names =
            |checks: &[RedCheck]| checks.iter().map(|check| self.redactor.redact(&check.name)).collect::<Vec<_>>();
        let sighting = Sighting {
            ours: ours.clone(),
            head: head.clone(),
            red: (is_green || !red.is_empty()).then(|| names(&red)),
            red_on_base_too: names(&inherited),
            conflicts,
        };
        self.send(known, Input::Seen(sighting)).await?;
        let fix = |failures| Input::FollowUp(Errand::RedChecks { commit: ours.clone(), failures });
        if head == ours && !checks.is_running && !red.is_empty() && known.build.heeds(&fix(Vec::new())) {
            let mut failures = Vec::new();
            for check in red.iter().take(MAX_EXPLAINED) {
                let mut failure = issue.explain(check).await?;
                failure.detail = spec::without_invisible(&self.redactor.redact(&failure.detail));
                failures.push(failure);
            }
            self.send(known, fix(failures)).await?;
        }
        Ok(Some(state))
    }

    /// Those that fail on the base too, where the work started from it or at its head, and the others.
    async fn red_on_base(
        &self,
        known: &Known,
        issue: &Issue,
        red: Vec<RedCheck>,
    ) -> Result<(Vec<RedCheck>, Vec<RedCheck>), ApiError> {
        let mut theirs = Vec::new();
        if let Some(base) = known.base.as_ref().filter(|_| !red.is_empty()) {
            for at in base.branch.iter().chain([&base.commit.0]) {
                theirs.extend(issue.checks(at).await?.red);
            }
        }
        Ok(red.into_iter().partition(|check| theirs.iter().any(|other| other.name == check.name)))
    }

    async fn take_up_reviews(&self, known: &mut Known, issue: &Issue, number: u64) -> Result<(), Unfinished> {
        let (reviews, mut writers) = (issue.reviews(number).await?, Writers::of(issue));
        let login = |review: &Review| review.user.as_ref().map(|user| user.login.clone());
        let is_remark = |review: &Review| {
            matches!(review.state.as_str(), "COMMENTED" | "APPROVED")
                && review.user.as_ref().is_some_and(|user| !user.is_bot())
        };
        let inline = if reviews.iter().any(is_remark) { issue.review_comments(number).await? } else { Vec::new() };
        let has_inline_fix = |review: &Review| {
            let mut own = inline.iter().filter(|comment| comment.pull_request_review_id == Some(review.id));
            own.any(|comment| matches!(spec::command(&comment.body), Some(Ok(Command { verb: Verb::Fix, .. }))))
        };
        for (index, review) in reviews.iter().enumerate() {
            let (key, body) = (format!("review-{}", review.id), review.body.as_deref().unwrap_or_default());
            let is_withdrawn =
                reviews[index..].iter().any(|later| later.state == "APPROVED" && login(later) == login(review));
            let (text, is_command) = match (review.state.as_str(), spec::command(body)) {
                ("CHANGES_REQUESTED" | "COMMENTED" | "APPROVED", Some(Ok(Command { verb: Verb::Fix, text, .. }))) => {
                    (text, true)
                }
                ("CHANGES_REQUESTED", _) => (spec::visible(body), false),
                ("COMMENTED" | "APPROVED", _) if has_inline_fix(review) => (spec::visible(body), true),
                _ => continue,
            };
            let is_due = |pull: &Pull| !pull.has_heard(&key) && (is_command || pull.takes_reviews());
            if (is_withdrawn && !is_command) || !known.build.pull().is_some_and(is_due) {
                continue;
            }
            if let Some(author) = writers.among(review.user.as_ref()).await? {
                let threads = threads_of(issue, number, review, &mut writers).await?;
                self.send(
                    known,
                    Input::FollowUp(Errand::Feedback(Feedback { key, author, text, threads, is_command })),
                )
                .await?;
            }
        }
        Ok(())
    }

    async fn wanted_update(&self, known: &Known, state: &PullRequest) -> Result<Option<Errand>, Unfinished> {
        let (Some(at), Some(base)) = (known.request.issue(), &known.base) else { return Ok(None) };
        let (conflicts, branch) = (state.mergeable == Some(false), &state.base.name);
        match base.config.update.unwrap_or_default() {
            Update::OnRequest => return Ok(None),
            Update::Conflict if !conflicts => return Ok(None),
            Update::Conflict | Update::Always => {}
        }
        let head = self.app.issue(at).await.head_of(branch).await?;
        let key = format!("update-{head}");
        let is_due = (conflicts || head != base.commit)
            && known.build.pull().is_some_and(|pull| !(pull.has_heard(&key) || pull.waits_for_person()));
        Ok(is_due.then_some(Errand::Update {
            key,
            cause: if conflicts { UpdateCause::Conflict(head) } else { UpdateCause::Moved },
        }))
    }
}

/// Each thread that the review opens or adds to, with what writers have said in it.
async fn threads_of(
    issue: &Issue,
    number: u64,
    review: &Review,
    writers: &mut Writers<'_>,
) -> Result<Vec<Thread>, ApiError> {
    let comments = issue.review_comments(number).await?;
    let mut threads: Vec<Thread> = Vec::new();
    for own in comments.iter().filter(|comment| comment.pull_request_review_id == Some(review.id)) {
        let first = own.in_reply_to_id.unwrap_or(own.id);
        if threads.len() == MAX_THREADS || threads.iter().any(|thread| thread.comment == first) {
            continue;
        }
        let mut said = Vec::new();
        for comment in comments.iter().filter(|comment| comment.in_reply_to_id.unwrap_or(comment.id) == first) {
            if let Some(author) = writers.among(comment.user.as_ref()).await? {
                said.push(format!("{author}: {}", spec::visible(&comment.body)));
            }
        }
        let text = said.join("\n\n");
        let text = text[text.ceil_char_boundary(text.len().saturating_sub(MAX_THREAD_BYTES))..].to_owned();
        threads.push(Thread { comment: first, path: own.path.clone(), line: own.line.or(own.original_line), text });
    }
    Ok(threads)
}

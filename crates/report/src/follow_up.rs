//! What a pull request is told after it has opened.

use agent_build_core::{AttemptView, CHECK_FIXES, Ending, Past, Stop, Trigger, UpdateCause};

use super::proof::Reviewed;
use super::text::quote;
use super::trigger::{cause, commit};
use super::{View, bullets, counted, document, escalation, listed, pull_request, section, stop};

const MAX_PAST: usize = 20;

const TO_IGNORE: &str =
    "list it under `ignore_checks` in `.github/agent-build.yml` on the base, and comment `/agent-build update`";
const LAST_EDIT: &str = "**This warning is no longer kept up to date,** and neither is the draft state: it has changed too often, and each edit may start the checks again. `/agent-build update` resumes it.";

/// The warnings at the top of the body.
pub fn notices(view: &View, is_our_draft: bool) -> String {
    let Some(notices) = view.build.pull().map(|pull| pull.notices()) else { return String::new() };
    let red = (!notices.red.is_empty()).then(|| {
        let draft = if is_our_draft { " This is a draft until they pass." } else { "" };
        let given_up = match notices.has_given_up {
            true => {
                format!(" {CHECK_FIXES} fixes were tried, and no more will be unless you ask with `/agent-build fix`. If no change can make a check pass, {TO_IGNORE}.")
            }
            false => String::new(),
        };
        format!("**Checks are red:** {}.{draft}{given_up}", listed(&notices.red))
    });
    let overdue = (!notices.overdue.is_empty()).then(|| {
        let by_hand = if is_our_draft { " If it skips drafts, mark this ready for review." } else { "" };
        format!(
            "**No result for an hour:** {}. Run it again, or approve its run.{by_hand} If it is gone for good, {TO_IGNORE}.",
            listed(&notices.overdue)
        )
    });
    let inherited = (!notices.red_on_base_too.is_empty())
        .then(|| format!("Red on the base too, and so left alone: {}.", listed(&notices.red_on_base_too)));
    let stale = notices.foreign_head.as_ref().map(|head| {
        format!(
            "**The receipt below is stale:** it does not cover {}, which someone else pushed. `/agent-build update` checks and reviews the branch again.",
            commit(head)
        )
    });
    let conflicts = notices
        .conflicts
        .then(|| "**This branch conflicts with its base.** If no update is running, comment `/agent-build update` to start one.".into());
    let last_edit = notices.is_last_edit.then(|| LAST_EDIT.into());
    let lines: Vec<String> = [last_edit, red, overdue, inherited, stale, conflicts]
        .into_iter()
        .flatten()
        .map(|line| format!("> {line}\n"))
        .collect();
    if lines.is_empty() { String::new() } else { format!("> [!WARNING]\n{}", lines.join(">\n")) }
}

/// The comment that ends a follow-up. None where nobody asked and nothing needs a look.
pub fn follow_up(view: &View) -> Option<String> {
    let (build, trigger) = (&view.build, view.build.trigger());
    let attempt = build.attempt();
    match (build.ending()?, trigger) {
        (Ending::Stopped(Stop::Cancelled(_)) | Ending::Picked(_), _) => None,
        (Ending::Stopped(Stop::NoChanges { summary }), Trigger::Feedback(_) | Trigger::RedChecks { .. }) => {
            let remedy = matches!(trigger, Trigger::RedChecks { .. }).then(|| {
                format!(
                    "If that was an outage or a flake, run the check again. If no change can make it pass, {TO_IGNORE}."
                )
            });
            Some(document([
                format!("**Nothing was changed** for {}. The implementer says:", cause(trigger)),
                quote(summary, 4_000),
                remedy.unwrap_or_default(),
            ]))
        }
        (Ending::Stopped(_), _) => Some(escalation::escalation(view)),
        (_, Trigger::Update { cause, .. })
            if *cause != UpdateCause::Command && attempt.is_some_and(|attempt| attempt.is_carried) =>
        {
            None
        }
        (Ending::Approved(_), Trigger::Update { .. }) if view.reviewed().is_some_and(|it| is_as_reviewed(&it)) => {
            Some("**The branch is up to date** with its base, and the receipt covers it.\n".into())
        }
        (Ending::Approved(_), _) => {
            let (reviewed, head) = (view.reviewed()?, &build.branch().pushed()?.head);
            let news = Some(reviewed.attempt.news.join("\n\n")).filter(|news| !news.is_empty());
            Some(document([
                format!("**Updated** for {}: the branch is at {}.", cause(trigger), commit(head)),
                pull_request::verdict(&reviewed),
                news.map(|news| document(["In the implementer's words:".into(), quote(&news, 5_000)]))
                    .unwrap_or_default(),
                reviewed.look(super::proof::LOOK),
            ]))
        }
    }
}

/// Whether an update found the very tree that was approved before.
fn is_as_reviewed(reviewed: &Reviewed) -> bool {
    reviewed.attempt.is_carried && *reviewed.round.proof.tree() == reviewed.proof_records.gate.tree
}

/// `thread` counts from 1.
pub fn thread_reply(view: &View, thread: u32) -> String {
    let attempt = view.build.attempt();
    let words = |attempt: AttemptView| match attempt.replies.get(&thread) {
        Some(reply) => document(["The implementer says:".into(), quote(reply, 3_000)]),
        None => document([
            "The implementer did not answer this thread. Of the whole review it says:".into(),
            quote(&attempt.news.join("\n\n"), 1_500),
        ]),
    };
    match (view.build.stop(), view.build.branch().pushed()) {
        (None, Some(pushed)) => document([
            format!("The branch is now at {}.", commit(&pushed.head)),
            attempt.map(words).unwrap_or_default(),
        ]),
        (Some(Stop::NoChanges { .. }), _) => {
            document(["Nothing was changed.".into(), attempt.map(words).unwrap_or_default()])
        }
        (stop, _) => format!("Nothing was pushed for this. {}.\n", stop.map(stop::title).unwrap_or_default()),
    }
}

/// What came before the present trigger, for the history comment.
pub fn earlier(view: &View) -> String {
    let past = view.build.earlier();
    let line = |Past { trigger, ending, rounds }: &Past| {
        let ending = match ending {
            Ending::Approved(_) if *rounds == 0 => "Delivered, with the approval carried".into(),
            Ending::Approved(_) | Ending::Picked(_) => "Delivered".into(),
            Ending::Stopped(stop) => stop::title(stop),
        };
        let rounds = if *rounds == 0 { String::new() } else { format!(" ({})", counted(*rounds, "round", "rounds")) };
        format!("For {}: {ending}{rounds}.", cause(trigger))
    };
    section("Earlier", bullets(past.iter().skip(past.len().saturating_sub(MAX_PAST)).map(line)), 6_000)
}

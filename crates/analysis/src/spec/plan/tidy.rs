//! A task as it was typed, made plain.

use std::collections::HashSet;

use agent_build_core::outline::{MAX_TITLE_CHARS, TaskId, TaskSpec};
use agent_build_core::text::single_spaced;

use crate::spec::without_invisible;

const MAX_CONTRACT_BYTES: usize = 16 * 1024;

/// Applying it twice changes nothing. A title that is too long is cut, and stays whole in `work`.
pub fn tidy(task: TaskSpec) -> TaskSpec {
    let mut work = plain(&task.work);
    let mut title = single_spaced(&plain(&task.title));
    if title.is_empty() {
        title = single_spaced(work.lines().next().unwrap_or_default());
    } else if title.chars().nth(MAX_TITLE_CHARS).is_some() {
        work = format!("{title}\n\n{work}").trim_end().into();
    }
    if title.chars().nth(MAX_TITLE_CHARS).is_some() {
        let head: String = title.chars().take(MAX_TITLE_CHARS - 1).collect();
        title = plain(head.rsplit_once(' ').map_or(&head, |(words, _)| words)) + "…";
    }
    let paths = |paths: &[String]| distinct(paths.iter().map(|path| without_dot(&plain(path)).into()));
    let label = |text: Option<String>| text.and_then(|text| filled(&single_spaced(&plain(&text))));
    TaskSpec {
        id: TaskId(plain(&task.id.0)),
        title,
        phase: label(task.phase),
        work,
        verify: plain(&task.verify),
        check: task.check.as_deref().and_then(filled),
        files: paths(&task.files),
        modifies: paths(&task.modifies),
        after: distinct(task.after.iter().map(|id| plain(&id.0))).into_iter().map(TaskId).collect(),
        side: label(task.side),
        journey_step: label(task.journey_step),
        status: task.status,
        source: label(task.source),
        is_redefined: task.is_redefined,
    }
}

/// A contract is in every prompt of every side.
pub fn contract(text: &str) -> Result<String, String> {
    let long = || format!("The `contract` is larger than {} KiB. Shorten it.", MAX_CONTRACT_BYTES >> 10);
    Some(plain(text)).filter(|text| text.len() <= MAX_CONTRACT_BYTES).ok_or_else(long)
}

fn plain(text: &str) -> String {
    without_invisible(&text.replace("\r\n", "\n").replace('\r', "\n")).trim().into()
}

pub(super) fn filled(text: &str) -> Option<String> {
    Some(plain(text)).filter(|text| !text.is_empty())
}

fn without_dot(mut path: &str) -> &str {
    while let Some(rest) = path.strip_prefix("./") {
        path = rest.trim_start_matches('/').trim_start();
    }
    path
}

fn distinct(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    texts.filter(|text| !text.is_empty() && seen.insert(text.clone())).collect()
}

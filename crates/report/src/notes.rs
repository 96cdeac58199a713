//! The remarks at the end of a report, on all that was unusual about the build.

use agent_build_analysis::brief::Confinement;
use agent_build_analysis::brief::uploads::shown;

use super::gate::MAX_BYTES;
use super::{View, bullets, environment, feature, listed, section, tasks};

/// What a maintainer should know about the conditions of the build.
pub fn notes(view: &View) -> String {
    let hosts = (!view.blocked_hosts.is_empty()).then(|| {
        format!(
            "The sandbox blocked {}. The operator can list hosts under `sandbox.allow_hosts`.",
            listed(&view.blocked_hosts)
        )
    });
    let refused = (!view.refused_uploads.is_empty()).then(|| {
        let hosts = listed(&view.refused_uploads);
        format!(
            "The sandbox refused an upload to {hosts}. Only hosts under the operator's `sandbox.allow_hosts` take any."
        )
    });
    let missing = view.base.as_ref().map(|base| &base.submodules_and_lfs.missing).filter(|paths| !paths.is_empty());
    let missing =
        missing.map(|paths| format!("These submodules or Git LFS files could not be fetched: {}.", listed(paths)));
    let edited = view.build.is_edited().then(|| {
        "The issue was edited after this build was asked for, and the edit was not taken up. `/agent-build retry --reset` on the issue starts over from the new text.".into()
    });
    let is_forks = view.base.as_ref().is_some_and(|base| base.confinement == Confinement::Fork);
    let fork = is_forks
        .then(|| "This is a fork's code, so it got none of the operator's variables, files or private hosts.".into());
    let notes = edited
        .into_iter()
        .chain(fork)
        .chain(hosts)
        .chain(refused)
        .chain(feature::remark(view))
        .chain(missing)
        .chain(unread_uploads(view));
    let notes = tasks::remarks(view).into_iter().chain(red_base(view)).chain(environment::remarks(view)).chain(notes);
    section("Notes", bullets(notes), MAX_BYTES)
}

/// For a build that has no receipt yet, which would name the tests.
fn red_base(view: &View) -> Option<String> {
    let baseline = view.baseline().filter(|baseline| !baseline.passed && view.proof_records().is_none())?;
    Some(match &baseline.inherited[..] {
        [] => "The gate was red on the base, before any change.".into(),
        tests => format!("These tests fail on the base, and block nothing: {}.", listed(tests)),
    })
}

/// A line for each reason.
fn unread_uploads(view: &View) -> Vec<String> {
    let mut unread: Vec<_> = view.base.iter().flat_map(|base| &base.uploads.unread).collect();
    unread.sort_by_key(|one| one.obstacle as u8);
    let groups = unread.chunk_by(|one, other| one.obstacle == other.obstacle);
    let lines = groups.filter_map(|group| {
        let urls: Vec<String> = group.iter().map(|one| shown(&one.url)).collect();
        Some(format!("Not shown to the agents, since {}: {}.", group.first()?.obstacle, listed(&urls)))
    });
    lines.collect()
}

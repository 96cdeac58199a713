//! The empty commit that keeps a stopped build's push from starting CI, and how it is kept out of pull requests.

use agent_build_analysis::brief::Base;
use agent_build_core::{Build, CommitId};
use anyhow::Result;

use crate::git::rewrite::history_without;
use crate::git::{Mirror, history};

const SUBJECT: &str = "Keep this unfinished work";
const BODY: &str = "The build stopped, and this empty commit keeps its push from starting CI.\n\
                    A retry takes it off. If you finish the work by hand, drop it first.";

/// How the subject ends, which no convention changes, and what a person's commit that took it over says instead.
const MARKED: &str = "this unfinished work [skip ci]";
const UNMARKED: &str = "this unfinished work";

/// `finish` makes a message of a text, and lets no marker through.
pub fn message(base: &Base, finish: impl Fn(&str) -> String) -> String {
    let subject = base.conventions.conform(SUBJECT, &["chore: keep"]);
    finish(&format!("{subject}\n{BODY}")).replacen(UNMARKED, MARKED, 1)
}

/// What new commits stand on when the branch is at `tip`.
pub async fn start(mirror: &Mirror, base: &Base, build: &Build, tip: &CommitId) -> Result<CommitId> {
    let (Some(pushed), None) = (build.branch().pushed(), build.pull()) else { return Ok(tip.clone()) };
    if build.stop().is_none() {
        return history_without(mirror, &base.commit, tip, MARKED, UNMARKED).await;
    }
    // Until there is a pull request to make, people's commits stay as they are.
    if *tip == pushed.head
        && let [_, parent] = &history::lineage(mirror, tip, 2).await?[..]
        && history_without(mirror, parent, tip, MARKED, UNMARKED).await? == *parent
    {
        return Ok(parent.clone());
    }
    Ok(tip.clone())
}

//! Where the work of a stopped build is.

use agent_build_core::{Breach, Build, Pushed, Stop, TreeId};

use super::stop::problem;
use super::text::{code, inline, quote};
use super::{View, bullets, document, short};

const MAX_LISTED: usize = 20;

/// The tree that holds the work, pushed or not.
pub fn shown_tree(build: &Build) -> Option<&TreeId> {
    build.branch().kept().or(build.branch().pushed().map(|pushed| &pushed.tree))
}

pub fn built(view: &View) -> String {
    let build = &view.build;
    let without_pull = if build.pull().is_none() { build.branch().pushed() } else { None };
    let pushed = without_pull.map(|Pushed { branch, tree, .. }| {
        let interim = build.attempt().and_then(|attempt| attempt.plan.interim_gate).filter(|gate| gate.tree == *tree);
        let has_final = view.base.iter().flat_map(|base| &base.gate.entries).any(|entry| entry.last);
        let gate = match build.gate_on(tree).or(interim) {
            Some(gate) if gate.passed && has_final && build.gate_on(tree).is_none() => {
                "is green, without its `final` entries,"
            }
            Some(gate) if gate.passed => "is green",
            Some(_) => "is red",
            None => "has not run",
        };
        format!("The work is kept on the branch {}. The gate {gate} on its tree, {}.", code(branch), short(tree))
    });
    let stranded = build.branch().unpushed().map(|head| {
        format!("The work is the commit `{head}`. The operator can fetch it from the mirror under `data_dir`.")
    });
    let is_marked = pushed.is_some() && build.branch().is_unfinished() && view.request.issue().is_some();
    let undoing = match view.request.takes_commands() {
        true => "A retry takes that off; to finish by hand, drop it first.",
        false => "To finish by hand, drop it first.",
    };
    let marked = is_marked.then(|| format!("Its last commit is empty, and keeps CI from starting. {undoing}"));
    let withheld = build.pull().is_none().then(|| left_out(build.branch().withheld()));
    let unpushed = build.branch().push_refusal().map(|diagnosis| {
        document(["The work could not be pushed.".into(), problem(diagnosis), inline(&diagnosis.remedy, 1_500)])
    });
    let is_quoted_above = matches!(build.stop(), Some(Stop::Blocked { .. } | Stop::NoChanges { .. }));
    let unquoted = if is_quoted_above { None } else { build.attempt() };
    let summaries = unquoted.map(|attempt| attempt.news.join("\n\n")).filter(|words| !words.is_empty());
    let summaries = summaries.map(|words| document(["In the implementer's words:".into(), quote(&words, 5_000)]));
    document([pushed, marked, withheld, unpushed, stranded, summaries].into_iter().flatten())
}

fn left_out(breaches: &[Breach]) -> String {
    if breaches.is_empty() {
        return String::new();
    }
    let listed = breaches.iter().take(MAX_LISTED).map(|breach| format!("{} {}", code(&breach.path), breach.rule));
    let more = breaches.len().saturating_sub(MAX_LISTED);
    let more = (more > 0).then(|| format!("and {more} more"));
    document(["These changes were left out, and were not pushed:".into(), bullets(listed.chain(more))])
}

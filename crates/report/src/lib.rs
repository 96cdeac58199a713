//! What people read: the history comment, the pull request, the escalation and the terminal's lines. Pure.
//!
//! Whatever a user, an agent or a log said goes through [`text`].

mod account;
mod body;
mod budget;
mod built;
mod check_run;
mod cost;
mod environment;
mod escalation;
mod feature;
mod follow_up;
mod gate;
mod headline;
mod history;
mod notes;
mod pick;
mod proof;
mod proved;
mod pull_request;
mod refusal;
pub mod replay;
mod reply;
mod retro;
mod rounds;
mod spec;
mod stop;
mod summary;
mod task_name;
mod tasks;
mod template;
pub mod terminal;
mod text;
mod trigger;
mod unproven;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use account::Account;
use agent_build_analysis::brief::{Base, Request};
use agent_build_analysis::proof::Records;
use agent_build_core::money::{StageTotal, Usd};
use agent_build_core::{Build, TreeId};
pub use body::Body;
pub use check_run::{Annotation, CheckRun, check_run};
pub use cost::{cost, tokens};
pub use escalation::{cannot_wait, escalation};
pub use follow_up::{follow_up, thread_reply};
pub use history::{doing, headline, history, progress};
pub use pick::picked;
pub use proof::ShownFlag;
pub use proved::{proof_comment, proved};
pub use pull_request::{
    closing_line, commit_message, pull_request, pull_request_title, task_of, task_trailer, unreviewed,
};
pub use refusal::{Refusal, refusal};
pub use reply::{Reply, reply};
pub use retro::retro;
pub use summary::{BuildSummary, Delay};
pub use template::unmet_settings;
pub use trigger::trigger_subject;
pub use unproven::UnprovenLine;

/// GitHub takes 65,536; the rest is room for a marker.
const MAX_BYTES: usize = 65_000;

const MAX_LISTED: usize = 20;

/// A build, with what its state refers to.
#[derive(Debug, Clone)]
pub struct View {
    pub request: Request,
    pub base: Option<Arc<Base>>,
    pub build: Build,
    pub records: Records,
    pub totals: Vec<StageTotal>,
    pub blocked_hosts: Vec<String>,
    /// The public hosts to which an upload was refused.
    pub refused_uploads: Vec<String>,
    /// The bytes sent to each host that the operator lists.
    pub sent: BTreeMap<String, u64>,
    /// The most that a command may raise the build's budget to.
    pub most_budget: Usd,
    pub label: String,
    /// Its address on the dashboard, where that has a public one.
    pub page: Option<String>,
}

/// The first line of a comment of ours, by which we find it again.
pub fn marker(kind: &str, key: &str) -> String {
    format!("<!-- agent-build:{kind} {key} -->")
}

pub fn is_marked(body: &str) -> bool {
    body.starts_with("<!-- agent-build:")
}

pub fn has_marker(body: &str, kind: &str) -> bool {
    body.starts_with(&format!("<!-- agent-build:{kind} "))
}

pub fn fit(markdown: String) -> String {
    text::fit(markdown, MAX_BYTES)
}

/// Joins the blocks that have something in them.
fn document(blocks: impl IntoIterator<Item = String>) -> String {
    let blocks: Vec<String> =
        blocks.into_iter().map(|block| block.trim_end().into()).filter(|block: &String| !block.is_empty()).collect();
    blocks.join("\n\n") + "\n"
}

/// Nothing when it has no body. A long body is cut here, so that it cannot push later sections out.
fn section(title: &str, body: String, max_bytes: usize) -> String {
    if body.trim().is_empty() { String::new() } else { format!("### {title}\n\n{}", text::fit(body, max_bytes)) }
}

fn folded(summary: &str, body: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{}\n\n</details>", body.trim_end())
}

fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {item}\n")).collect()
}

/// How many characters each of `count` texts may have, for all to come to about `total`.
fn share(total: usize, count: usize) -> usize {
    (total / count.max(1)).clamp(40, 1500)
}

fn short(tree: &TreeId) -> String {
    format!("`{}`", tree.0.get(..12).unwrap_or(&tree.0))
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

pub fn duration(millis: u64) -> String {
    match millis / 1000 {
        0..10 => format!("{}.{} s", millis / 1000, millis % 1000 / 100),
        seconds @ 10..120 => format!("{seconds} s"),
        seconds @ 120..10_800 => format!("{} min", (seconds + 30) / 60),
        seconds => format!("{} h", (seconds + 1800) / 3600),
    }
}

/// The first few, as code.
fn listed(items: &[impl AsRef<str>]) -> String {
    let shown: Vec<String> = items.iter().take(MAX_LISTED).map(|item| text::code(item.as_ref())).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

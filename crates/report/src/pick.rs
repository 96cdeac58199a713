//! What came of a pick from a backlog.

use agent_build_core::Pick;

use super::text::{inline, quote};
use super::{View, cost, counted, document};

pub fn picked(view: &View, pick: &Pick) -> String {
    let lead = match view.request.backlog.iter().find(|offered| offered.number == pick.item) {
        Some(item) if view.request.issue().is_none() => format!("**Next is:** {}", inline(&item.title, 200)),
        _ => format!("**Next is #{}**, and its build is starting.", pick.item),
    };
    with_reason(view, lead, &pick.reason)
}

pub fn nothing_ready(view: &View, reason: &str) -> String {
    let items = counted(view.request.backlog.len(), "item", "items");
    with_reason(view, format!("**Nothing is ready** in a backlog of {items}."), reason)
}

fn with_reason(view: &View, lead: String, reason: &str) -> String {
    document([lead, "The pm agent says:".into(), quote(reason, 2_000), cost::by_stage(view)])
}

//! A writer's command, where it was given.

use agent_build_analysis::spec::{Command, Verb};
use agent_build_core::Options;

use crate::github::{CommentEvent, Issue};

pub(super) struct GivenCommand<'a> {
    /// The delivery that brought it.
    pub guid: &'a str,
    pub comment_event: &'a CommentEvent,
    /// The issue or pull request that it is a comment on.
    pub conversation: &'a Issue,
    pub command: Command,
    /// Whether it is only a reply, with no command in it.
    pub is_plain: bool,
}

impl GivenCommand<'_> {
    pub fn options(&self) -> Options {
        let Command { verb, tests_first, budget, .. } = self.command;
        Options { tests_first, budget, plans: verb == Verb::Plan, ..Options::default() }
    }

    pub fn key(&self) -> String {
        format!("comment-{}", self.comment_event.id)
    }
}

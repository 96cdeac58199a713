//! Whose turn it is in the sweep. What has waited longest comes first, so a sweep that a rate limit or the clock
//! cuts short goes on where it stopped.

use std::collections::{HashMap, HashSet};

use agent_build_analysis::brief::RepoRef;
use jiff::{SignedDuration, Timestamp};

use super::pass::OVERLAP;

const COMMENTS_READ_BACK: SignedDuration = SignedDuration::from_hours(24);

/// One thing that the sweep looks at.
pub(super) struct Visit {
    pub subject: Subject,
    pub repository: RepoRef,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    /// Its labelled issues, and without webhooks its comments.
    Repository,
    /// The build of this issue.
    RunningBuild(u64),
    StoppedBuild(u64),
    /// All of ours in the repository.
    PullRequests,
}

type Key = (Subject, u64);

#[derive(Default)]
pub(super) struct SweepQueue {
    visited: HashMap<Key, Timestamp>,
    interrupted: HashSet<Key>,
    /// By repository.
    comments_read: HashMap<u64, Timestamp>,
    /// Whether the log has said that there are too many repositories to poll.
    pub has_advised_webhooks: bool,
}

impl Visit {
    fn key(&self) -> Key {
        (self.subject, self.repository.id)
    }
}

impl SweepQueue {
    pub fn in_turn(&mut self, mut visits: Vec<Visit>) -> Vec<Visit> {
        // Ended builds would pile up. What has waited a day comes first anyway.
        let long_ago = Timestamp::now() - COMMENTS_READ_BACK;
        self.visited.retain(|_, time| *time > long_ago);
        visits.sort_by_key(|visit| self.visited.get(&visit.key()).copied());
        visits
    }

    pub fn note_visit(&mut self, visit: &Visit) {
        self.interrupted.remove(&visit.key());
        self.visited.insert(visit.key(), Timestamp::now());
    }

    /// A visit that met a rate limit keeps its turn, but only once: it may be the cause.
    pub fn note_interruption(&mut self, visit: &Visit) {
        if !self.interrupted.insert(visit.key()) {
            self.note_visit(visit);
        }
    }

    /// In whole hours, so that the list's address stays the same and an unchanged list is free.
    pub fn comments_due_since(&self, repository: u64) -> Timestamp {
        let earliest = Timestamp::now() - COMMENTS_READ_BACK;
        let since = self.comments_read.get(&repository).map_or(earliest, |read| earliest.max(*read - OVERLAP));
        Timestamp::from_second(since.as_second() / 3600 * 3600).unwrap_or(since)
    }

    pub fn note_comments_read(&mut self, repository: u64, time: Timestamp) {
        self.comments_read.insert(repository, time);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turns(sweep_queue: &mut SweepQueue) -> Vec<Visit> {
        let at = |id| RepoRef { installation: 1, id, name: String::new() };
        sweep_queue.in_turn((1..=3).map(|id| Visit { subject: Subject::Repository, repository: at(id) }).collect())
    }

    #[test]
    fn a_visit_that_always_meets_a_limit_is_repeated_once_and_holds_up_no_other() {
        let (mut sweep_queue, mut given) = (SweepQueue::default(), Vec::new());

        for _ in 0..4 {
            let next = turns(&mut sweep_queue).remove(0);
            given.push(next.repository.id);
            if next.repository.id == 2 { sweep_queue.note_interruption(&next) } else { sweep_queue.note_visit(&next) }
        }

        assert_eq!(given, [1, 2, 2, 3]);
    }
}

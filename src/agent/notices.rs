//! Passes on what an agent lets us know, within limits.

use tokio::sync::mpsc::Sender;

use super::{Notice, text};

const MAX_SESSION_BYTES: usize = 4_096;

/// Past this, activity goes untold.
pub const NOTICES_WAITING: usize = 1_024;
const ROOM_FOR_SESSIONS: usize = 16;

/// A turn goes on whether or not anyone listens.
#[derive(Clone)]
pub struct NoticeSender(pub Sender<Notice>);

impl NoticeSender {
    pub fn session(&self, id: &str) {
        if (1..=MAX_SESSION_BYTES).contains(&id.len()) && !id.contains('\0') {
            self.0.try_send(Notice::Session(id.to_owned())).ok();
        }
    }

    pub fn activity(&self, what: &str) {
        let line = text::activity(what);
        if !line.is_empty() && self.0.capacity() > ROOM_FOR_SESSIONS {
            self.0.try_send(Notice::Activity(line)).ok();
        }
    }
}

/// Runs `talk`, and returns its result with the notices that it sent.
#[cfg(test)]
pub fn collect<T>(talk: impl FnOnce(&NoticeSender) -> T) -> (T, Vec<Notice>) {
    let (sender, mut receiver) = tokio::sync::mpsc::channel(NOTICES_WAITING);
    let result = talk(&NoticeSender(sender));
    (result, std::iter::from_fn(|| receiver.try_recv().ok()).collect())
}

//! Passes on what an agent lets us know, within limits.

use tokio::sync::mpsc::UnboundedSender;

use super::{Notice, text};

const MAX_SESSION_BYTES: usize = 4_096;

/// A turn goes on whether or not anyone listens.
#[derive(Clone)]
pub struct Notices(pub UnboundedSender<Notice>);

impl Notices {
    pub fn session(&self, id: &str) {
        if (1..=MAX_SESSION_BYTES).contains(&id.len()) && !id.contains('\0') {
            self.0.send(Notice::Session(id.to_owned())).ok();
        }
    }

    pub fn activity(&self, what: &str) {
        let line = text::activity(what);
        if !line.is_empty() {
            self.0.send(Notice::Activity(line)).ok();
        }
    }
}

/// Runs `talk`, and returns its result with the notices that it sent.
#[cfg(test)]
pub fn collect<T>(talk: impl FnOnce(&Notices) -> T) -> (T, Vec<Notice>) {
    let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
    let result = talk(&Notices(sender));
    (result, std::iter::from_fn(|| receiver.try_recv().ok()).collect())
}

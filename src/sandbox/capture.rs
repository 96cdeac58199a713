use std::collections::VecDeque;

use agent_build_core::text::without_escapes;

const HEAD: usize = 16 * 1024;
const TAIL: usize = 48 * 1024;

/// The start and the end of a stream, in the same memory however long it is.
#[derive(Debug, Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Capture {
    pub fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend(head);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(TAIL);
        self.tail.drain(..excess);
        self.dropped += excess;
    }

    pub fn text(&self) -> String {
        let mut bytes = self.head.clone();
        if self.dropped > 0 {
            bytes.extend(format!("\n[{} bytes left out]\n", self.dropped).bytes());
        }
        bytes.extend(&self.tail);
        let text = String::from_utf8_lossy(&bytes).replace('\0', "");
        // Many tools print colours wherever `CI` is set.
        without_escapes(&text).into()
    }
}

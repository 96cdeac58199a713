//! Splits server-sent events out of chunks as they pass, in bounded memory.

pub struct EventSplitter {
    max_event_bytes: usize,
    line: Vec<u8>,
    data: Vec<u8>,
    /// The current event has passed the limit and will be skipped.
    oversized: bool,
    after_carriage_return: bool,
}

impl EventSplitter {
    pub fn new(max_event_bytes: usize) -> Self {
        Self { max_event_bytes, line: Vec::new(), data: Vec::new(), oversized: false, after_carriage_return: false }
    }

    /// The data of each event that this chunk completes.
    pub fn feed(&mut self, chunk: &[u8]) -> Vec<Vec<u8>> {
        let mut events = Vec::new();
        for &byte in chunk {
            match byte {
                b'\n' if self.after_carriage_return => {}
                b'\n' | b'\r' => events.extend(self.end_line()),
                _ if self.line.is_empty() || self.line.len() + self.data.len() < self.max_event_bytes => {
                    self.line.push(byte)
                }
                _ => self.oversized = true,
            }
            self.after_carriage_return = byte == b'\r';
        }
        events
    }

    /// A last event that lacks its blank line.
    pub fn finish(&mut self) -> Option<Vec<u8>> {
        self.end_line().or_else(|| self.end_line())
    }

    fn end_line(&mut self) -> Option<Vec<u8>> {
        if self.line.is_empty() {
            let (data, oversized) = (std::mem::take(&mut self.data), std::mem::take(&mut self.oversized));
            return Some(data).filter(|data| !oversized && !data.is_empty());
        }
        if let Some(data) = self.line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        }
        self.line.clear();
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_lines_are_joined_and_other_lines_ignored() {
        let mut splitter = EventSplitter::new(100);
        assert_eq!(splitter.feed(b": ping\n\nevent: a\r\ndata:1\r\ndata:2\r\n\r\ndata:3"), [b"1\n2\n"]);
        assert_eq!(splitter.finish().unwrap(), b"3\n");
    }

    #[test]
    fn an_oversized_event_is_skipped_and_the_next_is_read() {
        let stream = format!("data:{}\ndata:1\n\ndata:2\n\n", "x".repeat(100));
        assert_eq!(EventSplitter::new(20).feed(stream.as_bytes()), [b"2\n"]);
    }
}

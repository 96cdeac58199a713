//! Reads an agent's output a line at a time, in bounded memory.

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

pub const MAX_LINE_BYTES: usize = 8 << 20;
const READ_BYTES: usize = 64 << 10;

#[derive(Debug, PartialEq)]
pub enum Line {
    /// Trimmed, never blank, with invalid UTF-8 replaced.
    Text(String),
    TooLong,
}

impl Line {
    /// The JSON object on this line, if that is what it holds.
    pub fn json(&self) -> Option<Value> {
        match self {
            Self::Text(text) if text.starts_with('{') => serde_json::from_str(text).ok(),
            _ => None,
        }
    }
}

pub struct Lines<R> {
    reader: BufReader<R>,
    buffer: Vec<u8>,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(output: R) -> Self {
        Self { reader: BufReader::with_capacity(READ_BYTES, output), buffer: Vec::new() }
    }

    /// None at the end of the output. A pipe that cannot be read has ended too.
    pub async fn next(&mut self) -> Option<Line> {
        loop {
            self.read_piece().await?;
            if self.is_mid_line() {
                while self.read_piece().await.is_some() && self.is_mid_line() {}
                return Some(Line::TooLong);
            }
            let text = self.buffer.trim_ascii();
            if !text.is_empty() {
                return Some(Line::Text(String::from_utf8_lossy(text).into_owned()));
            }
        }
    }

    async fn read_piece(&mut self) -> Option<()> {
        self.buffer.clear();
        let mut piece = (&mut self.reader).take(MAX_LINE_BYTES as u64 + 1);
        (piece.read_until(b'\n', &mut self.buffer).await.ok()? > 0).then_some(())
    }

    fn is_mid_line(&self) -> bool {
        self.buffer.len() > MAX_LINE_BYTES && !self.buffer.ends_with(b"\n")
    }
}

/// Sends `input` and closes `stdin`, while passing on each line of `stdout`. Returns when `stdout` ends.
pub async fn exchange(
    mut stdin: impl AsyncWrite + Unpin,
    stdout: impl AsyncRead + Unpin,
    input: &str,
    mut on_line: impl FnMut(Line),
) {
    let write = async move {
        // An agent need not read its input; its output says how it fared.
        stdin.write_all(input.as_bytes()).await.ok();
        drop(stdin);
        std::future::pending().await
    };
    let read = async {
        let mut lines = Lines::new(stdout);
        while let Some(line) = lines.next().await {
            on_line(line);
            // Whoever takes the notices gets a turn before their queue is full.
            tokio::task::coop::consume_budget().await;
        }
    };
    tokio::select! {
        () = write => {}
        () = read => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn lines_of(output: &[u8]) -> Vec<Line> {
        let mut lines = Vec::new();
        exchange(tokio::io::sink(), output, "", |line| lines.push(line)).await;
        lines
    }

    #[tokio::test]
    async fn blank_lines_are_dropped_and_invalid_utf8_is_replaced() {
        let lines = lines_of(b"one\r\n\n  \nt\xffo").await;

        assert_eq!(lines, [Line::Text("one".into()), Line::Text("t\u{fffd}o".into())]);
    }

    #[tokio::test]
    async fn only_a_line_past_the_limit_is_skipped() {
        let longest = "x".repeat(MAX_LINE_BYTES);

        let lines = lines_of(format!("{longest}\n{longest}{longest}tail\nnext\n{longest}x").as_bytes()).await;

        assert!(lines == [Line::Text(longest), Line::TooLong, Line::Text("next".into()), Line::TooLong]);
    }

    #[tokio::test]
    async fn an_agent_that_never_reads_its_input_is_still_heard() {
        let (stdin, _unread) = tokio::io::duplex(16);
        let mut lines = Vec::new();

        exchange(stdin, &b"done\n"[..], &"prompt".repeat(100), |line| lines.push(line)).await;

        assert_eq!(lines, [Line::Text("done".into())]);
    }
}

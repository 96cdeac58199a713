//! What an agent tells while it works: its session, and its activity.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use crate::agent::Notice;
use crate::sandbox::Capture;
use crate::store::{Artifact, LogId, SpanId, Store, StoreError};
use crate::worker::build_runner::BuildRunner;

/// Lines that come within this time are stored together.
const GATHERING: Duration = Duration::from_millis(250);
/// The limit on one turn's log. Older parts give way.
const MAX_LOG_BYTES: usize = 256 * 1024;

struct Log<'a> {
    store: &'a Store,
    span: SpanId,
    /// Each with its size.
    parts: VecDeque<(LogId, usize)>,
    bytes: usize,
}

/// Returns whether a session was opened.
pub async fn listen(
    runner: &BuildRunner<'_>,
    span: SpanId,
    conversation_name: &str,
    mut notices: mpsc::Receiver<Notice>,
) -> Result<bool, StoreError> {
    let store = &runner.services.store;
    let (mut session, mut log) = (None, Log { store, span, parts: VecDeque::new(), bytes: 0 });
    while let Some(first) = notices.recv().await {
        let (mut lines, until, mut next) = (Capture::default(), Instant::now() + GATHERING, Some(first));
        while let Some(notice) = next {
            match notice {
                Notice::Session(id) if session.as_ref() == Some(&id) => {}
                Notice::Session(id) => {
                    store
                        .artifacts()
                        .keep(runner.lease, Artifact::SessionId { conversation_name }, session.insert(id).as_str())
                        .await?;
                }
                Notice::Activity(line) => {
                    let line = runner.services.redact(&line);
                    runner.host.activity(&line);
                    lines.push(format!("{line}\n").as_bytes());
                }
            }
            next = if Instant::now() < until { timeout_at(until, notices.recv()).await.ok().flatten() } else { None };
        }
        log.append(&lines.text()).await?;
    }
    Ok(session.is_some())
}

impl Log<'_> {
    async fn append(&mut self, text: &str) -> Result<(), StoreError> {
        if text.is_empty() {
            return Ok(());
        }
        self.parts.push_back((self.store.logs().append(self.span, text).await?, text.len()));
        self.bytes += text.len();
        while self.bytes > MAX_LOG_BYTES
            && let Some((oldest, bytes)) = self.parts.pop_front()
        {
            self.store.logs().remove(oldest).await?;
            self.bytes -= bytes;
        }
        Ok(())
    }
}

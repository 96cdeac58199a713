//! Carries ACP messages over an agent's pipes. The protocol crate's own queues have no bounds, so these do.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;

use futures_util::{Sink, Stream, sink, stream};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use crate::agent::lines::{Line, Lines};

/// How much of what we send may lie unread.
const MAX_UNREAD_BYTES: usize = 32 << 20;

type Unread = (String, OwnedSemaphorePermit);

/// The transport, and the writer that has to be polled beside it.
pub fn over(
    stdin: impl AsyncWrite + Unpin,
    stdout: impl AsyncRead + Unpin + Send + 'static,
) -> (impl agent_client_protocol::ConnectTo<agent_client_protocol::Client>, impl Future<Output = Infallible>) {
    let (queue, queued) = mpsc::unbounded_channel();
    (agent_client_protocol::Lines::new(outgoing(queue), incoming(stdout)), write(stdin, queued))
}

fn incoming(stdout: impl AsyncRead + Unpin + Send) -> impl Stream<Item = io::Result<String>> + Send {
    stream::unfold(Lines::new(stdout), |mut lines| async {
        // Lets each message be handled before the next is read.
        tokio::task::yield_now().await;
        loop {
            // Agents log to their output too.
            if let Line::Text(line) = lines.next().await?
                && line.starts_with('{')
            {
                return Some((Ok(line), lines));
            }
        }
    })
}

fn outgoing(queue: mpsc::UnboundedSender<Unread>) -> impl Sink<String, Error = io::Error> + Send {
    let room = Arc::new(Semaphore::new(MAX_UNREAD_BYTES));
    sink::unfold((), move |(), line: String| {
        let taken = u32::try_from(line.len()).ok().and_then(|bytes| room.clone().try_acquire_many_owned(bytes).ok());
        let sent = taken.and_then(|taken| queue.send((line + "\n", taken)).ok());
        std::future::ready(sent.ok_or_else(|| io::Error::other("the agent does not read its input")))
    })
}

async fn write(mut stdin: impl AsyncWrite + Unpin, mut queued: mpsc::UnboundedReceiver<Unread>) -> Infallible {
    while let Some((line, _taken)) = queued.recv().await {
        // If the agent is gone, the end of its output says so.
        stdin.write_all(line.as_bytes()).await.ok();
    }
    std::future::pending().await
}

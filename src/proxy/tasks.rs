//! The tasks of one proxy, so that none outlives it.

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

#[derive(Clone)]
pub(super) struct Tasks {
    tracker: TaskTracker,
    aborted: CancellationToken,
    closed: CancellationToken,
}

impl Tasks {
    pub fn new() -> Self {
        let aborted = CancellationToken::new();
        Self { tracker: TaskTracker::new(), closed: aborted.child_token(), aborted }
    }

    /// Starts a task that `close` cuts off.
    pub fn spawn(&self, task: impl Future<Output: Send + 'static> + Send + 'static) {
        self.tracker.spawn(self.closed.clone().run_until_cancelled_owned(task));
    }

    /// Starts a task that `close` waits for.
    pub fn spawn_to_completion(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(self.aborted.clone().run_until_cancelled_owned(task));
    }

    pub async fn close(&self) {
        self.closed.cancel();
        self.tracker.close();
        self.tracker.wait().await;
    }

    pub fn abort(&self) {
        self.aborted.cancel();
    }
}

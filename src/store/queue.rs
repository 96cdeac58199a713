//! apalis delivers wake-ups and notices dead workers. Its defaults suit short jobs, so each is set here.

use std::time::Duration;

use agent_build_core::BuildId;
use apalis::prelude::{TaskBuilder, WorkerBuilder, WorkerBuilderExt};
use apalis_core::backend::ext::BackendExt;
use apalis_core::backend::{ListWorkers, RunningWorker, WorkerFilter};
use apalis_core::worker::context::WorkerContext;
use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::sql::{Pool, Tx, sql};
use super::{Store, Stores};

const QUEUE: &str = "builds";
const HEARTBEAT: Duration = Duration::from_secs(2);
const MISSED_HEARTBEATS: usize = 3;

/// Finds delayed jobs, and those of other processes.
const POLL: Duration = Duration::from_secs(1);

/// One run of one build slot. It ends with the first job that fails, so a name with a heartbeat still drives its build.
#[derive(Clone)]
pub struct WorkerName(String);

impl WorkerName {
    /// A worker that reuses a name strands that name's job.
    pub fn fresh() -> Self {
        Self(uuid::Uuid::new_v4().simple().to_string())
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

/// A reason to look at a build. One that comes twice, or late, does no harm.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Wake {
    pub build: BuildId,
    pub(super) number: i64,
}

pub(super) async fn push(tx: &mut Tx, wake: Wake, due: i64) -> Stores<()> {
    // Builds count their own attempts.
    let task = TaskBuilder::new(serde_json::to_vec(&wake)?).run_at_timestamp(due.unsigned_abs()).max_attempts(1 << 30);
    let tasks = vec![task.build()];
    let pushed = match tx {
        Tx::Sqlite(tx) => {
            apalis_sqlite::queries::push_tasks(&mut **tx, QUEUE, &tasks).await.map_err(|error| error.to_string())
        }
        Tx::Postgres(tx) => {
            apalis_postgres::queries::push_tasks(&mut **tx, QUEUE, tasks).await.map_err(|error| error.to_string())
        }
    };
    Ok(pushed.map_err(sqlx::Error::Protocol)?)
}

#[derive(Clone, Copy)]
pub struct Queue<'a> {
    pub(super) store: &'a Store,
}

impl Queue<'_> {
    /// After a crash, new builds must not take the slots before the queue has given up on the dead worker.
    async fn wait_for_orphans(self) -> Stores<()> {
        if self
            .store
            .db
            .first::<(i64,)>(sql!("SELECT id FROM builds WHERE place = 'held' AND settled_at IS NULL LIMIT 1"))
            .await?
            .is_none()
        {
            return Ok(());
        }
        let dead_after = HEARTBEAT * MISSED_HEARTBEATS as u32;
        tokio::time::sleep(dead_after + POLL).await;
        // On PostgreSQL, a worker does this as it starts.
        if let Pool::Sqlite(pool) = &self.store.db.writers {
            let requeued = apalis_sqlite::queries::reenqueue_orphaned(
                pool,
                dead_after.as_secs() as i64,
                QUEUE,
                &WorkerFilter::None,
            )
            .await;
            requeued.map_err(|error| sqlx::Error::Protocol(error.to_string()))?;
        }
        Ok(())
    }

    /// One build slot: handles wake-ups one at a time. After `shutdown` it returns when its handler has.
    pub async fn serve<F>(
        self,
        handle: impl Fn(Wake, WorkerName) -> F + Clone + Send + Sync + 'static,
        shutdown: CancellationToken,
    ) where
        F: Future<Output = anyhow::Result<()>> + Send + 'static,
    {
        if let Some(Err(error)) = shutdown.run_until_cancelled(self.wait_for_orphans()).await {
            tracing::warn!("{error}");
        }
        while !shutdown.is_cancelled() {
            let name = WorkerName::fresh();
            let running = TaskTracker::new();
            let work = async {
                self.work(&name, handle.clone(), running.clone(), &shutdown).await;
                running.close();
                running.wait().await;
            };
            tokio::select! {
                () = work => {}
                () = self.keep_alive(&name) => {}
            }
            shutdown.run_until_cancelled(tokio::time::sleep(POLL)).await;
        }
    }

    /// Ends at shutdown, or at the first error of the database or of a job.
    async fn work<F>(
        self,
        name: &WorkerName,
        handle: impl Fn(Wake, WorkerName) -> F + Clone + Send + Sync + 'static,
        running: TaskTracker,
        shutdown: &CancellationToken,
    ) where
        F: Future<Output = anyhow::Result<()>> + Send + 'static,
    {
        let nudges = stream::unfold(self.store.queued.subscribe(), |mut queued| async {
            tokio::time::timeout(POLL, queued.changed()).await.ok();
            Some(((), queued))
        });
        let ending = shutdown.child_token();
        let (stopping, jobs, worker) = (ending.clone(), running.clone(), name.clone());
        let job = move |wake: Wake| {
            // Its own task carries on when apalis drops the job over a database error.
            let (handled, stopping) =
                ((!stopping.is_cancelled()).then(|| jobs.spawn(handle(wake, worker.clone()))), stopping.clone());
            async move {
                let handled = handled.ok_or_else(|| std::io::Error::other("it is left for the next start"))?;
                let result = handled.await.unwrap_or_else(|panic| Err(panic.into()));
                if let Err(error) = &result {
                    tracing::error!(build = %wake.build, "{error:#}");
                    stopping.run_until_cancelled(tokio::time::sleep(HEARTBEAT)).await;
                    stopping.cancel();
                }
                result.map_err(std::io::Error::other)
            }
        };
        // While apalis drains, a write of its own stands still, and would keep the job from the database for good.
        let stop = async move {
            ending.cancelled().await;
            running.close();
            running.wait().await;
            Ok::<(), std::io::Error>(())
        };
        macro_rules! run_on {
            ($storage:expr, $config:expr) => {{
                let config = $config
                    .queue(QUEUE)
                    .batch_size(1)
                    .heartbeat_interval(HEARTBEAT)
                    .missed_heartbeats(MISSED_HEARTBEATS);
                let backend = $storage.with_config(config).poll_with_stream(nudges.boxed());
                WorkerBuilder::new(name.as_str()).backend(backend).concurrency(1).build(job).run_until(stop).await
            }};
        }
        let ended = match &self.store.db.writers {
            Pool::Sqlite(pool) => run_on!(SqliteStorage::<Wake>::new(pool), apalis_sqlite::Config::default()),
            Pool::Postgres(pool) => run_on!(PostgresStorage::<Wake>::new(pool), apalis_postgres::Config::default()),
        };
        if let Err(error) = ended {
            tracing::warn!("a worker lost the queue, and another takes its place: {error}");
        }
    }

    /// apalis has no heartbeat for a job that outlives its worker, and would hand that out again.
    async fn keep_alive(self, name: &WorkerName) {
        let worker = WorkerContext::new(name.as_str());
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            // A beat that fails is made up for by the next.
            match &self.store.db.writers {
                Pool::Sqlite(pool) => {
                    let config = apalis_sqlite::Config::default().queue(QUEUE);
                    apalis_sqlite::queries::keep_alive(pool, &config, &worker).await.ok();
                }
                Pool::Postgres(pool) => {
                    if let Ok(mut connection) = pool.acquire().await {
                        apalis_postgres::queries::keep_alive(&mut *connection, QUEUE, &worker).await.ok();
                    }
                }
            }
        }
    }

    /// The hundred that beat last, the newest first.
    pub(super) async fn workers(self) -> Stores<Vec<RunningWorker>> {
        let listed = match &self.store.db.writers {
            Pool::Sqlite(pool) => {
                let queue = SqliteStorage::<Wake>::new(pool).with_config(apalis_sqlite::Config::default().queue(QUEUE));
                queue.list_workers().await.map_err(|error| error.to_string())
            }
            Pool::Postgres(pool) => {
                let config = apalis_postgres::Config::default().queue(QUEUE);
                PostgresStorage::<Wake>::new(pool)
                    .with_config(config)
                    .list_workers()
                    .await
                    .map_err(|error| error.to_string())
            }
        };
        Ok(listed.map_err(sqlx::Error::Protocol)?)
    }
}

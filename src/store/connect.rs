//! Opens the database, and brings it to this version's format.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, SqlitePool};
use url::Url;

use super::sql::{Db, Pool};
use crate::lock::Lock;

const UNREADABLE_URL: &str = "`database_url` cannot be read";

/// How long a checkpoint waits for other processes, whose writes it holds up meanwhile.
const CHECKPOINT_PATIENCE: Duration = Duration::from_secs(2);

/// Where the database is.
pub enum Location {
    Sqlite(Box<SqliteConnectOptions>),
    Postgres(Url),
}

impl Location {
    pub fn of(data_dir: &Path, url: Option<&str>) -> Result<Self> {
        Ok(match url.map(|url| (url, url.split(':').next())) {
            None => Self::Sqlite(SqliteConnectOptions::new().filename(data_dir.join("agent-build.db")).into()),
            Some((url, Some("sqlite"))) => Self::Sqlite(Box::new(url.parse().context(UNREADABLE_URL)?)),
            Some((url, Some("postgres" | "postgresql"))) => Self::Postgres(url.parse().context(UNREADABLE_URL)?),
            Some(_) => bail!("`database_url` must start with postgres:// or sqlite:"),
        })
    }
}

pub async fn open(data_dir: &Path, url: Option<&str>) -> Result<Db> {
    match Location::of(data_dir, url)? {
        Location::Sqlite(options) => sqlite(*options, data_dir).await,
        Location::Postgres(url) => postgres(PgConnectOptions::from_url(&url).context(UNREADABLE_URL)?).await,
    }
}

async fn sqlite(options: SqliteConnectOptions, data_dir: &Path) -> Result<Db> {
    let options = options
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        // Each checkpoint holds all writes up. In a longer log, most pages are there many times and are copied once.
        .pragma("wal_autocheckpoint", "8000")
        .busy_timeout(Duration::from_secs(30));
    // SQLite has no lock of its own for migrations.
    let _lock = Lock::acquire(&data_dir.join("migrations.lock")).await?;
    // A connection to a file does not go stale.
    let pool = |most| SqlitePoolOptions::new().max_connections(most).test_before_acquire(false);
    // SQLite has one writer at a time, and makes the others sleep and try again. In a pool of one they queue instead.
    let (writers, readers) = (pool(1).connect_lazy_with(options.clone()), pool(3).connect_lazy_with(options));
    let mut connection = writers.acquire().await.context("cannot open the database")?;
    ours(sqlx::migrate!("src/store/migrations/sqlite")).run(&mut *connection).await.map_err(explained)?;
    apalis_sqlite::SqliteStorage::migrations().run(&mut *connection).await.map_err(explained)?;
    Ok(Db { writers: Pool::Sqlite(writers), readers: Pool::Sqlite(readers) })
}

pub async fn checkpoint(pool: &SqlitePool) -> Result<()> {
    // The pool's one connection may be with a task that was cut off.
    let options = SqliteConnectOptions::clone(&pool.connect_options()).create_if_missing(false);
    let mut connection = options.busy_timeout(CHECKPOINT_PATIENCE).connect().await?;
    let (_, logged, copied): (i64, i64, i64) =
        sqlx::query_as("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(&mut connection).await?;
    connection.close().await?;
    if copied < logged {
        bail!("another process is using it");
    }
    Ok(())
}

async fn postgres(options: PgConnectOptions) -> Result<Db> {
    // Migrations change their connection's settings, so they get one of their own.
    let mut connection = options.connect().await.context("cannot open the database")?;
    ours(sqlx::migrate!("src/store/migrations/postgres")).run(&mut connection).await.map_err(explained)?;
    apalis_postgres::PostgresStorage::migrations().run(&mut connection).await.map_err(explained)?;
    connection.close().await?;
    // A worker that stalls inside a transaction must not hold the others up.
    let limit_stalls = "SET idle_in_transaction_session_timeout = '5s'";
    let pool = PgPoolOptions::new().max_connections(10).acquire_timeout(Duration::from_secs(5)).after_connect(
        move |connection, _| Box::pin(async move { sqlx::query(limit_stalls).execute(connection).await.map(drop) }),
    );
    let pool = Pool::Postgres(pool.connect_lazy_with(options));
    Ok(Db { writers: pool.clone(), readers: pool })
}

/// The queue's migrations use the usual table.
fn ours(mut migrator: Migrator) -> Migrator {
    migrator.dangerous_set_table_name("agent_build_migrations");
    migrator
}

fn explained(error: MigrateError) -> anyhow::Error {
    match error {
        MigrateError::VersionMissing(format) => {
            anyhow!("the database has format {format}, written by a newer agent-build: upgrade this one")
        }
        error => anyhow!(error).context("cannot migrate the database"),
    }
}

//! Statements, transactions and migrations, so that the rest of the store is plain SQL.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail};
use backon::{ExponentialBuilder, Retryable};
use sqlx::migrate::MigrateError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteRow, SqliteSynchronous};
use sqlx::{Arguments, FromRow, Sqlite, SqlitePool};

use super::{StoreError, Stores};
use crate::lock::Lock;

#[derive(Clone)]
pub enum Arg {
    Int(Option<i64>),
    Text(Option<String>),
}

#[derive(Clone)]
pub struct Sql {
    pub text: &'static str,
    pub args: Vec<Arg>,
}

macro_rules! sql {
    ($text:expr $(, $arg:expr)* $(,)?) => {
        $crate::store::sql::Sql { text: $text, args: vec![$($arg.into()),*] }
    };
}
pub(super) use sql;

pub trait Row: for<'r> FromRow<'r, SqliteRow> + Send + Unpin {}
impl<T: for<'r> FromRow<'r, SqliteRow> + Send + Unpin> Row for T {}

#[derive(Clone)]
pub struct Db(pub SqlitePool);

pub struct Tx(pub sqlx::Transaction<'static, Sqlite>);

impl Db {
    pub async fn open(data_dir: &Path, url: Option<&str>) -> anyhow::Result<Self> {
        let options = match url {
            None => SqliteConnectOptions::new().filename(data_dir.join("agent-build.db")),
            Some(url) if url.starts_with("sqlite:") => url.parse().context("`database_url` cannot be read")?,
            Some(_) => bail!("`database_url` must start with sqlite:"),
        };
        let options = options
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .busy_timeout(Duration::from_secs(30));
        // SQLite has no lock of its own for migrations.
        let _lock = Lock::acquire(&data_dir.join("migrations.lock")).await?;
        let pool = SqlitePoolOptions::new()
            .max_connections(4)
            .connect_with(options)
            .await
            .context("cannot open the database")?;
        let mut ours = sqlx::migrate!("src/store/migrations/sqlite");
        ours.dangerous_set_table_name("agent_build_migrations");
        match ours.run(&pool).await {
            Err(MigrateError::VersionMissing(format)) => {
                bail!("the database has format {format}, from a newer agent-build: upgrade this one")
            }
            migrated => migrated.context("cannot migrate the database")?,
        }
        apalis_sqlite::SqliteStorage::migrations().run(&pool).await.context("cannot migrate the queue")?;
        Ok(Self(pool))
    }

    pub async fn execute_once(&self, sql: Sql) -> Stores<u64> {
        Ok(sqlx::query_with(sql.text, sql.arguments()?).execute(&self.0).await?.rows_affected())
    }

    pub async fn execute(&self, sql: Sql) -> Stores<u64> {
        persistently(|| self.execute_once(sql.clone())).await
    }

    pub async fn fetch<T: Row>(&self, sql: Sql) -> Stores<Vec<T>> {
        persistently(|| async { Ok(sqlx::query_as_with(sql.text, sql.arguments()?).fetch_all(&self.0).await?) }).await
    }

    pub async fn first<T: Row>(&self, sql: Sql) -> Stores<Option<T>> {
        Ok(self.fetch(sql).await?.into_iter().next())
    }

    pub async fn one<T: Row>(&self, sql: Sql) -> Stores<T> {
        Ok(self.first(sql).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// Takes the write lock at once: a read that later turns into a write cannot wait for it.
    pub async fn begin(&self) -> Stores<Tx> {
        Ok(Tx(self.0.begin_with("BEGIN IMMEDIATE").await?))
    }
}

impl Tx {
    pub async fn execute(&mut self, sql: Sql) -> Stores<u64> {
        Ok(sqlx::query_with(sql.text, sql.arguments()?).execute(&mut *self.0).await?.rows_affected())
    }

    pub async fn first<T: Row>(&mut self, sql: Sql) -> Stores<Option<T>> {
        Ok(sqlx::query_as_with(sql.text, sql.arguments()?).fetch_all(&mut *self.0).await?.into_iter().next())
    }

    pub async fn commit(self) -> Stores<()> {
        Ok(self.0.commit().await?)
    }
}

/// Sits out a short outage, since the result that is waiting to be stored may have been paid for.
pub async fn persistently<T, F: Future<Output = Stores<T>>>(attempt: impl FnMut() -> F) -> Stores<T> {
    let patience = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(100))
        .with_max_delay(Duration::from_secs(2))
        .with_max_times(60);
    let passing = |error: &StoreError| match error {
        StoreError::Database(sqlx::Error::Database(refusal)) => refusal.kind() == sqlx::error::ErrorKind::Other,
        StoreError::Database(error) => {
            matches!(error, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut | sqlx::Error::Protocol(_))
        }
        StoreError::Format(_) | StoreError::Fenced => false,
    };
    attempt.retry(patience).when(passing).notify(|error, _| tracing::warn!("{error}; trying again")).await
}

impl Sql {
    fn arguments(&self) -> Result<sqlx::sqlite::SqliteArguments, sqlx::Error> {
        let mut arguments = sqlx::sqlite::SqliteArguments::default();
        for arg in self.args.iter().cloned() {
            match arg {
                Arg::Int(value) => arguments.add(value),
                Arg::Text(value) => arguments.add(value),
            }
            .map_err(sqlx::Error::Encode)?;
        }
        Ok(arguments)
    }
}

impl From<i64> for Arg {
    fn from(value: i64) -> Self {
        Self::Int(Some(value))
    }
}

impl From<u64> for Arg {
    fn from(value: u64) -> Self {
        Some(value).into()
    }
}

impl From<Option<u64>> for Arg {
    fn from(value: Option<u64>) -> Self {
        Self::Int(value.map(|value| i64::try_from(value).unwrap_or(i64::MAX)))
    }
}

impl From<&str> for Arg {
    fn from(value: &str) -> Self {
        Some(value).into()
    }
}

impl From<String> for Arg {
    fn from(value: String) -> Self {
        value.as_str().into()
    }
}

impl From<Option<&str>> for Arg {
    fn from(value: Option<&str>) -> Self {
        Self::Text(value.map(|text| text.replace('\0', "")))
    }
}

//! The whole database as one file, and back. Neither migrates it, so a backup leaves an older service undisturbed.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};
use tempfile::NamedTempFile;
use tokio::process::Command;
use url::Url;

use super::Location;

impl Location {
    /// The name of its dump in a backup.
    pub fn dump_name(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "database.sqlite",
            Self::Postgres(_) => "database.pgdump",
        }
    }

    /// The database as it is at one moment. Writers are not held up.
    pub async fn dump(&self, file: &Path) -> Result<()> {
        match self {
            Self::Sqlite(options) => {
                let place = options.get_filename();
                ensure!(
                    place.exists(),
                    "there is no database at {}. Give this the service's settings",
                    place.display()
                );
                let mut database = options.clone().busy_timeout(Duration::from_secs(30)).connect().await?;
                sqlx::query("VACUUM INTO $1").bind(file.to_string_lossy()).execute(&mut database).await?;
                Ok(database.close().await?)
            }
            Self::Postgres(url) => run("pg_dump", url, &["--format=custom", "--file"], file).await,
        }
    }

    /// PostgreSQL is not asked: it refuses the load itself.
    pub fn ensure_vacant(&self) -> Result<()> {
        let Self::Sqlite(options) = self else { return Ok(()) };
        for ending in ["", "-wal"] {
            let mut file = options.get_filename().as_os_str().to_owned();
            file.push(ending);
            let file = PathBuf::from(file);
            ensure!(
                !file.exists(),
                "{} exists, and is never overwritten. Stop the service, and move it away",
                file.display()
            );
        }
        Ok(())
    }

    /// All of the dump, or else nothing.
    pub async fn load(&self, file: &Path) -> Result<()> {
        match self {
            Self::Sqlite(options) => {
                let mut dump = SqliteConnectOptions::new().filename(file).connect().await?;
                let (finding,): (String,) = sqlx::query_as("PRAGMA quick_check").fetch_one(&mut dump).await?;
                dump.close().await?;
                ensure!(finding == "ok", "the database in the backup is damaged: {finding}");
                let place = std::path::absolute(options.get_filename())?;
                let mut draft = NamedTempFile::new_in(place.parent().unwrap_or(&place))?;
                std::io::copy(&mut File::open(file)?, &mut draft)?;
                draft.as_file().sync_all()?;
                Ok(draft.persist_noclobber(place).map(drop)?)
            }
            Self::Postgres(url) => {
                let whole_or_not = ["--single-transaction", "--no-owner", "--no-privileges", "--no-comments", "--"];
                run("pg_restore", url, &whole_or_not, file).await.context("the database must be empty")
            }
        }
    }
}

/// The password goes by the environment, where other accounts cannot read it as they can an argument.
async fn run(program: &str, url: &Url, args: &[&str], file: &Path) -> Result<()> {
    let in_query = url.query_pairs().find(|(name, _)| name == "password").map(|(_, password)| password);
    let password = url.password().map(|password| percent_decode_str(password).decode_utf8_lossy()).or(in_query);
    let mut address = url.clone();
    address.set_password(None).ok();
    let others =
        url.query().into_iter().flat_map(|query| query.split('&')).filter(|pair| !pair.starts_with("password="));
    address.set_query(Some(others.collect::<Vec<_>>().join("&")).filter(|query| !query.is_empty()).as_deref());
    let mut command = Command::new(program);
    command.envs(password.map(|password| ("PGPASSWORD", password.into_owned())));
    command.args(["--no-password", "--dbname", address.as_str()]).args(args).arg(file).kill_on_drop(true);
    let output = command.output().await;
    let output =
        output.with_context(|| format!("cannot start {program}. It comes with PostgreSQL's client programs"))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}

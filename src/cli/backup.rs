//! `backup` and `restore`: the database, the secrets and the settings, in one gzipped tar file.

use std::fs::{DirBuilder, File};
use std::io::{IsTerminal, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use tempfile::{NamedTempFile, TempDir};

use crate::config;
use crate::config::{SecretsDir, Settings};
use crate::store::Location;

const STANDARD_STREAM: &str = "-";
/// The files of `secrets_dir`.
const SECRETS: &str = "secrets";
/// The operator's own files, which may hold secrets too.
const SETTINGS: &str = "settings";

#[derive(clap::Args)]
pub struct BackupArgs {
    /// A new file, a folder to make one in, or - for standard output
    file: PathBuf,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// What `backup` wrote, or - for standard input
    file: PathBuf,
}

pub async fn backup(config: Option<&Path>, BackupArgs { mut file }: BackupArgs) -> Result<ExitCode> {
    let is_piped = file == Path::new(STANDARD_STREAM);
    ensure!(!(is_piped && std::io::stdout().is_terminal()), "a backup is not for a terminal: name a file, or pipe it");
    if !is_piped && file.is_dir() {
        file.push(jiff::Timestamp::now().strftime("agent-build-%Y%m%d-%H%M%S.tar.gz").to_string());
    }
    ensure!(is_piped || !file.exists(), "{} exists, and is never overwritten", file.display());
    let (settings, _) = config::load(config)?;
    let (database, scratch) =
        (Location::of(&settings.data_dir, settings.database_url.as_deref())?, scratch(&settings)?);
    let dump = scratch.path().join(database.dump_name());
    database.dump(&dump).await.context("cannot copy the database")?;

    let secrets = files_in(&settings.secrets_dir().0)?;
    let own = [config::file(config)?, settings.github.private_key_file.clone()];
    let own = own.into_iter().flatten().filter(|file| !secrets.contains(file));
    let mut members = vec![("", dump)];
    members.extend(own.map(|file| (SETTINGS, file)));
    members.extend(secrets.iter().map(|file| (SECRETS, file.clone())));
    if is_piped {
        return pack(&members, std::io::stdout().lock()).map(|()| ExitCode::SUCCESS);
    }
    let place = std::path::absolute(&file)?;
    let write = || -> Result<()> {
        // A temporary file is its owner's alone from the start.
        let draft = NamedTempFile::new_in(place.parent().unwrap_or(&place))?;
        pack(&members, &draft)?;
        draft.as_file().sync_all()?;
        Ok(draft.persist_noclobber(&place).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", file.display()))?;
    eprintln!("The backup is in {}. It holds the App's key, so keep it as safe as that.", file.display());
    Ok(ExitCode::SUCCESS)
}

pub async fn restore(config: Option<&Path>, RestoreArgs { file }: RestoreArgs) -> Result<ExitCode> {
    let (settings, _) = config::load(config)?;
    let database = Location::of(&settings.data_dir, settings.database_url.as_deref())?;
    database.ensure_vacant()?;
    let unpacked = scratch(&settings)?;
    let source: Box<dyn Read> = match file == Path::new(STANDARD_STREAM) {
        true => Box::new(std::io::stdin().lock()),
        false => Box::new(File::open(&file).with_context(|| format!("cannot read {}", file.display()))?),
    };
    unpack(source, unpacked.path()).with_context(|| format!("{} is no backup, or is damaged", file.display()))?;
    let dump = unpacked.path().join(database.dump_name());
    ensure!(
        dump.is_file(),
        "the backup has no {}. It restores only to the kind of database that it was made of: check `database_url`",
        database.dump_name()
    );

    // The database comes last, so a restore that is cut off can be repeated.
    let (secrets_dir, own) = (settings.secrets_dir(), files_in(&unpacked.path().join(SETTINGS))?);
    secrets_dir.take_in(&files_in(&unpacked.path().join(SECRETS))?)?;
    let beside = SecretsDir(secrets_dir.0.join(SETTINGS));
    beside.take_in(&own)?;
    database.load(&dump).await.context("cannot restore the database")?;
    eprintln!(
        "The database and the secrets are restored. `agent-build serve` carries on the builds that were in flight."
    );
    if !own.is_empty() {
        eprintln!("Your own settings and key files were not put back. They are in {}.", beside.0.display());
    }
    Ok(ExitCode::SUCCESS)
}

/// In `data_dir`, which no other account may read.
fn scratch(settings: &Settings) -> Result<TempDir> {
    let dir = settings.data_dir.join("scratch");
    let made = DirBuilder::new().recursive(true).mode(0o700).create(&dir).and_then(|()| TempDir::new_in(&dir));
    made.with_context(|| format!("cannot write to `data_dir`, {}", settings.data_dir.display()))
}

fn files_in(dir: &Path) -> Result<Vec<PathBuf>> {
    if !dir.exists() {
        return Ok(Vec::new());
    }
    let entries = dir.read_dir().with_context(|| format!("cannot read {}", dir.display()))?;
    Ok(entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()).collect())
}

/// Each member is a folder of the archive, and a file to put there.
fn pack(members: &[(&str, PathBuf)], sink: impl Write) -> Result<()> {
    let mut archive = tar::Builder::new(GzEncoder::new(sink, Compression::fast()));
    // A large SQLite file has a hole, and would be stored as a kind of member that `unpack` refuses.
    archive.sparse(false);
    for (folder, file) in members {
        let name = Path::new(folder).join(file.file_name().unwrap_or_default());
        archive.append_path_with_name(file, name).with_context(|| file.display().to_string())?;
    }
    Ok(archive.into_inner()?.finish()?.flush()?)
}

fn unpack(source: impl Read, dir: &Path) -> Result<()> {
    let mut archive = tar::Archive::new(GzDecoder::new(source));
    for member in archive.entries()? {
        let mut member = member?;
        let kind = member.header().entry_type();
        ensure!(kind.is_file() || kind.is_dir(), "it holds more than files");
        member.unpack_in(dir)?;
    }
    // The checksum is at the very end.
    Ok(std::io::copy(&mut archive.into_inner(), &mut std::io::sink()).map(drop)?)
}

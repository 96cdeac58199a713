//! Keeps the data folder and the database from growing without end.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use crate::checks::runner::prepared::{entries, is_under_a_copy};
use crate::environment;
use crate::git::Mirror;
use crate::git::packs::collect_garbage;
use crate::lock::{Lock, use_marker};
use crate::sandbox::{READY, is_damaged, remove_tree};
use crate::services::Services;

const INTERVAL: Duration = Duration::from_secs(10 * 60);
const DAY: Duration = Duration::from_secs(24 * 3600);
const MB: u64 = 1024 * 1024;

/// Every snapshot adds a pack to its mirror.
const MAX_PACK_FILES: usize = 200;

/// A mirror, a prepared base, a tool or an image. Each is made again when it is missed.
struct Cache {
    dir: PathBuf,
    unused_for: Duration,
    bytes: u64,
}

pub async fn keep_tidy(services: &Services, shutdown: CancellationToken) {
    while !shutdown.is_cancelled() {
        let round = async {
            tidy(services).await;
            tokio::time::sleep(INTERVAL).await;
        };
        shutdown.run_until_cancelled(round).await;
    }
}

pub async fn tidy(services: &Services) {
    let retention = services.settings.retention;
    // The disk goes first: when it is full, the database can delete nothing.
    let on_disk = prune_caches(services).await.and(prune_leftovers(services).await);
    let stored = services.store.prune(retention.days, retention.log_mb.saturating_mul(MB)).await;
    if let Err(error) = on_disk.and(stored.map_err(Into::into)) {
        tracing::warn!("pruning failed: {error:#}");
    }
}

async fn prune_caches(services: &Services) -> Result<()> {
    let (data, retention) = (&services.settings.data_dir, services.settings.retention);
    let mut dirs = [entries(&data.join("mirrors")), entries(&data.join(environment::FOLDER))].concat();
    for repository in entries(&data.join("bases")) {
        dirs.extend(entries(&repository));
    }
    let mut caches = Vec::new();
    for dir in dirs {
        if dir.is_dir() {
            caches.push(Cache { unused_for: age(&use_marker(&dir)), bytes: size(&dir).await?, dir });
        } else if age(&dir) > DAY && !dir.with_extension("").exists() && !dir.with_extension("git").exists() {
            remove_lock(&dir)?;
        }
    }
    caches.sort_by_key(|cache| cache.unused_for);
    let mut room = retention.cache_mb.saturating_mul(MB);
    let mut cluttered = Vec::new();
    for cache in caches {
        let is_wanted = cache.unused_for < DAY * retention.days && cache.bytes <= room && !is_damaged(&cache.dir);
        let unused = Lock::try_acquire(&use_marker(&cache.dir))?;
        if unused.is_some() && !is_wanted && !is_under_a_copy(data, &cache.dir) {
            // Without its marker, a folder that is half removed is not taken for a whole one.
            for marker in ["ready", READY] {
                std::fs::remove_file(cache.dir.join(marker)).ok();
            }
            if let Err(error) = remove(cache.dir).await {
                tracing::warn!("a cache cannot be removed: {error:#}");
            }
            continue;
        }
        room = room.saturating_sub(cache.bytes);
        if entries(&cache.dir.join("objects/pack")).len() > MAX_PACK_FILES {
            cluttered.push(cache.dir);
        }
    }
    // Last, since it needs room to work in.
    for dir in cluttered {
        if let Some(_unused) = Lock::try_acquire(&use_marker(&dir))? {
            collect_garbage(&Mirror::open(dir).await?, retention.days).await?;
        }
    }
    Ok(())
}

/// What builds left that ended on another machine, or in a crash.
async fn prune_leftovers(services: &Services) -> Result<()> {
    let data = &services.settings.data_dir;
    let builds = entries(&data.join("builds"));
    let active = services.store.active_keys().await?;
    for dir in builds {
        if !dir.file_name().and_then(|name| name.to_str()).is_some_and(|key| active.contains(key)) {
            remove(dir).await?;
        }
    }
    for dir in entries(&data.join("scratch")) {
        if age(&dir) > DAY {
            remove(dir).await?;
        }
    }
    entries(&data.join("runs")).iter().filter(|file| age(file) > DAY).try_for_each(|file| remove_lock(file))
}

fn age(path: &Path) -> Duration {
    let modified = path.metadata().and_then(|file| file.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
    modified.elapsed().unwrap_or_default()
}

async fn size(dir: &Path) -> Result<u64> {
    let output =
        Command::new("du").args(["--summarize", "--block-size=1"]).arg(dir).kill_on_drop(true).output().await?;
    Ok(String::from_utf8_lossy(&output.stdout)
        .split_whitespace()
        .next()
        .and_then(|bytes| bytes.parse().ok())
        .unwrap_or(0))
}

async fn remove(dir: PathBuf) -> Result<()> {
    Ok(tokio::task::spawn_blocking(move || remove_tree(&dir)).await??)
}

fn remove_lock(file: &Path) -> Result<()> {
    if let Some(_unused) = Lock::try_acquire(file)? {
        std::fs::remove_file(file)?;
    }
    Ok(())
}

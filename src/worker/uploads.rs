//! Gathers what people attached, keeps it in the store, and lays it out for agents.

use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_build_analysis::brief::uploads::{MAX_FILES, MAX_TOTAL_BYTES, Unread, Upload, UploadError, Uploads};
use agent_build_analysis::brief::{digest, uploads};
use agent_build_core::Build;
use anyhow::Context;
use tokio::time::{Instant, timeout_at};

use super::build_runner::BuildRunner;
use crate::checks::CheckRunner;
use crate::github::{Downloader, asset_id};
use crate::sandbox::remove_tree;
use crate::step_error::StepError;
use crate::store::Artifact;

/// For all downloads together. Signed addresses last little longer.
const PATIENCE: Duration = Duration::from_secs(4 * 60);

type Fetched = Result<Vec<u8>, UploadError>;

struct Fetcher<'a> {
    runner: &'a BuildRunner<'a>,
    downloader: Downloader,
    pull: Option<u64>,
    deadline: Instant,
    /// Asked for when the first image turns out to be private.
    signed: Option<Vec<String>>,
}

impl Fetcher<'_> {
    async fn download(&self, url: &str) -> Fetched {
        timeout_at(self.deadline, self.downloader.fetch(url)).await.unwrap_or(Err(UploadError::Unavailable))
    }

    async fn fetch(&mut self, url: &str) -> Result<Fetched, StepError> {
        let fetched = self.download(url).await;
        if fetched != Err(UploadError::Denied) || asset_id(url).is_none() {
            return Ok(fetched);
        }
        if self.signed.is_none() {
            self.signed = Some(self.runner.host.rendered_images(self.pull).await?);
        }
        Ok(match self.downloader.signed_form(url, self.signed.as_deref().unwrap_or_default()) {
            Some(signed) => self.download(signed).await,
            None => fetched,
        })
    }
}

/// What was fetched before is not fetched again, nor is what can never be read.
pub async fn gather_uploads(runner: &BuildRunner<'_>, build: &Build) -> Result<Uploads, StepError> {
    let (store, links) = (&runner.services.store, uploads::links(&runner.request, build));
    let mut gathered = Uploads::default();
    if links.is_empty() {
        return Ok(gathered);
    }
    let known = runner.frozen_base().map(|base| base.uploads.unread.clone()).unwrap_or_default();
    let is_lasting = |one: &&Unread| matches!(one.obstacle, UploadError::TooLarge | UploadError::Unreadable);
    let lasting: Vec<&Unread> = known.iter().filter(is_lasting).collect();
    let mut fetcher = Fetcher {
        runner,
        downloader: Downloader::new(&runner.services.settings.github.git_url)?,
        pull: build.pull().map(|pull| pull.opened.number),
        deadline: Instant::now() + PATIENCE,
        signed: None,
    };
    let (mut tried, mut room) = (0, MAX_TOTAL_BYTES);
    for link in links {
        if !fetcher.downloader.is_attached(&link) {
            continue;
        }
        let (key, url, mut is_kept) = (digest(&link.url), link.url, false);
        let fetched = if !fetcher.downloader.may_fetch(&url) {
            Err(UploadError::Elsewhere)
        } else if let Some(earlier) = lasting.iter().find(|one| one.url == url) {
            Err(earlier.obstacle)
        } else if tried == MAX_FILES {
            Err(UploadError::TooMuch)
        } else {
            let kept = store.artifacts().kept(runner.lease.id, Artifact::Upload(&key)).await?;
            (tried, is_kept) = (tried + 1, kept.is_some());
            match kept {
                Some(content) => Ok(content),
                None => fetcher.fetch(&url).await?,
            }
        };
        let named = fetched.and_then(|content| {
            let name = uploads::file_name(gathered.files.len() + 1, &url, &content)?;
            room = room.checked_sub(content.len()).ok_or(UploadError::TooMuch)?;
            Ok((name, content))
        });
        match named {
            Ok((name, content)) => {
                if !is_kept {
                    store.artifacts().keep(runner.lease, Artifact::Upload(&key), content).await?;
                }
                gathered.files.push(Upload { url, name });
            }
            Err(obstacle) => gathered.unread.push(Unread { url, obstacle }),
        }
    }
    Ok(gathered)
}

/// Returns the folder, if there is anything to put in it.
pub async fn lay_out_uploads(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
) -> Result<Option<PathBuf>, StepError> {
    let (files, dir) = (&check_runner.base.uploads.files, check_runner.sandbox.uploads_outside());
    if files.is_empty() {
        return Ok(None);
    }
    remove_tree(&dir).and_then(|()| std::fs::create_dir_all(&dir)).with_context(|| unwritable(&dir))?;
    for Upload { url, name } in files {
        let content = runner.services.store.artifacts().kept(runner.lease.id, Artifact::Upload(&digest(url))).await?;
        tokio::fs::write(dir.join(name), content.unwrap_or_default()).await.with_context(|| unwritable(&dir))?;
    }
    Ok(Some(dir))
}

fn unwritable(dir: &Path) -> String {
    format!("cannot write the uploads to {}", dir.display())
}

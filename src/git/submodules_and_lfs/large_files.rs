//! Git LFS. Contents are kept beside the mirror's objects, where sandboxes can read them.
//! The server is the repository's own: a `.lfsconfig` could send the token anywhere.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_build_analysis::brief::{PinnedPath, SubmodulesAndLfs};
use agent_build_core::TreeId;
use anyhow::{Result, ensure};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Outage;
use crate::git::command::{Git, fields};
use crate::git::{AccessToken, Mirror, Remote, submodules_and_lfs};

const MAX_POINTER_BYTES: u64 = 1024;
const MAX_TOTAL_BYTES: u64 = 2 << 30;
const BATCH: usize = 100;
const MEDIA_TYPE: &str = "application/vnd.git-lfs+json";

#[derive(Clone, Serialize)]
struct Pointer {
    oid: String,
    size: u64,
}

#[derive(Deserialize)]
struct Batch {
    objects: Vec<Offered>,
}

#[derive(Deserialize)]
struct Offered {
    oid: String,
    #[serde(default)]
    actions: BTreeMap<String, Action>,
}

#[derive(Deserialize)]
struct Action {
    href: String,
    #[serde(default)]
    header: BTreeMap<String, String>,
}

pub async fn uses_lfs(mirror: &Mirror, tree: &TreeId) -> bool {
    let grep = ["grep", "--files-with-matches", "filter=lfs", &tree.0, "--", ":(glob)**/.gitattributes"];
    mirror.ask(&grep).await.is_ok_and(|files| !files.is_empty())
}

/// The `paths` that `tree` says belong in LFS.
pub async fn in_lfs(mirror: &Mirror, tree: &TreeId, paths: &[&str]) -> Result<BTreeSet<String>> {
    if !uses_lfs(mirror, tree).await {
        return Ok(BTreeSet::new());
    }
    let scratch = tempfile::tempdir()?;
    let git = |args: &[&str]| mirror.git(args).env("GIT_INDEX_FILE", scratch.path().join("index"));
    git(&["read-tree", &tree.0]).bytes().await?;
    let answers = git(&["check-attr", "--cached", "-z", "--stdin", "filter"]).input(paths.join("\0")).bytes().await?;
    let answers: Vec<&[u8]> = fields(&answers).collect();
    let in_lfs = answers.chunks_exact(3).filter(|answer| answer[2] == b"lfs");
    Ok(in_lfs.map(|answer| String::from_utf8_lossy(answer[0]).into()).collect())
}

pub async fn attach_large_files(
    mirror: &Mirror,
    remote: &Remote,
    tree: &TreeId,
    found: &mut SubmodulesAndLfs,
) -> Result<()> {
    let mut small = submodules_and_lfs::listing(mirror, &tree.0).await?;
    small.retain(|entry| entry.size.is_some_and(|size| size <= MAX_POINTER_BYTES));
    let in_lfs = in_lfs(mirror, tree, &small.iter().map(|entry| entry.path.as_str()).collect::<Vec<_>>()).await?;
    small.retain(|entry| in_lfs.contains(&entry.path));
    let blobs = mirror.blobs(&small.iter().map(|entry| entry.id.clone()).collect::<Vec<_>>()).await?;
    let pointers: Vec<(String, Pointer)> =
        small.into_iter().zip(blobs).filter_map(|(entry, blob)| Some((entry.path, pointer(&blob?)?))).collect();

    let (mut wanted, mut total) = (Vec::new(), 0_u64);
    for (_, pointer) in &pointers {
        total = total.saturating_add(pointer.size);
        if total <= MAX_TOTAL_BYTES && !large_file(mirror, &pointer.oid).exists() {
            wanted.push(pointer.clone());
        }
    }
    std::fs::create_dir_all(large_file(mirror, ""))?;
    for batch in wanted.chunks(BATCH) {
        let fetched = match &remote.token {
            Some(token) => download(mirror, &remote.url, token, batch).await,
            None => copy_from_checkout(mirror, Path::new(&remote.url), batch).await,
        };
        if let Err(error) = fetched {
            let is_passing = |error: &reqwest::Error| {
                !error.is_decode() && error.status().is_none_or(|status| status.is_server_error() || status == 429)
            };
            if error.downcast_ref().is_some_and(is_passing) {
                return Err(Outage(format!("Git LFS: {error:#}")).into());
            }
            tracing::warn!("files in Git LFS cannot be fetched: {error:#}");
        }
    }
    for (path, Pointer { oid, .. }) in pointers {
        if large_file(mirror, &oid).exists() {
            found.large_files.push(PinnedPath { path, id: oid });
        } else {
            found.missing.push(path);
        }
    }
    Ok(())
}

fn large_file(mirror: &Mirror, oid: &str) -> PathBuf {
    mirror.dir().join("objects/lfs").join(oid)
}

async fn copy_from_checkout(mirror: &Mirror, dir: &Path, pointers: &[Pointer]) -> Result<()> {
    let git_dir = dir.join(Git::in_checkout(dir, &["rev-parse", "--git-common-dir"]).text().await?);
    for Pointer { oid, .. } in pointers {
        let stored = git_dir.join("lfs/objects").join(&oid[..2]).join(&oid[2..4]).join(oid);
        if stored.exists() {
            let copy = tempfile::NamedTempFile::new_in(large_file(mirror, ""))?;
            tokio::fs::copy(stored, &copy).await?;
            copy.persist(large_file(mirror, oid))?;
        }
    }
    Ok(())
}

async fn download(mirror: &Mirror, url: &str, token: &AccessToken, pointers: &[Pointer]) -> Result<()> {
    let client =
        crate::http_client::builder().read_timeout(Duration::from_secs(60)).user_agent("agent-build").build()?;
    let body = serde_json::json!({"operation": "download", "transfers": ["basic"], "objects": pointers});
    let ask = || async {
        let ask = client.post(format!("{url}/info/lfs/objects/batch"));
        let ask = ask.basic_auth("x-access-token", Some(token.secret.expose_secret()));
        let ask = ask.header("accept", MEDIA_TYPE).header("content-type", MEDIA_TYPE);
        ask.json(&body).send().await?.error_for_status()
    };
    let is_refusal = |error: &reqwest::Error| matches!(error.status().map(u16::from), Some(401 | 403 | 404));
    let batch: Batch = token.patiently(ask, is_refusal).await?.json().await?;
    for offered in batch.objects {
        let asked = pointers.iter().find(|pointer| pointer.oid == offered.oid);
        let Some((pointer, action)) = asked.zip(offered.actions.get("download")) else { continue };
        let get = action.header.iter().fold(client.get(&action.href), |get, (name, value)| get.header(name, value));
        // The URL may carry a signature, which is not for the log.
        let mut reply =
            get.send().await.and_then(reqwest::Response::error_for_status).map_err(reqwest::Error::without_url)?;
        let (mut file, mut hash, mut length) =
            (tempfile::NamedTempFile::new_in(large_file(mirror, ""))?, Sha256::new(), 0);
        while let Some(chunk) = reply.chunk().await? {
            length += chunk.len() as u64;
            ensure!(length <= pointer.size, "{} is longer than its pointer says", pointer.oid);
            hash.update(&chunk);
            file.write_all(&chunk)?;
        }
        ensure!(hex::encode(hash.finalize()) == pointer.oid, "{} does not match its pointer", pointer.oid);
        file.persist(large_file(mirror, &pointer.oid))?;
    }
    Ok(())
}

fn pointer(blob: &[u8]) -> Option<Pointer> {
    let text = str::from_utf8(blob).ok().filter(|text| text.starts_with("version https://git-lfs"))?;
    let field = |name: &str| text.lines().find_map(|line| line.strip_prefix(name));
    let oid = field("oid sha256:").filter(|oid| oid.len() == 64 && oid.bytes().all(|c| c.is_ascii_hexdigit()))?;
    Some(Pointer { oid: oid.into(), size: field("size ")?.parse().ok()? })
}

//! Gathers a change for a prompt, and sets the files that tools wrote apart.

use agent_build_core::TreeId;
use anyhow::Result;

use crate::agent::prompt::{Bulk, Patch};
use crate::checks::CheckRunner;
use crate::git::{Change, Mirror, trees};

/// The limit on git's patch, from which a prompt's is chosen.
const MAX_PATCH_BYTES: u64 = 16 * 1024 * 1024;
/// The limit on all the files that are opened to read a header or a lockfile's hosts.
const MAX_OPENED_BYTES: u64 = 64 * 1024 * 1024;

struct File {
    change: Change,
    /// The bytes of both versions together.
    size: u64,
    bulk: Option<Bulk>,
    /// Whether the base's `.gitattributes` settles what it is.
    is_declared: bool,
    remark: String,
}

pub async fn patch(check_runner: &CheckRunner<'_>, from: &TreeId, to: &TreeId) -> Result<Patch> {
    let mirror = &check_runner.mirror;
    let diff = async |from: &TreeId, to: &TreeId| mirror.diff(from, to, MAX_PATCH_BYTES).await;
    let mut files = changed_files(check_runner, from, to).await?;
    look_inside(check_runner, &mut files).await?;
    files.retain(|file| file.bulk.is_some());
    if files.is_empty() {
        let (text, is_cut) = diff(from, to).await?;
        return Ok(Patch::new(&text, is_cut));
    }

    let undone: Vec<Change> = files.iter().map(|file| file.change.clone().undone()).collect();
    let by_hand = trees::tree_with(mirror, to, &undone).await?;
    let (text, is_cut) = diff(from, &by_hand).await?;
    let lines = mirror.changed_lines(from, to).await?;
    let summary = |File { change, bulk, remark, .. }: &File| {
        Some((*bulk)?.summary(&change.path, lines.get(&change.path).copied()) + remark)
    };
    Ok(Patch::new(&text, is_cut).with_bulk(files.iter().filter_map(summary).collect(), &diff(&by_hand, to).await?.0))
}

/// Only the base's attributes count, so that a change cannot hide its own code behind one.
async fn changed_files(check_runner: &CheckRunner<'_>, from: &TreeId, to: &TreeId) -> Result<Vec<File>> {
    let changes = check_runner.mirror.changes(from, to).await?;
    let paths: Vec<&str> = changes.iter().map(|change| change.path.as_str()).collect();
    let declared = check_runner.mirror.attribute(&check_runner.base.tree, "linguist-generated", &paths).await?;
    let sizes = check_runner.mirror.sizes(&changes.iter().flat_map(Change::contents).collect::<Vec<_>>()).await?;
    let file = |(change, sizes): (Change, &[u64])| {
        let declared = declared.get(&change.path).copied();
        let bulk = match (declared, Bulk::by_name(&change.path, sizes[0].max(sizes[1]))) {
            (Some(false), _) => None,
            (Some(true), named) if named != Some(Bulk::Lockfile) => Some(Bulk::Generated),
            (_, named) => named,
        };
        File { change, size: sizes[0] + sizes[1], bulk, is_declared: declared.is_some(), remark: String::new() }
    };
    Ok(changes.into_iter().zip(sizes.chunks_exact(2)).map(file).collect())
}

async fn look_inside(check_runner: &CheckRunner<'_>, files: &mut [File]) -> Result<()> {
    let (mut opened, mut room) = (Vec::new(), MAX_OPENED_BYTES);
    for file in files {
        let is_unsettled = file.bulk.is_none() && !file.is_declared;
        if (is_unsettled || file.bulk == Some(Bulk::Lockfile)) && file.size <= room {
            room -= file.size;
            opened.push(file);
        }
    }
    let contents = both_versions(&check_runner.mirror, &opened).await?;
    for (file, versions) in opened.into_iter().zip(contents.chunks_exact(2)) {
        let (before, after) = (&versions[0], &versions[1]);
        if file.bulk == Some(Bulk::Lockfile) {
            file.remark = Bulk::new_hosts(before, after);
        } else if file.change.is_addition() {
            file.bulk = Bulk::has_generators_header(after).then_some(Bulk::LooksGenerated);
        } else {
            file.bulk = Bulk::has_generators_header(before).then_some(Bulk::Generated);
        }
    }
    Ok(())
}

/// Before and after, for each file in turn. One that does not exist is empty.
async fn both_versions(mirror: &Mirror, files: &[&mut File]) -> Result<Vec<Vec<u8>>> {
    let names: Vec<String> = files.iter().flat_map(|file| file.change.contents()).collect();
    Ok(mirror.blobs(&names).await?.into_iter().map(Option::unwrap_or_default).collect())
}

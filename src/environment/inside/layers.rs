//! Lays one layer of an image over those beneath it.

use std::fs::{File, Permissions};
use std::io::{BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tar::{Archive, EntryType};

use crate::sandbox::remove_tree;

/// A file with this before its name removes the one of that name.
const WHITEOUT: &str = ".wh.";
/// A file of this name empties its folder.
const OPAQUE: &str = ".wh..wh..opq";
const MAX_UNPACKED_GIB: u64 = 30;
/// What even an empty file takes on the disk.
const BLOCK: u64 = 4096;

/// `unpacked` counts the bytes of all layers so far.
pub fn apply(layer: &Path, media_type: &str, root: &Path, unpacked: &mut u64) -> Result<()> {
    // Removals are of what lies beneath, wherever they stand in the archive.
    for entry in open(layer, media_type)?.entries()? {
        let entry = entry?;
        *unpacked = unpacked.saturating_add(entry.size().max(BLOCK));
        ensure!(*unpacked <= MAX_UNPACKED_GIB << 30, "its files are larger than {MAX_UNPACKED_GIB} GiB");
        let path = place(root, &entry.path()?);
        let (folder, name) = (path.parent().unwrap_or(root), path.file_name().unwrap_or_default().to_string_lossy());
        if name == OPAQUE {
            folder.read_dir().into_iter().flatten().flatten().try_for_each(|old| remove(&old.path()))?;
        } else if let Some(removed) = name.strip_prefix(WHITEOUT).filter(|name| !matches!(*name, "" | "." | "..")) {
            remove(&folder.join(removed))?;
        }
    }
    for entry in open(layer, media_type)?.entries()? {
        let mut entry = entry?;
        let (path, kind) = (place(root, &entry.path()?), entry.header().entry_type());
        let is_whiteout = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(WHITEOUT));
        if is_whiteout || path == root || matches!(kind, EntryType::Char | EntryType::Block | EntryType::Fifo) {
            continue;
        }
        if !(kind.is_dir() && path.symlink_metadata().is_ok_and(|old| old.is_dir())) {
            remove(&path)?;
        }
        // Later layers write into every folder, and nobody here is root.
        if entry.unpack_in(root).with_context(|| format!("cannot unpack {}", path.display()))? && kind.is_dir() {
            std::fs::set_permissions(&path, Permissions::from_mode(0o755))?;
        }
    }
    Ok(())
}

fn open(layer: &Path, media_type: &str) -> Result<Archive<Box<dyn Read>>> {
    let file = BufReader::new(File::open(layer)?);
    Ok(Archive::new(match media_type.rsplit(['+', '.']).next() {
        Some("gzip") => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        Some("zstd") => Box::new(zstd::Decoder::with_buffer(file)?),
        _ => Box::new(file),
    }))
}

fn place(root: &Path, path: &Path) -> PathBuf {
    root.components().chain(path.components().filter(|part| matches!(part, Component::Normal(_)))).collect()
}

fn remove(path: &Path) -> std::io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => remove_tree(path),
        Ok(_) => std::fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

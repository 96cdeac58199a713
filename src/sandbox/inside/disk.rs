//! How much of the disk a sandbox takes. Quotas need root, so its files are added up, which is slow. That is done only
//! when the disk has lost a sixteenth of the limit, to this sandbox or to anything else.

use std::collections::HashSet;
use std::fs::{DirEntry, Metadata};
use std::os::unix::fs::MetadataExt;

use walkdir::WalkDir;

use crate::sandbox::ROOT;

const COUNTS_TO_LIMIT: u64 = 16;
const BLOCK_BYTES: u64 = 512;

pub struct DiskUse {
    limit: u64,
    /// The most that has been free since the last count.
    most_free: u64,
}

impl DiskUse {
    pub fn new(limit: u64) -> Self {
        Self { limit, most_free: free_bytes() }
    }

    pub fn is_over(&mut self, processes: &[DirEntry]) -> bool {
        let free = free_bytes();
        self.most_free = self.most_free.max(free);
        if self.most_free - free < self.limit / COUNTS_TO_LIMIT {
            return false;
        }
        self.most_free = free;
        let files = WalkDir::new(ROOT).into_iter().flatten().filter_map(|entry| entry.metadata().ok());
        let mut counted = HashSet::new();
        let files = files.chain(processes.iter().flat_map(removed_but_open));
        let distinct = files.filter(|file| file.nlink() == 1 || counted.insert((file.dev(), file.ino())));
        distinct.map(|file| file.blocks() * BLOCK_BYTES).sum::<u64>() > self.limit
    }
}

fn free_bytes() -> u64 {
    rustix::fs::statvfs(ROOT).map_or(0, |disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// A temporary file takes room although it has no name.
fn removed_but_open(process: &DirEntry) -> impl Iterator<Item = Metadata> {
    let open = process.path().join("fd").read_dir().into_iter().flatten().flatten().map(|link| link.path());
    let ours = open.filter(|link| link.read_link().is_ok_and(|target| target.starts_with(ROOT)));
    ours.filter_map(|link| link.metadata().ok()).filter(|file| file.nlink() == 0)
}

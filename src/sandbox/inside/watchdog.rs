//! Limits the whole sandbox's memory, disk and processes. Not every machine has cgroups to do that,
//! and resource limits count each process alone, or not at all under root.

use std::fs::DirEntry;
use std::time::{Duration, Instant};

use agent_build_analysis::gate::Exit;

use super::disk::DiskUse;
use crate::sandbox::job::ResourceLimits;

const INTERVAL: Duration = Duration::from_millis(100);

pub struct Watchdog {
    limits: ResourceLimits,
    disk: DiskUse,
    last: Instant,
}

impl Watchdog {
    pub fn new(limits: ResourceLimits) -> Self {
        Self { limits, disk: DiskUse::new(limits.disk_bytes), last: Instant::now() }
    }

    pub fn look(&mut self) -> Option<Exit> {
        if self.last.elapsed() < INTERVAL {
            return None;
        }
        self.last = Instant::now();
        let is_process = |entry: &DirEntry| entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit);
        let processes: Vec<DirEntry> = std::fs::read_dir("/proc").ok()?.flatten().filter(is_process).collect();
        let statuses: Vec<String> = processes.iter().map(|process| read(process, "status")).collect();
        if statuses.iter().map(|status| field(status, "Threads:")).sum::<u64>() > self.limits.processes {
            return Some(Exit::TooManyProcesses);
        }
        if self.disk.is_over(&processes) {
            return Some(Exit::OutOfDisk);
        }
        let resident =
            |status: &String| field(status, "RssAnon:") + field(status, "RssShmem:") + field(status, "VmSwap:");
        // Forks share pages. Their exact shares are slow to read, so only a sum that is over the limit is checked.
        let share = |(process, status): (&DirEntry, &String)| match read(process, "smaps_rollup") {
            rollup if rollup.is_empty() => resident(status),
            rollup => resident(status).min(field(&rollup, "Pss:") + field(&rollup, "SwapPss:")),
        };
        let is_over = |kib: u64| kib * 1024 > self.limits.memory_bytes;
        let is_over =
            is_over(statuses.iter().map(resident).sum()) && is_over(processes.iter().zip(&statuses).map(share).sum());
        is_over.then_some(Exit::OutOfMemory)
    }
}

fn read(process: &DirEntry, file: &str) -> String {
    String::from_utf8_lossy(&std::fs::read(process.path().join(file)).unwrap_or_default()).into()
}

fn field(status: &str, name: &str) -> u64 {
    let value = status.lines().find_map(|line| line.strip_prefix(name));
    value.and_then(|value| value.split_whitespace().next()?.parse().ok()).unwrap_or(0)
}

//! Limits the whole sandbox's memory and processes. Not every machine has cgroups to do that,
//! and resource limits count each process alone, or not at all under root.

use std::time::{Duration, Instant};

use crate::gate::Exit;
use crate::sandbox::job::Limits;

const INTERVAL: Duration = Duration::from_millis(100);

pub struct Watchdog {
    limits: Limits,
    last: Instant,
}

impl Watchdog {
    pub fn new(limits: Limits) -> Self {
        Self { limits, last: Instant::now() }
    }

    pub fn look(&mut self) -> Option<Exit> {
        if self.last.elapsed() < INTERVAL {
            return None;
        }
        self.last = Instant::now();
        let (mut threads, mut kib) = (0, 0);
        for entry in std::fs::read_dir("/proc").ok()?.flatten() {
            if entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit) {
                let status = std::fs::read(entry.path().join("status")).unwrap_or_default();
                let status = String::from_utf8_lossy(&status);
                threads += field(&status, "Threads:");
                kib += field(&status, "RssAnon:") + field(&status, "RssShmem:") + field(&status, "VmSwap:");
            }
        }
        if threads > self.limits.processes {
            Some(Exit::TooManyProcesses)
        } else {
            (kib * 1024 > self.limits.memory_bytes).then_some(Exit::OutOfMemory)
        }
    }
}

fn field(status: &str, name: &str) -> u64 {
    let value = status.lines().find_map(|line| line.strip_prefix(name));
    value.and_then(|value| value.split_whitespace().next()?.parse().ok()).unwrap_or(0)
}

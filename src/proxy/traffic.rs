//! What one sandboxed run did on the network.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Provider;
use super::egress::Target;

const MAX_REACHED: usize = 512;
const MAX_BLOCKED: usize = 64;
const MAX_COUNTED: usize = 64;
/// Stands for the hosts past `MAX_COUNTED`, so that a flood of names hides no amount.
const OTHER_HOSTS: &str = "other hosts";

/// Hosts are written `host` for ports 80 and 443, else `host:port`. Those past a set's limit are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub reached: BTreeSet<String>,
    pub blocked: BTreeSet<String>,
    /// The bytes sent to each listed host, with headers and TLS's own.
    pub sent: BTreeMap<String, u64>,
    /// How many requests and tunnels to each public host were refused for being no download.
    pub refused_uploads: BTreeMap<String, u64>,
    /// Why the last model call failed, if it did. A stop on our own budget is no trouble.
    pub diagnosis: Option<CallFailure>,
    /// Whether any model call got its whole answer.
    pub was_answered: bool,
}

impl Traffic {
    /// Takes in the hosts and the amounts of another run.
    pub fn add(&mut self, other: &Self) {
        self.reached.extend(other.reached.iter().cloned());
        self.blocked.extend(other.blocked.iter().cloned());
        for (sums, more) in [(&mut self.sent, &other.sent), (&mut self.refused_uploads, &other.refused_uploads)] {
            for (host, amount) in more {
                *sums.entry(host.clone()).or_default() += amount;
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallFailure {
    /// A rate limit, an overload or a fault on the provider's side, so a later try may work.
    Passing {
        status: u16,
        message: String,
        retry_after: Option<Duration>,
    },
    /// The account has no credit, or a limit that waiting does not lift.
    Exhausted {
        status: u16,
        message: String,
    },
    /// Any other error from the provider, or a request that the proxy would not pass on.
    Refused {
        status: u16,
        message: String,
    },
    /// No answer came, or it broke off.
    Unreachable(String),
    NoKey(Provider),
    /// A role that is held to the dollar caps asked for this model, which has no price.
    Unpriced(String),
}

/// The `Traffic` so far, shared by a proxy's tasks.
#[derive(Clone, Default)]
pub(super) struct TrafficLog(Arc<Mutex<Traffic>>);

impl TrafficLog {
    pub fn reached(&self, target: &Target) {
        insert_within(&mut self.lock().reached, target, MAX_REACHED);
    }

    pub fn blocked(&self, target: &Target) {
        insert_within(&mut self.lock().blocked, target, MAX_BLOCKED);
    }

    pub fn sent(&self, target: &Target, bytes: usize) {
        add(&mut self.lock().sent, target, bytes as u64);
    }

    pub fn refused_upload(&self, target: &Target) {
        add(&mut self.lock().refused_uploads, target, 1);
    }

    pub fn call_ended(&self, diagnosis: Option<CallFailure>) {
        self.lock().diagnosis = diagnosis;
    }

    pub fn call_answered(&self) {
        let mut traffic = self.lock();
        (traffic.diagnosis, traffic.was_answered) = (None, true);
    }

    pub fn take(&self) -> Traffic {
        std::mem::take(&mut self.lock())
    }

    fn lock(&self) -> MutexGuard<'_, Traffic> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn insert_within(hosts: &mut BTreeSet<String>, target: &Target, limit: usize) {
    if hosts.len() < limit {
        hosts.insert(target.entry());
    }
}

fn add(counts: &mut BTreeMap<String, u64>, target: &Target, amount: u64) {
    let mut host = target.entry();
    if counts.len() >= MAX_COUNTED && !counts.contains_key(&host) {
        host = OTHER_HOSTS.into();
    }
    *counts.entry(host).or_default() += amount;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lists_of_hosts_stop_growing() {
        let log = TrafficLog::default();
        for n in 0..1000 {
            let target = Target::new(&format!("h{n}.example.com"), 443).unwrap();
            log.reached(&target);
            log.blocked(&target);
            log.sent(&target, 2);
        }
        let traffic = log.take();
        assert_eq!((traffic.reached.len(), traffic.blocked.len()), (MAX_REACHED, MAX_BLOCKED));
        assert_eq!((traffic.sent.len(), traffic.sent.values().sum::<u64>()), (MAX_COUNTED + 1, 2000));
    }
}

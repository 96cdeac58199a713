//! What one sandboxed run did on the network.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Provider;
use super::egress::Target;

const MAX_REACHED: usize = 512;
const MAX_BLOCKED: usize = 64;

/// Hosts are written `host` for ports 80 and 443, else `host:port`. Those past a set's limit are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub reached: BTreeSet<String>,
    pub blocked: BTreeSet<String>,
    /// Why the last model call failed, if it did. A stop on our own budget is no trouble.
    pub trouble: Option<Trouble>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The provider is rate-limiting, overloaded or out of credit, so a later try may work.
    Quota {
        retry_after: Option<Duration>,
    },
    /// Any other error from the provider, or a request that the proxy would not pass on.
    Refused {
        status: u16,
        message: String,
    },
    /// No answer came, or it broke off.
    Unreachable(String),
    NoKey(Provider),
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

    pub fn call_ended(&self, trouble: Option<Trouble>) {
        self.lock().trouble = trouble;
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
        }
        let traffic = log.take();
        assert_eq!((traffic.reached.len(), traffic.blocked.len()), (MAX_REACHED, MAX_BLOCKED));
    }
}

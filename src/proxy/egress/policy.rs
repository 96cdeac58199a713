//! Decides whether a target may be reached: first by its name, then by its addresses. No I/O.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use url::Host;

use super::address::is_private;
use super::{HostPattern, Target};

#[derive(Clone, Debug)]
pub struct Egress {
    /// The operator's list. Only these hosts may have private addresses, and take uploads.
    pub listed: Vec<HostPattern>,
    /// Without it, a listed host is only one more public host.
    pub trusts_listed: bool,
    pub public: PublicHosts,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PublicHosts {
    Any,
    /// Entries as `Traffic::reached` gave them.
    Only(BTreeSet<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Blocked {
    #[error("it is not among the allowed hosts")]
    NotAllowed,
    #[error("it has a private address")]
    Private,
}

/// What an allowed name is good for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    /// Any address, and any traffic.
    Listed,
    /// Public addresses, and downloads.
    Public,
}

impl Egress {
    pub fn new(listed: Vec<HostPattern>, public: PublicHosts) -> Self {
        Self { listed, trusts_listed: true, public }
    }

    pub fn closed() -> Self {
        Self::new(Vec::new(), PublicHosts::Only(BTreeSet::new()))
    }

    /// Comes before any look-up, because a DNS query carries its name out of the sandbox.
    pub(super) fn check_name(&self, target: &Target) -> Result<Reach, Blocked> {
        let is_listed = self.listed.iter().any(|pattern| pattern.matches(target));
        if is_listed && self.trusts_listed {
            return Ok(Reach::Listed);
        }
        match (&self.public, &target.host) {
            (PublicHosts::Only(hosts), _) if !is_listed && !hosts.contains(&target.entry()) => Err(Blocked::NotAllowed),
            // An upstream proxy may resolve these to its own loopback even when we cannot resolve them.
            (_, Host::Domain(name)) if name.rsplit('.').next() == Some("localhost") => Err(Blocked::Private),
            _ => Ok(Reach::Public),
        }
    }
}

impl Reach {
    pub fn check_addresses(self, addresses: &[SocketAddr]) -> Result<(), Blocked> {
        match self {
            Self::Public if addresses.iter().any(|address| is_private(address.ip())) => Err(Blocked::Private),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(public: PublicHosts, host: &str, port: u16) -> Result<Reach, Blocked> {
        Egress::new(vec!["*.inside.test".parse().unwrap()], public).check_name(&Target::new(host, port).unwrap())
    }

    #[test]
    fn a_host_reached_before_is_allowed_on_the_same_ports_and_only_as_a_public_host() {
        let only = || PublicHosts::Only(["example.com".to_owned(), "example.org:8080".to_owned()].into());
        assert_eq!(check(only(), "EXAMPLE.com", 80), Ok(Reach::Public));
        assert_eq!(check(only(), "example.org", 8080), Ok(Reach::Public));
        assert_eq!(check(only(), "example.com", 22), Err(Blocked::NotAllowed));
        assert_eq!(check(only(), "example.org", 443), Err(Blocked::NotAllowed));
        assert_eq!(check(only(), "data.example.com", 443), Err(Blocked::NotAllowed));
        assert_eq!(check(only(), "git.inside.test", 22), Ok(Reach::Listed));
    }

    #[test]
    fn names_for_loopback_are_private_without_a_look_up() {
        assert_eq!(check(PublicHosts::Any, "app.localhost", 80), Err(Blocked::Private));
        assert_eq!(check(PublicHosts::Any, "localhost.example.com", 80), Ok(Reach::Public));
    }

    #[test]
    fn one_private_address_among_public_ones_blocks_an_unlisted_host() {
        let addresses = ["192.0.2.1:443".parse().unwrap(), "10.0.0.1:443".parse().unwrap()];
        assert_eq!(Reach::Public.check_addresses(&addresses), Err(Blocked::Private));
        assert_eq!(Reach::Public.check_addresses(&addresses[..1]), Ok(()));
        assert_eq!(Reach::Listed.check_addresses(&addresses), Ok(()));
    }
}

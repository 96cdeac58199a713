//! The proxy as a sandbox sees it, with servers on loopback in place of the outside.

pub mod answers;
mod egress;
mod metering;
mod model;
mod rig;

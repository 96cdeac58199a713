//! A repository's settings, and the kinds of value that the operator's share with them.

mod checks;
mod entry;
mod environment;
mod feature;
pub mod keys;
mod mutation;
mod pull_request;
mod repository;
pub mod schema;
mod values;
pub mod yaml;

pub use checks::CheckNames;
pub use entry::{GateEntry, Service};
pub use environment::ImageName;
pub use feature::Journey;
pub use keys::{Context, Update};
pub use mutation::Mutation;
pub use pull_request::PullSettings;
pub use repository::{OTHER_SPELLING, REPOSITORY_CONFIG, RepoConfig};
pub use values::{Globs, List, Timeout};

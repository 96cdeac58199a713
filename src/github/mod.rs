//! GitHub: its webhooks, App authentication, and the few calls that we make. There is no merge call.

mod app;
mod checks;
mod deliveries;
mod error;
mod events;
mod installation;
mod issue;
mod pace;
mod personal;
mod repository;
mod signature;
mod transport;

pub use app::{AllowList, App};
pub use error::{ApiError, Loss};
pub use events::{Event, Happening, User};
pub use installation::Installation;
pub use issue::{Issue, IssueState, Labelling};
pub use personal::{Numbered, Personal};
pub use signature::is_signed;

type Answer<T> = Result<T, ApiError>;

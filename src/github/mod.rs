//! GitHub: its webhooks, App authentication, and the few calls that we make. There is no merge call.

mod app;
mod error;
mod events;
mod issue;
mod repository;
mod signature;

pub use app::App;
pub use error::ApiError;
pub use events::{Event, Happening, User};
pub use issue::Issue;
pub use signature::is_signed;

//! GitHub: its webhooks, App authentication, and the few calls that we make. There is no merge call.

mod app;
mod checks;
mod ci;
mod deliveries;
mod download;
mod drafts;
mod error;
mod events;
mod family;
mod installation;
mod issue;
mod labels;
mod manifest;
mod neighbours;
mod pace;
mod personal;
mod pulls;
mod registration;
mod repo_client;
mod repository;
mod rules;
mod signature;
mod signing;
mod threads;
mod transport;
mod triage;
mod uploads;

pub use app::App;
pub use ci::{CheckState, Checks, CiCheck};
pub use error::{AccessLoss, ApiError};
pub use events::{CommentEvent, Event, EventKind, User};
pub use family::{Family, IssueLinks, SubIssue};
pub use installation::Installation;
pub use issue::{Issue, IssueComment, IssueState, Labelling};
pub use manifest::{Applicant, CreatedApp, Manifest, Permissions, installation_page};
pub use personal::{Numbered, Personal, is_same_site};
pub use pulls::{PullRequest, PullReview};
pub use registration::Registration;
pub use signature::is_signed;
pub use threads::{LineRange, ReviewComment};
pub use uploads::{Downloader, asset_id};

type Answer<T> = Result<T, ApiError>;
pub use repo_client::RepoClient;

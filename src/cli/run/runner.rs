//! What the builds of one `run` share.

use agent_build_analysis::brief::{Checkout, Request};
use agent_build_core::Options;
use anyhow::Result;

use crate::cli::foreground::{Driven, Foreground, Place};
use crate::services::Services;
use crate::worker::{Terminal, Verbosity};

pub struct Runner<'a> {
    pub services: &'a Services,
    pub checkout: &'a Checkout,
    pub terminal: Option<&'a Terminal>,
    pub verbosity: Verbosity,
    pub options: Options,
}

impl Runner<'_> {
    /// A line of progress.
    pub fn say(&self, text: &str) {
        if self.verbosity != Verbosity::Silent {
            eprintln!("{text}");
        }
    }

    pub async fn drive(&self, request: &Request, subject: &str) -> Result<Driven> {
        let Self { services, checkout, terminal, verbosity, .. } = *self;
        Foreground { services, place: Place::Checkout { checkout, terminal, verbosity } }.drive(request, subject).await
    }
}

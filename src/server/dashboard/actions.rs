//! The dashboard's buttons. Pressing one twice does what pressing it once does.

use agent_build_core::money::Usd;
use agent_build_core::{BuildId, Status};
use axum::Extension;
use axum::extract::{Form, Path, State};
use axum::response::{IntoResponse, Redirect, Response};
use http::StatusCode;
use serde::Deserialize;

use super::guidance::Unsent;
use super::{Shared, build};
use crate::intake::control;
use crate::intake::control::ControlError;
use crate::server::Server;
use crate::server::page::PageError;
use crate::server::session::Session;
use crate::store::Listing;

#[derive(Deserialize)]
pub struct Retry {
    #[serde(default)]
    guidance: String,
    budget: Option<Usd>,
    /// The number of the attempt that the page showed.
    attempt: Option<usize>,
}

#[derive(Deserialize)]
pub struct Row {
    name: String,
}

pub async fn cancel_row(State(server): Shared, Form(Row { name }): Form<Row>) -> Result<Redirect, PageError> {
    if !server.services.store.quarantine().cancel_row(&name).await? {
        return Err(PageError(StatusCode::NOT_FOUND, "There is no such row.".into()));
    }
    tracing::info!("{name} is cancelled from the dashboard");
    Ok(Redirect::to("/"))
}

pub async fn cancel(
    State(server): Shared,
    Extension(session): Extension<Session>,
    Path(id): Path<BuildId>,
) -> Result<Response, PageError> {
    let store = &server.services.store;
    let is_cancelled = |listing: Listing| match listing {
        Listing::Readable(listed) => listed.build.status() == Status::Cancelled,
        Listing::Unreadable(build) => build.is_cancelled,
    };
    let sent = match control::cancel(store, id).await {
        Err(ControlError::NotRunning) if store.lists().listed(id).await?.is_some_and(is_cancelled) => Ok(()),
        sent => sent,
    };
    conclude(&server, &session, Unsent { build: id, guidance: String::new(), budget: None }, "cancelled", sent).await
}

pub async fn retry(
    State(server): Shared,
    Extension(session): Extension<Session>,
    Path(id): Path<BuildId>,
    Form(form): Form<Retry>,
) -> Result<Response, PageError> {
    let unsent = Unsent { build: id, guidance: form.guidance.replace("\r\n", "\n"), budget: form.budget };
    let sent = retry_once(&server, &unsent, form.attempt).await;
    conclude(&server, &session, unsent, "retried", sent).await
}

/// A form retries the attempt that it showed and no later one, which would be paid for unseen.
async fn retry_once(server: &Server, unsent: &Unsent, shown: Option<usize>) -> Result<(), ControlError> {
    let Unsent { build: id, guidance, budget } = unsent;
    let store = &server.services.store;
    let present = control::find(store, *id).await?.build.earlier().len();
    let shown = shown.unwrap_or(present);
    let sent = match shown == present {
        true => control::retry(store, &server.app, *id, guidance, *budget).await,
        false => Err(ControlError::MovedOn),
    };
    if sent.is_err() && control::was_retried(&control::find(store, *id).await?, shown, guidance) {
        Ok(())
    } else {
        sent
    }
}

pub async fn dismiss(State(server): Shared, Path(id): Path<BuildId>) -> Result<Redirect, PageError> {
    server.services.store.lists().dismiss(id).await?;
    tracing::info!(build = id.0, "dismissed from the dashboard");
    Ok(Redirect::to(&format!("/builds/{id}")))
}

/// A refusal is shown on the build's own page.
async fn conclude(
    server: &Server,
    session: &Session,
    unsent: Unsent,
    done: &str,
    sent: Result<(), ControlError>,
) -> Result<Response, PageError> {
    let (status, refusal) = match sent {
        Ok(()) => {
            tracing::info!(build = unsent.build.0, "{done} from the dashboard");
            return Ok(Redirect::to(&format!("/builds/{}", unsent.build)).into_response());
        }
        Err(ControlError::Store(error)) => return Err(error.into()),
        Err(refusal @ ControlError::GitHub(_)) => (StatusCode::BAD_GATEWAY, refusal),
        Err(refusal) => (StatusCode::CONFLICT, refusal),
    };
    let notice = format!("The build was not {done}: {}.", refusal.to_string().trim_end_matches('.'));
    Ok((status, build::with_notice(server, session, unsent, &notice).await?).into_response())
}

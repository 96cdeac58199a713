//! The dashboard's buttons.

use agent_build_core::BuildId;
use agent_build_core::money::Usd;
use axum::extract::{Form, Path, State};
use axum::response::Redirect;
use http::StatusCode;
use serde::Deserialize;

use super::Shared;
use crate::intake::control;
use crate::intake::control::ControlError;
use crate::server::page::PageError;

#[derive(Deserialize)]
pub struct Retry {
    #[serde(default)]
    guidance: String,
    budget: Option<Usd>,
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

pub async fn cancel(State(server): Shared, Path(id): Path<BuildId>) -> Result<Redirect, PageError> {
    conclude(id, "cancelled", control::cancel(&server.services.store, id).await)
}

pub async fn retry(
    State(server): Shared,
    Path(id): Path<BuildId>,
    Form(form): Form<Retry>,
) -> Result<Redirect, PageError> {
    let guidance = form.guidance.replace("\r\n", "\n");
    conclude(id, "retried", control::retry(&server.services.store, &server.app, id, &guidance, form.budget).await)
}

pub async fn dismiss(State(server): Shared, Path(id): Path<BuildId>) -> Result<Redirect, PageError> {
    conclude(id, "dismissed", control::dismiss(&server.services.store, id).await).map(|_| Redirect::to("/"))
}

fn conclude(id: BuildId, done: &str, sent: Result<(), ControlError>) -> Result<Redirect, PageError> {
    match sent {
        Ok(()) => {
            tracing::info!(build = id.0, "{done} from the dashboard");
            Ok(Redirect::to(&format!("/builds/{id}")))
        }
        Err(ControlError::Store(error)) => Err(error.into()),
        Err(refusal) => {
            let why = refusal.to_string();
            Err(PageError(StatusCode::CONFLICT, format!("Build {id} cannot be {done}: {}.", why.trim_end_matches('.'))))
        }
    }
}

//! The dashboard's buttons.

use agent_build_core::BuildId;
use agent_build_core::money::Usd;
use axum::extract::{Form, Path, State};
use axum::response::Redirect;
use http::StatusCode;
use serde::Deserialize;

use super::Shared;
use crate::intake::control::{self, Refused};
use crate::server::page::Problem;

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

pub async fn cancel_row(State(server): Shared, Form(Row { name }): Form<Row>) -> Result<Redirect, Problem> {
    if !server.services.store.cancel_unreadable_row(&name).await? {
        return Err(Problem(StatusCode::NOT_FOUND, "There is no such row.".into()));
    }
    tracing::info!("{name} is cancelled from the dashboard");
    Ok(Redirect::to("/"))
}

pub async fn cancel(State(server): Shared, Path(id): Path<BuildId>) -> Result<Redirect, Problem> {
    conclude(id, "cancelled", control::cancel(&server.services.store, id).await)
}

pub async fn retry(
    State(server): Shared,
    Path(id): Path<BuildId>,
    Form(form): Form<Retry>,
) -> Result<Redirect, Problem> {
    let guidance = form.guidance.replace("\r\n", "\n");
    conclude(id, "retried", control::retry(&server.services.store, &server.app, id, &guidance, form.budget).await)
}

pub async fn dismiss(State(server): Shared, Path(id): Path<BuildId>) -> Result<Redirect, Problem> {
    conclude(id, "dismissed", control::dismiss(&server.services.store, id).await).map(|_| Redirect::to("/"))
}

fn conclude(id: BuildId, done: &str, sent: Result<(), Refused>) -> Result<Redirect, Problem> {
    match sent {
        Ok(()) => {
            tracing::info!(build = id.0, "{done} from the dashboard");
            Ok(Redirect::to(&format!("/builds/{id}")))
        }
        Err(Refused::Store(error)) => Err(error.into()),
        Err(refusal) => {
            let why = refusal.to_string();
            Err(Problem(StatusCode::CONFLICT, format!("Build {id} cannot be {done}: {}.", why.trim_end_matches('.'))))
        }
    }
}

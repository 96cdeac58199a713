use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::asked_to_stop;
use crate::github::App;
use crate::intake::Intake;
use crate::server::{self, Server};
use crate::worker::{self, Services};

/// After this, builds are left for the next start to take over.
const DRAIN: Duration = Duration::from_secs(25);

pub async fn main(services: Services) -> Result<ExitCode> {
    let services = Arc::new(services);
    let (settings, store) = (&services.settings, &services.store);
    let app = App::new(&settings.github)?;
    let webhook_secret = settings.github.webhook_secret.clone().filter(|secret| !secret.is_empty());
    let webhook_secret =
        webhook_secret.context("`github.webhook_secret` is not set. docs/setup.md says how to create the App")?;
    let listener =
        TcpListener::bind(settings.listen).await.with_context(|| format!("cannot listen on {}", settings.listen))?;
    if let Err(trouble) = services.machine().await {
        let cause = trouble.output.unwrap_or_default();
        tracing::error!("Builds will be refused. {} {cause}. {}", trouble.problem, trouble.remedy);
    }

    let (shutdown, arrived, stop) = (CancellationToken::new(), Arc::new(Notify::new()), asked_to_stop()?);
    let mut tasks = JoinSet::new();
    for _ in 0..settings.concurrency.get() {
        let (services, app, shutdown) = (services.clone(), app.clone(), shutdown.clone());
        let (store, stopping) = (store.clone(), shutdown.clone());
        let work = move |wake| worker::work(services.clone(), app.clone(), wake, stopping.clone());
        tasks.spawn(async move { store.serve_queue(work, shutdown).await });
    }
    let (intake, stopping) =
        (Intake { settings: settings.clone(), store: store.clone(), app, arrived: arrived.clone() }, shutdown.clone());
    tasks.spawn(async move { intake.run(stopping).await });

    tracing::info!("listening on http://{}", listener.local_addr()?);
    let router =
        server::router(Server { store: store.clone(), webhook_secret, label: settings.label.clone(), arrived });
    let serving = axum::serve(listener, router).with_graceful_shutdown(shutdown.clone().cancelled_owned());
    tasks.spawn(async { serving.await.unwrap_or_else(|error| tracing::error!("{error}")) });

    tokio::select! {
        () = stop => tracing::info!("handing builds back"),
        ended = tasks.join_next() => anyhow::bail!("a part of the service ended: {ended:?}"),
    }
    shutdown.cancel();
    tokio::time::timeout(DRAIN, tasks.join_all()).await.ok();
    Ok(ExitCode::SUCCESS)
}

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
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

#[derive(Clone, Copy, PartialEq)]
pub enum Duty {
    Everything,
    BuildsOnly,
}

pub async fn main(services: Services, duty: Duty) -> Result<ExitCode> {
    let services = Arc::new(services);
    let (settings, store) = (&services.settings, &services.store);
    let app = App::new(&settings.github)?;
    if let Err(trouble) = services.machine().await {
        let cause = trouble.output.unwrap_or_default();
        tracing::error!("Builds will be refused. {} {cause}. {}", trouble.problem, trouble.remedy);
    }

    let (shutdown, stop) = (CancellationToken::new(), asked_to_stop()?);
    let mut tasks = JoinSet::new();
    match duty {
        Duty::Everything => take_events(&services, &app, &mut tasks, &shutdown).await?,
        Duty::BuildsOnly => tracing::info!("waiting for builds"),
    }
    for _ in 0..settings.concurrency.get() {
        let (services, app, shutdown) = (services.clone(), app.clone(), shutdown.clone());
        let (store, stopping) = (store.clone(), shutdown.clone());
        let work = move |wake| worker::work(services.clone(), app.clone(), wake, stopping.clone());
        tasks.spawn(async move { store.serve_queue(work, shutdown).await });
    }
    let (janitor, stopping) = (services.clone(), shutdown.clone());
    tasks.spawn(async move { janitor.keep_tidy(stopping).await });

    tokio::select! {
        () = stop => tracing::info!("handing builds back"),
        ended = tasks.join_next() => bail!("a part of the service ended: {ended:?}"),
    }
    shutdown.cancel();
    tokio::time::timeout(DRAIN, tasks.join_all()).await.ok();
    Ok(ExitCode::SUCCESS)
}

async fn take_events(
    services: &Services,
    app: &App,
    tasks: &mut JoinSet<()>,
    shutdown: &CancellationToken,
) -> Result<()> {
    let (settings, store, arrived) = (&services.settings, &services.store, Arc::new(Notify::new()));
    let webhook_secret = match settings.github.webhook_secret.clone().filter(|secret| !secret.is_empty()) {
        Some(secret) => secret,
        // Nobody knows this one, so the route takes nothing.
        None if !settings.webhooks => uuid::Uuid::new_v4().to_string(),
        None => bail!("`github.webhook_secret` is not set. docs/setup.md says how to create the App"),
    };
    let listener = TcpListener::bind(settings.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", settings.listen))?;
    tracing::info!("listening on http://{}", listener.local_addr()?);

    let intake = Intake {
        settings: settings.clone(),
        store: store.clone(),
        app: app.clone(),
        redactor: services.secrets.redactor.clone(),
        arrived: arrived.clone(),
    };
    let stopping = shutdown.clone();
    tasks.spawn(async move { intake.run(stopping).await });
    let router = server::router(Server {
        store: store.clone(),
        webhook_secret,
        label: settings.label.clone(),
        arrived,
        metrics: Default::default(),
    });
    let serving = axum::serve(listener, router).with_graceful_shutdown(shutdown.clone().cancelled_owned());
    tasks.spawn(async { serving.await.unwrap_or_else(|error| tracing::error!("{error}")) });
    Ok(())
}

use std::net::TcpListener;
use std::path::Path;
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::{asked_to_stop, runtime, setup, start};
use crate::config::Settings;
use crate::github::App;
use crate::intake::Intake;
use crate::server::{Server, Sessions};
use crate::services::Services;
use crate::worker::janitor;
use crate::{config, server, worker};

/// After this, builds are left for the next start to take over.
const DRAIN: Duration = Duration::from_secs(25);
const LOG_LEVEL: &str = "info";

#[derive(Clone, Copy, PartialEq)]
pub enum Duty {
    Everything,
    BuildsOnly,
}

pub async fn main(config: Option<&Path>, duty: Duty) -> Result<ExitCode> {
    let listener = (duty == Duty::Everything).then(|| open_up(&config::load(config)?.0)).transpose()?;
    let services = Arc::new(start(config, LOG_LEVEL).await?);
    let store = services.store.clone();
    let served = serve(config, services, listener).await;
    store.checkpoint().await;
    served.map(|()| ExitCode::SUCCESS)
}

async fn serve(config: Option<&Path>, mut services: Arc<Services>, listener: Option<TcpListener>) -> Result<()> {
    let mut stop = pin!(asked_to_stop()?);
    if !services.settings.has_app() {
        tokio::select! {
            got = get_app(services.clone(), listener.as_ref()) => got?,
            () = &mut stop => return Ok(()),
        }
        services = Arc::new(start(config, LOG_LEVEL).await?);
    }
    work(services, listener, stop).await
}

fn open_up(settings: &Settings) -> Result<TcpListener> {
    settings.secrets_dir().make_passwords(settings)?;
    let listener =
        TcpListener::bind(settings.listen).with_context(|| format!("cannot listen on {}", settings.listen))?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

async fn get_app(services: Arc<Services>, listener: Option<&TcpListener>) -> Result<()> {
    let Some(listener) = listener else {
        let file = services.settings.secrets_dir().app_file();
        tracing::warn!("there is no GitHub App in the settings; waiting for `serve` to keep one in {}", file.display());
        setup::appears(&services.settings).await;
        return Ok(());
    };
    setup::offer(services, listener).await
}

async fn work(services: Arc<Services>, listener: Option<TcpListener>, stop: impl Future<Output = ()>) -> Result<()> {
    let (settings, store) = (&services.settings, &services.store);
    let app = services.app()?;
    tokio::spawn(try_sandbox(services.clone()));
    store.quarantine().look_at_builds().await?;

    let (shutdown, mut tasks) = (CancellationToken::new(), JoinSet::new());
    match listener {
        Some(listener) => take_events(&services, &app, listener, &mut tasks, &shutdown)?,
        None => tracing::info!("waiting for builds"),
    }
    for _ in 0..settings.concurrency.get() {
        let (services, app, shutdown) = (services.clone(), app.clone(), shutdown.clone());
        let (store, stopping) = (store.clone(), shutdown.clone());
        let work = move |wake, name| worker::work(services.clone(), app.clone(), wake, name, stopping.clone());
        tasks.spawn(async move { store.queue().serve(work, shutdown).await });
    }
    tasks.spawn(worker::keep_winding_up(services.clone(), app.clone(), shutdown.clone()));
    let (janitor, stopping) = (services.clone(), shutdown.clone());
    tasks.spawn(async move { janitor::keep_tidy(&janitor, stopping).await });

    tokio::select! {
        () = stop => tracing::info!("handing builds back"),
        ended = tasks.join_next() => bail!("a part of the service ended: {ended:?}"),
    }
    shutdown.cancel();
    tokio::time::timeout(DRAIN, tasks.join_all()).await.ok();
    Ok(())
}

async fn try_sandbox(services: Arc<Services>) {
    if let Err(diagnosis) = services.machine().await {
        let cause = diagnosis.output.unwrap_or_default();
        tracing::error!("Builds will be refused. {} {cause}. {}", diagnosis.problem, diagnosis.remedy);
    }
}

fn take_events(
    services: &Arc<Services>,
    app: &App,
    listener: TcpListener,
    tasks: &mut JoinSet<()>,
    shutdown: &CancellationToken,
) -> Result<()> {
    let (settings, address) = (&services.settings, listener.local_addr()?);
    let webhook_secret = match settings.github.webhook_secret.clone().filter(|secret| !secret.is_empty()) {
        Some(secret) => secret,
        // Nobody knows this one, so the route takes nothing.
        None if !settings.webhooks => uuid::Uuid::new_v4().to_string(),
        None => bail!("`github.webhook_secret` is not set. Set it, or poll with `webhooks: false`"),
    };
    let intake = Intake::new(services, app.clone());
    let router = server::router(Server {
        services: services.clone(),
        app: app.clone(),
        sessions: Sessions::new(settings)?,
        webhook_secret,
        arrived: intake.arrived.clone(),
        installed: intake.installed.clone(),
        metrics: Default::default(),
    });
    tracing::info!("listening on http://{address}");
    let file = settings.secrets_dir().password_file(settings);
    let password = file.map_or("`dashboard.password`".into(), |file| format!("in {}", file.display()));
    tracing::info!("the dashboard is at {}, and its password is {password}", setup::origin(settings, address));

    let stopping = shutdown.clone();
    tasks.spawn(async move { intake.run(stopping).await });
    // On a thread of their own, answers wait behind no build, and no request is handed from thread to thread.
    // It is never shut down, since the connections that it opens go into pools that builds use too.
    let _on_its_thread = Box::leak(Box::new(runtime().worker_threads(1).build()?)).enter();
    let serving = axum::serve(tokio::net::TcpListener::from_std(listener)?, router);
    let serving = serving.with_graceful_shutdown(shutdown.clone().cancelled_owned());
    tasks.spawn(async { serving.await.unwrap_or_else(|error| tracing::error!("{error}")) });
    Ok(())
}

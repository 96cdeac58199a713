//! The time before there is an App.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::print;
use crate::config::Settings;
use crate::doctor;
use crate::doctor::Grade;
use crate::sandbox::Space;
use crate::server::Setup;
use crate::services::Services;

const POLL: Duration = Duration::from_millis(500);

/// Serves the set-up page until there is an App. The listener stays open for what comes next.
pub async fn offer(services: Arc<Services>, listener: &TcpListener) -> Result<()> {
    let (settings, mut findings) = (&services.settings, Vec::new());
    let scratch = Space::temporary(&settings.data_dir.join("scratch"))?;
    doctor::check_machine(&services, "", scratch.dir(), &mut |finding| findings.push(finding)).await;
    for finding in findings.iter().filter(|finding| finding.result == Grade::Failed) {
        tracing::warn!("{} {}", finding.text, finding.remedy.as_deref().unwrap_or_default());
    }
    let (setup, address, over) =
        (Setup::new(services.clone(), findings)?, listener.local_addr()?, CancellationToken::new());
    let _over = over.drop_guard_ref();
    let serving = axum::serve(tokio::net::TcpListener::from_std(listener.try_clone()?)?, setup.router());
    tokio::spawn(serving.with_graceful_shutdown(over.clone().cancelled_owned()).into_future());
    tracing::info!("listening on http://{address}");
    let link = setup.link(&origin(settings, address));
    print(&format!(
        "agent-build has no GitHub App yet. To create one, open this link. It is good for one App:\n\n  {link}"
    ))?;
    tokio::select! {
        () = setup.finished.notified() => {}
        () = appears(settings) => {}
    }
    Ok(())
}

/// Another process may share `secrets_dir`.
pub async fn appears(settings: &Settings) {
    while !settings.secrets_dir().app_file().exists() {
        tokio::time::sleep(POLL).await;
    }
}

/// Where a person's browser finds the service.
pub fn origin(settings: &Settings, address: SocketAddr) -> String {
    match &settings.public_url {
        Some(url) => url.to_string(),
        None if address.ip().is_unspecified() => format!("http://localhost:{}", address.port()),
        None => format!("http://{address}"),
    }
}

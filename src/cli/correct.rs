//! `setup`, and with it the ways to correct an answer that was given on the set-up page.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};

use super::serve::Duty;
use super::{print, serve, start};
use crate::config;
use crate::config::{KeptApp, PublicUrl, Settings};

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Args {
    /// Change the App's public address, here and on GitHub
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// Forget the App's public address, and poll
    #[arg(long)]
    poll: bool,
    /// Put the App aside and create another, as for a different organization
    #[arg(long)]
    new_app: bool,
}

pub async fn main(config: Option<&Path>, args: Args) -> Result<ExitCode> {
    let (settings, _) = config::load(config)?;
    let said = match args {
        Args { public_url: Some(typed), .. } => change_address(config, &typed).await?,
        Args { poll: true, .. } => {
            let app = kept_app(&settings)?;
            ensure!(
                !settings.webhooks || settings.github.webhook_secret == app.webhook_secret,
                "`github.webhook_secret` is in the settings, which win: set `webhooks: false` there"
            );
            settings.secrets_dir().correct_app(&KeptApp { webhook_secret: None, public_url: None, ..app })?;
            "The service polls from its next start on. In the App's settings on GitHub, untick Active under Webhook."
                .into()
        }
        _ if !settings.has_app() => return serve::main(config, Duty::Everything).await,
        Args { new_app: true, .. } => {
            settings.secrets_dir().retire_app(&kept_app(&settings)?)?;
            "The App is put aside. Start the service again, and open the link that it prints. Delete the old App on GitHub.".into()
        }
        _ => {
            "There is a GitHub App already: run `agent-build serve`. `agent-build setup --help` says how to correct it."
                .into()
        }
    };
    print(&said).map(|()| ExitCode::SUCCESS)
}

fn kept_app(settings: &Settings) -> Result<KeptApp> {
    ensure!(
        settings.has_app(),
        "there is no GitHub App yet: run `agent-build serve`, and open the link that it prints"
    );
    let app = settings.secrets_dir().app_in_use(settings)?;
    app.context("the App is not from the set-up page: change `github` and `public_url` in the settings instead")
}

async fn change_address(config: Option<&Path>, typed: &str) -> Result<String> {
    let services = start(config, "warn").await?;
    let (settings, app) = (&services.settings, kept_app(&services.settings)?);
    let url = PublicUrl::as_typed(typed).map_err(|mistake| anyhow!("the public address {mistake}"))?;
    ensure!(url.is_reachable_from(&settings.github.git_url), "GitHub cannot reach that address. To poll, use --poll");
    let is_overridden =
        settings.public_url.as_ref().is_some_and(|set| Some(set) != app.public_url.as_ref() && *set != url);
    ensure!(!is_overridden, "`public_url` is in the settings, which win: change it there first");
    let secret = settings.github.webhook_secret.clone().unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string());
    let pointed = services.app()?.point_webhook_at(&url, &secret).await;
    pointed.map_err(|error| anyhow!("nothing was changed. {}", error.diagnosis().problem))?;
    let switch_on =
        if app.webhook_secret.is_none() { " In the App's settings on GitHub, tick Active under Webhook." } else { "" };
    settings.secrets_dir().correct_app(&KeptApp {
        webhook_secret: Some(secret),
        public_url: Some(url.clone()),
        ..app
    })?;
    Ok(format!("The App's webhook is now {url}/webhook.{switch_on} Start the service again."))
}

//! The App: its key, what it may do, and what GitHub has tried to tell it.

use jiff::{SignedDuration, Timestamp};

use super::{Observation, Tell};
use crate::config::Settings;
use crate::github::{ApiError, App, Manifest, Registration, installation_page};
use crate::services::Services;

const RECENT: SignedDuration = SignedDuration::from_hours(24);
const APP_SETTINGS: &str = "the App's settings on GitHub";

/// Gives the App, if GitHub takes its key.
pub async fn check(services: &Services, tell: Tell<'_>) -> Option<App> {
    let settings = &services.settings;
    let (app, registration, manifest) = sign_in(services).await.map_err(|finding| tell(*finding)).ok()?;
    tell(Observation::ok("key", format!("GitHub takes the key of the App {}.", registration.slug)));
    tell(match manifest.lacking(&registration.permissions).join(", ").as_str() {
        "" => Observation::ok("permissions", "The App has the permissions that it needs."),
        lacking => Observation::failed(
            "permissions",
            format!("The App lacks {lacking}."),
            format!("Add that under Permissions & events in {APP_SETTINGS}, and accept it on each installation."),
        ),
    });
    if let Err(error) = installations(settings, &app, (&registration, &manifest), tell).await {
        tell(Observation::of_refusal("installation", error));
    }
    tell(events(settings, &registration, &manifest));
    if settings.webhooks {
        tell(deliveries(&app).await.unwrap_or_else(|error| Observation::of_refusal("deliveries", error)));
    }
    Some(app)
}

async fn sign_in(services: &Services) -> Result<(App, Registration, Manifest), Box<Observation>> {
    if !services.settings.has_app() {
        let remedy = "Run `agent-build serve`, and open the link that it prints. If you have, give this the same settings and account.";
        return Err(Observation::failed("key", "There is no GitHub App yet.", remedy).into());
    }
    let remedy = format!("Set `github.app_id` and `github.private_key_file`. A new key can be made in {APP_SETTINGS}.");
    let unfit = |error: anyhow::Error| Observation::failed("key", format!("{error:#}."), &remedy);
    let app = services.app().map_err(unfit)?;
    let registration = app.registration().await.map_err(|error| Observation::of_refusal("key", error))?;
    Ok((app, registration, Manifest::read().map_err(unfit)?))
}

async fn installations(
    settings: &Settings,
    app: &App,
    (registration, manifest): (&Registration, &Manifest),
    tell: Tell<'_>,
) -> Result<(), ApiError> {
    let (grants, allowed) = (app.grants().await?, app.allow_list(settings.allow.as_deref()).await?);
    if grants.is_empty() {
        let remedy = format!("Install it at {}", installation_page(&registration.html_url));
        tell(Observation::failed("installation", "The App is not installed anywhere.", remedy));
    }
    for grant in grants {
        let (login, page) = (grant.login().unwrap_or("an enterprise"), &grant.html_url);
        tell(match manifest.lacking(&grant.permissions).join(", ").as_str() {
            _ if !allowed.has_some_of(login) => Observation::warning(
                "installation",
                format!("The App is installed on {login}, which may not start builds."),
                "If it should, add it under `allow`.",
            ),
            _ if grant.suspended_at.is_some() => Observation::failed(
                "installation",
                format!("The App is suspended on {login}."),
                format!("Unsuspend it at {page}"),
            ),
            "" => Observation::ok("installation", format!("The App is installed on {login}.")),
            lacking => Observation::failed(
                "installation",
                format!("The installation on {login} lacks {lacking}."),
                format!("Accept the App's permissions at {page}"),
            ),
        });
    }
    Ok(())
}

fn events(settings: &Settings, registration: &Registration, manifest: &Manifest) -> Observation {
    let lacking = manifest.default_events.iter().filter(|event| !registration.events.contains(event));
    match lacking.map(String::as_str).collect::<Vec<_>>().join(", ").as_str() {
        _ if !settings.webhooks => Observation::ok("events", "Webhooks are off, so the service polls for events."),
        _ if settings.github.webhook_secret.as_ref().is_none_or(String::is_empty) => Observation::failed(
            "events",
            "`github.webhook_secret` is not set.",
            format!("Set it to the secret in {APP_SETTINGS}, or set `webhooks: false`."),
        ),
        "" => Observation::ok("events", "The App subscribes to the events that it needs."),
        lacking => Observation::failed(
            "events",
            format!("The App does not subscribe to {lacking}."),
            format!("Tick that under Permissions & events in {APP_SETTINGS}."),
        ),
    }
}

async fn deliveries(app: &App) -> Result<Observation, ApiError> {
    let Some(newest) = app.last_delivery().await? else {
        let remedy = format!("If something has happened since, check that the webhook is Active in {APP_SETTINGS}.");
        return Ok(Observation::warning("deliveries", "GitHub has no record of sending a webhook lately.", remedy));
    };
    let failed = app.failed_deliveries(Timestamp::now() - RECENT).await?;
    let Some(last) = Some(&newest).filter(|newest| !newest.was_taken()).or(failed.last()) else {
        return Ok(Observation::ok("deliveries", "Webhooks get through, and none was lost in the last day."));
    };
    let (answer, remedy) = match last.status_code.unwrap_or_default() {
        0 => {
            ("no answer".into(), "Check that the service runs, and that GitHub can reach the App's webhook URL.".into())
        }
        401 => ("401".into(), format!("Make `github.webhook_secret` the same as the secret in {APP_SETTINGS}.")),
        503 => ("503".into(), "Check the service's database and disk. Its log has the cause.".into()),
        status => (status.to_string(), "Check that the App's webhook URL leads to the service's `/webhook`.".into()),
    };
    let when = last.delivered_at.strftime("%F %R UTC");
    if !newest.was_taken() {
        return Ok(Observation::failed("deliveries", format!("The newest webhook, at {when}, got {answer}."), remedy));
    }
    // A restart loses a few, and the sweep makes up for them.
    let text =
        format!("Webhooks get through, but {} failed in the last day. At {when}, one got {answer}.", failed.len());
    Ok(Observation::warning("deliveries", text, remedy))
}

//! Signed deliveries, memory and the time to be ready, beside Probot with an empty handler.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use hmac::{Hmac, Mac};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::figures::{Target, median, millis_since, percentile, report};
use crate::rig::{Rig, Server, clean_command, free_address, project};
use crate::wire::{Wire, request};

const CONNECTIONS: usize = 32;
const PAYLOAD_BYTES: usize = 12 * 1024;
const WARM_UP: Duration = Duration::from_secs(3);
const LOAD: Duration = Duration::from_secs(10);
const STARTS: usize = 5;
const SETTLING: Duration = Duration::from_secs(2);
const NO_ID: &str = "00000000-0000-0000-0000-000000000000";

struct Figures {
    rate: f64,
    rate_with_random_ids: f64,
    p99: f64,
    idle: f64,
    idle_without_files: f64,
    peak: f64,
    ready: f64,
    answered: usize,
}

pub async fn measure(program: &Path) -> Result<()> {
    let rig = Rig::new(program).await?;
    rig.add_repository("acme/shop", &project("fixtures/repositories/shop"));
    let delivery = signed_delivery(&rig)?;

    let theirs = figures(async || probot(&rig).await, &delivery).await?;
    let ours = figures(async || rig.serve().await, &delivery).await?;
    let stored: usize =
        rig.sqlite(&["SELECT COUNT(*) FROM deliveries WHERE length(guid) = 36"]).await?.trim().parse()?;
    ensure!(stored >= ours.answered, "{} deliveries were answered, and only {stored} stored", ours.answered);

    report("deliveries a second", ours.rate, Some(theirs.rate), Target::RatioAtLeast(3.0));
    report("  with random ids", ours.rate_with_random_ids, Some(theirs.rate_with_random_ids), Target::None);
    report("their 99th percentile, ms", ours.p99, Some(theirs.p99), Target::RatioAtMost(0.5));
    report("memory when idle, MiB", ours.idle, Some(theirs.idle), Target::RatioAtMost(1.0 / 3.0));
    report("  without mapped files", ours.idle_without_files, Some(theirs.idle_without_files), Target::None);
    report("most memory under load, MiB", ours.peak, Some(theirs.peak), Target::RatioAtMost(1.0 / 3.0));
    report("time to ready, ms", ours.ready, Some(theirs.ready), Target::RatioAtMost(1.0 / 3.0));
    Ok(())
}

fn signed_delivery(rig: &Rig) -> Result<String> {
    let body = payload(rig)?;
    let signature = Hmac::<sha2::Sha256>::new_from_slice(rig.github.webhook_secret().as_bytes())?.chain_update(&body);
    let signature = hex::encode(signature.finalize().into_bytes());
    let headers =
        format!("x-github-event: issues\r\nx-github-delivery: {NO_ID}\r\nx-hub-signature-256: sha256={signature}\r\n");
    Ok(request("POST /webhook", &headers, &body))
}

/// Deliveries a second, and their 99th percentile in milliseconds. The rig must have `acme/shop`.
pub async fn intake(rig: &Rig, server: &Server) -> Result<(f64, f64)> {
    let delivery = signed_delivery(rig)?;
    load(server, &delivery, id_by_time, WARM_UP).await?;
    let times = load(server, &delivery, id_by_time, LOAD).await?;
    Ok((times.len() as f64 / LOAD.as_secs_f64(), percentile(&times, 99)))
}

/// One of GitHub's own samples, about an issue that the stand-in has. The first delivery starts its build.
fn payload(rig: &Rig) -> Result<String> {
    let file = stand_ins::tools_dir().join("@octokit/webhooks-examples/api.github.com/index.json");
    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(file)?)?;
    let samples =
        events.iter().filter(|event| event["name"] == "issues").filter_map(|event| event["examples"].as_array());
    let labellings = samples.flatten().filter(|sample| sample["action"] == "labeled");
    let mut payload = labellings.min_by_key(|sample| sample.to_string().len()).context("there is no sample")?.clone();
    let ours = rig.github.user("maintainer").labels(&rig.open_issue("acme/shop"), "agent-build").withheld().payload();
    for place in
        ["/label/name", "/issue/number", "/issue/title", "/issue/body", "/repository/id", "/repository/full_name"]
    {
        *payload.pointer_mut(place).context(place)? = ours.pointer(place).context(place)?.clone();
    }
    (payload["installation"], payload["sender"]["login"]) = (ours["installation"].clone(), json!("maintainer"));
    payload["repository"]["description"] = json!("");
    payload["repository"]["description"] = json!("x".repeat(PAYLOAD_BYTES.saturating_sub(payload.to_string().len())));
    Ok(payload.to_string())
}

async fn probot(rig: &Rig) -> Result<Server> {
    let (address, mut command) = (free_address()?, clean_command("node"));
    command.current_dir(project("benches/probot")).args(["node_modules/probot/bin/probot.js", "run", "./app.mjs"]);
    command.env("APP_ID", "1").env("PRIVATE_KEY", rig.github.private_key_pem()).env("NODE_ENV", "production");
    command.env("WEBHOOK_SECRET", rig.github.webhook_secret()).env("WEBHOOK_PATH", "/webhook").env("LOG_LEVEL", "warn");
    command.env("HOST", "127.0.0.1").env("PORT", address.port().to_string()).stdout(Stdio::null());
    Server::start(command, address.to_string(), "/ping").await
}

async fn figures(start: impl AsyncFn() -> Result<Server>, delivery: &str) -> Result<Figures> {
    let (mut server, mut starts) = (start().await?, Vec::new());
    for _ in 0..STARTS {
        server.stop().await?;
        server = start().await?;
        starts.push(server.millis_to_ready);
    }
    tokio::time::sleep(SETTLING).await;
    let (idle, idle_without_files) = (server.mebibytes("VmRSS")?, server.mebibytes("RssAnon")?);
    let warming = load(&server, delivery, id_by_time, WARM_UP).await?;
    let times = load(&server, delivery, id_by_time, LOAD).await?;
    let random = load(&server, delivery, Uuid::new_v4, LOAD).await?;
    // It is killed without warning, so what is found in its database was stored before its answer.
    Ok(Figures {
        rate: times.len() as f64 / LOAD.as_secs_f64(),
        rate_with_random_ids: random.len() as f64 / LOAD.as_secs_f64(),
        p99: percentile(&times, 99),
        idle,
        idle_without_files,
        peak: server.mebibytes("VmHWM")?,
        ready: median(&starts),
        answered: warming.len() + times.len() + random.len(),
    })
}

/// GitHub's are of version 1: they begin with the low bits of a clock, so those of one burst sort close together.
fn id_by_time() -> Uuid {
    let ticks = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() / 100;
    let node = Uuid::new_v4().as_bytes()[10..].try_into().unwrap_or_default();
    uuid::Builder::from_gregorian_timestamp(ticks as u64, 0, &node).into_uuid()
}

/// Milliseconds for each delivery.
async fn load(server: &Server, delivery: &str, new_id: fn() -> Uuid, time: Duration) -> Result<Vec<f64>> {
    let (place, end) = (delivery.find(NO_ID).context("the delivery has no id")?, Instant::now() + time);
    let connection = async || -> Result<Vec<f64>> {
        let (mut wire, mut delivery, mut times) =
            (Wire::connect(&server.address).await?, Vec::from(delivery), Vec::new());
        while Instant::now() < end {
            new_id().hyphenated().encode_lower(&mut delivery[place..]);
            let start = Instant::now();
            wire.exchange(&delivery, |_| ()).await?;
            times.push(millis_since(start));
        }
        Ok(times)
    };
    Ok(futures_util::future::try_join_all((0..CONNECTIONS).map(|_| connection())).await?.concat())
}

//! Model calls from a real sandbox, through the proxy and its ledger, beside the same calls made directly.

use std::convert::Infallible;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use axum::body::{Body, Bytes};
use axum::serve::ListenerExt;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::figures::{Target, median, millis_since, percentile, report};
use crate::rig::{Rig, SPEC, clean_command, output_of};
use crate::wire::{Wire, request};

pub const AS_AGENT: &str = "--as-agent";

const CALLS: usize = 300;
const PROMPT_BYTES: usize = 50_000;
const MODEL: &str = "claude-sonnet-4-5";
/// An agent runs a tool between calls.
const BETWEEN_CALLS: Duration = Duration::from_millis(5);
/// A proxy that held a stream back would delay the first text by this much.
const BETWEEN_EVENTS: Duration = Duration::from_millis(100);
const SLOW_EVENTS: usize = 10;

pub async fn measure(program: &Path) -> Result<()> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(provider)).into_future());
    let (mut rig, this) = (Rig::new(program).await?, std::env::current_exe()?);
    rig.checkout("fixtures/repositories/shop", "").await?;
    rig.settings["agents"]["default"] = json!({"kind": "command", "command": [this, AS_AGENT], "base_url": url});

    let mut direct = clean_command(&this);
    let direct = output_of(
        direct
            .current_dir(rig.path(""))
            .arg(AS_AGENT)
            .env("ANTHROPIC_BASE_URL", &url)
            .env("ANTHROPIC_API_KEY", "dummy"),
    )
    .await?;
    let mut run = rig.command(&["run", "--text", SPEC, "--repo", "checkout", "--json"])?;
    let ran = output_of(run.env("ANTHROPIC_API_KEY", "a-dummy-key-for-the-benchmark")).await?;
    let booked = serde_json::from_str::<Value>(&ran)?["usage"]["calls"].clone();
    ensure!(booked == CALLS + 1, "{booked} calls were booked");

    let figures = |text: &str| -> Result<Vec<f64>> {
        let figures = text.split("figures ").nth(1).context("the agent gave no figures")?;
        Ok(figures.split(' ').take(3).map(str::parse).collect::<Result<_, _>>()?)
    };
    let (ours, theirs) = (figures(&ran)?, figures(&direct)?);
    report("a call, ms", ours[0], Some(theirs[0]), Target::None);
    report("added to a call, ms", ours[0] - theirs[0], None, Target::AtMost(2.0));
    report("added at the 99th percentile, ms", ours[1] - theirs[1], None, Target::None);
    report("the longest that an event of a stream is under way, ms", ours[2], Some(theirs[2]), Target::AtMost(10.0));
    Ok(())
}

fn clock() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() * 1e3
}

/// Answers at once, unless it is asked to be slow. Each piece of text is the time of its sending.
async fn provider(body: Bytes) -> ([(&'static str, &'static str); 1], Body) {
    let event = |data: Value| format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap_or_default());
    let usage = json!({"input_tokens": 12_000, "output_tokens": 1});
    let first = event(json!({"type": "message_start", "message": {"model": MODEL, "usage": usage}}));
    let last = event(json!({"type": "message_delta", "usage": {"output_tokens": 50}}))
        + &event(json!({"type": "message_stop"}));
    let texts = stream::iter(0..if body.len() < PROMPT_BYTES { SLOW_EVENTS } else { 0 }).then(move |_| async move {
        tokio::time::sleep(BETWEEN_EVENTS).await;
        event(json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": format!("@{}@", clock())}}))
    });
    let events = stream::iter([first]).chain(texts).chain(stream::iter([last]));
    ([("content-type", "text/event-stream")], Body::from_stream(events.map(Ok::<_, Infallible>)))
}

/// This program as a `command` agent, which reports its figures as its summary.
pub async fn be_agent() -> Result<()> {
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink())?;
    let base: reqwest::Url = std::env::var("ANTHROPIC_BASE_URL")?.parse()?;
    let headers = format!("x-api-key: {}\r\nanthropic-version: 2023-06-01\r\n", std::env::var("ANTHROPIC_API_KEY")?);
    let call = |prompt: String| {
        let body = json!({"model": MODEL, "max_tokens": 100, "stream": true, "messages": [{"role": "user", "content": prompt}]});
        request(&format!("POST {}/v1/messages", base.path().trim_end_matches('/')), &headers, &body.to_string())
    };
    let (mut wire, usual) = (Wire::connect(base.authority()).await?, call("word ".repeat(PROMPT_BYTES / 5)));
    let (mut times, mut delays) = (Vec::new(), Vec::new());
    for _ in 0..CALLS {
        let start = Instant::now();
        wire.exchange(usual.as_bytes(), |_| ()).await?;
        times.push(millis_since(start));
        tokio::time::sleep(BETWEEN_CALLS).await;
    }
    let note_delay = |chunk: &[u8]| {
        let sent =
            String::from_utf8_lossy(chunk).split('@').filter_map(|part| part.parse::<f64>().ok()).collect::<Vec<_>>();
        delays.extend(sent.into_iter().map(|sent| clock() - sent));
    };
    wire.exchange(call("Slowly".into()).as_bytes(), note_delay).await?;
    ensure!(delays.len() == SLOW_EVENTS, "{} events arrived", delays.len());
    std::fs::write("greet.sh", "echo Hello there\n")?;
    let summary =
        format!("figures {:.3} {:.3} {:.3} end", median(&times), percentile(&times, 99), percentile(&delays, 100));
    println!("{}", json!({"report": {"status": "delivered", "summary": summary}}));
    Ok(())
}

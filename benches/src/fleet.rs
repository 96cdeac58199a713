//! Many builds at once, with many more stored.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use stand_ins::github::Delivery;

use crate::figures::{Target, median, millis_since, percentile, report};
use crate::rig::{Rig, Server, project};
use crate::wire::{Wire, request};

/// Each has an installation of its own, so that GitHub's limits on writes are not what is measured.
const OWNERS: usize = 50;
const PASSWORD: &str = "a-benchmark-password";
const PAGES: [&str; 5] = ["/", "/?shelf=finished", "/builds/1", "/builds/1/diff", "/retro"];

struct Figures {
    millis_per_build: f64,
    /// The controller's, and that of git and the sandboxes.
    core_millis_per_build: [f64; 2],
    peak: f64,
    /// For each of [`PAGES`].
    busy: Vec<Vec<f64>>,
    calm: Vec<Vec<f64>>,
}

pub async fn measure(program: &Path) -> Result<()> {
    let (small, large) = (run(program, 100, 10_000).await?, run(program, 1_000, 100_000).await?);
    report("time for each build, ms", large.millis_per_build, Some(small.millis_per_build), Target::RatioAtMost(1.0));
    for (index, whose) in ["  on a core, the controller", "  on a core, its programs"].into_iter().enumerate() {
        report(whose, large.core_millis_per_build[index], Some(small.core_millis_per_build[index]), Target::None);
    }
    report("the controller's most memory, MiB", large.peak, Some(small.peak), Target::AtMost(150.0));
    for (index, page) in PAGES.into_iter().enumerate() {
        let (busy, calm) = (&large.busy[index], &large.calm[index]);
        report(
            &format!("{page} while 50 builds run, ms"),
            median(busy),
            Some(median(&small.busy[index])),
            Target::AtMost(100.0),
        );
        report("  its 95th percentile", percentile(busy, 95), None, Target::None);
        report("  afterwards", median(calm), Some(median(&small.calm[index])), Target::AtMost(100.0));
    }
    Ok(())
}

async fn run(program: &Path, queued: usize, stored: usize) -> Result<Figures> {
    let mut rig = Rig::new(program).await?;
    (rig.settings["concurrency"], rig.settings["dashboard"]) = (json!(50), json!({"password": PASSWORD}));
    let repositories: Vec<String> = (0..OWNERS).map(|owner| format!("owner{owner}/shop")).collect();
    for name in &repositories {
        rig.add_repository(name, &project("fixtures/repositories/shop"));
    }
    let server = rig.serve().await?;
    let maintainer = rig.github.user("maintainer");
    let label = |name: &String| maintainer.labels(&rig.open_issue(name), "agent-build").withheld();
    // A repository's first build costs more, and those would be a larger share of the smaller run.
    deliver(&repositories.iter().map(label).collect::<Vec<_>>()).await?;
    rig.logged(": ended", OWNERS).await?;
    server.stop().await?;
    let history = format!(".read {}", project("benches/history.sql").display());
    rig.sqlite(&[&format!(".parameter set @count {stored}"), &history]).await?;

    let server = rig.serve().await?;
    rig.logged("checked for missed events", 1).await?;
    let cookie = log_in(&server).await?;
    // So does its first since the start.
    deliver(&repositories.iter().map(label).collect::<Vec<_>>()).await?;
    rig.logged(": ended", OWNERS).await?;
    let deliveries: Vec<_> = repositories.iter().cycle().take(queued).map(label).collect();
    let (start, before) = (Instant::now(), server.core_millis()?);
    deliver(&deliveries).await?;
    let mut busy = vec![Vec::new(); PAGES.len()];
    tokio::select! {
        ended = rig.logged(": ended", OWNERS + queued) => ended?,
        failed = keep_visiting(&server, &cookie, &mut busy, usize::MAX, Duration::from_secs(2)) => failed?,
    }
    let (millis_per_build, after) = (millis_since(start) / queued as f64, server.core_millis()?);
    let core_millis_per_build = [0, 1].map(|index| (after[index] - before[index]) / queued as f64);
    let opened: usize = repositories.iter().map(|name| rig.github.pull_requests(name).len()).sum();
    ensure!(opened == 2 * OWNERS + queued, "only {opened} pull requests were opened");
    let mut calm = vec![Vec::new(); PAGES.len()];
    keep_visiting(&server, &cookie, &mut calm, 9, Duration::from_millis(200)).await?;
    let peak = server.mebibytes("VmHWM")?;
    server.stop().await.map(|()| Figures { millis_per_build, core_millis_per_build, peak, busy, calm })
}

pub async fn deliver(deliveries: &[Delivery]) -> Result<()> {
    for some in deliveries.chunks(OWNERS) {
        let answers = futures_util::future::join_all(some.iter().map(Delivery::send)).await;
        ensure!(answers.iter().all(|answer| *answer == Some(202)), "a delivery was not taken");
    }
    Ok(())
}

async fn log_in(server: &Server) -> Result<String> {
    let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build()?;
    let login = client.post(format!("http://{}/login", server.address)).body(format!("password={PASSWORD}"));
    let answer = login.header("content-type", "application/x-www-form-urlencoded").send().await?;
    let cookie = answer.headers().get("set-cookie").context("the login failed")?.to_str()?;
    Ok(format!("cookie: {}\r\n", cookie.split(';').next().unwrap_or_default()))
}

async fn keep_visiting(
    server: &Server,
    cookie: &str,
    times: &mut [Vec<f64>],
    rounds: usize,
    pause: Duration,
) -> Result<()> {
    let mut wire = Wire::connect(&server.address).await?;
    for _ in 0..rounds {
        tokio::time::sleep(pause).await;
        for (page, times) in PAGES.into_iter().zip(&mut *times) {
            let start = Instant::now();
            wire.exchange(request(&format!("GET {page}"), cookie, "").as_bytes(), |_| ()).await?;
            times.push(millis_since(start));
        }
    }
    Ok(())
}

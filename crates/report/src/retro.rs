//! A retro, for the terminal.

use agent_build_analysis::retro::{Count, Retro};

use super::terminal::line;
use super::{cost, counted, duration};

pub fn retro(retro: &Retro) -> String {
    let since = retro.since.strftime("%F %R UTC");
    if retro.builds.is_empty() && retro.days.is_empty() {
        return format!("No build since {since}.");
    }
    let count = |count: u64, one, many| counted(count as usize, one, many);
    let builds: Vec<String> = retro.builds.iter().map(|Count { name, count }| format!("{count} {name}")).collect();
    let losses = retro.losses.iter().map(|loss| {
        let (builds, time) = (count(loss.builds, "build", "builds"), duration(loss.ms));
        format!("{}: {} and {time}, in {builds}\n    {}", loss.description, loss.cost_usd, loss.advice)
    });
    let stages = retro.stages.iter().map(|one| (one.stage.clone(), cost(&one.spend)));
    let hits =
        retro.spend.cache_hit_rate().map(|rate| format!(", {rate}% of the input from cache")).unwrap_or_default();
    let rounds = (retro.rounds_to_approval.iter())
        .map(|one| (count(one.rounds, "round", "rounds"), count(one.builds, "build", "builds")));
    let flakes =
        retro.flaky_tests.iter().map(|one| format!("{}x {} in {}", one.count, line(&one.test), line(&one.repository)));
    [
        format!("Since {since}: {}.\n", builds.join(", ")),
        part("The biggest causes of loss", losses),
        part("Time", rows(retro.time.named().map(|(name, millis)| (name.into(), duration(millis))))),
        part(&format!("Money: {}{hits}", cost(&retro.spend)), rows(stages)),
        part("Rounds to approval", rows(rounds)),
        part("Why builds stopped", rows(retro.stops.iter().map(|stop| (stop.name.clone(), stop.count.to_string())))),
        part("Flaky tests", flakes),
        part("Pull requests", rows(retro.pull_requests.named().map(|(name, count)| (name.into(), count.to_string())))),
    ]
    .join("\n")
}

fn rows(rows: impl IntoIterator<Item = (String, String)>) -> impl Iterator<Item = String> {
    rows.into_iter().map(|(name, value)| format!("{name:22}{value}"))
}

fn part(title: &str, lines: impl Iterator<Item = String>) -> String {
    let body: String = lines.map(|line| format!("  {line}\n")).collect();
    format!("{title}\n{}", if body.is_empty() { "  none\n" } else { &body })
}

//! Samples, and the lines that report them.

use std::time::Instant;

pub enum Target {
    RatioAtMost(f64),
    RatioAtLeast(f64),
    AtMost(f64),
    None,
}

pub fn millis_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

pub fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() * percent / 100).or(sorted.last()).copied().unwrap_or(f64::NAN)
}

pub fn median(samples: &[f64]) -> f64 {
    percentile(samples, 50)
}

pub fn report(what: &str, ours: f64, baseline: Option<f64>, target: Target) {
    let ratio = baseline.map_or(f64::NAN, |baseline| ours / baseline);
    let verdict = |is_met: bool, target: String| format!("{} {target}", if is_met { "meets" } else { "MISSES" });
    let verdict = match target {
        Target::RatioAtMost(most) => verdict(ratio <= most, format!("at most {most:.2}x")),
        Target::RatioAtLeast(least) => verdict(ratio >= least, format!("at least {least:.2}x")),
        Target::AtMost(most) => verdict(ours <= most, format!("at most {most}")),
        Target::None => String::new(),
    };
    let compared = baseline.map(|baseline| format!("against {baseline:10.2}  {ratio:6.2}x")).unwrap_or_default();
    println!("  {what:58}{ours:10.2}  {compared:29}{verdict}");
}

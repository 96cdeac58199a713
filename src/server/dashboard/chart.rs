//! Bars by day, as shares of the chart's height.

use agent_build_analysis::retro::Day;
use serde::Serialize;

#[derive(Serialize)]
pub struct Chart {
    title: &'static str,
    /// What a bar of full height stands for.
    top: String,
    bars: Vec<Bar>,
}

#[derive(Serialize)]
struct Bar {
    day: jiff::civil::Date,
    text: String,
    parts: Vec<Part>,
}

/// In percent, from the top down.
#[derive(Serialize)]
struct Part {
    style: &'static str,
    y: f64,
    height: f64,
}

/// A day's values from the bottom up, each with its style, and the same in words.
type Reading = (Vec<(&'static str, f64)>, String);

impl Chart {
    pub fn all(days: &[Day]) -> [Self; 3] {
        let spend = |day: &Day| (vec![("plain", day.spend.cost_usd.into())], agent_build_report::cost(&day.spend));
        let hits = |day: &Day| match day.spend.cache_hit_rate() {
            Some(rate) => (vec![("plain", rate as f64)], format!("{rate}%")),
            None => (Vec::new(), "no tokens".into()),
        };
        let outcomes = |day: &Day| {
            let counts = [("approved", day.approved), ("stopped", day.escalated), ("cancelled", day.cancelled)];
            let words = counts.map(|(name, count)| format!("{count} {name}"));
            (counts.map(|(name, count)| (name, count as f64)).into(), words.join(", "))
        };
        [
            Self::new("Spend", days, spend, 0.01, |top| format!("${top:.2}")),
            Self::new("Cache hit rate", days, hits, 100.0, |top| format!("{top}%")),
            Self::new("Outcomes", days, outcomes, 1.0, |top| top.to_string()),
        ]
    }

    fn new(
        title: &'static str,
        days: &[Day],
        read: fn(&Day) -> Reading,
        least_top: f64,
        name: fn(f64) -> String,
    ) -> Self {
        let sum = |day| read(day).0.iter().map(|(_, value)| value).sum::<f64>();
        let top = days.iter().map(sum).fold(least_top, f64::max);
        let bar = |day: &Day| {
            let (values, text) = read(day);
            let parts = values.into_iter().filter(|(_, value)| *value > 0.0).scan(100.0, |y, (style, value)| {
                let height = (value / top * 1000.0).round() / 10.0;
                *y -= height;
                Some(Part { style, y: *y, height })
            });
            Bar { day: day.day, text, parts: parts.collect() }
        };
        Self { title, top: name(top), bars: days.iter().map(bar).collect() }
    }
}

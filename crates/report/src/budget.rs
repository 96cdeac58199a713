//! What a cap or a provider's outage did to a build, and the way on.

use agent_build_core::money::{Spend, Usd};
use agent_build_core::{Cap, Park};

use super::text::fenced;
use super::{View, document};

pub fn reached(view: &View, cap: Cap, limit: &str) -> String {
    let reached = match cap {
        Cap::Build if view.build.options().budget.is_some() => {
            format!("The build reached the budget of {limit} that was asked for.")
        }
        _ => format!("The build reached the operator's `{}` of {limit}.", setting(cap)),
    };
    if cap == Cap::UnpricedTokens || spend(view).estimated_calls == 0 {
        return reached;
    }
    format!(
        "{reached} Part of its cost is an estimate: a call that broke off is, and so is a paid model that is not \
         listed, until the operator adds it under `prices`."
    )
}

/// For a build on an issue that has spent its own budget. A plain retry would stop again at once.
pub fn ask_for_more(view: &View) -> String {
    let (spent, most) = (spend(view).cost_usd, view.most_budget);
    if spent >= most {
        return format!(
            "Finish the work by hand, or have the operator raise `budget.max_build_usd`, and then reply \
             `/agent-build retry --budget DOLLARS` with more than the {spent} that is spent."
        );
    }
    let more = Usd::whole((f64::from(spent) * 2.0).round().max(1.0) as u64).min(most);
    format!(
        "Finish the work by hand, or reply `/agent-build retry --budget {}` to carry on. That is the budget of the \
         whole build, which has spent {spent} and may have up to {most}.",
        f64::from(more)
    )
}

pub fn cause_of(park: &Park) -> String {
    match park.cap {
        Cap::Provider => "The model provider takes no calls just now".into(),
        Cap::Launches => format!("The hourly cap on agent launches, `{}`, is reached", setting(park.cap)),
        cap => format!("The day's budget, `{}`, is spent", setting(cap)),
    }
}

/// Rounded up, since the seconds are not shown.
pub fn end_of(park: &Park) -> String {
    let time = jiff::Timestamp::from_second(park.until.saturating_add(59)).unwrap_or_default();
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

pub fn parked(view: &View, park: &Park) -> String {
    let (why, time) = (cause_of(park), end_of(park));
    let lead = match view.request.issue() {
        Some(_) => format!("{why}. The build resumes by itself at {time}, and loses no round."),
        None => format!("{why}. Run the same command again after {time}: it carries on from here, and loses no round."),
    };
    match &park.said {
        Some(said) => document([lead, fenced(said, 2_000)]),
        None => lead,
    }
}

pub fn setting(cap: Cap) -> &'static str {
    match cap {
        Cap::Stage => "budget.stage_usd",
        Cap::Build => "budget.build_usd",
        Cap::UnpricedTokens => "budget.build_tokens",
        Cap::Day | Cap::Provider => "budget.day_usd",
        Cap::DayTokens => "budget.day_tokens",
        Cap::Launches => "budget.launches_per_hour",
    }
}

fn spend(view: &View) -> Spend {
    view.totals.iter().map(|total| total.spend).sum()
}

//! What the last calls say of GitHub and of the App's standing there, for the dashboard.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use agent_build_core::Diagnosis;

use super::registration::Grant;
use super::{Answer, ApiError};

/// Work that met an outage is tried again sooner than this, so an outage that nothing has met since is over.
const OUTAGE_LASTS: Duration = Duration::from_secs(90);

/// After this, the App's standing is worth asking for again.
const FRESH: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, PartialEq)]
pub enum Credential {
    AppsKey,
    Token,
}

#[derive(Default)]
pub struct Troubles(Mutex<Latest>);

#[derive(Default)]
struct Latest {
    asked_at: Option<Instant>,
    key_refused: Option<Diagnosis>,
    no_installation: Option<Diagnosis>,
    /// For each [`Credential`], since one part of GitHub may be down alone.
    outages: [Option<(Instant, Diagnosis)>; 2],
}

impl Troubles {
    fn latest(&self) -> MutexGuard<'_, Latest> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note<T>(&self, credential: Credential, answer: &Answer<T>) {
        let (mut latest, error) = (self.latest(), answer.as_ref().err());
        if let Some(outage @ ApiError::Passing { .. }) = error {
            let remedy = "Builds that are under way wait for it. If GitHub is up, check this machine's network.";
            let diagnosis = Diagnosis { remedy: remedy.into(), ..outage.diagnosis() };
            latest.outages[credential as usize] = Some((Instant::now(), diagnosis));
            return;
        }
        latest.outages[credential as usize] = None;
        if credential == Credential::AppsKey {
            latest.asked_at = Some(Instant::now());
            latest.key_refused = error.filter(|error| error.is_unauthorized() || error.says("Integration not found")).map(|error| {
                let remedy = "Check `github.app_id`, `github.private_key_file` and this machine's clock. If the App was \
                              deleted, `agent-build setup --new-app` makes another.";
                Diagnosis::new(format!("GitHub refuses the App, so nothing is built. {}", error.diagnosis().problem), remedy)
            });
        }
    }

    pub fn note_installations(&self, grants: &[Grant]) {
        let is_suspended = |grant: &Grant| grant.suspended_at.is_some();
        self.latest().no_installation = grants.iter().all(is_suspended).then(|| match grants {
            [] => Diagnosis::new("The App is not installed on any repository.", "Install it from its page on GitHub."),
            _ => Diagnosis::new(
                "The App's installation is suspended.",
                "Unsuspend it in the account's settings on GitHub.",
            ),
        });
    }

    /// The gravest.
    pub fn present(&self) -> Option<Diagnosis> {
        let latest = self.latest();
        let outages = latest.outages.iter().flatten().filter(|(at, _)| at.elapsed() < OUTAGE_LASTS);
        latest
            .key_refused
            .iter()
            .chain(outages.map(|(_, outage)| outage))
            .chain(&latest.no_installation)
            .next()
            .cloned()
    }

    /// True for one caller once what is known has grown old.
    pub fn take_turn_to_ask(&self) -> bool {
        let mut latest = self.latest();
        let is_due = latest.asked_at.is_none_or(|at| at.elapsed() >= FRESH);
        if is_due {
            latest.asked_at = Some(Instant::now());
        }
        is_due
    }
}

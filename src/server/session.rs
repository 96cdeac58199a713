//! Logins. A session is a signed cookie, so every process that has the App's key and the password accepts it.

use std::num::NonZeroU32;

use agent_build_analysis::secrets::equal_in_constant_time;
use anyhow::{Context, Result};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use governor::clock::MonotonicClock;
use governor::middleware::NoOpMiddleware;
use governor::state::{InMemoryState, NotKeyed};
use governor::{Quota, RateLimiter};
use hmac::{Hmac, Mac};
use http::HeaderMap;
use http::header::COOKIE;
use sha2::Sha256;

use crate::config::Settings;
use crate::store::now;

const NAME: &str = "agent_build_session";
const LIFE: Duration = Duration::days(7);
const GUESSES: Quota = Quota::per_minute(NonZeroU32::new(10).unwrap());

pub struct Sessions {
    /// The App's key is part of it, so that a cookie is no help in guessing the password.
    signer: Hmac<Sha256>,
    password: String,
    guesses: RateLimiter<NotKeyed, InMemoryState, MonotonicClock, NoOpMiddleware<std::time::Instant>>,
}

#[derive(Clone)]
pub struct Session {
    /// Every form carries it, and no other site can know it.
    pub csrf: String,
}

pub enum Guess {
    Right,
    Wrong,
    TooMany,
}

impl Sessions {
    pub fn new(settings: &Settings) -> Result<Self> {
        let file = settings.github.private_key_file.as_ref().context("the App has no key")?;
        Self::with_key(&std::fs::read_to_string(file)?, settings)
    }

    pub(super) fn with_key(key: &str, settings: &Settings) -> Result<Self> {
        let password = settings.dashboard.password.clone().context("the dashboard has no password")?;
        let signer = Hmac::new_from_slice(format!("{key}\0{password}").as_bytes())?;
        Ok(Self { signer, password, guesses: RateLimiter::direct_with_clock(GUESSES, MonotonicClock) })
    }

    /// Past the limit even the right one is refused, or the limit would slow nobody down.
    pub fn judge(&self, guess: &str) -> Guess {
        match self.guesses.check() {
            Err(_) => Guess::TooMany,
            Ok(()) if equal_in_constant_time(guess.trim(), self.password.trim()) => Guess::Right,
            Ok(()) => Guess::Wrong,
        }
    }

    /// The value of a `Set-Cookie` header, for a browser that is at `origin`, and the session that it holds.
    pub fn open(&self, origin: &str) -> (String, Session) {
        let claim = format!("{}.{}", now() + LIFE.whole_seconds(), uuid::Uuid::new_v4().simple());
        let cookie = cookie(format!("{claim}.{}", self.sign("session", &claim)), LIFE, origin);
        (cookie, Session { csrf: self.sign("csrf", &claim) })
    }

    pub fn close(origin: &str) -> String {
        cookie(String::new(), Duration::ZERO, origin)
    }

    pub fn find(&self, headers: &HeaderMap) -> Option<Session> {
        // Another site's cookie on this host may hold any bytes.
        let lines = headers.get_all(COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        lines.flat_map(Cookie::split_parse).flatten().filter(|cookie| cookie.name() == NAME).find_map(|cookie| {
            let (claim, signature) = cookie.value().rsplit_once('.')?;
            let expiry: i64 = claim.split_once('.')?.0.parse().ok()?;
            let is_valid = equal_in_constant_time(signature, &self.sign("session", claim)) && expiry > now();
            is_valid.then(|| Session { csrf: self.sign("csrf", claim) })
        })
    }

    fn sign(&self, purpose: &str, claim: &str) -> String {
        hex::encode(self.signer.clone().chain_update(format!("{purpose} {claim}")).finalize().into_bytes())
    }
}

/// `Lax`, since people come by links from GitHub.
fn cookie(value: String, life: Duration, origin: &str) -> String {
    let cookie = Cookie::build((NAME, value)).path("/").http_only(true).same_site(SameSite::Lax).max_age(life);
    cookie.secure(origin.starts_with("https://")).to_string()
}

/// Where the browser is, as it says with every form. Behind a proxy, nothing else tells.
pub fn origin(headers: &HeaderMap) -> &str {
    headers.get(http::header::ORIGIN).and_then(|origin| origin.to_str().ok()).unwrap_or_default()
}

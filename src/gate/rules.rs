//! What no pushed tree may hold, whatever the gate says: a push can start the repository's CI.

use std::collections::HashSet;

use crate::build::Breach;
use crate::config::{Globs, RepoConfig};
use crate::secrets::{self, Redactor};

const MAX_FILES: usize = 10_000;
const MAX_TOTAL_MB: u64 = 200;
const MB: u64 = 1024 * 1024;
const PROTECTED_BY_DEFAULT: &str = ".github/**";

pub struct Rules {
    scope: Option<Globs>,
    protected: Globs,
    max_file_mb: u64,
}

/// A changed path, with its size before and after.
pub struct Sized<'a> {
    pub path: &'a str,
    pub before: u64,
    pub after: u64,
}

impl Rules {
    pub fn new(config: &RepoConfig, max_file_mb: u64) -> Result<Self, String> {
        let protected = config.protected.clone().map_or_else(|| Globs::new(vec![PROTECTED_BY_DEFAULT.into()]), Ok)?;
        Ok(Self { scope: config.scope.clone().filter(|scope| !scope.patterns().is_empty()), protected, max_file_mb })
    }

    pub fn scope(&self) -> &[String] {
        self.scope.as_ref().map_or(&[], Globs::patterns)
    }

    pub fn protected(&self) -> &[String] {
        self.protected.patterns()
    }

    pub fn check_paths(&self, changes: &[Sized]) -> Vec<Breach> {
        let whole = |rule: String| vec![Breach { path: ".".into(), rule }];
        if changes.len() > MAX_FILES {
            return whole(format!("changes {} files; the limit is {MAX_FILES}", changes.len()));
        }
        let breach = |change: &Sized| Some(Breach { path: change.path.into(), rule: self.rule_broken_by(change)? });
        let breaches: Vec<Breach> = changes.iter().filter_map(breach).collect();
        if breaches.is_empty() && changes.iter().map(|change| change.after).sum::<u64>() > MAX_TOTAL_MB * MB {
            return whole(format!("changes more than {MAX_TOTAL_MB} MB of files"));
        }
        breaches
    }

    fn rule_broken_by(&self, change: &Sized) -> Option<String> {
        let limit = self.max_file_mb.saturating_mul(MB);
        if self.protected.matches(change.path) {
            Some("is protected".into())
        } else if self.scope.as_ref().is_some_and(|scope| !scope.matches(change.path)) {
            Some("is outside the scope".into())
        } else if change.after > limit && change.before <= limit {
            Some(format!("is larger than {} MB", self.max_file_mb))
        } else {
            None
        }
    }
}

/// The lines of a file that hold a secret, each with its number and the kind of secret.
pub fn secret_lines<'a>(text: &'a str, known: &Redactor) -> Vec<(usize, &'a str, &'static str)> {
    let kind =
        |line| secrets::find(line).or_else(|| known.knows_secret_in(line).then_some("one of the operator's secrets"));
    text.lines().enumerate().filter_map(|(index, line)| Some((index + 1, line, kind(line)?))).collect()
}

/// A secret on a line that the file did not have before.
pub fn added_secret(path: &str, found: &[(usize, &str, &'static str)], before: &str) -> Option<Breach> {
    let old: HashSet<&str> = before.lines().map(str::trim).collect();
    let (number, _, kind) = found.iter().find(|(_, line, _)| !old.contains(line.trim()))?;
    Some(Breach { path: path.into(), rule: format!("adds {kind} on line {number}") })
}

pub fn conflict_markers(path: String, content: &[u8]) -> Option<Breach> {
    let is_marker = |line: &[u8]| line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> ");
    content.split(|byte| *byte == b'\n').any(is_marker).then(|| Breach { path, rule: Breach::CONFLICT.into() })
}

//! What no pushed tree may hold, whatever the gate says: a push can start the repository's CI.

use std::collections::HashSet;

use agent_build_core::Breach;

use crate::config::{Globs, REPOSITORY_CONFIG, RepoConfig};
use crate::secrets;
use crate::secrets::Redactor;

const MAX_FILES: usize = 10_000;
pub const MAX_TOTAL_MB: u64 = 200;
pub const MB: u64 = 1024 * 1024;
const OPERATORS_SECRET: &str = "one of the operator's secrets";

/// Both spellings.
pub const SETTINGS_FILES: [&str; 2] = [REPOSITORY_CONFIG, ".github/agent-build.yaml"];

/// What says who must review, and what runs with a CI system's credentials.
#[rustfmt::skip]
const PROTECTED_BY_DEFAULT: &[&str] = &[
    ".github/**", "CODEOWNERS", "docs/CODEOWNERS",
    ".gitea", ".forgejo", ".gitlab", "**/*.gitlab-ci.{yml,yaml}", ".gitlab-ci", ".circleci", ".travis.{yml,yaml}",
    "**/{Jenkinsfile,Jenkinsfile.*,*.Jenkinsfile,*.jenkinsfile}", ".jenkins",
    "**/{azure-pipelines,.azure-pipelines}*.{yml,yaml}", "{.azure-pipelines,azure-pipelines,.azuredevops,.vsts-ci.yml}",
    "{.buildkite,buildkite.yml,buildkite.yaml}", ".drone.{yml,yaml,star,jsonnet}",
    "{.woodpecker,.woodpecker.yml,.woodpecker.yaml}", "{appveyor,.appveyor}.{yml,yaml}", ".cirrus.{yml,yaml,star}",
    "bitbucket-pipelines.yml", "{.semaphore,.teamcity,.tekton,.harness,.builds,.build.yml}",
    "{.zuul.yaml,zuul.yaml,.zuul.d,zuul.d}", "{.taskcluster.yml,bitrise.yml,codemagic.yaml}",
    "**/{cloudbuild,buildspec}.{yml,yaml,json}",
];

pub struct Rules {
    scope: Option<Globs>,
    protected: Globs,
    unprotected: Globs,
    test_keys: Globs,
    max_file_mb: u64,
}

/// A changed path, with its size before and after.
pub struct Sized<'a> {
    pub path: &'a str,
    pub before: u64,
    pub after: u64,
}

pub struct SecretLine<'a> {
    number: usize,
    line: &'a str,
    kind: &'static str,
    is_operators: bool,
}

impl Rules {
    pub fn new(config: &RepoConfig, max_file_mb: u64) -> Result<Self, String> {
        let or = |given: &Option<Globs>, default: &[&str]| match given {
            Some(globs) => Ok(globs.clone()),
            None => Globs::new(default.iter().map(|pattern| pattern.to_string()).collect()),
        };
        Ok(Self {
            scope: config.scope.clone().filter(|scope| !scope.patterns().is_empty()),
            protected: or(&config.protected, PROTECTED_BY_DEFAULT)?,
            unprotected: or(&config.unprotected, &[])?,
            test_keys: or(&config.test_keys, &[])?,
            max_file_mb,
        })
    }

    pub fn scope(&self) -> &[String] {
        self.scope.as_ref().map_or(&[], Globs::patterns)
    }

    /// As an agent is told.
    pub fn protected(&self) -> Vec<String> {
        let settings = SETTINGS_FILES.into_iter().filter(|file| self.protects(file) && !self.protected.matches(file));
        let exceptions = self.unprotected.patterns().iter().map(|pattern| format!("except {pattern}"));
        self.protected.patterns().iter().cloned().chain(exceptions).chain(settings.map(String::from)).collect()
    }

    /// Whoever can write the settings can lift every other rule, so no pattern opens them: only their own path does.
    pub fn protects(&self, path: &str) -> bool {
        if SETTINGS_FILES.contains(&path) {
            let is_its_path = |pattern: &String| pattern.trim_start_matches("./").trim_start_matches('/') == path;
            return !self.unprotected.patterns().iter().any(is_its_path);
        }
        self.protected.matches(path) && !self.unprotected.matches(path)
    }

    /// The lines of a file that hold a secret which may not be there. The operator's come first.
    pub fn secret_lines<'a>(&self, path: &str, text: &'a str, known: &Redactor) -> Vec<SecretLine<'a>> {
        let allows_keys = self.test_keys.matches(path);
        let mut found = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            if known.knows_secret_in(line) {
                found.push(SecretLine { number, line, kind: OPERATORS_SECRET, is_operators: true });
            } else if !allows_keys && let Some(kind) = secrets::find(line) {
                found.push(SecretLine { number, line, kind, is_operators: false });
            }
        }
        found.sort_by_key(|secret| !secret.is_operators);
        found
    }

    pub fn check_paths(&self, changes: &[Sized]) -> Vec<Breach> {
        if changes.len() > MAX_FILES {
            return vec![Breach::new(".", format!("changes {} files; the limit is {MAX_FILES}", changes.len()))];
        }
        let breach = |change: &Sized| Some(Breach::new(change.path, self.rule_broken_by(change)?));
        let breaches: Vec<Breach> = changes.iter().filter_map(breach).collect();
        if breaches.is_empty() && changes.iter().map(|change| change.after).sum::<u64>() > MAX_TOTAL_MB * MB {
            return vec![too_large()];
        }
        breaches
    }

    pub fn max_file_bytes(&self) -> u64 {
        self.max_file_mb.saturating_mul(MB)
    }

    /// The rule that a file breaks by growing past the limit.
    pub fn size_rule(&self) -> String {
        format!("is larger than {} MB", self.max_file_mb)
    }

    fn rule_broken_by(&self, change: &Sized) -> Option<String> {
        let limit = self.max_file_bytes();
        if self.protects(change.path) {
            Some("is protected".into())
        } else if self.scope.as_ref().is_some_and(|scope| !scope.matches(change.path)) {
            Some("is outside the scope".into())
        } else if change.after > limit && change.before <= limit {
            Some(self.size_rule())
        } else {
            None
        }
    }
}

pub fn too_large() -> Breach {
    Breach::new(".", format!("changes more than {MAX_TOTAL_MB} MB of files"))
}

/// The kind of secret that a path has in its name.
pub fn secret_in_name(path: &str, known: &Redactor) -> Option<&'static str> {
    if known.knows_secret_in(path) { Some(OPERATORS_SECRET) } else { path.lines().find_map(secrets::find) }
}

/// A secret on a line that the file did not have before.
pub fn added_secret(path: &str, found: &[SecretLine], before: &str) -> Option<Breach> {
    let old: HashSet<&str> = before.lines().map(str::trim).collect();
    let SecretLine { number, kind, is_operators, .. } =
        found.iter().find(|secret| !old.contains(secret.line.trim()))?;
    let mut rule = format!("adds {kind} on line {number}");
    if !is_operators {
        rule += " (if it is made for tests, a maintainer can list the path under `test_keys` in the base's settings)";
    }
    Some(Breach::new(path, rule))
}

pub fn conflict_markers(path: String, content: &[u8]) -> Option<Breach> {
    let is_marker = |line: &[u8]| line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> ");
    content.split(|byte| *byte == b'\n').any(is_marker).then(|| Breach::conflict(path))
}

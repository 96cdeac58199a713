//! The variables that a sandbox starts with. Nothing of the service's gets in unless it is named here or in the settings.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use super::mounts::search_path;

/// They name files or directories, which are mounted too.
const LOCATIONS: [&str; 13] = [
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "GOROOT",
    "JAVA_HOME",
    "NIX_SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "PYENV_ROOT",
    "REQUESTS_CA_BUNDLE",
    "RUSTUP_HOME",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

/// As few as will do: a project's tests expect a CI runner, and may fail on a variable that none sets.
const FIXED: [(&str, &str); 8] = [
    ("CI", "true"),
    ("LANG", "C.UTF-8"),
    ("LOGNAME", "agent"),
    // The system's Python is read-only here, so pip installs into the sandbox's HOME.
    ("PIP_BREAK_SYSTEM_PACKAGES", "1"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("RUSTUP_AUTO_INSTALL", "0"),
    ("SHELL", "/bin/bash"),
    ("USER", "agent"),
];

pub type Variables = BTreeMap<String, String>;

pub fn locations() -> impl Iterator<Item = (String, String)> {
    let rustup = env::home_dir().map(|home| home.join(".rustup")).filter(|dir| dir.is_dir());
    let usual = match (env::var_os("RUSTUP_HOME"), rustup) {
        (None, Some(dir)) => Some(("RUSTUP_HOME".into(), text(&dir))),
        _ => None,
    };
    passed(LOCATIONS).filter(|(_, path)| Path::new(path).is_absolute()).chain(usual)
}

/// For our own scripts, which must pick up nothing from a tree or a HOME that an agent wrote.
pub fn trusted() -> Variables {
    let own = [("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1"), ("HOME", "/nonexistent")];
    let fixed = FIXED.into_iter().chain(own).map(|(name, value)| (name.into(), value.into()));
    fixed.chain([path(search_path())]).collect()
}

/// Where set-up installs programs.
pub fn own_programs(home: &Path) -> Vec<PathBuf> {
    [".venv/bin", ".local/bin", ".cargo/bin", "go/bin"].map(|dir| home.join(dir)).into()
}

pub fn untrusted(home: &Path, operators: &[String]) -> Variables {
    let fixed = FIXED.into_iter().map(|(name, value)| (name.into(), value.into()));
    let named = ["PYENV_VERSION"].into_iter().chain(operators.iter().map(String::as_str));
    // Node's own prefix is read-only here, so `npm install --global` needs another.
    let fixed = fixed.chain([("NPM_CONFIG_PREFIX".into(), text(&home.join(".local")))]);
    fixed
        .chain(locations())
        .chain(passed(named))
        .chain([path([own_programs(home), search_path()].concat()), ("HOME".into(), text(home))])
        .collect()
}

/// Makes pytest and Go name their passing tests, after any options that `env` gives them. Neither writes a file for it.
/// Go must also really run them: its cache of results does not know what a test's subprocess reads.
pub fn naming_tests(env: &Variables) -> Variables {
    // The variable would hide the flags that `go env -w` has stored.
    let stored = env.get("HOME").and_then(|home| std::fs::read_to_string(Path::new(home).join(".config/go/env")).ok());
    let stored = stored.as_deref().unwrap_or("").lines().find_map(|line| line.strip_prefix("GOFLAGS="));
    let added = |(name, unset, option): (&str, Option<&str>, &str)| {
        let given = env.get(name).map(String::as_str).or(unset).unwrap_or("");
        (name.into(), format!("{given} {option}").trim_start().into())
    };
    [("PYTEST_ADDOPTS", None, "-rpxXsfE"), ("GOFLAGS", stored, "-test.v -count=1")].map(added).into()
}

pub fn proxied(url: &str) -> impl Iterator<Item = (String, String)> {
    let local = "127.0.0.1,localhost,::1";
    let both = |(name, value): (&str, &str)| [(name.into(), value.into()), (name.to_lowercase(), value.into())];
    let usual = [("HTTP_PROXY", url), ("HTTPS_PROXY", url), ("NO_PROXY", local)].into_iter().flat_map(both);
    // Yarn 2 and later, and Node's own fetch, do not read the usual ones unasked.
    let own = [("YARN_HTTP_PROXY", url), ("YARN_HTTPS_PROXY", url), ("NODE_USE_ENV_PROXY", "1")];
    usual.chain(own.map(|(name, value)| (name.into(), value.into())))
}

/// The JVM reads no proxy from the usual variables, and Maven reads the JVM's only when it is told to.
pub fn proxied_java(port: u16) -> String {
    let proxy = |scheme| format!("-D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={port}");
    let of_maven =
        "-Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true";
    format!("{} {} {of_maven}", proxy("http"), proxy("https"))
}

fn passed<'a>(names: impl IntoIterator<Item = &'a str>) -> impl Iterator<Item = (String, String)> {
    names.into_iter().filter_map(|name| Some((name.into(), env::var(name).ok()?)))
}

pub fn path(dirs: Vec<PathBuf>) -> (String, String) {
    let dirs: Vec<String> = dirs.iter().map(|dir| text(dir)).collect();
    ("PATH".into(), dirs.join(":"))
}

pub fn text(path: &Path) -> String {
    path.to_string_lossy().into()
}

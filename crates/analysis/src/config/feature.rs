//! The repository's `sides` and `journey`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::entry::inner_directory;
use super::values::{Globs, List, Runnable, Timeout, command, some_command};
use super::{GateEntry, Service};

const MAX_SIDES: usize = 16;
const MAX_NAME_CHARS: usize = 40;

static USUAL_PATHS: LazyLock<Globs> = LazyLock::new(|| {
    let patterns = ["**/e2e", "**/cypress", "*.e2e.*", "./e2e.*", "journey", "./journey.*"];
    Globs::new(patterns.map(String::from).into()).expect("constant patterns are valid")
});

/// Each side's name, with its paths.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "BTreeMap<String, Globs>")]
pub struct Sides(BTreeMap<String, Globs>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Journey {
    /// Runs the whole journey.
    #[serde(deserialize_with = "command")]
    pub run: String,
    /// Runs only the step that $JOURNEY_STEP names.
    #[serde(default, deserialize_with = "some_command")]
    pub step: Option<String>,
    /// Starts the application, after the `services`.
    pub app: Option<List<Runnable<Service>>>,
    #[serde(default, deserialize_with = "inner_directory")]
    pub dir: Option<String>,
    /// The journey's own files.
    pub paths: Option<Globs>,
    pub timeout: Option<Timeout>,
    /// JUnit XML files that it writes, outside the usual places.
    pub reports: Option<Globs>,
}

impl TryFrom<BTreeMap<String, Globs>> for Sides {
    type Error = String;

    fn try_from(sides: BTreeMap<String, Globs>) -> Result<Self, String> {
        if sides.len() > MAX_SIDES {
            return Err(format!("there may be {MAX_SIDES} sides at most"));
        }
        let mut seen = BTreeSet::new();
        for (name, paths) in &sides {
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || " _-".contains(c)) && name.trim() == name;
            if !is_plain || !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
                return Err(format!("a side's name has up to {MAX_NAME_CHARS} letters, digits, spaces, `_` or `-`"));
            } else if !seen.insert(name.to_lowercase()) {
                return Err(format!("two sides are named `{name}`"));
            } else if paths.patterns().is_empty() {
                return Err(format!("the side `{name}` has no paths"));
            }
        }
        Ok(Self(sides))
    }
}

impl Sides {
    pub fn names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    /// A path may belong to several sides, or to none.
    pub fn of<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a String> {
        self.0.iter().filter(move |(_, paths)| paths.matches(path)).map(|(name, _)| name)
    }

    /// Whose `path` is, when `side` may not change it.
    pub fn rival<'a>(&'a self, side: &str, path: &'a str) -> Option<&'a String> {
        if self.of(path).all(|owner| owner != side) { self.of(path).next() } else { None }
    }
}

impl Journey {
    /// `journey: false` switches it off, as an operator's override may need to.
    pub(super) fn is_off(&self) -> bool {
        ["false", "off", "no", "none"].contains(&self.run.to_lowercase().as_str())
    }

    pub fn holds(&self, path: &str) -> bool {
        self.paths.as_ref().unwrap_or(&USUAL_PATHS).matches(path)
    }

    pub fn app(&self) -> Vec<Service> {
        self.app.iter().flat_map(|list| &list.0).map(|service| service.0.clone()).collect()
    }

    /// The command for the whole journey, or for one step.
    pub fn entry(&self, is_whole: bool) -> GateEntry {
        let Self { run, step, dir, timeout, reports, .. } = self.clone();
        let command = if is_whole { run } else { step.unwrap_or(run) };
        GateEntry { dir, timeout, reports, ..command.into() }
    }
}

impl From<String> for Journey {
    fn from(run: String) -> Self {
        Self { run, step: None, app: None, dir: None, paths: None, timeout: None, reports: None }
    }
}

/// `true` is a command too, and one that would pass every step.
pub fn journey<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Runnable<Journey>>, D::Error> {
    let journey = Option::<Runnable<Journey>>::deserialize(deserializer)?;
    let is_switch = |it: &Runnable<Journey>| ["true", "on", "yes", "auto"].contains(&it.0.run.to_lowercase().as_str());
    if journey.iter().any(is_switch) {
        return Err(D::Error::custom("expected the command that runs the journey, such as `npm run e2e`"));
    }
    Ok(journey)
}

#[cfg(test)]
mod tests {
    use crate::config::RepoConfig;

    fn read(yaml: &str) -> Result<RepoConfig, String> {
        RepoConfig::parse("config.yml", yaml.as_bytes())
    }

    #[test]
    fn a_path_is_closed_only_to_the_sides_that_do_not_own_it() {
        let sides = read("sides: {api: [server, shared], web: [public, shared]}").unwrap().sides.unwrap();

        for (path, rival) in [("server/a.js", Some("api")), ("public/a.js", None), ("shared/a", None), ("README", None)]
        {
            assert_eq!(sides.rival("web", path).map(String::as_str), rival, "{path}");
        }
    }

    #[test]
    fn settings_survive_being_stored() {
        let yaml = "sides: {front end: web}\njourney: {run: e2e, app: [db, {run: serve, ready: ping}], paths: tests}";
        let config = read(yaml).unwrap();

        assert_eq!(serde_json::from_str::<RepoConfig>(&serde_json::to_string(&config).unwrap()).unwrap(), config);
        assert_eq!(config.journey().unwrap().app().len(), 2);
        assert_eq!(read("journey: OFF").unwrap().journey(), None);
    }

    #[test]
    fn a_mistake_is_refused_with_its_cause() {
        for (yaml, complaint) in [
            ("journey: true", "the command that runs the journey"),
            ("journey: {app: serve}", "run"),
            ("journey: {run: e2e, step: ' '}", "expected a command"),
            ("sides: {api: []}", "has no paths"),
            ("sides: {api: a, API: b}", "two sides are named"),
            ("sides: {'`x`': a}", "a side's name"),
        ] {
            let error = read(yaml).unwrap_err();
            assert!(error.contains(complaint), "{yaml}: {error}");
        }
    }
}

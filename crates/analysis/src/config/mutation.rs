//! The repository's `mutation` key.

use std::fmt;
use std::path::{Component, Path};
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::values::{Timeout, some_command};

const DEFAULT_LIMIT: Duration = Duration::from_secs(10 * 60);
/// Our own mutants get this, and the time of so many runs of the tests, to go on with lines that have a catch.
const LEAST_BUDGET: Duration = Duration::from_secs(45);
const TEST_RUNS: u32 = 15;
const EXPECTED: &str = "`auto`, `off`, or a map with `command`, `report` and `timeout`";

#[derive(Debug, Clone, PartialEq)]
pub enum Mutation {
    Off,
    Auto { timeout: Option<Timeout> },
    Custom { command: String, report: String, timeout: Option<Timeout> },
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Mutation")]
pub(super) struct Keys {
    #[serde(deserialize_with = "some_command", skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(deserialize_with = "inner_file")]
    report: Option<String>,
    timeout: Option<Timeout>,
}

impl Default for Mutation {
    fn default() -> Self {
        Self::Auto { timeout: None }
    }
}

impl Mutation {
    /// All the time that it has, which is at most `longest`.
    pub fn limit(&self, longest: Duration) -> Duration {
        let wanted = match self {
            Self::Off => Duration::ZERO,
            Self::Auto { timeout } | Self::Custom { timeout, .. } => timeout.as_ref().map_or(DEFAULT_LIMIT, |it| it.0),
        };
        wanted.min(longest)
    }

    /// The part of that in which a line that has a catch gets more mutants. `tests` is how long the gate's tests take.
    pub fn budget(&self, tests: Duration, longest: Duration) -> Duration {
        match self {
            Self::Auto { timeout: None } => (LEAST_BUDGET + tests.saturating_mul(TEST_RUNS)).min(self.limit(longest)),
            _ => self.limit(longest),
        }
    }
}

impl Serialize for Mutation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.clone() {
            Self::Off => serializer.serialize_str("off"),
            Self::Auto { timeout } => Keys { timeout, ..Keys::default() }.serialize(serializer),
            Self::Custom { command, report, timeout } => {
                Keys { command: Some(command), report: Some(report), timeout }.serialize(serializer)
            }
        }
    }
}

impl<'de> Deserialize<'de> for Mutation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(WordOrMap)
    }
}

struct WordOrMap;

impl<'de> Visitor<'de> for WordOrMap {
    type Value = Mutation;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(EXPECTED)
    }

    fn visit_bool<E: Error>(self, on: bool) -> Result<Mutation, E> {
        Ok(if on { Mutation::default() } else { Mutation::Off })
    }

    fn visit_str<E: Error>(self, word: &str) -> Result<Mutation, E> {
        match word.to_lowercase().as_str() {
            "auto" | "on" | "true" => self.visit_bool(true),
            "off" | "false" => self.visit_bool(false),
            _ => Err(E::custom(format!("expected {EXPECTED}"))),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Mutation, A::Error> {
        let Keys { command, report, timeout } = Keys::deserialize(MapAccessDeserializer::new(map))?;
        match (command, report) {
            (None, None) => Ok(Mutation::Auto { timeout }),
            (Some(command), Some(report)) => Ok(Mutation::Custom { command, report, timeout }),
            (Some(_), None) => Err(A::Error::custom("`command` needs `report`, the file that it writes")),
            (None, Some(_)) => Err(A::Error::custom("`report` needs `command`, which writes it")),
        }
    }
}

fn inner_file<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let file = Option::<String>::deserialize(deserializer)?;
    let inside = |file: &String| {
        let path = Path::new(file);
        path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            && path.file_name().is_some()
            && !file.ends_with('/')
            && !file.contains('\0')
    };
    if file.iter().all(inside) { Ok(file) } else { Err(D::Error::custom("expected a file inside the repository")) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::RepoConfig;

    fn read(value: &str) -> Result<Mutation, String> {
        RepoConfig::parse("config.yml", format!("mutation: {value}").as_bytes()).map(|it| it.mutation.unwrap())
    }

    #[test]
    fn every_spelling_is_read_and_survives_being_stored() {
        let timeout = Some(Timeout(Duration::from_secs(300)));
        let custom =
            |timeout| Mutation::Custom { command: "make mutants".into(), report: "out/m.json".into(), timeout };
        for (spellings, meaning) in [
            (&["auto", "AUTO", "true", "True", "'true'", "on", "{}"][..], Mutation::default()),
            (&["off", "Off", "'OFF'", "false", "FALSE"], Mutation::Off),
            (&["{timeout: 5m}", "{timeout: 300}"], Mutation::Auto { timeout }),
            (&["{command: make mutants, report: out/m.json}"], custom(None)),
            (&["{command: make mutants, report: out/m.json, timeout: 5m}"], custom(timeout)),
        ] {
            for spelling in spellings {
                assert_eq!(read(spelling), Ok(meaning.clone()), "{spelling}");
            }
            assert_eq!(serde_json::from_str::<Mutation>(&serde_json::to_string(&meaning).unwrap()).unwrap(), meaning);
        }
    }

    #[test]
    fn a_mistake_is_refused_with_what_was_expected() {
        for (value, complaint) in [
            ("stryker", EXPECTED),
            ("[auto]", EXPECTED),
            ("{command: make}", "`command` needs `report`"),
            ("{report: m.json}", "`report` needs `command`"),
            ("{command: '', report: m.json}", "expected a command"),
            ("{command: make, report: ../m.json}", "a file inside the repository"),
            ("{command: make, report: /tmp/m.json}", "a file inside the repository"),
            ("{command: make, report: .}", "a file inside the repository"),
            ("{timeout: soon}", "is not a time"),
            ("{budget: 5m}", "budget"),
        ] {
            let error = read(value).unwrap_err();
            assert!(error.contains("mutation") && error.contains(complaint), "{value}: {error}");
        }
    }

    #[test]
    fn the_budget_follows_the_tests_unless_set_and_is_never_above_the_operators_limit() {
        let budget = |value, tests, longest| {
            read(value).unwrap().budget(Duration::from_secs(tests), Duration::from_secs(longest)).as_secs()
        };
        assert_eq!([budget("auto", 1, 1800), budget("auto", 100, 1800), budget("auto", 100, 180)], [60, 600, 180]);
        assert_eq!([budget("{timeout: 20m}", 1, 1800), budget("{timeout: 2h}", 1, 1800)], [1200, 1800]);
        assert_eq!(budget("{command: make, report: m.json}", 1, 1800), 600);
    }
}

//! Values that people may write in more than one way, checked as they are read.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use globset::{GlobBuilder, GlobSet};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// A list, or its only item.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct List<T>(pub Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMany<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrMany<T> {
            type Value = Vec<T>;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string or a list")
            }
            fn visit_str<E: Error>(self, text: &str) -> Result<Vec<T>, E> {
                Ok(vec![T::deserialize(StrDeserializer::new(text))?])
            }
            // `true` and `false` are commands too.
            fn visit_bool<E: Error>(self, word: bool) -> Result<Vec<T>, E> {
                self.visit_str(&word.to_string())
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<T>, A::Error> {
                Ok(vec![T::deserialize(MapAccessDeserializer::new(map))?])
            }
            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items))
            }
        }
        deserializer.deserialize_any(OneOrMany(PhantomData)).map(Self)
    }
}

/// A command alone, or a map that has it under `run`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Runnable<T>(pub T);

impl<'de, T: Deserialize<'de> + From<String>> Deserialize<'de> for Runnable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct CommandOrMap<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de> + From<String>> Visitor<'de> for CommandOrMap<T> {
            type Value = T;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a command, or a map with `run`")
            }
            fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
                command(StrDeserializer::new(text)).map(T::from)
            }
            fn visit_bool<E: Error>(self, word: bool) -> Result<T, E> {
                self.visit_str(&word.to_string())
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_any(CommandOrMap(PhantomData)).map(Self)
    }
}

/// An empty command would always pass.
pub fn command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    if text.trim().is_empty() || text.contains('\0') {
        return Err(D::Error::custom("expected a command"));
    }
    Ok(text.trim().to_owned())
}

pub fn some_command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    struct Command(#[serde(deserialize_with = "command")] String);
    Ok(Option::<Command>::deserialize(deserializer)?.map(|command| command.0))
}

/// `true`, `false` or `auto`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Switch {
    On,
    Off,
    Auto,
}

impl<'de> Deserialize<'de> for Switch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.to_lowercase().as_str() {
            "true" | "on" | "yes" => Ok(Self::On),
            "false" | "off" | "no" => Ok(Self::Off),
            "auto" => Ok(Self::Auto),
            _ => Err(D::Error::custom("expected `true`, `false` or `auto`")),
        }
    }
}

/// Seconds, or a span such as `20m`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Timeout(pub Duration);

impl TryFrom<String> for Timeout {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let spelled = || Duration::try_from(text.to_lowercase().parse::<jiff::SignedDuration>().ok()?).ok();
        let duration = text.parse().ok().map(Duration::from_secs).or_else(spelled);
        duration
            .filter(|duration| (1..=7 * 24 * 3600).contains(&duration.as_secs()))
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a time from 1s to 168h; write seconds, or a span such as 20m"))
    }
}

impl From<Timeout> for String {
    fn from(timeout: Timeout) -> Self {
        format!("{}s", timeout.0.as_secs())
    }
}

/// Patterns for paths from the repository's root. A directory stands for all that is in it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "List<String>", into = "Vec<String>")]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    pub fn new(patterns: Vec<String>) -> Result<Self, String> {
        let mut set = GlobSet::builder();
        for pattern in &patterns {
            if pattern.starts_with('!') {
                return Err(format!("`{pattern}`: patterns cannot be negated"));
            }
            let anywhere = if !pattern.contains('/') && pattern.contains('*') { "**/" } else { "" };
            let stem = pattern.trim_start_matches("./").trim_matches('/');
            // The directory's own name matches too, or a link could take its place.
            let stem = stem.strip_suffix("/**").unwrap_or(stem);
            for form in [format!("{anywhere}{stem}"), format!("{anywhere}{stem}/**")] {
                let glob = GlobBuilder::new(&form).literal_separator(true).build();
                set.add(glob.map_err(|error| format!("`{pattern}`: {}", error.kind()))?);
            }
        }
        Ok(Self { set: set.build().map_err(|error| error.to_string())?, patterns })
    }

    pub fn matches(&self, path: &str) -> bool {
        self.set.is_match(path)
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }
}

impl TryFrom<List<String>> for Globs {
    type Error = String;

    fn try_from(patterns: List<String>) -> Result<Self, String> {
        Self::new(patterns.0)
    }
}

impl From<Globs> for Vec<String> {
    fn from(globs: Globs) -> Self {
        globs.patterns
    }
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_people_expect() {
        for (pattern, path, matches) in [
            (".github/**", ".github/workflows/ci.yml", true),
            (".github/**", ".github", true),
            (".github/**", "docs/.github/x", false),
            ("src", "src/a/b.rs", true),
            ("./src/", "src/a.rs", true),
            ("src", "srcs/a.rs", false),
            ("*.md", "docs/a.md", true),
            ("src/*.rs", "src/a/b.rs", false),
            ("**", "a/b", true),
        ] {
            assert_eq!(Globs::new(vec![pattern.into()]).unwrap().matches(path), matches, "{pattern} on {path}");
        }
    }
}

//! YAML in; a typed value, or an error that names the file, the line and the key, out.

use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::{Error, Options, UserMessageFormatter};

const MAX_BYTES: usize = 256 * 1024;
const MAX_NAME_BYTES: usize = 64;
const LEAST_LIKENESS: f64 = 0.6;

pub fn parse<T: DeserializeOwned + Default>(file: &str, bytes: &[u8]) -> Result<T, String> {
    parse_with(file, bytes, Options::default())
}

/// As GitHub reads it, to which `on`, `off`, `yes` and `no` are words.
pub fn parse_workflow(file: &str, bytes: &[u8]) -> Result<Value, String> {
    parse_with(file, bytes, serde_saphyr::options! { strict_booleans: true })
}

fn parse_with<T: DeserializeOwned + Default>(file: &str, bytes: &[u8], mut options: Options) -> Result<T, String> {
    if bytes.len() > MAX_BYTES {
        return Err(format!("{file} is larger than {} KiB", MAX_BYTES / 1024));
    }
    let text = str::from_utf8(bytes).map_err(|error| format!("{file} must be saved as UTF-8: {error}"))?;
    let mut track = serde_path_to_error::Track::new();
    // Many repositories may share one anchor. The limits on what aliases expand to still hold.
    options.budget = serde_saphyr::budget! { enforce_alias_anchor_ratio: false };
    let parsed = serde_saphyr::with_deserializer_from_str_with_options(text, options, |deserializer| {
        Deserialize::deserialize(serde_path_to_error::Deserializer::new(deserializer, &mut track))
    });
    parsed.map(Option::unwrap_or_default).map_err(|error| {
        let line = error.location().map(|place| format!(", line {}", place.line())).unwrap_or_default();
        let path = track.path().to_string();
        let key = match path.trim_end_matches(['.', '?']) {
            "" => String::new(),
            key => format!(", key `{key}`"),
        };
        format!("{file}{line}{key}: {}", in_plain_words(error.without_snippet()))
    })
}

/// For a choice whose names are in lower case.
pub fn in_any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::deserialize(String::deserialize(deserializer)?.to_lowercase().into_deserializer())
}

pub fn some_in_any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    let word = Option::<String>::deserialize(deserializer)?;
    word.map(|word| in_any_case(word.into_deserializer())).transpose()
}

/// The parser names Rust's types, which mean nothing to whoever wrote the file.
fn in_plain_words(error: &Error) -> String {
    match error {
        Error::InvalidScalar { ty, .. } if ty.starts_with(['u', 'i']) => {
            "expected a whole number, without quotes".into()
        }
        Error::NullIntoString { .. } => "expected a value".into(),
        _ => {
            let message = error.render_with_formatter(&UserMessageFormatter);
            with_nearest(message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message))
        }
    }
}

/// Where serde refuses a name and lists all that it knows, this gives the one that was probably meant.
pub fn with_nearest(message: &str) -> String {
    let suggest = || {
        if !message.starts_with("unknown ") {
            return None;
        }
        let (refusal, known) = message.rsplit_once("`, expected ")?;
        let typed = refusal.split_once('`')?.1.to_lowercase().replace('-', "_");
        let typed = &typed[..typed.floor_char_boundary(MAX_NAME_BYTES)];
        let likeness = |name| (strsim::normalized_damerau_levenshtein(typed, name), name);
        let names = known.split('`').skip(1).step_by(2);
        let (likeness, name) = names.map(likeness).max_by(|one, other| one.0.total_cmp(&other.0))?;
        (likeness >= LEAST_LIKENESS).then(|| format!("{refusal}`. Did you mean `{name}`?"))
    };
    suggest().unwrap_or_else(|| message.into())
}

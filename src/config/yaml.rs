//! YAML in; a typed value, or an error that names the file, the line and the key, out.

use serde::de::DeserializeOwned;
use serde_saphyr::{Error, UserMessageFormatter};

const MAX_BYTES: usize = 256 * 1024;

pub fn parse<T: DeserializeOwned + Default>(file: &str, bytes: &[u8]) -> Result<T, String> {
    if bytes.len() > MAX_BYTES {
        return Err(format!("{file} is larger than {} KiB", MAX_BYTES / 1024));
    }
    let text = str::from_utf8(bytes).map_err(|error| format!("{file} must be saved as UTF-8: {error}"))?;
    let mut track = serde_path_to_error::Track::new();
    let parsed = serde_saphyr::with_deserializer_from_str(text, |deserializer| {
        serde::Deserialize::deserialize(serde_path_to_error::Deserializer::new(deserializer, &mut track))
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

/// The parser names Rust's types, which mean nothing to whoever wrote the file.
fn in_plain_words(error: &Error) -> String {
    match error {
        Error::InvalidScalar { ty, .. } if ty.starts_with(['u', 'i']) => {
            "expected a whole number, without quotes".into()
        }
        Error::NullIntoString { .. } => "expected a value".into(),
        _ => {
            let message = error.render_with_formatter(&UserMessageFormatter);
            message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message).into()
        }
    }
}

//! Keeps the real key out of what goes back to the sandbox.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use bytes::Bytes;
use regex::Regex;
use serde_json::Value;

const MARK: &str = "[redacted]";
/// Local servers take a stand-in word for a key. Replacing that word in answers would corrupt the model's work.
const MIN_SECRET_BYTES: usize = 12;

/// Providers also echo a key's two ends around a row of stars.
static MASKED_KEY: Pattern = pattern!(r"[[:word:]-]*\*{3,}[[:word:]-]*");

pub struct KeyRedactor(Vec<KeyFilter>);

struct KeyFilter {
    key: String,
    /// The end of the stream so far, if it could be the start of the key.
    held: Vec<u8>,
}

impl KeyRedactor {
    pub fn new<'a>(keys: impl IntoIterator<Item = &'a str>) -> Self {
        let keys = keys.into_iter().filter(|key| !key.is_empty());
        Self(keys.map(|key| KeyFilter { key: key.to_owned(), held: Vec::new() }).collect())
    }

    pub fn error_text(&self, text: &str) -> String {
        // Writing JSON anew undoes any escapes inside the key.
        let text = serde_json::from_str::<Value>(text).map_or_else(|_| text.to_owned(), |json| json.to_string());
        let text = self.0.iter().fold(text, |text, filter| filter.replace_in(&text));
        MASKED_KEY.replace_all(&text, MARK).into_owned()
    }

    pub fn shows_key(&self, bytes: &[u8]) -> bool {
        let mut keys = self.0.iter().map(|filter| filter.key.as_bytes()).filter(|key| key.len() >= MIN_SECRET_BYTES);
        keys.any(|key| bytes.windows(key.len()).any(|window| window == key))
    }

    /// The part of a stream that is now safe to pass on.
    pub fn chunk(&mut self, chunk: Bytes) -> Bytes {
        self.0.iter_mut().fold(chunk, |chunk, filter| filter.chunk(chunk))
    }

    pub fn end_of_stream(&mut self) -> Bytes {
        self.0.iter_mut().fold(Bytes::new(), |rest, filter| {
            [filter.chunk(rest), std::mem::take(&mut filter.held).into()].concat().into()
        })
    }
}

impl KeyFilter {
    /// A short key counts only as a whole word, or a key such as `x` would make the error unreadable.
    fn replace_in(&self, text: &str) -> String {
        let as_word = || Regex::new(&format!(r"\b{{start-half}}{}\b{{end-half}}", regex::escape(&self.key))).ok();
        match (self.key.len() < MIN_SECRET_BYTES).then(as_word).flatten() {
            Some(word) => word.replace_all(text, MARK).into_owned(),
            None => text.replace(&self.key, MARK),
        }
    }

    fn chunk(&mut self, chunk: Bytes) -> Bytes {
        let key = self.key.as_bytes();
        if key.len() < MIN_SECRET_BYTES {
            return chunk;
        }
        let pending = [&self.held, chunk.as_ref()].concat();
        let mut safe = Vec::with_capacity(pending.len());
        let mut rest = pending.as_slice();
        while let Some((byte, after_byte)) = rest.split_first() {
            if let Some(after_key) = rest.strip_prefix(key) {
                safe.extend_from_slice(MARK.as_bytes());
                rest = after_key;
            } else if key.starts_with(rest) {
                break;
            } else {
                safe.push(*byte);
                rest = after_byte;
            }
        }
        self.held = rest.to_vec();
        safe.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "sk-sk-dummy/0123456789";

    #[test]
    fn a_key_is_removed_from_a_stream_in_chunks_of_any_size() {
        let stream = format!("sk-{KEY}{KEY} and sk-sk");
        for size in 1..=stream.len() {
            let mut redactor = KeyRedactor::new(["sk-another-secret", KEY, "sk-sk-a-third-secret"]);
            let chunks = stream.as_bytes().chunks(size).map(Bytes::copy_from_slice);
            let mut passed: Vec<u8> = chunks.flat_map(|chunk| redactor.chunk(chunk)).collect();
            passed.extend(redactor.end_of_stream());
            assert_eq!(String::from_utf8(passed).unwrap(), "sk-[redacted][redacted] and sk-sk");
        }
    }

    #[test]
    fn an_error_loses_the_key_whether_escaped_or_masked() {
        let error = r#"{"message": "sk-sk-dummy\/0123456789, or sk-sk-du*****6789."}"#;
        assert_eq!(KeyRedactor::new([KEY]).error_text(error), r#"{"message":"[redacted], or [redacted]."}"#);
    }

    #[test]
    fn a_stand_in_word_for_a_key_is_left_in_answers() {
        assert_eq!(KeyRedactor::new(["none"]).chunk("return none".into()), "return none");
        assert_eq!(KeyRedactor::new(["x"]).error_text("max_tokens exceeded by x"), "max_tokens exceeded by [redacted]");
    }
}

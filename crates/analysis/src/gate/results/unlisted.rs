//! What is kept of the names of tests that are too many to list.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

const BYTES: usize = 128 * 1024;

/// A Bloom filter of their words, and of each word with the next. It can tell for certain that a test is not among them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unlisted {
    pub count: u32,
    #[serde(serialize_with = "encode", deserialize_with = "decode")]
    bits: Vec<u8>,
}

impl Default for Unlisted {
    fn default() -> Self {
        Self { count: 0, bits: vec![0; BYTES] }
    }
}

impl Unlisted {
    pub(super) fn add(&mut self, name: &str) {
        self.count = self.count.saturating_add(1);
        places(name).for_each(|place| self.bits[place / 8] |= 1 << (place % 8));
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.bits.iter_mut().zip(&other.bits).for_each(|(own, other)| *own |= other);
    }

    pub fn may_have(&self, name: &str) -> bool {
        places(name).all(|place| self.bits.get(place / 8).is_none_or(|byte| byte & (1 << (place % 8)) != 0))
    }
}

fn places(name: &str) -> impl Iterator<Item = usize> {
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let hashes: Vec<_> = words.chunks(1).chain(words.windows(2)).map(|part| Sha256::digest(part.join(" "))).collect();
    let place = |bytes: &[u8]| bytes.iter().fold(0, |all, byte| all << 8 | usize::from(*byte)) % (BYTES * 8);
    hashes.into_iter().flat_map(move |hash| [place(&hash[..3]), place(&hash[3..6])])
}

fn encode<S: Serializer>(bits: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bits))
}

fn decode<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)
}

//! What is kept of the names of tests that are too many to list.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const BITS: usize = 1 << 20;

/// A Bloom filter of their words, and of each word with the next. It can tell for certain that a test is not among them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unlisted {
    pub count: u32,
    bits: Vec<u32>,
}

impl Default for Unlisted {
    fn default() -> Self {
        Self { count: 0, bits: vec![0; BITS / 32] }
    }
}

impl Unlisted {
    pub(super) fn add(&mut self, name: &str) {
        self.count = self.count.saturating_add(1);
        places(name).for_each(|place| self.bits[place / 32] |= 1 << (place % 32));
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.bits.iter_mut().zip(&other.bits).for_each(|(own, other)| *own |= other);
    }

    pub fn may_have(&self, name: &str) -> bool {
        places(name).all(|place| self.bits.get(place / 32).is_none_or(|bits| bits & (1 << (place % 32)) != 0))
    }
}

fn places(name: &str) -> impl Iterator<Item = usize> {
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let hashes: Vec<_> = words.chunks(1).chain(words.windows(2)).map(|part| Sha256::digest(part.join(" "))).collect();
    let place = |bytes: &[u8]| bytes.iter().fold(0, |all, byte| all << 8 | usize::from(*byte)) % BITS;
    hashes.into_iter().flat_map(move |hash| [place(&hash[..3]), place(&hash[3..6])])
}

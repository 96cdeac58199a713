//! The wording of what checks find.

use serde::{Deserialize, Serialize};

/// A sentence of ours with others' text in it, for a prompt or a comment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// Each `{}` in it stands for one of `quoted`.
    words: String,
    quoted: Vec<String>,
}

/// Something that deserves a second look, from the reviewer and then from a person.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    pub advice: Advice,
    /// For programs. docs/proof.md lists every kind.
    pub kind: String,
    pub note: Note,
}

/// What the reviewer is told to do about a flag.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Advice {
    /// The change made a check weaker, or did the like. That blocks unless the request calls for it.
    Block,
    /// Something is not proved. That blocks only where the reviewer finds a fault behind it.
    Check,
    /// It speaks of the base, the settings or a tool, so another round could not clear it.
    Allow,
}

impl Note {
    /// Others' text, such as a path, goes in `quoted` and never in `words`.
    pub fn new<const N: usize>(words: impl Into<String>, quoted: [&str; N]) -> Self {
        Self { words: words.into(), quoted: quoted.map(String::from).into() }
    }

    pub fn headed(self, heading: &str) -> Self {
        Self { words: format!("{heading}: {}", self.words), ..self }
    }

    /// `quote` sets others' text off.
    pub fn sentence(&self, quote: impl Fn(&str) -> String) -> String {
        let mut quoted = self.quoted.iter().map(|text| quote(text));
        self.words.split("{}").map(|part| part.to_owned() + &quoted.next().unwrap_or_default()).collect()
    }
}

impl Flag {
    /// `words` and `quoted` are as in [`Note::new`].
    pub fn new<const N: usize>(advice: Advice, kind: &str, words: impl Into<String>, quoted: [&str; N]) -> Self {
        Self { advice, kind: kind.into(), note: Note::new(words, quoted) }
    }
}

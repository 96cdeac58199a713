//! The wording of what checks find.

use serde::{Deserialize, Serialize};

/// Room for a deep path, or a long line of code.
const MAX_QUOTED_BYTES: usize = 300;
pub(super) const MAX_LISTED: usize = 10;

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
    /// Something is not proved, or may be unfinished. That blocks only where the reviewer finds a fault behind it.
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

    pub fn append(&mut self, next: Self) {
        self.words += &format!(" {}", next.words);
        self.quoted.extend(next.quoted);
    }

    /// Adds a sentence that ends in the first of `all` and counts the others, if there are any.
    pub fn add_list(&mut self, words: &str, all: &[String]) {
        let (quoted, rest) = all.split_at(all.len().min(MAX_LISTED));
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        if !quoted.is_empty() {
            let words = format!("{words} {}{more}.", vec!["{}"; quoted.len()].join(", "));
            self.append(Self { words, quoted: quoted.to_vec() });
        }
    }

    /// Makes others' text fit to store. It is redacted before it is cut, since half a secret would not be recognised.
    pub fn clean(&mut self, redact: impl Fn(&str) -> String) {
        for text in &mut self.quoted {
            *text = redact(text);
            if text.len() > MAX_QUOTED_BYTES {
                text.truncate(text.floor_char_boundary(MAX_QUOTED_BYTES));
                text.push('…');
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_at_the_cut_is_redacted_whole() {
        let lead = "é".repeat(145);
        let mut note = Note::new("{} has {}.", ["a.py", &format!("{lead} hunter2-hunter2 and much more")]);

        note.clean(|text| text.replace("hunter2-hunter2", "***"));

        assert_eq!(note.sentence(|text| format!("`{text}`")), format!("`a.py` has `{lead} *** and m…`."));
    }
}

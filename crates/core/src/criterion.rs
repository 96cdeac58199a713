//! A criterion and its id.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::single_spaced;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Criterion {
    pub id: CriterionId,
    pub text: String,
}

/// Written `AC1`, `AC2` and so on. Parsing is lenient, because agents retype ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct CriterionId(u32);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a criterion id such as AC1")]
pub struct InvalidCriterionId(String);

/// Numbers `texts` from AC1, with white space folded and empty ones dropped.
pub fn numbered(texts: impl IntoIterator<Item = String>) -> Vec<Criterion> {
    let texts = texts.into_iter().map(|text| single_spaced(&text)).filter(|text| !text.is_empty());
    (1..=u32::MAX).zip(texts).map(|(number, text)| Criterion { id: CriterionId(number), text }).collect()
}

impl CriterionId {
    /// One that `spec` does not have, and another for each `serial`.
    pub fn after(spec: &[Criterion], serial: u32) -> Self {
        Self(spec.last().map_or(0, |last| last.id.0).saturating_add(serial).saturating_add(1))
    }
}

impl fmt::Display for CriterionId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "AC{}", self.0)
    }
}

impl FromStr for CriterionId {
    type Err = InvalidCriterionId;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let lower = text.trim().trim_end_matches([':', '.']).to_ascii_lowercase();
        let digits = lower.strip_prefix("ac").map_or(&*lower, |rest| rest.trim_start_matches([' ', '-', '_', '#']));
        match digits.parse() {
            Ok(number @ 1..) => Ok(Self(number)),
            _ => Err(InvalidCriterionId(text.to_owned())),
        }
    }
}

impl From<CriterionId> for String {
    fn from(id: CriterionId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for CriterionId {
    type Error = InvalidCriterionId;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_parsed_however_they_are_typed() {
        for text in ["AC1", "ac1", "AC-1", " AC 1 ", "1", "AC#01", "AC1:"] {
            assert_eq!(text.parse(), Ok(CriterionId(1)), "{text}");
        }
    }

    #[test]
    fn other_text_is_not_an_id() {
        for text in ["", "AC", "AC0", "F1", "-1", "AC1.2", "AC1, AC2", "AC99999999999"] {
            assert!(text.parse::<CriterionId>().is_err(), "{text}");
        }
    }

    #[test]
    fn numbering_skips_empty_texts_and_survives_json() {
        let criteria = numbered([" It\n  works ", " ", "Twice"].map(String::from));
        let json = serde_json::to_string(&criteria).unwrap();
        assert_eq!(json, r#"[{"id":"AC1","text":"It works"},{"id":"AC2","text":"Twice"}]"#);
        assert_eq!(serde_json::from_str::<Vec<Criterion>>(&json).unwrap(), criteria);
    }
}

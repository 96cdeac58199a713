//! Finds a test among the cases of some runs, in a time that does not grow with their number.

use std::collections::HashMap;

use super::{Case, CaseResult};
use crate::gate::Run;

pub struct CaseIndex<'a> {
    all: Vec<&'a Case>,
    by_word: HashMap<&'a str, Vec<&'a Case>>,
}

impl<'a> CaseIndex<'a> {
    pub fn new(runs: &'a [Run]) -> Self {
        let all: Vec<&Case> = runs.iter().flat_map(|run| &run.tests.cases).collect();
        let mut by_word: HashMap<&str, Vec<&Case>> = HashMap::new();
        for &case in &all {
            words(&case.name).for_each(|word| by_word.entry(word).or_default().push(case));
        }
        Self { all, by_word }
    }

    /// The results of the test that the source file `path` declares as `name`, with its variants.
    pub fn verdicts(&self, path: &str, name: &str) -> Vec<&'a CaseResult> {
        self.cases(path, name).into_iter().map(|case| &case.verdict).collect()
    }

    pub fn cases(&self, path: &str, name: &str) -> Vec<&'a Case> {
        // Only what comes before a template's first hole is sure to be in the name.
        let fixed =
            name.split_once(['%', '$', '{']).map_or(name, |(start, _)| start.trim_end_matches(char::is_alphanumeric));
        let with_word = |word| self.by_word.get(word).map_or(&[][..], Vec::as_slice);
        let candidates = words(fixed).map(with_word).min_by_key(|cases| cases.len()).unwrap_or(&self.all);
        candidates.iter().copied().filter(|case| case.is(path, name)).collect()
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

//! Where changed code holds a secret. A mutant alters and shortens its code, after which no redactor would know one.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::source::Written;
use super::tally::Survivor;

/// A mutant's code may span lines, as a secret may. So lines are looked at in blocks of this many, two at a time.
const BLOCK: usize = 20;
const HIDDEN: &str = "a wrong version that is not shown, since it lies near a secret";

/// The lines of each file whose mutants are not shown.
pub struct SecretPlaces(BTreeMap<String, Vec<RangeInclusive<usize>>>);

impl SecretPlaces {
    pub fn new(files: &[Written], has_secret: impl Fn(&str) -> bool) -> Self {
        let places = |file: &Written| {
            let (text, hunks) = file.content.as_ref()?;
            let lines: Vec<&str> = if has_secret(text) { text.split_inclusive('\n').collect() } else { Vec::new() };
            let holds_one = |start: &usize| has_secret(&lines[*start..lines.len().min(start + 2 * BLOCK)].concat());
            let starts = (0..lines.len()).step_by(BLOCK).filter(holds_one);
            let mut places: Vec<_> = starts.map(|start| start..=start + 2 * BLOCK).collect();
            if places.is_empty() && !lines.is_empty() || hunks.iter().any(|hunk| has_secret(&hunk.before)) {
                places.push(0..=usize::MAX);
            }
            Some((file.path.clone(), places))
        };
        Self(files.iter().filter_map(places).collect())
    }

    pub fn hide_in(&self, survivor: &mut Survivor) {
        let mut places = self.0.get(&survivor.path).into_iter().flatten();
        if places.any(|lines| lines.contains(&(survivor.line as usize))) {
            (survivor.change, survivor.edit) = (HIDDEN.into(), None);
        }
    }
}

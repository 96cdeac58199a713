//! The assertions and values that a change adds to its tests. One that a test has lost may only have moved.

use std::collections::HashSet;

use super::assertions::Assertions;
use super::names::Names;
use super::test_in_file::{Test, value, values};
use crate::proof::sources::Bag;
use crate::proof::sources::code::Shape;
use crate::proof::sources::file::File;
use crate::proof::sources::outline::SourceOutline;

/// What appeared in new tests or helpers, and so may have moved there.
#[derive(Default)]
pub struct Arrivals {
    pub assertions: HashSet<Shape>,
    pub test_values: HashSet<Shape>,
    pub helper_values: HashSet<Shape>,
}

impl Arrivals {
    pub fn new(files: &[File], names: &Names, written: &[(Option<Test>, Test)]) -> Self {
        let mut arrivals = Self::default();
        let mut called = HashSet::new();
        for &(old, new) in written {
            let shapes = |test: Test, helpers| -> Vec<_> {
                test.assertions(helpers)
                    .effective
                    .into_iter()
                    .map(|assertion| names.shape(&test.file.code, assertion.span))
                    .collect()
            };
            let mut had: Bag<_> = old.into_iter().flat_map(|old| shapes(old, &names.old_helpers)).collect();
            arrivals.assertions.extend(shapes(new, &names.new_helpers).into_iter().filter(|shape| !had.take(shape)));
            arrivals.test_values.extend(values(&new.file.code, new.case.span.clone()).map(|(_, value)| value));
            called.extend(new.file.code.words(new.case.span.clone()));
        }
        for File { old, new, .. } in files {
            let Some(SourceOutline { code, helpers, .. }) = new else { continue };
            let known: HashSet<_> = old
                .iter()
                .flat_map(|old| old.helpers.iter().map(|helper| old.code.shape(helper.span.clone())))
                .collect();
            let added = helpers.iter().filter(|helper| !known.contains(&code.shape(helper.span.clone())));
            for helper in added.filter(|helper| helper.name.is_none_or(|name| called.contains(code.at(name)))) {
                let inner = Assertions::read(code, helper.body(code).unwrap_or_default(), &names.new_helpers);
                arrivals
                    .assertions
                    .extend(inner.effective.into_iter().map(|assertion| names.shape(code, assertion.span)));
                arrivals.helper_values.extend(values(code, helper.span.clone()).map(|(_, value)| value));
            }
        }
        arrivals
    }

    /// Whether a test that is gone was split, merged, or renamed and extended.
    pub fn hold_all_of(&self, test: Test, names: &Names) -> bool {
        let (code, found) = (&test.file.code, test.assertions(&names.old_helpers));
        let has_value =
            |&at: &usize| self.test_values.contains(&value(code, at)) || self.helper_values.contains(&value(code, at));
        !found.effective.is_empty()
            && found
                .effective
                .iter()
                .all(|assertion| self.assertions.contains(&names.shape(code, assertion.span.clone())))
            && found.values.iter().all(has_value)
    }
}

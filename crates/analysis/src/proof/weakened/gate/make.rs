//! The part of a Makefile or justfile that the gate's targets use.

use std::collections::BTreeSet;

use agent_build_core::text::{among, extension};

use super::reach::{MAKEFILES, Reach, folder};
use super::redefinition::{Redefinition, described};
use crate::makefile::Makefile;
use crate::proof::sources::FileChange;

pub fn is_makefile(name: &str) -> bool {
    among(name, MAKEFILES)
}

pub fn redefinition(change: &FileChange, reach: &Reach) -> Option<Redefinition> {
    let targets = reach.targets.get(folder(&change.path))?;
    let [old, new] = [&change.before, &change.after].map(|text| Makefile::new(text.as_deref().unwrap_or_default()));
    let (old, new) = (old.reached(targets), new.reached(targets));
    let is_kept = |name: &str| old.get(name).zip(new.get(name)).is_some_and(|(was, is)| runs_the_same(was, is));
    let names: BTreeSet<_> = old.keys().chain(new.keys()).filter(|name| !is_kept(name)).collect();
    let changes = names.into_iter().map(|name| {
        let [was, is] = [&old, &new].map(|side| side.get(name).map(|entry| entry.join("; ")));
        (name.to_string(), described(was.as_deref(), is.as_deref()))
    });
    Redefinition::new(changes.collect(), change.before.clone())
}

/// A rule may gain headers as prerequisites, which only make it build more often.
fn runs_the_same(old: &[String], new: &[String]) -> bool {
    let ([was, old_recipe @ ..], [is, new_recipe @ ..]) = (old, new) else { return old == new };
    let is_header = |word: &str| among(extension(word), "h hh hpp") && !word.contains(['$', '`', '>', '=', ';']);
    let gained = is.strip_prefix(was.as_str()).and_then(|rest| rest.strip_prefix(' '));
    old_recipe == new_recipe
        && (was == is || !old_recipe.is_empty() && gained.is_some_and(|words| words.split(' ').all(is_header)))
}

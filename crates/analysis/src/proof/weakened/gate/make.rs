//! The part of a Makefile or justfile that the gate's targets use.

use std::collections::BTreeSet;

use agent_build_core::text::among;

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
    let names: BTreeSet<_> = old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect();
    let changes = names.into_iter().map(|name| {
        let [was, is] = [&old, &new].map(|side| side.get(name).map(|entry| entry.join("; ")));
        (name.to_string(), described(was.as_deref(), is.as_deref()))
    });
    Redefinition::new(changes.collect(), change.before.clone())
}

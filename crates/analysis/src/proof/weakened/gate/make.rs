//! The part of a Makefile or justfile that the gate's targets use.

use std::collections::BTreeSet;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};

use super::reach::{MAKEFILES, Reach, folder};
use super::redefinition::{Redefinition, described};
use crate::makefile::Makefile;
use crate::proof::sources::FileChange;

static C_FILES: Pattern = pattern!(r"^(?:[\w./-]+\.(?:c|cc|cpp|h|hh|hpp|o)(?: |$))+$");
static WARNING: Pattern = pattern!(r"^-W[a-z][\w=+-]+$");
static HEADERS: Pattern = pattern!(r"^(?: [\w./-]+\.(?:h|hh|hpp))+$");

pub fn is_makefile(name: &str) -> bool {
    among(name, MAKEFILES)
}

pub fn redefinition(change: &FileChange, reach: &Reach) -> Option<Redefinition> {
    let targets = reach.targets.get(folder(&change.path))?;
    let [old, new] = [&change.before, &change.after].map(|text| Makefile::new(text.as_deref().unwrap_or_default()));
    // A header that nothing makes only has a rule build more often.
    let headers_are_plain = !new.may_make(&[".h", ".hh", ".hpp"]);
    let (old, new) = (old.reached(targets), new.reached(targets));
    let is_kept = |name: &str| {
        old.get(name).zip(new.get(name)).is_some_and(|(was, is)| {
            was == is
                || among(name, "CFLAGS CXXFLAGS CPPFLAGS") && only_warns_more(was, is)
                || headers_are_plain && has_gained_headers(was, is)
        })
    };
    let names: BTreeSet<_> = old.keys().chain(new.keys()).filter(|name| !is_kept(name)).collect();
    let changes = names.into_iter().map(|name| {
        let [was, is] = [&old, &new].map(|side| side.get(name).map(|entry| entry.join("; ")));
        (name.to_string(), described(was.as_deref(), is.as_deref()))
    });
    Redefinition::new(changes.collect(), change.before.clone())
}

/// Whether a rule's first line lists C's files as its prerequisites, and it has only gained headers at its end.
fn has_gained_headers(old: &[String], new: &[String]) -> bool {
    let ([was, old_recipe @ ..], [is, new_recipe @ ..]) = (old, new) else { return false };
    old_recipe == new_recipe && C_FILES.is_match(was) && is.strip_prefix(was).is_some_and(|rest| HEADERS.is_match(rest))
}

/// Whether the lines differ only in a compiler's warnings, of which none was switched off.
fn only_warns_more(old: &[String], new: &[String]) -> bool {
    let [(old_warnings, old_rest), (new_warnings, new_rest)] = [old, new].map(|lines| {
        let words = lines.iter().flat_map(|line| line.split(' ').chain(["\n"]));
        let (warnings, rest): (Vec<&str>, Vec<&str>) = words.partition(|word| WARNING.is_match(word));
        (BTreeSet::from_iter(warnings), rest)
    });
    let switches_off = |word: &&str| word.starts_with("-Wno-") || word.ends_with("=0");
    old_rest == new_rest
        && old_warnings.difference(&new_warnings).all(switches_off)
        && !new_warnings.difference(&old_warnings).any(switches_off)
}

//! `tox.ini`, which holds the gate's settings beside dependencies and a list of environments that may grow.

use std::collections::{BTreeMap, BTreeSet};

use agent_build_core::text::{among, without_bom};

use super::redefinition::{Redefinition, described};
use super::settings;
use crate::environment::read_ini;
use crate::proof::sources::FileChange;

/// Of an environment. None of them chooses what is run.
const UPKEEP: &str = "deps description labels";

/// Each value under its section and key, on one line.
type Values = BTreeMap<(String, String), String>;

pub fn redefinition(change: &FileChange) -> Option<Redefinition> {
    let [Some(old), Some(new)] = [&change.before, &change.after].map(|text| values(text.as_deref()?)) else {
        return settings::whole(change);
    };
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let difference = |place @ (section, key): &(String, String)| {
        let [was, is] = [&old, &new].map(|side| side.get(place).map(String::as_str));
        let is_list = section == "gh-actions" || section == "tox" && among(key, "envlist env_list");
        let has_grown = is_list && was.zip(is).is_some_and(|(was, is)| words(was).is_subset(&words(is)));
        let is_upkeep = section.starts_with("testenv") && among(key, UPKEEP);
        (was != is && !has_grown && !is_upkeep).then(|| (format!("[{section}] {key}"), described(was, is)))
    };
    Redefinition::new(keys.into_iter().filter_map(difference).collect(), change.before.clone())
}

fn values(text: &str) -> Option<Values> {
    let mut values = Values::new();
    for (section, keys) in read_ini(without_bom(text))?.get_map_ref() {
        for (key, value) in keys {
            let words: Vec<&str> = value.iter().flat_map(|value| value.split_whitespace()).collect();
            values.insert((section.clone(), key.clone()), words.join(" "));
        }
    }
    Some(values)
}

fn words(list: &str) -> BTreeSet<&str> {
    list.split(|c: char| !c.is_alphanumeric() && c != '.').filter(|word| !word.is_empty()).collect()
}

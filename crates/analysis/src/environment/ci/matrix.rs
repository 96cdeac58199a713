//! The entries of a job's matrix.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::environment::files::scalar;

/// GitHub's own limit.
const MAX_ENTRIES: usize = 256;

/// Each value under its key, or under `key.field` where it is a map.
pub type Entry = BTreeMap<String, String>;

/// A job with no matrix has one empty entry. An axis that an expression computes keeps that as its one value.
pub fn entries(matrix: &Value) -> Vec<Entry> {
    let axes =
        matrix.as_object().into_iter().flatten().filter(|(key, _)| !matches!(key.as_str(), "include" | "exclude"));
    let mut entries = vec![Entry::new()];
    for (key, values) in axes {
        let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
        let with_each = |entry: &Entry| {
            let entry = entry.clone();
            values.iter().map(move |value| entry.clone().into_iter().chain(flat(key, value)).collect())
        };
        entries = entries.iter().flat_map(with_each).take(MAX_ENTRIES).collect();
    }
    for excluded in listed(&matrix["exclude"]) {
        entries.retain(|entry| excluded.iter().any(|(key, value)| entry.get(key) != Some(value)));
    }
    let originals: Vec<Entry> = entries.iter().filter(|entry| !entry.is_empty()).cloned().collect();
    if originals.is_empty() && listed(&matrix["include"]).next().is_some() {
        entries.clear();
    }
    for included in listed(&matrix["include"]) {
        // It adds to each entry whose own values it does not contradict, or else is an entry by itself.
        let fits =
            |original: &Entry| included.iter().all(|(key, value)| original.get(key).is_none_or(|own| own == value));
        for (entry, _) in entries.iter_mut().zip(&originals).filter(|(_, original)| fits(original)) {
            entry.extend(included.clone());
        }
        if !originals.iter().any(fits) {
            entries.push(included);
        }
    }
    entries
}

fn listed(list: &Value) -> impl Iterator<Item = Entry> {
    let maps = list.as_array().into_iter().flatten().filter_map(Value::as_object).take(MAX_ENTRIES);
    maps.map(|map| map.iter().flat_map(|(key, value)| flat(key, value)).collect())
}

fn flat(key: &str, value: &Value) -> Vec<(String, String)> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(field, value)| flat(&format!("{key}.{field}"), value)).collect()
        }
        value => scalar(value).map(|text| (key.to_owned(), text)).into_iter().collect(),
    }
}

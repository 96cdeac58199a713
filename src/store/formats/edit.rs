//! Edits of stored JSON, for upgrades. What does not have the expected shape is left for the decoder to refuse.

use serde_json::{Map, Value};

/// Edits each value at `path`, whose parts are keys, or `*` for every item of a list. A null is no value.
pub fn each(value: &mut Value, path: &str, edit: impl Fn(&mut Value) + Copy) {
    let (part, rest) = path.split_once('/').unwrap_or((path, ""));
    match (part, value) {
        (_, Value::Null) => {}
        ("", value) => edit(value),
        ("*", Value::Array(items)) => items.iter_mut().for_each(|item| each(item, rest, edit)),
        (key, Value::Object(fields)) => {
            if let Some(field) = fields.get_mut(key) {
                each(field, rest, edit);
            }
        }
        _ => {}
    }
}

/// Edits every object within `value`, but for maps under the keys in `skipped`, whose own keys are people's words.
pub fn everywhere(value: &mut Value, skipped: &[&str], edit: fn(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| everywhere(item, skipped, edit)),
        Value::Object(fields) => {
            for (_, field) in fields.iter_mut().filter(|(key, _)| !skipped.contains(&key.as_str())) {
                everywhere(field, skipped, edit);
            }
            edit(value);
        }
        _ => {}
    }
}

/// Takes a field out. It is null if it was not there.
pub fn remove(value: &mut Value, key: &str) -> Value {
    value.as_object_mut().and_then(|fields| fields.shift_remove(key)).unwrap_or_default()
}

pub fn set(value: &mut Value, key: &str, field: Value) {
    if let Value::Object(fields) = value {
        fields.insert(key.into(), field);
    }
}

/// Renames a field or a variant.
pub fn rename(value: &mut Value, old: &str, new: &str) {
    if value.as_str() == Some(old) {
        *value = new.into();
    } else if value.get(old).is_some() {
        let field = remove(value, old);
        set(value, new, field);
    }
}

/// Gives the items of each tuple at `path` these names.
pub fn name_items(value: &mut Value, path: &str, names: &[&str]) {
    each(value, path, |tuple| {
        if let Value::Array(items) = tuple {
            *tuple = Value::Object(names.iter().map(|name| String::from(*name)).zip(items.drain(..)).collect());
        }
    });
}

/// Moves fields into a new one, `group`. Each pair is the old name and the name within the group.
pub fn gather(value: &mut Value, group: &str, fields: &[(&str, &str)]) {
    let gathered: Map<String, Value> = fields.iter().map(|&(old, new)| (new.into(), remove(value, old))).collect();
    set(value, group, gathered.into());
}

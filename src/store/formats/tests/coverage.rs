//! The cases that a shape has, and those that a value shows: each variant, and each option, list, map and flag both ways.

use std::collections::BTreeSet;

use serde_json::Value;

use super::shape::{Shape, Shapes};

/// A place in a value where one of several cases holds.
pub struct Spot<'a> {
    pub pointer: String,
    pub shape: &'a Shape,
    pub case: String,
}

fn either_way(path: &str, is_set: bool) -> String {
    format!("{path} is {}", if is_set { "set" } else { "unset" })
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => !entries.is_empty(),
        _ => true,
    }
}

/// The keys of a settings' schema that may be left out.
fn optional_keys(schema: &Value) -> impl Iterator<Item = &String> {
    let is_required = |key: &String| schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == key));
    schema["properties"].as_object().unwrap().keys().filter(move |key| !is_required(key))
}

impl Shapes {
    pub fn all_cases(&self, root: &str) -> BTreeSet<String> {
        let mut cases = BTreeSet::new();
        self.add_cases(&self.0[root], root, &mut cases, &mut BTreeSet::from([root.into()]));
        cases
    }

    fn add_cases(&self, shape: &Shape, path: &str, cases: &mut BTreeSet<String>, seen: &mut BTreeSet<String>) {
        let both_ways = |path: &str| [either_way(path, true), either_way(path, false)];
        match shape {
            Shape::Plain(kind) if kind == "bool" => cases.extend(both_ways(path)),
            Shape::Plain(_) => {}
            Shape::See(path) => {
                if seen.insert(path.clone()) {
                    self.add_cases(&self.0[path], path, cases, seen);
                }
            }
            Shape::Option(inner) | Shape::List(inner) | Shape::Map(_, inner) => {
                cases.extend(both_ways(path));
                self.add_cases(inner, &format!("{path}[]"), cases, seen);
            }
            Shape::Tuple(items) => {
                for (at, item) in items.iter().enumerate() {
                    self.add_cases(item, &format!("{path}.{at}"), cases, seen);
                }
            }
            Shape::Struct(fields) => {
                for (name, field) in fields {
                    self.add_cases(field, &format!("{path}.{name}"), cases, seen);
                }
            }
            Shape::Enum(variants) => {
                for (name, held) in variants {
                    cases.insert(format!("{path} is `{name}`"));
                    self.add_cases(held, &format!("{path}.{name}"), cases, seen);
                }
            }
            Shape::Settings { schema, .. } => {
                cases.extend(optional_keys(schema).flat_map(|key| both_ways(&format!("{path}.{key}"))));
            }
        }
    }

    pub fn cases(&self, root: &str, value: &Value) -> BTreeSet<String> {
        self.spots(root, value).into_iter().map(|spot| spot.case).collect()
    }

    pub fn spots(&self, root: &str, value: &Value) -> Vec<Spot<'_>> {
        let mut spots = Vec::new();
        self.add_spots(&self.0[root], root, value, "", &mut spots);
        spots
    }

    /// A key that is left out counts as null.
    fn add_spots<'a>(&'a self, shape: &'a Shape, path: &str, value: &Value, pointer: &str, spots: &mut Vec<Spot<'a>>) {
        let mut note = |case| spots.push(Spot { pointer: pointer.into(), shape, case });
        match shape {
            Shape::Plain(kind) if kind == "bool" => note(either_way(path, is_set(value))),
            Shape::Plain(_) => {}
            Shape::See(path) => self.add_spots(&self.0[path], path, value, pointer, spots),
            Shape::Option(inner) => {
                note(either_way(path, !value.is_null()));
                if !value.is_null() {
                    self.add_spots(inner, &format!("{path}[]"), value, pointer, spots);
                }
            }
            Shape::List(inner) => {
                note(either_way(path, is_set(value)));
                for (at, item) in value.as_array().into_iter().flatten().enumerate() {
                    self.add_spots(inner, &format!("{path}[]"), item, &format!("{pointer}/{at}"), spots);
                }
            }
            Shape::Map(_, inner) => {
                note(either_way(path, is_set(value)));
                for (key, item) in value.as_object().into_iter().flatten() {
                    self.add_spots(inner, &format!("{path}[]"), item, &format!("{pointer}/{key}"), spots);
                }
            }
            Shape::Tuple(items) => {
                for (at, item) in items.iter().enumerate() {
                    self.add_spots(item, &format!("{path}.{at}"), &value[at], &format!("{pointer}/{at}"), spots);
                }
            }
            Shape::Struct(fields) => {
                for (name, field) in fields {
                    self.add_spots(field, &format!("{path}.{name}"), &value[name], &format!("{pointer}/{name}"), spots);
                }
            }
            Shape::Enum(variants) => {
                let name = value.as_str().unwrap_or_else(|| value.as_object().unwrap().keys().next().unwrap().as_str());
                note(format!("{path} is `{name}`"));
                self.add_spots(
                    &variants[name],
                    &format!("{path}.{name}"),
                    &value[name],
                    &format!("{pointer}/{name}"),
                    spots,
                );
            }
            Shape::Settings { schema, .. } => {
                for key in optional_keys(schema) {
                    note(either_way(&format!("{path}.{key}"), is_set(&value[key])));
                }
                // The shape does not have this case. With it, each sample of the settings is worth keeping.
                note(format!("{path} is {value}"));
            }
        }
    }
}

//! One schema from GitHub's descriptions: it checks a value, and fills in the fields that we do not model.

use jsonschema::{Draft, Validator};
use serde_json::{Value, json};

const LONGEST_PROBLEM: usize = 300;
const SOME_URL: &str = "https://github.invalid/";

pub struct Schema {
    source: Value,
    validator: Validator,
}

impl Schema {
    /// `source` holds no `$ref`.
    pub fn compile(source: Value) -> Self {
        let options = jsonschema::options().with_draft(Draft::Draft202012).should_validate_formats(true);
        // A bot's address has brackets in it, which GitHub's own description would not allow.
        let options = options.with_format("email", |address: &str| address.contains('@'));
        let validator = options.build(&source).unwrap_or_else(|error| panic!("a schema does not compile: {error}"));
        Self { source, validator }
    }

    pub fn problems(&self, value: &Value) -> Vec<String> {
        let problems =
            self.validator.iter_errors(value).map(|error| format!("at '{}': {error}", error.instance_path()));
        problems.map(|problem| problem.chars().take(LONGEST_PROBLEM).collect()).collect()
    }

    /// A path or query parameter is text on the wire, whatever its type.
    pub fn problems_in_parameter(&self, text: &str) -> Vec<String> {
        let typed = (self.source["type"] != "string").then(|| serde_json::from_str(text).ok()).flatten();
        self.problems(&typed.unwrap_or_else(|| text.into()))
    }

    /// Adds each required field that is missing, with an empty value. What is there stays as it is.
    pub fn complete(&self, value: &mut Value) {
        complete(&self.source, value);
    }
}

fn list<'a>(schema: &'a Value, keyword: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    schema[keyword].as_array().into_iter().flatten()
}

fn allows_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name || list(schema, "type").any(|allowed| allowed == name)
}

fn missing<'a>(schema: &'a Value, value: &Value) -> Vec<&'a str> {
    list(schema, "required").filter_map(Value::as_str).filter(|name| value.get(name).is_none()).collect()
}

fn complete(schema: &Value, value: &mut Value) {
    list(schema, "allOf").for_each(|part| complete(part, value));
    if let Value::Array(items) = value {
        items.iter_mut().for_each(|item| complete(&schema["items"], item));
    }
    if !value.is_object() {
        return;
    }
    let choices = list(schema, "oneOf").chain(list(schema, "anyOf"));
    let objects = choices.filter(|choice| choice["type"].is_null() || allows_type(choice, "object"));
    if let Some(nearest) = objects.min_by_key(|choice| missing(choice, value).len()) {
        complete(nearest, value);
    }
    for name in missing(schema, value) {
        value[name] = empty(name, &schema["properties"][name]);
    }
    for (name, field) in value.as_object_mut().into_iter().flatten() {
        complete(&schema["properties"][name], field);
    }
}

fn empty(field: &str, schema: &Value) -> Value {
    if let Some(first) = list(schema, "enum").min_by_key(|option| !option.is_null()) {
        return first.clone();
    }
    let choices = list(schema, "oneOf").chain(list(schema, "anyOf")).chain(list(schema, "allOf"));
    if let Some(choice) = choices.min_by_key(|choice| !allows_type(choice, "null")) {
        return empty(field, choice);
    }
    let text = match schema["format"].as_str() {
        Some("uri" | "uri-template") => SOME_URL,
        Some("date-time") => "2020-01-01T00:00:00Z",
        // Clients parse these as URLs even where the schema says only "string".
        _ if field.ends_with("url") => SOME_URL,
        _ => "",
    };
    let empties = [
        ("null", Value::Null),
        ("string", json!(text)),
        ("integer", json!(0)),
        ("number", json!(0)),
        ("boolean", json!(false)),
        ("array", json!([])),
        ("object", json!({})),
    ];
    empties.into_iter().find(|(name, _)| allows_type(schema, name)).map_or(Value::Null, |(_, value)| value)
}

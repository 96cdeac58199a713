//! Rewrites a report schema into the subset that OpenAI takes with `strict: true`.

use serde_json::{Map, Value, json};

/// Every property becomes required, the optional ones nullable, and unsupported keywords go. The schema must be
/// inlined.
pub fn schema(loose: &Value) -> Value {
    let mut strict = Map::new();
    for keyword in ["type", "description", "enum"] {
        strict.extend(loose.get(keyword).map(|value| (keyword.to_owned(), value.clone())));
    }
    if let Some(only) = loose.get("const") {
        strict.insert("enum".into(), json!([only]));
    }
    if let Some(items) = loose.get("items") {
        strict.insert("items".into(), schema(items));
    }
    if let Some(choices) = loose["anyOf"].as_array().or(loose["oneOf"].as_array()) {
        strict.insert("anyOf".into(), choices.iter().map(schema).collect());
    }
    if allows(loose, "object") {
        let is_required = |name: &str| loose["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
        let properties: Map<String, Value> = (loose["properties"].as_object().into_iter().flatten())
            .map(|(name, it)| (name.clone(), if is_required(name) { schema(it) } else { nullable(schema(it)) }))
            .collect();
        strict.insert("required".into(), properties.keys().cloned().collect());
        strict.insert("properties".into(), properties.into());
        strict.insert("additionalProperties".into(), false.into());
    }
    strict.into()
}

fn nullable(schema: Value) -> Value {
    let has_null_choice = schema["anyOf"].as_array().is_some_and(|all| all.iter().any(|it| allows(it, "null")));
    if allows(&schema, "null") || has_null_choice { schema } else { json!({"anyOf": [schema, {"type": "null"}]}) }
}

fn allows(schema: &Value, kind: &str) -> bool {
    schema["type"] == kind || schema["type"].as_array().is_some_and(|kinds| kinds.iter().any(|it| it == kind))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_property_is_required_and_the_optional_ones_may_be_null() {
        let finding = json!({"type": "object", "properties": {
            "line": {"type": ["integer", "null"], "format": "uint32", "minimum": 0},
        }});
        let loose = json!({"$schema": "draft", "title": "Report", "type": "object", "required": ["verdict"], "properties": {
            "verdict": {"description": "Why", "oneOf": [{"type": "string", "const": "approve"}]},
            "default": {"type": "array", "default": [], "items": finding},
        }});

        let finding = json!({
            "type": "object", "required": ["line"], "additionalProperties": false,
            "properties": {"line": {"type": ["integer", "null"]}},
        });
        let strict = json!({
            "type": "object", "required": ["verdict", "default"], "additionalProperties": false,
            "properties": {
                "verdict": {"description": "Why", "anyOf": [{"type": "string", "enum": ["approve"]}]},
                "default": {"anyOf": [{"type": "array", "items": finding}, {"type": "null"}]},
            },
        });
        assert_eq!(schema(&loose), strict);
    }
}

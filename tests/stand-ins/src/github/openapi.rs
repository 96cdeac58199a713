//! GitHub's own descriptions of its API and its webhooks.
//!
//! They are large and tests are debug builds, so a description is only indexed when it loads. An operation is
//! parsed and compiled at its first use, once per process.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::schema::Schema;

type Index = HashMap<String, &'static RawValue>;

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Description {
    #[serde(alias = "webhooks")]
    paths: Index,
    components: HashMap<String, Index>,
    #[serde(skip)]
    compiled: Mutex<HashMap<String, Arc<Operation>>>,
}

pub fn rest() -> &'static Description {
    static REST: OnceLock<Description> = OnceLock::new();
    REST.get_or_init(|| Description::load("openapi"))
}

/// Its operations are named like `issues-labeled`, and a payload is the body of a `POST`.
pub fn webhooks() -> &'static Description {
    static WEBHOOKS: OnceLock<Description> = OnceLock::new();
    WEBHOOKS.get_or_init(|| Description::load("openapi-webhooks"))
}

impl Description {
    fn load(package: &str) -> Self {
        let path = crate::tools_dir().join("@octokit").join(package).join("generated/api.github.com.json");
        let text = std::fs::read_to_string(&path)
            .unwrap_or_else(|error| panic!("{}: {error}. Run `npm ci` in tests/tools.", path.display()));
        serde_json::from_str(text.leak()).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub fn operation(&self, method: &str, path: &str) -> Arc<Operation> {
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        compiled.entry(format!("{method} {path}")).or_insert_with(|| Arc::new(self.compile(method, path))).clone()
    }

    fn compile(&self, method: &str, path: &str) -> Operation {
        let item = self.paths.get(path).map(|item| parse(item)).unwrap_or_default();
        let operation = &item[method.to_lowercase()];
        assert!(operation.is_object(), "GitHub describes no {method} {path}");
        let json_schema =
            |holder: &Value| self.follow(holder).pointer("/content/application~1json/schema").map(|it| self.inline(it));

        let parameters = operation["parameters"].as_array().into_iter().flatten().map(|it| self.follow(it));
        let parameters = parameters.filter(|parameter| parameter["in"] != "header").map(|parameter| Parameter {
            name: parameter["name"].as_str().unwrap_or_default().to_owned(),
            in_query: parameter["in"] == "query",
            required: parameter["required"] == true,
            schema: Schema::compile(self.inline(&parameter["schema"])),
        });
        let replies = operation["responses"].as_object().into_iter().flatten();
        let body = json_schema(&operation["requestBody"]);
        let is_webhook = !path.starts_with('/');
        Operation {
            parameters: parameters.collect(),
            body: body.map(|body| Schema::compile(if is_webhook { body } else { refuse_unknown_fields(body) })),
            body_required: operation["requestBody"]["required"] == true,
            replies: replies.map(|(status, reply)| (status.clone(), json_schema(reply).map(Schema::compile))).collect(),
        }
    }

    fn follow(&self, value: &Value) -> Value {
        let Some(reference) = value["$ref"].as_str() else { return value.clone() };
        let (kind, name) = reference.trim_start_matches("#/components/").split_once('/').expect("a component");
        self.follow(&parse(self.components[kind][name]))
    }

    /// Turns an OpenAPI schema into plain JSON Schema, with no references and no prose.
    fn inline(&self, schema: &Value) -> Value {
        if schema.get("$ref").is_some() {
            return self.inline(&self.follow(schema));
        }
        let Some(keywords) = schema.as_object() else { return schema.clone() };
        let mut plain = Map::new();
        for (keyword, value) in keywords {
            let value = match (keyword.as_str(), value) {
                ("description" | "title" | "example" | "examples" | "default" | "discriminator" | "nullable", _) => {
                    continue;
                }
                ("properties", Value::Object(all)) => all.iter().map(|(name, it)| (name, self.inline(it))).collect(),
                ("allOf" | "anyOf" | "oneOf", Value::Array(all)) => all.iter().map(|it| self.inline(it)).collect(),
                ("items" | "additionalProperties" | "not", _) => self.inline(value),
                _ => value.clone(),
            };
            plain.insert(keyword.clone(), value);
        }
        if schema["nullable"] == true { or_null(plain) } else { plain.into() }
    }
}

fn parse(raw: &RawValue) -> Value {
    serde_json::from_str(raw.get()).expect("JSON that was read once already")
}

fn or_null(mut schema: Map<String, Value>) -> Value {
    if ["enum", "allOf", "anyOf", "oneOf"].iter().any(|keyword| schema.contains_key(*keyword)) {
        return json!({"anyOf": [{"type": "null"}, schema]});
    }
    // Where it is enough, a second type gives clearer errors than `anyOf`.
    if let Some(kind) = schema.get_mut("type") {
        *kind = json!([kind, "null"]);
    }
    schema.into()
}

/// GitHub ignores a field that it does not know, which would hide a misspelling of ours.
fn refuse_unknown_fields(mut schema: Value) -> Value {
    let Some(keywords) = schema.as_object_mut() else { return schema };
    if keywords.contains_key("properties") {
        keywords.entry("additionalProperties").or_insert(false.into());
    } else if let Some(Value::Array(choices)) = keywords.get_mut("oneOf") {
        *choices = choices.drain(..).map(refuse_unknown_fields).collect();
    }
    schema
}

struct Parameter {
    name: String,
    in_query: bool,
    required: bool,
    schema: Schema,
}

pub struct Operation {
    parameters: Vec<Parameter>,
    pub body: Option<Schema>,
    body_required: bool,
    replies: HashMap<String, Option<Schema>>,
}

impl Operation {
    pub fn request_problems(
        &self,
        path: &HashMap<String, String>,
        query: &HashMap<String, String>,
        body: Option<&Value>,
    ) -> Vec<String> {
        let known = |name: &String| self.parameters.iter().any(|it| it.in_query && it.name == *name);
        let mut problems: Vec<_> =
            query.keys().filter(|name| !known(name)).map(|name| format!("unknown query parameter {name}")).collect();
        for Parameter { name, in_query, required, schema } in &self.parameters {
            match if *in_query { query.get(name) } else { path.get(name) } {
                Some(text) => {
                    problems.extend(schema.problems_in_parameter(text).iter().map(|it| format!("{name} {it}")))
                }
                None if *required => problems.push(format!("parameter {name} is missing")),
                None => {}
            }
        }
        match (&self.body, body) {
            (Some(schema), Some(body)) => problems.extend(schema.problems(body).iter().map(|it| format!("body {it}"))),
            (None, Some(_)) => problems.push("this call takes no body".to_owned()),
            (_, None) if self.body_required => problems.push("the body is missing".to_owned()),
            (_, None) => {}
        }
        problems
    }

    /// Completes a reply, then says what is still wrong with it.
    pub fn finish_reply(&self, status: u16, body: &mut Value) -> Vec<String> {
        match self.replies.get(&status.to_string()) {
            Some(Some(schema)) => {
                schema.complete(body);
                schema.problems(body)
            }
            // The description leaves out errors that any call can meet, such as 401.
            None if status < 300 => vec![format!("status {status} is not described")],
            _ => Vec::new(),
        }
    }
}
